package dense

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A solve with factors is exact for a right-hand side that is off, in each row, by
// about ε times the terms that the factors sum there. The inverse carries that to the
// solution. This file estimates the outcome from the factors alone, since the matrix
// may be gone. It finds a singular matrix, growth and misled pivoting alike, and
// does not depend on the units of the rows.
//
// Here and in the other checks, a size is a T with no imaginary part, and the
// transpose of a complex matrix is the conjugate transpose.

// factored is what that estimate needs of a factorization.
type factored[T Number] interface {
	solve(c call.Call, b linalg.View[T], transposed bool) error
	// termSizes sets sizes to the size of the terms in each row of the product of the
	// factors with a vector of magnitudes x, which it may overwrite.
	termSizes(c call.Call, sizes, x []T, transposed bool)
}

// An accuracy checks the solutions that one factorization gives.
type accuracy[T Number] struct {
	rowSums, columnSums []T  // of the magnitudes in the matrix
	orthogonal          bool // the factors mix the rows, and cannot grow
	// The states of the matrix and of its transpose. Solves that race to set one agree.
	state, transposedState atomic.Int32
}

// The states of an accuracy.
const (
	unchecked = iota
	dependsOnSolution
	goodForAll
	goodForFits // whatever their residuals
)

func newAccuracy[T Number](part linalg.Part, n int) *accuracy[T] {
	sums := make([]T, n)
	if part != linalg.Full {
		return &accuracy[T]{rowSums: sums, columnSums: sums}
	}
	return &accuracy[T]{rowSums: make([]T, n), columnSums: sums}
}

// load starts over with the argument src: it is [normPass.check], with a copy to dst.
func (a *accuracy[T]) load(c *call.Call, name string, part linalg.Part, dst, src linalg.View[T]) (rootNorm float64) {
	a.reset()
	return normPass[T]{src: src, part: part, dst: dst, rowSums: a.rowSums}.check(c, name, a.columnSums)
}

func (a *accuracy[T]) reset() {
	a.state.Store(unchecked)
	a.transposedState.Store(unchecked)
}

// hasMixedUnits reports whether the units of the matrix could cost an elimination a quarter of its digits.
func (a *accuracy[T]) hasMixedUnits() bool {
	return linalg.Spread(a.rowSums)*linalg.Spread(a.columnSums) > math.Pow(scalar.Epsilon[T](), -0.25)
}

// check returns ErrIllConditioned if the solution x may have no correct digit.
func (a *accuracy[T]) check(c *call.Call, f factored[T], x linalg.View[T], transposed bool) error {
	if x.Empty() {
		return nil
	}
	return a.checkEnvelope(c, f, x.Rows, transposed, func(sizes, weights []T) { envelope(sizes, x, weights) })
}

// checkEnvelope is check for a solution with n rows, which is known only by its [envelope].
func (a *accuracy[T]) checkEnvelope(c *call.Call, f factored[T], n int, transposed bool, envelope func(sizes, weights []T)) error {
	state, rowSums, columnSums := &a.state, a.rowSums, a.columnSums
	if transposed {
		state, rowSums, columnSums = &a.transposedState, columnSums, rowSums
	}
	if a.orthogonal {
		rowSums = nil
	}
	if state.Load() >= goodForAll || c.Err() != nil {
		return nil
	}
	space := call.Borrow[T](c, 2*n)
	defer space.Return()
	sizes, units := space.Data[:n], space.Data[n:]

	// A vector of ones covers every solution, if errors are measured by its largest element.
	if state.Load() == unchecked {
		const margin = 16
		clear(sizes)
		micro.Shift(sizes, 1)
		outcome, worst := int32(dependsOnSolution), amplification(c, f, sizes, sizes, rowSums, transposed)
		if margin*worst*worst*scalar.Epsilon[T]() < 1 {
			outcome = goodForFits
		} else if margin*worst*scalar.Epsilon[T]() < 1 {
			outcome = goodForAll
		}
		if c.Err() != nil {
			return nil
		}
		if state.Store(outcome); outcome >= goodForAll {
			return nil
		}
	}

	// The error must be small in the caller's units, and in those that make the columns alike.
	envelope(sizes, columnSums)
	largest := scalar.Real(micro.MaxAbs(sizes))
	if largest == 0 {
		return nil
	}
	for i, sum := range columnSums {
		units[i] = scalar.FromFloat[T](max(min(largest, 1/scalar.Real(sum)), scalar.Real(sizes[i]), scalar.Tiny[T]()))
	}
	bound := amplification(c, f, sizes, units, rowSums, transposed) * scalar.Epsilon[T]()
	if bound < 0.5 { // the error can reach a tenth of the bound, and must stay under 5%
		return nil
	}
	return fmt.Errorf("%s: %w: with these factors the relative error may be %.2g", c.Name(), solver.ErrIllConditioned, bound)
}

// envelope sets sizes to the largest magnitude in each row of x, once each column of
// x is scaled so that its largest product with the weight of a row is 1.
func envelope[T Number](sizes []T, x linalg.View[T], weights []T) {
	const batch = 64
	huge := 1 / scalar.Tiny[T]()
	clear(sizes)
	for lo := 0; lo < x.Cols; lo += batch {
		var space [batch]float64
		norms := space[:min(batch, x.Cols-lo)]
		for i, weight := range weights {
			for j := range norms {
				norms[j] = max(norms[j], scalar.Abs1(x.At(i, lo+j))*min(scalar.Real(weight), huge))
			}
		}
		for i := range sizes {
			for j, norm := range norms {
				if norm > 0 {
					sizes[i] = scalar.FromFloat[T](max(scalar.Real(sizes[i]), min(scalar.Abs1(x.At(i, lo+j))/min(norm, math.MaxFloat64), huge)))
				}
			}
		}
	}
}

// amplification estimates how many times ε the error of a solution with magnitudes x
// may be, where that of element i is measured in units[i]. rowSums may be nil.
func amplification[T Number](c *call.Call, f factored[T], x, units, rowSums []T, transposed bool) float64 {
	const errorsPerTerm = 2
	n := len(x)
	if n == 0 {
		return 0
	}
	space := call.Borrow[T](c, 2*n)
	defer space.Return()
	terms := space.Data[:n]
	copy(space.Data[n:], x)
	f.termSizes(*c, terms, space.Data[n:], transposed)
	largest := scalar.Real(micro.MaxAbs(x))
	for i, term := range terms {
		// Terms that outgrow their row are the fault of the method and not of the
		// matrix. They count twice, so that they can cost at most half the digits.
		// The others get a margin, to refuse about where the condition number of Solve does.
		const margin = 4
		growth := 1.0
		if rowSums != nil {
			growth = margin
			if size := scalar.Real(term) / largest; size > margin*scalar.Real(rowSums[i]) {
				growth = size / scalar.Real(rowSums[i])
			}
		}
		terms[i] = scalar.FromFloat[T](min(scalar.Real(term)*growth, 1/scalar.Tiny[T]()))
	}
	// The largest error is the 1-norm of the transpose of units⁻¹*A⁻¹*terms.
	return errorsPerTerm * linalg.EstimateNorm(c, n, n, 1, func(y, x []T, forward bool) {
		if copy(y, x); forward {
			micro.ScaleEach(y, terms)
			c.Fail(f.solve(*c, linalg.Column(y), transposed))
			micro.DivideEach(y, units)
		} else {
			micro.DivideEach(y, units)
			c.Fail(f.solve(*c, linalg.Column(y), !transposed))
			micro.ScaleEach(y, terms)
		}
	})
}

// scaledRow sets the part of row that lies in t to row i of t times x, element by element, and returns it.
func scaledRow[T Number](row []T, t linalg.Triangle[T], i int, x []T) []T {
	lo, hi := t.Part.Span(i, t.Cols)
	if t.IsRowMajor() {
		copy(row[lo:hi], t.Row(i)[lo:])
	} else {
		micro.Gather(row[lo:hi], t.From(i, lo).Data, t.ColStride)
	}
	if t.Unit {
		row[i] = 1
	}
	micro.ScaleEach(row[lo:hi], x[lo:])
	return row[lo:hi]
}

// rowNorms sets dst[i] to the Euclidean norm of the terms t(i, j)*x[j]. Rounding
// errors add up like that, and a sum of magnitudes would refuse large, harmless matrices.
func rowNorms[T Number](c *call.Call, dst []T, t linalg.Triangle[T], x []T) {
	row := call.Borrow[T](c, len(x))
	defer row.Return()
	for i := 0; i < len(dst) && c.Spend(len(x)) == nil; i++ {
		dst[i] = micro.Norm(scaledRow(row.Data, t, i, x))
	}
}

// rowMaxima sets dst[i] to the largest magnitude of the terms t(i, j)*x[j].
func rowMaxima[T Number](c *call.Call, dst []T, t linalg.Triangle[T], x []T) {
	row := call.Borrow[T](c, len(x))
	defer row.Return()
	clear(dst)
	for k := 0; k < len(dst) && c.Spend(len(x)) == nil; k++ {
		if t.IsRowMajor() {
			dst[k] = micro.MaxAbs(scaledRow(row.Data, t, k, x))
			continue
		}
		lo, hi := t.Part.T().Span(k, t.Rows)
		if copy(row.Data[lo:hi], t.Col(k)[lo:]); t.Unit {
			row.Data[k] = 1
		}
		micro.RaiseTo(dst[lo:hi], x[k], row.Data[lo:])
	}
}
