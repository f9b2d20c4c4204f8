package dense

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

func (f *PivotedQRFactors[T]) solve(c *call.Call, b linalg.View[T]) (x linalg.View[T], warning error) {
	if x = f.shortest(c, f.project(c, b)); f.cut {
		warning = illConditioned[T](c.Name(), f.condition)
	}
	if warning == nil && !f.original.Empty() && f.rank > 0 && isFinite(c, x) {
		refined := linalg.Clone(c, x)
		left, settled := f.refine(c, refined, b)
		if !settled && !f.cut && f.rowSpread > evenSpread && f.inOtherOrder(c) != f {
			other := f.inOtherOrder(c)
			y := other.shortest(c, other.project(c, b))
			if otherLeft, settled := other.refine(c, y, b); settled {
				refined, left = y, otherLeft
			}
		}
		// Where rounding has decided the rank, it has decided x too, and only the fit can be asked for.
		if left <= trusted {
			x = refined
		} else if f.cut || f.rank == len(f.tau) {
			warning = untrusted(c.Name(), left)
		}
	}
	requireNoOverflow(c, x)
	return x, warning
}

// refine improves x, and returns what [metric.converge] does.
func (f *PivotedQRFactors[T]) refine(c *call.Call, x, b linalg.View[T]) (left float64, settled bool) {
	m, none := fitMetric(f.columnSums, b), linalg.View[T]{}
	m.mixed = f.rowSpread > evenSpread
	if f.rank < b.Rows && f.rowSpread*f.rowSpread*scalar.Epsilon[T]() <= 1 {
		return f.refineWithResidual(c, m, x, b)
	}
	// Refining x alone leaves what a large residual does to it. Refining both suffers from the
	// rounding errors of heavy rows, so it is taken only if it ends well away from the first, and
	// is not tried if rows differ by 1/ε even once the columns are alike.
	left, settled = m.converge(c, x, func(step linalg.View[T]) {
		linalg.Copy(c, step, f.shortest(c, f.project(c, residual(c, b, none, f.original, x))))
	})
	if f.rank == b.Rows || !m.distrusts(x, f.condition*f.condition) {
		return left, settled
	}
	weights := make([]T, len(f.columnSums))
	for j, sum := range f.columnSums {
		weights[j] = scalar.UnitScale(sum)
	}
	if rowSpread(c, f.original, weights)*scalar.Epsilon[T]() > 1 {
		return left, settled
	}
	y, gap := linalg.Clone(c, x), linalg.Clone(c, x)
	other, otherSettled := f.refineWithResidual(c, m, y, b)
	micro.AddScaled(gap.Data, -1, y.Data)
	if _, distance := m.change(gap, y); other <= trusted && 4*other >= distance {
		return left, settled
	}
	linalg.Copy(c, x, y)
	return other, otherSettled
}

// refineWithResidual refines x together with its residual r, as the solution of r + A*x = b
// and Aᴴ*r = 0 (Björck, 1967). It returns what [metric.converge] does.
func (f *PivotedQRFactors[T]) refineWithResidual(c *call.Call, m metric[T], x, b linalg.View[T]) (left float64, settled bool) {
	r := linalg.Clone(c, b)
	f.mulQ(c, r, Transposed)
	linalg.Scale(linalg.Full, r.RowRange(0, f.rank), 0)
	f.mulQ(c, r, AsIs)
	return m.converge(c, x, func(step linalg.View[T]) {
		change, stray := residual(c, b, r, f.original, x), inRange(c, r, f.original, f.order, f.triangle(f.rank).Upper())
		f.mulQ(c, change, Transposed)
		head := change.RowRange(0, f.rank)
		micro.AddScaled(head.Data[:len(stray.Data)], 1, stray.Data)
		linalg.Copy(c, step, f.shortest(c, head))
		linalg.Copy(c, head, stray)
		linalg.Scale(linalg.Full, head, -1)
		f.mulQ(c, change, AsIs)
		micro.AddScaled(r.Data, 1, change.Data)
	})
}

// shortest returns the solution for a b with the given product Qᴴ*b, which it may overwrite.
func (f *PivotedQRFactors[T]) shortest(c *call.Call, projected linalg.View[T]) linalg.View[T] {
	y, projected := linalg.New[T](f.a.Cols, projected.Cols), projected.RowRange(0, f.rank)
	kept, dropped := y.RowRange(0, f.rank), y.From(f.rank, 0)
	if !dropped.Empty() {
		// The shortest solution gives the unknowns of the dropped columns. The rest are
		// then found from those, so that an error in its length cannot spoil the fit.
		linalg.Copy(c, kept, projected)
		linalg.Solve(c, f.rowSpace.triangle(f.rank).Upper().H(), kept)
		f.rowSpace.mulQ(c, y, AsIs)
		linalg.Mul(c, projected, -1, f.a.Sub(0, f.rank, f.rank, dropped.Rows), dropped, 1)
	}
	linalg.Copy(c, kept, projected)
	linalg.Solve(c, f.triangle(f.rank).Upper(), kept)
	return unpermuted(y, f.order)
}
