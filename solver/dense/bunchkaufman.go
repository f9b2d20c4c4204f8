package dense

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// BunchKaufmanFactors holds P*A*Pᵀ = L*D*Lᵀ, for a unit lower triangular L and a
// block diagonal D, whose blocks have order 1 or 2.
type BunchKaufmanFactors[T Float] struct {
	square[T]
	ldl bunchKaufman[T] // for its lists: its matrix may be on a GPU
}

// errZeroPivot is the failure that leaves complete factors.
var errZeroPivot = fmt.Errorf("%w", solver.ErrSingular)

// BunchKaufman factors the symmetric matrix in the upper triangle of a, which may
// be indefinite, in n³/3 operations.
//
// A pivot that is within a few rounding errors of zero gives [solver.ErrSingular] with
// its column, together with the factors. They cannot solve, but give the inertia.
// If rounding hides that pivot, a solve gives [solver.ErrIllConditioned].
func BunchKaufman[T Float](p policy.Policy, a Matrix[T]) (*BunchKaufmanFactors[T], error) {
	return newBunchKaufman(p, "dense.BunchKaufman", a, false)
}

// BunchKaufmanInPlace is [BunchKaufman], but overwrites the upper triangle of a,
// which the result refers to. Its scratch is a few panels.
func BunchKaufmanInPlace[T Float](p policy.Policy, a Matrix[T]) (*BunchKaufmanFactors[T], error) {
	return newBunchKaufman(p, "dense.BunchKaufmanInPlace", a, true)
}

func newBunchKaufman[T Float](p policy.Policy, fn string, a Matrix[T], inPlace bool) (*BunchKaufmanFactors[T], error) {
	if err := call.Refusal(p, a.validSquare(fn, "a")); err != nil {
		return nil, err
	}
	s := newPlacement(p, linalg.Upper, a, inPlace)
	upper, n := s.host, a.Rows
	ldl := bunchKaufman[T]{factor.LDL[T]{A: upper.T(), Coupling: make([]T, n), Pivots: make([]int, n)}, make([]bool, n)}
	f := &BunchKaufmanFactors[T]{square[T]{a: upper, part: linalg.Upper, method: ldl, accuracy: newAccuracy[T](linalg.Upper, n)}, ldl}
	f.place(s)
	err := f.factor(p, fn, a)
	if err != nil && !errors.Is(err, errZeroPivot) {
		return nil, err
	}
	return f, err
}

// L returns a copy of the triangular factor.
func (f *BunchKaufmanFactors[T]) L() Matrix[T] { return unitLower(f.onHost().T()) }

// D returns a copy of the block diagonal factor: its diagonal, and the diagonal
// next to that, which is not zero just within the blocks of order 2.
func (f *BunchKaufmanFactors[T]) D() (diagonal, offDiagonal []T) {
	diagonal, pivots := make([]T, f.a.Rows), f.placement.pivots()
	for i := range diagonal {
		diagonal[i] = pivots.At(i, i)
	}
	return diagonal, append(offDiagonal, f.ldl.Coupling[:max(f.a.Rows-1, 0)]...)
}

// Permutation returns P as a list: row and column i of L*D*Lᵀ are row and column Permutation()[i] of A.
func (f *BunchKaufmanFactors[T]) Permutation() []int { return permutation(f.ldl.Pivots) }

// Inertia counts the eigenvalues of A by their sign, in n operations. Rounding
// can give either sign to one that is zero or nearly so.
func (f *BunchKaufmanFactors[T]) Inertia() (positive, negative, zero int) {
	ldl := f.ldl
	ldl.A = f.placement.pivots()
	for k := range f.a.Rows {
		switch d := ldl.Diagonal(k); {
		case f.ldl.vanished[k]:
			zero++
		case d > 0:
			positive++
		default:
			negative++
		}
	}
	return positive, negative, zero
}

type bunchKaufman[T Float] struct {
	factor.LDL[T]
	vanished []bool // whether nothing but rounding error was left of each column
}

func (m bunchKaufman[T]) factor(c call.Call, rootNorm float64) error {
	m.Factor(&c)
	// An overflow in row k of L reaches its pivot.
	for k := 0; k < m.A.Rows && c.Err() == nil; k++ {
		if !scalar.IsFinite(m.A.At(k, k)) || !scalar.IsFinite(m.Coupling[k]) {
			failAt(&c, permutation(m.Pivots)[k], errOverflow)
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	for k := range m.vanished {
		inPair := m.Coupling[k] != 0 || k > 0 && m.Coupling[k-1] != 0
		bound := float64(k) * rootNorm * rootNorm
		if m.vanished[k] = !inPair && isNoise(m.A.At(k, k), bound); m.vanished[k] {
			largest := m.A.At(k, k) * max(1, micro.MaxAbs(m.A.Col(k)[k+1:]))
			m.vanished[k] = isNoise(largest, bound) && isNoise(largest, m.terms(k))
		}
	}
	if first := slices.Index(m.vanished, true); first >= 0 {
		failAt(&c, permutation(m.Pivots)[first], errZeroPivot)
	}
	return c.Err()
}

// terms returns the total magnitude of what was subtracted from pivot k.
func (m bunchKaufman[T]) terms(k int) (total float64) {
	for j := range k {
		total += math.Abs(float64(m.A.At(k, j) * (m.A.At(k, j)*m.A.At(j, j) + 2*m.A.At(k, j+1)*m.Coupling[j])))
	}
	return min(total, math.MaxFloat64)
}

func (m bunchKaufman[T]) solve(c call.Call, b linalg.View[T], _ bool) error {
	m.Solve(&c, b)
	return c.Err()
}

func (m bunchKaufman[T]) termSizes(c call.Call, sizes, x []T, _ bool) {
	factor.Exchange(linalg.Column(x), m.Pivots, 0, len(x))
	rowNorms(&c, sizes, m.A.UnitLower().T(), x)
	for k := range x {
		x[k] = micro.Abs(m.A.At(k, k)) * sizes[k]
		if k > 0 {
			coupling := micro.Abs(m.Coupling[k-1])
			x[k-1], x[k] = max(x[k-1], coupling*sizes[k]), max(x[k], coupling*sizes[k-1])
		}
	}
	rowMaxima(&c, sizes, m.A.UnitLower(), x)
	factor.Restore(linalg.Column(sizes), m.Pivots)
}

func (m bunchKaufman[T]) determinant(i int) (x, y T) { return m.Diagonal(i), 1 }
