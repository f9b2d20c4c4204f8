package dense

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A triangle is a band of a matrix on a card. If it leaves out the diagonal, that is ones.
type triangle struct {
	backend.Matrix
	band backend.Band
}

func (t triangle) turned() triangle { return triangle{t.T(), t.band.T()} }

// triangles are the factors of a square A on a card, whatever the method. With the rows and
// the columns of A in the given orders, it is left*middle*right. All but right are optional.
type triangles[T Number] struct {
	g           card[T]
	left, right triangle
	rows, cols  []int
	middle      *blocks
	original    backend.Matrix // A, if solutions are refined with it
}

func (f triangles[T]) oriented(transposed bool) triangles[T] {
	switch {
	case !transposed:
	case f.left.Empty():
		f.right = f.right.turned()
	default:
		f.left, f.right, f.rows, f.cols = f.right.turned(), f.left.turned(), f.cols, f.rows
	}
	return f
}

// apply overwrites x with the solution.
func (f triangles[T]) apply(x backend.Matrix, transposed bool) {
	f = f.oriented(transposed)
	f.g.Scope(func() {
		y, moved := x, f.rows != nil || f.cols != nil
		if moved {
			y = f.g.clone(x, backend.Copying{From: f.rows})
		}
		if !f.left.Empty() {
			f.g.Solve(f.left.Matrix, f.left.band, y)
		}
		if d := f.middle; d != nil {
			before := y
			y = f.g.clone(before, backend.Copying{RowScales: d.ownWeights})
			f.g.Copy(y, before, backend.Copying{From: d.partners, RowScales: d.partnerWeights, Add: true})
		}
		if f.g.Solve(f.right.Matrix, f.right.band, y); moved {
			f.g.Copy(x, y, backend.Copying{To: f.cols})
		}
	})
}

// applyAndRefine is apply, and then what [square.solveAndRefine] does if there is an original.
func (f triangles[T]) applyAndRefine(x backend.Matrix, transposed bool) {
	if f.original.Empty() {
		f.apply(x, transposed)
		return
	}
	g, a, b := f.g, f.original, f.g.clone(x, backend.Copying{})
	if f.apply(x, transposed); transposed {
		a = a.T()
	}
	onHost := g.get(x)
	refine(g.c, onHost, func(step linalg.View[T]) {
		g.Scope(func() {
			r := g.clone(b, backend.Copying{})
			g.Mul(r, -1, a, g.use("", onHost), 1)
			f.apply(r, transposed)
			g.store("", linalg.Full, step, r)
		})
	})
	g.Copy(x, g.use("", onHost), backend.Copying{})
}

func (f triangles[T]) solve(_ call.Call, b linalg.View[T], transposed bool) error {
	f.g.Scope(func() {
		x := f.g.use("b", b)
		f.apply(x, transposed)
		f.g.store("b", linalg.Full, b, x)
	})
	return f.g.Err()
}

func (f triangles[T]) termSizes(_ call.Call, sizes, x []T, transposed bool) {
	f = f.oriented(transposed)
	terms := widen(x)
	for j, original := range f.cols {
		terms[j] = scalar.Real(x[original])
	}
	if terms = f.g.rowNorms(f.right, terms); f.middle != nil {
		terms = f.middle.maxima(terms)
	}
	if !f.left.Empty() {
		terms = f.g.rowMaxima(f.left, terms)
	}
	copy(sizes, narrow[T](terms))
	for i, original := range f.rows {
		sizes[original] = scalar.FromFloat[T](terms[i])
	}
}

// rowMaxima and rowNorms are those of the host.
func (g card[T]) rowMaxima(t triangle, x []float64) []float64 {
	sizes := g.Measure(t.Matrix, backend.Measuring{Band: t.band, ColScales: x})
	for i := 0; i < len(sizes) && t.band.IsStrict(); i++ {
		sizes[i] = max(sizes[i], x[i])
	}
	return sizes
}

func (g card[T]) rowNorms(t triangle, x []float64) []float64 {
	scales := unitScales[float64](g.Measure(t.Matrix, backend.Measuring{Band: t.band, ColScales: x}))
	norms := g.Measure(t.Matrix, backend.Measuring{Norm: backend.SumOfSquares, Band: t.band, ColScales: x, RowScales: scales})
	for i, squares := range norms {
		if norms[i] = math.Sqrt(squares) / scales[i]; t.band.IsStrict() {
			norms[i] = math.Hypot(norms[i], x[i])
		}
	}
	return norms
}

// envelope is that of the host.
func (g card[T]) envelope(sizes []T, x backend.Matrix, weights []T) {
	huge, limited := 1/scalar.Tiny[T](), widen(weights)
	for i, weight := range limited {
		limited[i] = min(weight, huge)
	}
	scales := g.Measure(x.T(), backend.Measuring{ColScales: limited})
	for j, norm := range scales {
		if norm > 0 {
			scales[j] = min(1/min(norm, math.MaxFloat64), math.MaxFloat64)
		}
	}
	for i, size := range g.Measure(x, backend.Measuring{ColScales: scales}) {
		sizes[i] = scalar.FromFloat[T](min(size, huge))
	}
}

// judge fails the call if the solution x has overflowed, and is otherwise [accuracy.check].
func (g card[T]) judge(a *accuracy[T], f factored[T], x backend.Matrix, transposed bool) (warning error) {
	if g.requireNoOverflow(x); x.Empty() || !g.ok() {
		return nil
	}
	return a.checkEnvelope(g.c, f, x.Rows, transposed, func(sizes, weights []T) { g.envelope(sizes, x, weights) })
}

// condition estimates the condition number of A, given the square root of its norm.
func (f triangles[T]) condition(rootNorm float64) float64 {
	return condition(f.g.c, f.right.Rows, rootNorm, func(x []T, transposed bool) {
		f.g.c.Fail(f.solve(*f.g.c, linalg.Column(x), transposed))
	})
}

// upper returns the upper triangle of the leading square of r, as its own factor.
func (g card[T]) upper(r backend.Matrix) triangles[T] {
	n := min(r.Rows, r.Cols)
	return triangles[T]{g: g, right: triangle{r.Sub(0, 0, n, n), backend.Upper}}
}

// triangleCondition is that of the host.
func (g card[T]) triangleCondition(r triangle, balance bool) float64 {
	down := backend.Measuring{Band: backend.Lower}
	scales := unitScales[T](g.Measure(r.T(), down))
	if !balance && len(scales) > 0 {
		scales = alike(slices.Min(scales), len(scales))
	}
	down.Norm, down.RowScales = backend.Sum, scales
	sums := g.Measure(r.T(), down)
	if !balance {
		return g.upper(r.Matrix).condition(math.Sqrt(largestOf(sums)) / math.Sqrt(largestOf(scales)))
	}
	for j, scale := range unitScales[T](sums) {
		scales[j], sums[j] = scales[j]*scale, sums[j]*scale
	}
	return g.upper(g.clone(r.Matrix, backend.Copying{Band: backend.Upper, ColScales: scales})).condition(math.Sqrt(largestOf(sums)))
}

// solveTriangular is [SolveTriangularInPlace] for valid arguments.
func (g card[T]) solveTriangular(b, matrix Matrix[T], form Triangular) (warning error) {
	t := triangle{g.use("t", matrix.view()), backend.Upper}
	if form.UnitDiagonal {
		t.band = backend.StrictlyUpper
	}
	if form.Lower {
		t.band = t.band.T()
	}
	g.requireInvertible(t)
	x := g.clone(g.use("b", b.view()), backend.Copying{})
	if g.requireFinite("b", backend.Full, x); !g.ok() {
		return nil
	}
	f, unknowns := triangles[T]{g: g, right: t}.oriented(form.Transposed != form.Right), x
	if form.Right {
		unknowns = x.T()
	}
	f.apply(unknowns, false)
	warning = g.judge(&accuracy[T]{columnSums: narrow[T](g.rowMaxima(f.right.turned(), alike(1, t.Rows)))}, f, unknowns, false)
	g.store("b", linalg.Full, b.view(), x)
	return warning
}

func (g card[T]) requireInvertible(t triangle) {
	diagonal := g.diagonal(t.Matrix)
	for i, size := range g.Measure(t.Matrix, backend.Measuring{Band: t.band}) {
		if diagonal[i] == 0 && !t.band.IsStrict() {
			failAt(g.c, i, solver.ErrSingular)
			return
		}
		if isNotFinite(size) {
			least, _ := t.band.Diagonals()
			first := i + max(least, -i)
			failAt(g.c, first+slices.IndexFunc(g.get(t.Sub(i, first, 1, t.Cols-first)).Data, isNotFinite), solver.ErrNotFinite)
			return
		}
	}
}

// blocks are the D of Bunch-Kaufman. Row i of D⁻¹ has ownWeights[i] on the diagonal, and partnerWeights[i] in column partners[i].
type blocks struct {
	diagonal, coupling         []float64
	ownWeights, partnerWeights []float64
	partners                   []int
}

func newBlocks(diagonal, coupling []float64) *blocks {
	n := len(diagonal)
	d := &blocks{diagonal, coupling, make([]float64, n), make([]float64, n), make([]int, n)}
	for k := 0; k < n; k++ {
		if d.partners[k] = k; coupling[k] == 0 {
			d.ownWeights[k] = 1 / diagonal[k]
			continue
		}
		first, second := diagonal[k]/coupling[k], diagonal[k+1]/coupling[k]
		scale := 1 / coupling[k] / (first*second - 1)
		d.ownWeights[k], d.partnerWeights[k], d.partners[k] = second*scale, -scale, k+1
		d.ownWeights[k+1], d.partnerWeights[k+1], d.partners[k+1] = first*scale, -scale, k
		k++
	}
	return d
}

// maxima returns the largest term in each row of D*x.
func (d *blocks) maxima(x []float64) []float64 {
	sizes := make([]float64, len(x))
	for k, partner := range d.partners {
		sizes[k] = max(math.Abs(d.diagonal[k])*x[k], math.Abs(d.coupling[min(k, partner)])*x[partner])
	}
	return sizes
}
