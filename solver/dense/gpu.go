package dense

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// On a GPU, every pass over a matrix runs on the card. What a pass finds out is a number for
// each row or column, and those come to the host, where the rules that serve a CPU judge them.

// A card is a call under way on a GPU. c has the failures that the host finds.
type card[T Number] struct {
	backend.Card
	c *call.Call
}

// onGPU makes a whole call. It returns the call's failure, or else the warning of work.
func onGPU[T Number](p policy.Policy, fn string, work func(g card[T]) (warning error), refusals ...error) error {
	c, gpu, err := call.BeginOnGPU[T](p, fn, refusals...)
	if err != nil {
		return err
	}
	*c = c.Quiet() // a user's function must not run while the card is held
	var warning error
	err = gpu.Dense(backend.ElemOf[T](), func(b backend.Card) { warning = work(card[T]{b, c}) })
	return cmp.Or(err, c.Err(), warning) // after a failure of the card, the host has judged mere zeros
}

// resultOnGPU is onGPU for work that makes a matrix, which comes to the host.
func resultOnGPU[T Number](p policy.Policy, fn string, work func(g card[T]) (x linalg.View[T], warning error), refusals ...error) (Matrix[T], error) {
	var x linalg.View[T]
	var warning error
	if err := onGPU(p, fn, func(g card[T]) error { x, warning = work(g); return nil }, refusals...); err != nil {
		return Matrix[T]{}, err
	}
	return matrixOf(x), warning
}

// ok reports whether the call can go on. If the card has failed, it stops the host's loops too.
func (g card[T]) ok() bool {
	g.c.Fail(g.Err())
	return g.c.Err() == nil
}

// layoutOf describes v, as if it were at the given address.
func layoutOf[T Number](v linalg.View[T], address uintptr) backend.Matrix {
	return backend.Matrix{Address: address, Size: backend.ElemOf[T]().Size, Rows: v.Rows, Cols: v.Cols, RowStride: v.RowStride, ColStride: v.ColStride}
}

func hasGaps[T Number](v linalg.View[T]) bool { return layoutOf(v, 0).Extent() > v.Rows*v.Cols }

// use returns the argument called name on the card: itself if it is resident, and otherwise a copy.
func (g card[T]) use(name string, v linalg.View[T]) backend.Matrix {
	if v.Empty() {
		return g.New(v.Rows, v.Cols)
	}
	if hasGaps(v) && !call.IsResident(v.Data) {
		packed := call.Borrow[T](g.c, v.Rows*v.Cols)
		defer packed.Return()
		original := v
		v = linalg.RowMajor(v.Rows, v.Cols, packed.Data, v.Cols)
		linalg.Copy(g.c, v, original)
	}
	return layoutOf(v, g.Use(backend.Named(name, v.Data[:layoutOf(v, 0).Extent()])))
}

// clone returns a column-major copy of m.
func (g card[T]) clone(m backend.Matrix, how backend.Copying) backend.Matrix {
	clone := g.New(m.Rows, m.Cols)
	g.Copy(clone, m, how)
	return clone
}

// store copies a part of m to the row-major argument called name, wherever that is, unless the call has failed.
func (g card[T]) store(name string, part linalg.Part, v linalg.View[T], m backend.Matrix) {
	switch {
	case !g.ok() || v.Empty():
	case call.IsResident(v.Data):
		g.Copy(g.use(name, v), m, backend.Copying{Band: backend.Band(part)})
	case hasGaps(v) || part != linalg.Full:
		if whole := g.get(m); g.ok() {
			linalg.CopyPart(part, v, whole)
		}
	default:
		g.Scope(func() {
			if m.Extent() > m.Rows*m.Cols || m.ColStride != 1 && min(m.Rows, m.Cols) > 1 {
				m = g.clone(m.T(), backend.Copying{})
			}
			g.Read(backend.Of(v.Data[:v.Rows*v.Cols]), m.Address)
		})
	}
}

// get returns a row-major copy of m on the host.
func (g card[T]) get(m backend.Matrix) linalg.View[T] {
	v := linalg.New[T](m.Rows, m.Cols)
	g.store("", linalg.Full, v, m)
	return v
}

func (g card[T]) diagonal(m backend.Matrix) []T { return g.get(m.Diagonal()).Data }

// identity returns a matrix with ones on its diagonal.
func (g card[T]) identity(rows, cols int) backend.Matrix {
	m := g.Zeros(rows, cols)
	g.Copy(m.Diagonal(), g.use("", linalg.Column(slices.Repeat([]T{1}, min(rows, cols)))), backend.Copying{})
	return m
}

// widen returns real numbers as float64.
func widen[T Number](xs []T) []float64 {
	wide := make([]float64, len(xs))
	for i, x := range xs {
		wide[i] = scalar.Real(x)
	}
	return wide
}

// narrow undoes widen.
func narrow[T Number](wide []float64) []T {
	xs := make([]T, len(wide))
	for i, x := range wide {
		xs[i] = scalar.FromFloat[T](x)
	}
	return xs
}

// unitScales returns the power of two that brings each size near 1.
func unitScales[T Number](sizes []float64) []float64 {
	scales := make([]float64, len(sizes))
	for i, size := range sizes {
		scales[i] = scalar.Real(scalar.UnitScale(scalar.FromFloat[T](size)))
	}
	return scales
}

func alike(x float64, n int) []float64 { return slices.Repeat([]float64{x}, n) }

func largestOf(sizes []float64) (largest float64) {
	for _, size := range sizes {
		largest = max(largest, size)
	}
	return largest
}

func isNotFinite[T Number](x T) bool { return !scalar.IsFinite(x) }

func (g card[T]) isFinite(m backend.Matrix) bool {
	if m.Rows > m.Cols {
		m = m.T()
	}
	return allFinite(g.Measure(m, backend.Measuring{}))
}

// requireFinite is failIfNotFinite, after a pass to find the column.
func (g card[T]) requireFinite(name string, band backend.Band, m backend.Matrix) {
	if j := slices.IndexFunc(g.Measure(m.T(), backend.Measuring{Band: band.T()}), isNotFinite); j >= 0 {
		i := slices.IndexFunc(g.get(m.Sub(0, j, m.Rows, 1)).Data, isNotFinite)
		failAt(g.c, j, fmt.Errorf("%w in row %d of %s", solver.ErrNotFinite, i, name))
	}
}

func (g card[T]) requireNoOverflow(m backend.Matrix) {
	if !g.isFinite(m) {
		g.c.Fail(fmt.Errorf("%s: %w", g.c.Name(), errOverflow))
	}
}

// sums returns the sums of the magnitudes in the rows and in the columns of a, times scale. For an upper part, a is symmetric.
func (g card[T]) sums(part linalg.Part, a backend.Matrix, scale float64) (rows, cols []float64) {
	across, down := backend.Measuring{Norm: backend.Sum}, backend.Measuring{Norm: backend.Sum}
	if scale != 1 {
		across.RowScales, down.RowScales = alike(scale, a.Rows), alike(scale, a.Cols)
	}
	if part == linalg.Full {
		return g.Measure(a, across), g.Measure(a.T(), down)
	}
	across.Band, down.Band = backend.Upper, backend.StrictlyLower
	rows = g.Measure(a, across)
	for i, sum := range g.Measure(a.T(), down) {
		rows[i] += sum
	}
	return rows, rows
}

// check is [accuracy.load] without the copy. It returns a, or what [symmetrize] makes of it.
func (g card[T]) check(name string, part linalg.Part, a backend.Matrix, into *accuracy[T]) (_ backend.Matrix, rootNorm float64) {
	const rootShrink = 0x1p-32
	rows, cols := g.sums(part, a, 1)
	if rootNorm = math.Sqrt(largestOf(cols)); isNotFinite(rootNorm) {
		g.requireFinite(name, backend.Band(part), a)
		_, shrunk := g.sums(part, a, rootShrink*rootShrink)
		rootNorm = math.Sqrt(largestOf(shrunk)) / rootShrink
	}
	if part != linalg.Full && g.ok() {
		a = g.symmetrized(name, a)
	}
	into.reset()
	copy(into.rowSums, narrow[T](rows))
	copy(into.columnSums, narrow[T](cols))
	return a, rootNorm
}

// symmetrized is [symmetrize]. A matrix that is not symmetric to half its digits comes to the host to be judged.
func (g card[T]) symmetrized(name string, a backend.Matrix) backend.Matrix {
	if g.IsSymmetric(a, backend.Tolerance{Relative: noise * scalar.Epsilon[T]()}) {
		return a
	}
	within := backend.Tolerance{Relative: math.Sqrt(scalar.Epsilon[T]()), Diagonal: g.Measure(a.Diagonal(), backend.Measuring{})}
	if within.Scales, within.Largest = g.symmetricScales(a); !g.IsSymmetric(a, within) {
		onHost := g.get(a)
		symmetrize(g.c, name, onHost, onHost)
		return g.use(name, onHost)
	}
	half := backend.Copying{Band: backend.Upper, RowScales: alike(0.5, a.Rows)}
	mean := g.clone(a, half)
	half.Add = true
	g.Copy(mean, a.T(), half)
	return mean
}

// symmetricMaxima returns the largest magnitude in each row of the symmetric a, whose columns have the given weights, if any.
func (g card[T]) symmetricMaxima(a backend.Matrix, weights []float64) []float64 {
	largest := g.Measure(a, backend.Measuring{Band: backend.Upper, ColScales: weights})
	for i, size := range g.Measure(a.T(), backend.Measuring{Band: backend.Lower, ColScales: weights}) {
		largest[i] = max(largest[i], size)
	}
	return largest
}

// symmetricScales is [linalg.SymmetricScales].
func (g card[T]) symmetricScales(a backend.Matrix) (scales, largest []float64) {
	largest = g.symmetricMaxima(a, nil)
	weights := make([]float64, a.Rows)
	for i, size := range largest {
		if size > 0 {
			weights[i] = 1 / math.Sqrt(size)
		}
	}
	scales = g.symmetricMaxima(a, weights)
	for i, size := range g.Measure(a.Diagonal(), backend.Measuring{}) {
		scales[i] = max(scales[i], math.Sqrt(size))
	}
	return scales, largest
}

// mul is [linalg.MulPart], whose views x and y are of the arguments called a and yName.
func (g card[T]) mul(part linalg.Part, dstName string, dst linalg.View[T], alpha T, x linalg.View[T], yName string, y linalg.View[T], beta T) {
	var z backend.Matrix
	inPlace := call.IsResident(dst.Data)
	if inPlace || beta != 0 {
		z = g.use(dstName, dst)
	} else {
		z = g.New(dst.Cols, dst.Rows).T()
	}
	switch band := backend.Band(part); {
	case (alpha == 0 || x.Cols == 0) && beta == 0:
		g.Copy(z, g.Zeros(1, 1).Repeat(z.Rows, z.Cols), backend.Copying{Band: band})
	case alpha == 0 || x.Cols == 0:
		g.Copy(z, z, backend.Copying{Band: band, RowScales: alike(scalar.Real(beta), z.Rows)})
	case part == linalg.Full:
		g.Mul(z, scalar.Real(alpha), g.use("a", x), g.use(yName, y), scalar.Real(beta))
	default:
		g.RankK(z, scalar.Real(alpha), g.use("a", x), scalar.Real(beta))
	}
	if !inPlace {
		g.store(dstName, part, dst, z)
	}
}
