package sparse

import (
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An inverse applies A⁺ through factors. It is what the three factorizations have in common.
type inverse[T Float] struct {
	rows, cols        int // of A
	solve, transposed func(p policy.Policy, x, b []T) error
	stats             Stats

	// The scaled matrix is A with its rows and columns divided by these, where nil means ones.
	rowSize, colSize []T
	scaledNorm       float64 // its 1-norm
}

func (f *inverse[T]) solveNew(fn string, p policy.Policy, b []T) ([]T, error) {
	x := make([]T, f.cols)
	if err := csr.Solve(fn, p, x, f.cols, b, f.rows, f.solve); err != nil {
		return nil, err
	}
	return x, nil
}

// measure sets the scaling, and with it the norm.
func (f *inverse[T]) measure(p policy.Policy, a *csr.Matrix[T], rowSize, colSize []T) {
	loan := policy.Borrow[float64](p, a.Cols)
	defer loan.Return()
	sums, values, at := loan.Data, a.Val[:len(a.Idx)], 0
	clear(sums)
	if rowSize == nil {
		for at, j := range a.Idx {
			sums[j] += csr.Abs(values[at])
		}
	}
	for i, size := range rowSize {
		for scale, end := 1/float64(size), a.Ptr[i+1]; at < end; at++ {
			sums[a.Idx[at]] += scale * csr.Abs(values[at])
		}
	}
	for j, size := range colSize {
		sums[j] /= float64(size)
	}
	f.rowSize, f.colSize, f.scaledNorm = rowSize, colSize, csr.MaxAbs(sums)
}

// condition estimates the scaled matrix's condition number in the 1-norm, by
// the method of Hager (1984) and Higham (1988). It is +Inf if a solve overflows.
func (f *inverse[T]) condition(p policy.Policy) (float64, error) {
	if err := csr.Enter("sparse.Condition", p); err != nil || f.stats.Rank == 0 {
		return 1, err
	}
	x, y := make([]T, f.rows), make([]T, f.cols)
	norm, overflowed := 0.0, false
	// forward sets y to the scaled inverse times x, and reports whether that raised the estimate.
	forward := func() (bool, error) {
		size := csr.SumAbs(x)
		err := scaledSolve(p, f.solve, y, f.colSize, x, f.rowSize)
		estimate := csr.SumAbs(y) / size
		overflowed = overflowed || !micro.IsFinite(estimate)
		raised := estimate > norm
		norm = max(norm, estimate)
		return raised, err
	}

	for i := range x {
		x[i] = 1
	}
	const maxSteps = 5
	for step, last := 0, csr.None; step < maxSteps; step++ {
		if raised, err := forward(); err != nil {
			return 0, err
		} else if !raised && step > 0 {
			break
		}
		for j, v := range y {
			y[j] = T(math.Copysign(1, float64(v)))
		}
		if err := scaledSolve(p, f.transposed, x, f.rowSize, y, f.colSize); err != nil {
			return 0, err
		}
		next := micro.IndexMaxAbs(x)
		if last != csr.None && csr.Abs(x[next]) <= csr.Abs(x[last]) {
			break
		}
		clear(x)
		x[next], last = 1, next
	}
	for i := range x { // a vector that the search is known to miss
		x[i] = T(1-2*(i%2)) * (1 + T(i)/T(len(x)))
	}
	if _, err := forward(); err != nil || overflowed {
		return math.Inf(1), err
	}
	return max(norm*f.scaledNorm, 1), nil
}

// scaledSolve sets x = diag(xSize)·solve(diag(bSize)·b), and spoils b.
func scaledSolve[T Float](p policy.Policy, solve func(policy.Policy, []T, []T) error, x, xSize, b, bSize []T) error {
	for i, size := range bSize {
		b[i] *= size
	}
	err := solve(p, x, b)
	for j, size := range xSize {
		x[j] *= size
	}
	return err
}
