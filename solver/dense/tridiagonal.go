package dense

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A TridiagonalBatch is Count tridiagonal matrices of order N. Each slice holds
// one diagonal of one matrix after another.
type TridiagonalBatch[T Float] struct {
	Count, N int
	Lower    []T // N-1 elements a matrix: (i+1, i)
	Diagonal []T // N elements a matrix
	Upper    []T // N-1 elements a matrix: (i, i+1)

	_ struct{}
}

// SolveBatchTridiagonal is [SolveBatchLU] for tridiagonal matrices, in O(N)
// operations each. It pivots, so they need not be diagonally dominant. A system
// that is ill-conditioned or badly scaled gets the scaling and the checks of [Solve].
func SolveBatchTridiagonal[T Float](p policy.Policy, x []T, status []error, a TridiagonalBatch[T], b []T) error {
	const fn, workPerRow = "dense.SolveBatchTridiagonal", 64
	n, short := a.N, max(a.N-1, 0)
	s := &batch[T]{count: a.Count, rows: n, cols: n, x: x, b: b, status: status}
	if err := call.Refusal(p,
		holds(fn, "a.Diagonal", a.Diagonal, a.Count, n, 1), check.Disjoint(fn, "x", x, "a.Diagonal", a.Diagonal),
		holds(fn, "a.Lower", a.Lower, a.Count, short, 1), check.Disjoint(fn, "x", x, "a.Lower", a.Lower),
		holds(fn, "a.Upper", a.Upper, a.Count, short, 1), check.Disjoint(fn, "x", x, "a.Upper", a.Upper),
		s.valid(p, fn),
	); err != nil {
		return err
	}
	return s.run(p, fn, workPerRow*float64(n), func(c *call.Call, failures *call.Failures, lo, hi int) {
		space, u := call.Borrow[T](c, 2*n), call.Borrow[bandRow[T]](c, n)
		defer space.Return()
		defer u.Return()
		y, probe, tolerance := space.Data[:n], space.Data[n:], quickTolerance[T]()
		fillProbe(probe, 1)
		for k := lo; k < hi; k++ {
			t := tridiagonal[T]{piece(a.Lower, k, short), piece(a.Diagonal, k, n), piece(a.Upper, k, short)}
			if t.solveQuickly(y, piece(b, k, n), probe, u.Data)*tolerance < 1 {
				copy(x[k*n:], y)
				continue
			}
			checked, err := t.solve(*c, piece(b, k, n))
			s.record(failures, k, checked, orSingular(err, solver.ErrSingular))
		}
	})
}

type tridiagonal[T Float] struct{ lower, diagonal, upper []T }

// A bandRow is three elements of a row, from the column that is being cleared, and
// the row's elements of two right-hand sides.
type bandRow[T Float] struct{ first, second, third, b, probe T }

// at returns x[i], or zero past either end.
func at[T Float](x []T, i int) T {
	if uint(i) < uint(len(x)) {
		return x[i]
	}
	return 0
}

// solveQuickly sets x to the solution for b, with u for scratch. It returns a rough
// condition number from the solution for probe, which is not finite if anything else is not.
func (t tridiagonal[T]) solveQuickly(x, b, probe []T, u []bandRow[T]) (condition T) {
	n := len(x)
	first, second, third, top, topProbe := t.diagonal[0], at(t.upper, 0), T(0), b[0], probe[0]
	for i, under := range t.lower {
		diagonal, upper, next, nextProbe := t.diagonal[i+1], at(t.upper, i+1), b[i+1], probe[i+1]
		if micro.Abs(under) > micro.Abs(first) {
			first, second, third, top, topProbe, under, diagonal, upper, next, nextProbe =
				under, diagonal, upper, next, nextProbe, first, second, third, top, topProbe
		}
		u[i] = bandRow[T]{first, second, third, top, topProbe}
		m := under / first
		first, second, third, top, topProbe = diagonal-m*second, upper-m*third, 0, next-m*top, nextProbe-m*topProbe
	}
	u[n-1] = bandRow[T]{first, 0, 0, top, topProbe}

	var x1, x2, y1, y2, size, inverse, total T
	for i := n - 1; i >= 0; i-- {
		row := &u[i]
		x1, x2 = (row.b-row.third*x2-row.second*x1)/row.first, x1
		y1, y2 = (row.probe-row.third*y2-row.second*y1)/row.first, y1
		x[i], total, inverse = x1, total+x1, max(inverse, micro.Abs(y1))
		size = max(size, micro.Abs(row.first)+micro.Abs(row.second)+micro.Abs(row.third))
	}
	return size*inverse + total*0
}

// solve is [Solve] for a tridiagonal matrix.
func (t tridiagonal[T]) solve(own call.Call, b []T) ([]T, error) {
	c, largest := &own, make([]T, len(b))
	for j, d := range t.diagonal {
		if largest[j] = max(micro.Abs(at(t.upper, j-1)), micro.Abs(d), micro.Abs(at(t.lower, j))); !scalar.IsFinite(largest[j]) {
			failAt(c, j, solver.ErrNotFinite)
			break
		}
	}
	if requireFinite(c, "b", linalg.Column(b)); c.Err() != nil {
		return nil, c.Err()
	}
	x, err := t.solveByRows(*c, b, nil, 1)
	if isDegenerate(err) {
		x, err = solveInOtherUnits(*c, x, err, largest, func(scales []T, margin float64) (Matrix[T], error) {
			balanced := t.clone()
			micro.ScaleEach(balanced.lower, scales)
			micro.ScaleEach(balanced.diagonal, scales)
			micro.ScaleEach(balanced.upper, scales[1:])
			return balanced.solveByRows(*c, b, scales, margin)
		})
	}
	c.Fail(err)
	requireNoOverflow(c, x.view())
	return x.Data, c.Err()
}

func (t tridiagonal[T]) clone() tridiagonal[T] {
	return tridiagonal[T]{slices.Clone(t.lower), slices.Clone(t.diagonal), slices.Clone(t.upper)}
}

// row returns the elements of row i from column i-1 to column i+1.
func (t tridiagonal[T]) row(i int) (left, middle, right T) {
	return at(t.lower, i-1), t.diagonal[i], at(t.upper, i)
}

// solveByRows solves a finite system with its rows scaled, like the function of that name.
func (t tridiagonal[T]) solveByRows(own call.Call, b, units []T, margin float64) (Matrix[T], error) {
	c, n, scaled := &own, len(b), t.clone()
	scales, sums, x := make([]T, n), make([]T, n), slices.Clone(b)
	for i := range scales {
		left, middle, right := t.row(i)
		scales[i] = scalar.UnitScale(max(micro.Abs(left), micro.Abs(middle), micro.Abs(right)))
	}
	micro.ScaleEach(scaled.lower, scales[1:])
	micro.ScaleEach(scaled.diagonal, scales)
	micro.ScaleEach(scaled.upper, scales)
	micro.AddAbs(sums, scaled.lower)
	micro.AddAbs(sums, scaled.diagonal)
	micro.AddAbs(sums[1:], scaled.upper)
	f := scaled.factor(c)
	if c.Err() != nil {
		return Matrix[T]{}, c.Err()
	}
	micro.ScaleEach(x, scales)
	f.solve(c, linalg.Column(x), false)
	m := metric[T]{weights: sums, units: units, mixed: hasMixedUnits(scales, sums)}
	warning := m.improve(c, linalg.Column(x), margin*scaledCondition(c, sums, f.solve), func(r linalg.View[T], _ bool) {
		for i := range x {
			left, middle, right := t.row(i)
			sum, lost := []float64{float64(b[i])}, []float64{0}
			for k, element := range [...]T{left, middle, right} {
				micro.AddPrecisely(sum, lost, -float64(element), []float64{float64(at(x, i-1+k))})
			}
			r.Data[i] = T((sum[0] + lost[0]) * float64(scales[i]))
		}
		f.solve(c, r, false)
	})
	return solution(c, linalg.Column(x), warning)
}

// tridiagonalLU holds each step of an elimination.
type tridiagonalLU[T Float] []eliminationStep[T]

// An eliminationStep may exchange its row with the next, and then subtracts a multiple of it from that.
type eliminationStep[T Float] struct {
	pivot, second, third T // the row of U, from the diagonal on
	multiplier           T
	exchanged            bool
}

func (t tridiagonal[T]) factor(c *call.Call) tridiagonalLU[T] {
	f := make(tridiagonalLU[T], len(t.diagonal))
	top, subtracted := eliminationStep[T]{pivot: t.diagonal[0], second: at(t.upper, 0)}, T(0)
	for i := range f {
		next := eliminationStep[T]{pivot: at(t.lower, i), second: at(t.diagonal, i+1), third: at(t.upper, i+1)}
		if micro.Abs(next.pivot) > micro.Abs(top.pivot) {
			top, next, subtracted = next, top, 0
			top.exchanged = true
		}
		if isNoise(top.pivot, float64(micro.Abs(subtracted))) {
			failAt(c, i, solver.ErrSingular)
			return nil
		}
		top.multiplier = next.pivot / top.pivot
		f[i], subtracted = top, top.multiplier*top.second
		top = eliminationStep[T]{pivot: next.second - subtracted, second: next.third - top.multiplier*top.third}
	}
	return f
}

// solve is a [solveFunc] for one contiguous column.
func (f tridiagonalLU[T]) solve(c *call.Call, column linalg.View[T], transposed bool) {
	x, last := column.Data[:len(f)], len(f)-1
	switch {
	case c.Err() != nil:
	case transposed:
		var next, afterNext T // what the rows so far take from the next two
		for i, step := range f {
			x[i] = (x[i] - next) / step.pivot
			next, afterNext = afterNext+step.second*x[i], step.third*x[i]
		}
		for i, step := range slices.Backward(f[:last]) {
			if x[i] -= step.multiplier * x[i+1]; step.exchanged {
				x[i], x[i+1] = x[i+1], x[i]
			}
		}
	default:
		for i, step := range f[:last] {
			if step.exchanged {
				x[i], x[i+1] = x[i+1], x[i]
			}
			x[i+1] -= step.multiplier * x[i]
		}
		for i, step := range slices.Backward(f) {
			x[i] = (x[i] - step.third*at(x, i+2) - step.second*at(x, i+1)) / step.pivot
		}
	}
}
