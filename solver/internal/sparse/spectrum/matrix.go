// Package spectrum finds and counts the eigenvalues of a sparse matrix, in float64.
//
// Rounding errors are judged row by row. The matrix is cut to its irreducible
// blocks and balanced, which keeps its eigenvalues and removes the units of its
// rows and columns. Each row then has a size of its own, and every margin,
// perturbation and check is relative to that size, never to the largest entry.
package spectrum

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

const (
	epsilon = 0x1p-52
	// rounding bounds the backward error of a factorization, relative to the size of each row.
	rounding = 32 * epsilon
	// Rows whose sizes are within a factor of alike can share one bound on their rounding errors.
	alike = 256
	// maxExponent keeps numbers far enough from overflow and underflow to be summed.
	maxExponent = 1000
)

type sparse = csr.Matrix[float64]

// A Matrix is a square matrix A that has been prepared for one call.
type Matrix struct {
	call     *call.Call
	ordering ordering.Method

	// balanced is 2^exponent·S⁻¹·B·S, where B holds the irreducible blocks of A and
	// S is the diagonal of 2^similarity[i]. Its whole diagonal is stored.
	balanced   *sparse
	exponent   int
	similarity []int
	symmetric  bool           // whether balanced is
	diagonal   []float64      // of balanced
	envelope   *sparse        // entries as large as those of balanced or its transpose, whichever are larger
	unrounded  []float64      // the factors that rounding took from S, or nil
	unshifted  *equilibration // once it is known

	// For the pencil A - λ·M, balanced is 2^exponent·S·A·S and mass is S·M·S, on the same pattern. Otherwise mass is nil.
	mass    *subspace.Mass
	weights []float64 // the sums of the magnitudes in its rows

	tree *etree.Tree // of a symmetric matrix, once it is known

	whole   *sparse // 2^exponent·A, or nil if that is balanced itself
	blockOf []int32 // in upper triangular order
	blocks  int
}

// New prepares a, which is square and finite. symmetric says that a is so up to rounding.
func New(c *call.Call, a *sparse, symmetric bool, method ordering.Method) (*Matrix, error) {
	m := &Matrix{call: c, ordering: method, similarity: make([]int, a.Rows)}
	m.balanced = m.keep(a, nil)
	if !symmetric {
		if err := m.splitAndBalance(); err != nil {
			return nil, err
		}
	}
	m.normalize(-1)
	if err := m.measure(symmetric); err != nil || m.symmetric {
		return m, err
	}
	return m.regraded()
}

// measure derives from the balanced matrix the fields that describe it.
func (m *Matrix) measure(symmetric bool) error {
	if err := m.call.Err(); err != nil {
		return err
	}
	b := m.balanced
	m.envelope, m.symmetric, m.unshifted, m.tree = b, true, nil, nil
	if !csr.Mirrors(m.call, b) {
		if m.symmetric = symmetric || csr.Symmetric(m.call, b) == nil; m.symmetric {
			m.balanced = m.withTranspose(b, func(x, y float64) float64 { return (x + y) / 2 })
		}
		m.envelope = m.withTranspose(b, func(x, y float64) float64 { return max(math.Abs(x), math.Abs(y)) })
	}
	m.diagonal = make([]float64, b.Rows)
	m.eachRow(b, func(i int, _ []int32, _ []float64) { m.diagonal[i] = b.At(i, i) })
	return m.call.Err()
}

// splitAndBalance drops the entries above the blocks. They do not move the
// eigenvalues, but they can magnify rounding errors without limit.
func (m *Matrix) splitAndBalance() error {
	if err := m.call.Err(); err != nil {
		return err
	}
	m.whole = m.balanced
	blockOf, bounds, err := ordering.Blocks(m.call, nil, &m.whole.Pattern, csr.Identity(nil, m.whole.Rows))
	if err != nil {
		return err
	}
	m.blockOf, m.blocks = blockOf, len(bounds)-1
	m.balanced = m.keep(m.whole, blockOf)
	m.similarity, m.unrounded, err = m.balance(make([]float64, m.whole.Rows))
	return err
}

// normalize applies the similarity, and an exponent that puts the largest and the
// smallest row equally far from 1, so that neither they nor their reciprocals overflow.
// The rows are scaled by S to the given power.
func (m *Matrix) normalize(power int) {
	least, most := math.MaxInt, math.MinInt
	m.eachRow(m.balanced, func(i int, columns []int32, values []float64) {
		largest := math.MinInt
		for k, j := range columns {
			if values[k] != 0 {
				largest = max(largest, ilogb(values[k])+m.similarity[j]+power*m.similarity[i])
			}
		}
		if largest != math.MinInt {
			least, most = min(least, largest), max(most, largest)
		}
	})
	ofWhole := most
	if m.whole != nil && csr.MaxAbs(m.whole.Val) > 0 {
		ofWhole = ilogb(csr.MaxAbs(m.whole.Val))
	}
	if least <= most {
		m.exponent = min(-(least+most)/2, maxExponent-max(most, ofWhole))
	} else if ofWhole != math.MinInt {
		m.exponent = -ofWhole
	}
	m.scale(m.balanced, func(i int) int { return m.exponent + power*m.similarity[i] }, m.similarity)
	if m.whole != nil {
		m.scale(m.whole, func(int) int { return m.exponent }, make([]int, m.whole.Rows))
	}
}

// ldexp is [math.Ldexp], but quick for the exponent of a normal number.
func ldexp(x float64, exponent int) float64 {
	if biased := uint64(exponent + 1023); biased-1 < 2046 {
		return x * math.Float64frombits(biased<<52)
	}
	return math.Ldexp(x, exponent)
}

// ilogb is [math.Ilogb] for a finite x, but quick for a normal one.
func ilogb(x float64) int {
	if biased := int(math.Float64bits(x) >> 52 & 2047); biased != 0 {
		return biased - 1023
	}
	return math.Ilogb(x)
}

// isolated reports whether row i is a block of its own.
func (m *Matrix) isolated(i int) bool { return len(m.balanced.Row(i)) == 1 }

// toBalanced brings a coordinate into the units of the balanced matrix. One that is not zero stays so.
func (m *Matrix) toBalanced(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(max(math.Abs(math.Ldexp(x, m.exponent)), 0x1p-1022), x)
}

// eachRow calls f on the rows of a until the call is cancelled. Its caller checks for that before it uses the result.
func (m *Matrix) eachRow(a *sparse, f func(i int, columns []int32, values []float64)) {
	for i, err := 0, m.call.Err(); i < a.Rows && err == nil; i++ {
		f(i, a.Row(i), a.RowValues(i))
		err = m.call.Spend(4 * len(a.Row(i)))
	}
}

// blank returns a matrix with n empty rows, and room for some entries.
func blank(n, room int) *sparse {
	a := csr.Empty[float64](n, room)
	a.Rows, a.Ptr = n, make([]int, n+1)
	return &a
}

// keep returns the whole diagonal of a, and the other entries that are not zero. Unless blockOf is nil, it keeps only those inside a block.
func (m *Matrix) keep(a *sparse, blockOf []int32) *sparse {
	kept := blank(a.Rows, len(a.Val)+a.Rows)
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		hasDiagonal := false
		for k, j := range columns {
			if int(j) > i && !hasDiagonal {
				kept.Idx, kept.Val = append(kept.Idx, int32(i)), append(kept.Val, 0)
			}
			hasDiagonal = int(j) >= i
			if int(j) == i || values[k] != 0 && (blockOf == nil || blockOf[i] == blockOf[j]) {
				kept.Idx, kept.Val = append(kept.Idx, j), append(kept.Val, values[k])
			}
		}
		if !hasDiagonal {
			kept.Idx, kept.Val = append(kept.Idx, int32(i)), append(kept.Val, 0)
		}
		kept.Ptr[i+1] = len(kept.Idx)
	})
	return kept
}

// withTranspose combines each entry of a with its mirror image, on the pattern of A + Aᵀ.
func (m *Matrix) withTranspose(a *sparse, combine func(x, y float64) float64) *sparse {
	if m.call.Err() != nil {
		return a
	}
	graph, err := a.Symmetrized(m.call)
	if m.call.Fail(err); err != nil {
		return a
	}
	sum := &sparse{Pattern: *graph, Val: make([]float64, len(graph.Idx))}
	m.eachRow(sum, func(i int, columns []int32, values []float64) {
		for k, j := range columns {
			values[k] = combine(a.At(i, int(j)), a.At(int(j), i))
		}
	})
	return sum
}

// scale multiplies each entry (i, j) of a by 2^(ofRow(i) + ofColumn[j]).
func (m *Matrix) scale(a *sparse, ofRow func(i int) int, ofColumn []int) {
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		exponent := ofRow(i)
		for k, j := range columns {
			values[k] = ldexp(values[k], exponent+ofColumn[j])
		}
	})
}

// shifted returns S·(A - shift·M)·S + diag(extra), where S is the diagonal of 2^exponents[i]. a stores its whole diagonal.
func (m *Matrix) shifted(a *sparse, shift float64, exponents []int, extra func(i int) float64) *sparse {
	b := &sparse{Pattern: a.Pattern, Val: make([]float64, len(a.Val))}
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		to := b.RowValues(i)
		for k, j := range columns {
			v := values[k]
			if m.mass != nil {
				v -= float64(shift * m.mass.RowValues(i)[k])
			} else if int(j) == i {
				v -= shift
			}
			if to[k] = ldexp(v, exponents[i]+exponents[j]); int(j) == i {
				to[k] += extra(i)
			}
		}
	})
	return b
}

// gershgorin returns an interval that holds the real part of every eigenvalue.
func (m *Matrix) gershgorin() (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	m.eachRow(m.balanced, func(i int, _ []int32, values []float64) {
		centre := m.diagonal[i]
		radius := (1+rounding)*csr.SumAbs(values) - math.Abs(centre)
		lo, hi = min(lo, centre-radius), max(hi, centre+radius)
	})
	return lo, hi
}
