package dense

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// reflectors are a QR factorization on a card.
type reflectors[T Number] struct {
	g      card[T]
	a, tau backend.Matrix
}

// reduce factors the column-major a in place.
func (g card[T]) reduce(a backend.Matrix) reflectors[T] {
	f := reflectors[T]{g, a, g.Zeros(min(a.Rows, a.Cols), 1)}
	g.QR(a, f.tau)
	return f
}

func (f reflectors[T]) requireNoOverflow() {
	f.g.requireNoOverflow(f.a.Top(f.tau.Rows))
	f.g.requireNoOverflow(f.tau)
}

func (f reflectors[T]) r() triangles[T] { return f.g.upper(f.a) }

// columnSums returns those of the magnitudes in R.
func (f reflectors[T]) columnSums() []T {
	return narrow[T](f.g.Measure(f.r().right.T(), backend.Measuring{Norm: backend.Sum, Band: backend.Lower}))
}

func (f reflectors[T]) mulQ(b backend.Matrix, o Orientation) {
	f.g.Scope(func() { f.g.MulQ(f.a, f.tau, b, bool(o)) })
}

// apply overwrites the column-major x with the least-squares solution, in its first rows. If
// transposed, those rows are the right-hand side, and x gets the shortest solution. The rest of it must be zeros.
func (f reflectors[T]) apply(x backend.Matrix, transposed bool) {
	if !transposed {
		f.mulQ(x, Transposed)
	}
	if f.r().apply(x.Top(f.tau.Rows), transposed); transposed {
		f.mulQ(x, AsIs)
	}
}

func (f *QRFactors[T]) place(s *placement[T]) {
	f.placement, s.moved = s, func(a linalg.View[T]) {
		f.a.Data = a.Data
		f.r = f.reduced(substitution[T]{f.triangle(len(f.tau)).Upper()})
	}
}

func (f *QRFactors[T]) factorOn(g card[T], a Matrix[T]) {
	f.placement.prepare()
	input, rootNorm := g.check("a", linalg.Full, g.use("a", a.view()), f.accuracy)
	if f.weighted, f.dependent = nil, -1; !g.ok() {
		return
	}
	heavy := f.hasHeavyRows()
	if heavy {
		f.weigh(g.c, g.get(input))
	}
	qr := g.reduce(f.placement.load(g, input, nil))
	qr.requireNoOverflow()
	g.store("", linalg.Full, linalg.Column(f.tau), qr.tau)
	if f.placement.diagonal = g.diagonal(qr.a); !heavy {
		pivots := slices.Clone(f.placement.diagonal)
		for k := range pivots {
			pivots[k] /= scalar.FromFloat[T](f.errorGrowth())
		}
		f.dependent = firstNoise(pivots, rootNorm, func() []float64 {
			return g.Measure(qr.r().right.T(), backend.Measuring{Norm: backend.Sum, Band: backend.StrictlyLower})
		})
	}
	f.placement.publish(g, qr.a)
}

// runsOn reports whether p is a GPU that can use the factors, which it cannot if they are pivoted.
func (f *householder[T]) runsOn(p policy.Policy) bool { return p.IsGPU() && f.placement != nil }

// withReflectors makes a call that uses the factors on a GPU.
func (f *householder[T]) withReflectors(p policy.Policy, fn string, work func(reflectors[T]) (linalg.View[T], error), refusals ...error) (Matrix[T], error) {
	return resultOnGPU(p, fn, func(g card[T]) (x linalg.View[T], warning error) {
		if g.c.Fail(usable(fn, &f.outcome)); !g.ok() {
			return x, nil
		}
		f.placement.mu.Lock()
		a, _ := f.placement.open(g)
		f.placement.mu.Unlock()
		return work(reflectors[T]{g, a, g.use("", linalg.Column(f.tau))})
	}, refusals...)
}

func (f reflectors[T]) formQ(cols int) backend.Matrix {
	q := f.g.identity(f.a.Rows, cols)
	f.mulQ(q, AsIs)
	return q
}

func (f *householder[T]) mulQOnGPU(p policy.Policy, fn string, b Matrix[T], o Orientation) error {
	_, err := f.withReflectors(p, fn, func(qr reflectors[T]) (none linalg.View[T], _ error) {
		x := qr.g.clone(qr.g.use("b", b.view()), backend.Copying{})
		qr.mulQ(x, o)
		qr.g.store("b", linalg.Full, b.view(), x)
		return none, nil
	}, f.writable(p, fn, b))
	return err
}

func (f *householder[T]) conditionOnGPU(p policy.Policy, fn string) (estimate float64, err error) {
	if _, err := f.withReflectors(p, fn, func(qr reflectors[T]) (none linalg.View[T], _ error) {
		estimate = qr.g.triangleCondition(qr.r().right, false)
		return none, nil
	}); err != nil {
		return 0, err
	}
	return estimate, nil
}

// solveOnGPU returns the solution for b, or overwrites b as SolveInPlace does.
func (f *QRFactors[T]) solveOnGPU(p policy.Policy, fn string, b Matrix[T], inPlace bool) (Matrix[T], error) {
	refusal := call.Refusal(p, b.validShape(fn, "b", f.a.Rows, b.Cols), allocatable[T](fn, f.a.Cols, b.Cols))
	if inPlace {
		refusal = f.writable(p, fn, b)
	}
	return f.withReflectors(p, fn, func(qr reflectors[T]) (solution linalg.View[T], warning error) {
		g := qr.g
		x := g.clone(g.use("b", b.view()), backend.Copying{})
		g.requireFinite("b", backend.Full, x)
		if f.requireFullRank(g.c); !g.ok() {
			return solution, nil
		}
		if f.weighted != nil {
			onHost := g.get(x)
			warning, x = f.solveInPlace(g.c, onHost), g.use("b", onHost)
		} else {
			qr.apply(x, false)
			g.requireNoOverflow(x)
			if warning = g.judge(f.accuracy, f.reduced(qr.r()), x.Top(f.a.Cols), false); warning == nil && !x.Empty() && g.ok() {
				warning = f.accuracy.checkResiduals(g.c, qr.r(), func(sums []T) { copy(sums, qr.columnSums()) }, func() linalg.View[T] { return g.get(x) })
			}
		}
		if !inPlace {
			return g.get(x.Top(f.a.Cols)), warning
		}
		g.store("b", linalg.Full, b.view(), x)
		return solution, warning
	}, refusal)
}

func (f *QRFactors[T]) inverseOn(qr reflectors[T]) (inverse linalg.View[T], warning error) {
	g := qr.g
	if f.requireFullRank(g.c); !g.ok() {
		return inverse, nil
	}
	if f.weighted != nil {
		return f.weighted.inverse(g.c), nil
	}
	x := qr.formQ(len(f.tau)).T()
	qr.r().apply(x, false)
	warning = g.judge(f.accuracy, f.reduced(qr.r()), x, false)
	return g.get(x), warning
}

// fit is that of the host, where its pivoted QR still runs.
func (g card[T]) fit(matrix, sides Matrix[T], tolerance float64) (x linalg.View[T], pivoted *PivotedQRFactors[T], warning error) {
	a, b := g.use("a", matrix.view()), g.use("b", sides.view())
	g.requireFinite("a", backend.Full, a)
	if g.requireFinite("b", backend.Full, b); !g.ok() {
		return x, nil, nil
	}
	short, y := a, b
	switch {
	case tolerance == 0:
		if x, accurate := g.fitUnpivoted(a, b); accurate {
			return x, nil, nil
		}
	case a.Rows >= 2*a.Cols: // R and Qᵀ*b are a smaller problem with the same solutions
		qr, projected := g.reduce(g.clone(a, backend.Copying{})), g.clone(b, backend.Copying{})
		qr.mulQ(projected, Transposed)
		short, y = g.Zeros(a.Cols, a.Cols), projected.Top(a.Cols)
		g.Copy(short, qr.r().right.Matrix, backend.Copying{Band: backend.Upper})
	}
	if pivoted = newPivotedQR(g.c, g.get(short), tolerance); short.Rows < a.Rows && !pivoted.original.Empty() {
		pivoted, y = newPivotedQR(g.c, g.get(a), tolerance), b // refinement needs the data as given
	}
	if onHost := g.get(y); g.ok() {
		x, warning = pivoted.solve(g.c, onHost)
	}
	return x, pivoted, warning
}

func (g card[T]) fitUnpivoted(a, b backend.Matrix) (x linalg.View[T], accurate bool) {
	wide, tall := a.Cols > a.Rows, a
	if wide {
		tall = a.T()
	}
	qr := g.reduce(g.clone(tall, backend.Copying{}))
	qr.requireNoOverflow()
	r := qr.r()
	condition := g.triangleCondition(r.right, true)
	if !g.ok() || condition*longSumError*scalar.Epsilon[T]() >= 1 {
		return x, false
	}
	y := g.Zeros(tall.Rows, b.Cols)
	g.Copy(y.Top(b.Rows), b, backend.Copying{})
	qr.apply(y, wide)
	y = y.Top(a.Cols)
	g.requireNoOverflow(y)
	sums := qr.columnSums()
	if !g.ok() || !isFitAccurate(condition, wide, sums, func(sizes []T) { g.envelope(sizes, y, sums) }, func(weights []T) float64 {
		return linalg.Spread(g.Measure(tall, backend.Measuring{Norm: backend.Sum, ColScales: widen(weights)}))
	}) {
		return x, false
	}
	x, sizesOfB := g.get(y), linalg.RowMajor(1, b.Cols, narrow[T](g.Measure(b.T(), backend.Measuring{})), b.Cols)
	return x, wide || fitMetric(sums, sizesOfB).settlesFit(g.c, x, condition, func(step linalg.View[T]) {
		g.Scope(func() { g.store("", linalg.Full, step, r.correction(a, b, g.use("", x))) })
	})
}

// correction returns (RᵀR)⁻¹*aᵀ*(b - a*x), as [inRange] leads to, where f is R.
func (f triangles[T]) correction(a, b, x backend.Matrix) backend.Matrix {
	g, residual, step := f.g, f.g.clone(b, backend.Copying{}), f.g.Zeros(x.Rows, x.Cols)
	g.SubtractPrecisely(residual, a, x)
	scales := unitScales[T](g.Measure(residual.T(), backend.Measuring{}))
	g.Copy(residual, residual, backend.Copying{ColScales: scales})
	g.SubtractPrecisely(step, a.T(), residual)
	f.apply(step, true)
	for j, scale := range scales {
		scales[j] = -1 / scale
	}
	g.Copy(step, step, backend.Copying{ColScales: scales})
	f.apply(step, false)
	return step
}
