package dense

import (
	"fmt"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// cuSOLVER's errors are in proportion to the largest value. So a graded matrix,
// whose small values that would lose, comes to the host for Jacobi's rotations.

func (g card[T]) requireConverged(converged bool) {
	if !converged {
		g.c.Fail(fmt.Errorf("%s: %w", g.c.Name(), solver.ErrNoConvergence))
	}
}

// normalizing returns the copy that brings the largest magnitude in a band of a near 1, and its scale.
func (g card[T]) normalizing(a backend.Matrix, band backend.Band) (backend.Copying, T) {
	scale := scalar.UnitScale(scalar.FromFloat[T](largestOf(g.Measure(a, backend.Measuring{Band: band}))))
	return backend.Copying{Band: band, RowScales: alike(scalar.Real(scale), a.Rows)}, scale
}

// unscaled returns the values of a matrix that was multiplied by scale.
func (g card[T]) unscaled(values backend.Matrix, scale T) []T {
	onHost := g.get(values).Data
	micro.Scale(onHost, 1/scale)
	return onHost
}

// svd is that of the host, for valid arguments.
func (g card[T]) svd(matrix Matrix[T], vectors bool, uCols, vCols int) (f SVDFactors[T]) {
	a := g.use("a", matrix.view())
	if g.requireFinite("a", backend.Full, a); !g.ok() {
		return f
	}
	if f.Values = make([]T, min(a.Rows, a.Cols)); vectors {
		f.U, f.V = New[T](a.Rows, uCols, nil), New[T](a.Cols, vCols, nil)
	}
	long, short := f.U.view(), f.V.view()
	if a.Cols > a.Rows {
		a, long, short = a.T(), short, long
	}
	how, scale := g.normalizing(a, backend.Full)
	if rows, cols := g.sums(linalg.Full, a, scalar.Real(scale)); a.Empty() || a.Cols > 1 && spectral.IsGraded[T](linalg.Spread(rows)*linalg.Spread(cols)) {
		spectral.SVD(g.c, f.Values, long, short, g.get(a))
	} else {
		values, u, vt := g.New(a.Cols, 1), g.New(long.Rows, long.Cols), g.New(short.Rows, short.Cols)
		g.requireConverged(g.SVD(g.clone(a, how), values, u, vt))
		f.Values = g.unscaled(values, scale)
		g.store("", linalg.Full, long, u)
		g.store("", linalg.Full, short, vt.T())
	}
	requireNoOverflow(g.c, linalg.Column(f.Values))
	return f
}

// eigen is that of the host, for valid arguments.
func (g card[T]) eigen(matrix Matrix[T], mass *Matrix[T], vectors bool) (f EigenFactors[T]) {
	n := matrix.Rows
	a, _ := g.check("a", linalg.Upper, g.use("a", matrix.view()), new(accuracy[T]))
	var u triangle
	var order []int
	if mass != nil && g.ok() {
		a, u, order = g.toStandardForm(a, g.use("b", mass.view()))
	}
	scales, _ := g.symmetricScales(a)
	if !g.ok() {
		return f
	}
	z := g.New(n, n)
	if spread := linalg.Spread(scales); spectral.IsGraded[T](spread * spread) {
		var onHost linalg.View[T]
		if f.Values = make([]T, n); vectors {
			onHost = linalg.New[T](n, n)
		}
		spectral.Eigen(g.c, f.Values, onHost, g.get(a))
		z = g.use("", onHost)
	} else {
		how, scale := g.normalizing(a, backend.Upper)
		g.Copy(z.T(), a, how)
		values := g.New(n, 1)
		g.requireConverged(g.Eigen(z, values, vectors))
		f.Values = g.unscaled(values, scale)
	}
	if requireNoOverflow(g.c, linalg.Column(f.Values)); !vectors {
		return f
	}
	if mass != nil {
		g.Solve(u.Matrix, u.band, z)
		g.requireNoOverflow(z)
		z = g.clone(z, backend.Copying{To: order})
	}
	f.Vectors = matrixOf(g.get(z))
	return f
}

// mirrored returns both triangles of the symmetric a, with its indices in the given order, if there is one.
func (g card[T]) mirrored(a backend.Matrix, order []int) backend.Matrix {
	whole := g.clone(a, backend.Copying{Band: backend.Upper})
	if g.Copy(whole.T(), a, backend.Copying{Band: backend.StrictlyUpper}); order != nil {
		g.Scope(func() { g.Copy(whole, g.clone(whole, backend.Copying{From: order}).T(), backend.Copying{From: order}) })
	}
	return whole
}

// toStandardForm is that of the host, but returns a new matrix.
func (g card[T]) toStandardForm(a, b backend.Matrix) (standard backend.Matrix, u triangle, order []int) {
	var method cholesky[T]
	factor := func(order []int) triangles[T] {
		m := g.mirrored(b, order)
		_, err := method.factorOn(g, m, 0)
		g.c.Fail(err)
		return method.trianglesOn(g, m, nil)
	}
	b, _ = g.check("b", linalg.Upper, b, new(accuracy[T]))
	f := factor(nil)
	if !g.ok() {
		return a, u, nil
	}
	units := requireDefinite(g.c, f, g.diagonal(b))
	weights := widen(units)
	scales, _ := g.symmetricScales(g.clone(a, backend.Copying{Band: backend.Upper, RowScales: weights, ColScales: weights}))
	if order = byStiffness(scales); order != nil {
		f = factor(order)
	}
	standard = g.mirrored(a, order)
	g.Solve(f.left.Matrix, f.left.band, standard)
	g.Solve(f.left.Matrix, f.left.band, standard.T())
	g.requireNoOverflow(standard)
	return standard, f.right, order
}
