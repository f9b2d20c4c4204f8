package dense

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A placement knows whether factors are on the host, on a card, or on both, and copies
// them to the side that needs them. A nil one is for factors that never leave the host.
type placement[T Number] struct {
	part    linalg.Part
	inPlace bool

	mu       sync.Mutex
	host     linalg.View[T]       // it has no Data until the host first needs it
	moved    func(linalg.View[T]) // tells the factors when it gets some
	resident linalg.View[T]       // the caller's matrix, if that was factored in place on a card
	kept     backend.Kept         // column-major, and of the transpose for an upper part; nil if out of date
	onlyKept atomic.Bool          // the host is out of date
	original *linalg.View[T]      // if not nil, where the host has the copy that LU may need
	paired   bool                 // kept has that copy too, to the right of the factors
	diagonal []T                  // if kept is not nil
}

// newPlacement decides where to factor a valid a.
func newPlacement[T Number](p policy.Policy, part linalg.Part, a Matrix[T], inPlace bool) *placement[T] {
	s := &placement[T]{part: part, inPlace: inPlace}
	if inPlace && call.IsResident(a.Data) {
		s.resident, inPlace = a.view(), false
	}
	if s.host = linalg.RowMajor[T](a.Rows, a.Cols, nil, linalg.PaddedStride[T](a.Cols)); inPlace || !p.IsGPU() {
		s.host = storage(a, inPlace)
	}
	return s
}

// shared returns the memory of the factors that a caller can know, which is empty unless they were made in place.
func (s *placement[T]) shared() Matrix[T] {
	switch {
	case s == nil || !s.inPlace:
		return Matrix[T]{}
	case !s.resident.Empty():
		return matrixOf(s.resident)
	}
	return matrixOf(s.host)
}

// allocate needs s.mu.
func (s *placement[T]) allocate() {
	if s.host.Data == nil && !s.host.Empty() {
		s.host.Data = linalg.NewPadded[T](s.host.Rows, s.host.Cols).Data
		s.moved(s.host)
	}
}

// fetch brings the factors to the host, if they are not there. If a fault has lost them, they are zeros.
func (s *placement[T]) fetch() error {
	if s == nil || !s.onlyKept.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.allocate(); !s.onlyKept.Load() || s.kept == nil {
		return nil
	}
	n := s.host.Cols
	columns := linalg.New[T](s.width(), s.host.Rows)
	if err := s.kept.Read(backend.Of(columns.Data)); err != nil {
		return err
	}
	c, _ := call.Begin(policy.Par, "dense") // with no context, nothing can fail
	if s.part == linalg.Full {
		linalg.Copy(c, s.host, columns.RowRange(0, n).T())
	} else {
		linalg.CopyPart(s.part, s.host, columns)
	}
	if s.paired {
		*s.original = linalg.Clone(c, columns.From(n, 0).T())
	}
	s.onlyKept.Store(false)
	return nil
}

// forget comes before new factors are made, when no other goroutine has the old.
func (s *placement[T]) forget() {
	if s.kept != nil {
		s.kept.Free()
	}
	s.kept = nil
}

// claim makes the host ready for new factors.
func (s *placement[T]) claim(fn string) error {
	if s == nil {
		return nil
	}
	s.forget()
	s.allocate()
	s.onlyKept.Store(false)
	return call.OnHost(fn, "the matrix that was factored in place", s.resident.Data)
}

// asFactors turns a kept matrix to the layout of the factors on the host, or back.
func (s *placement[T]) asFactors(m backend.Matrix) backend.Matrix {
	if s.part == linalg.Full {
		return m
	}
	return m.T()
}

// width returns the number of columns that are kept.
func (s *placement[T]) width() int {
	if s.paired {
		return 2 * s.host.Cols
	}
	return s.host.Cols
}

// split returns the factors in a kept matrix, and the original, which may be empty.
func (s *placement[T]) split(m backend.Matrix) (factors, original backend.Matrix) {
	n := s.host.Cols
	return m.Sub(0, 0, m.Rows, n), m.Sub(0, n, m.Rows, m.Cols-n)
}

// load keeps a copy of a, and of original unless that is nil. It returns the first, for a factorization to overwrite.
func (s *placement[T]) load(g card[T], a backend.Matrix, original *backend.Matrix) (m backend.Matrix) {
	s.paired = original != nil
	m, s.kept = g.Keep(a.Rows, s.width())
	m, second := s.split(m)
	if g.Copy(s.asFactors(m), a, backend.Copying{Band: backend.Band(s.part)}); s.paired {
		g.Copy(second, *original, backend.Copying{})
	}
	return m
}

// publish ends a factorization of the kept m, and overwrites the caller's matrix if it is in place.
func (s *placement[T]) publish(g card[T], m backend.Matrix) {
	switch {
	case !s.inPlace:
	case s.resident.Empty():
		if g.store("a", s.part, s.host, s.asFactors(m)); s.paired {
			_, original := s.split(g.Open(s.kept))
			*s.original = g.get(original)
		}
	default:
		g.store("the matrix that was factored in place", s.part, s.resident, s.asFactors(m))
	}
}

// prepare makes a card ready for new factors.
func (s *placement[T]) prepare() {
	if s.forget(); s.original != nil {
		s.original.Rows = 0
	}
	s.diagonal = make([]T, min(s.host.Rows, s.host.Cols))
	s.onlyKept.Store(!s.inPlace || !s.resident.Empty())
}

// open is split of the kept matrix, which it makes at the first use on a GPU of factors from the host. It needs s.mu.
func (s *placement[T]) open(g card[T]) (factors, original backend.Matrix) {
	if s.kept != nil {
		return s.split(g.Open(s.kept))
	}
	g.Scope(func() {
		var second *backend.Matrix
		if s.original != nil && !s.original.Empty() {
			second = new(g.use("the factors", *s.original))
		}
		s.diagonal = g.diagonal(s.load(g, g.use("the factors", s.host), second))
	})
	if factors, original = s.split(g.Open(s.kept)); !g.ok() {
		s.forget()
	}
	return factors, original
}

// pivots returns a view of the factors in which only the diagonal is sure to be right. That spares a download.
func (s *placement[T]) pivots() linalg.View[T] {
	if s == nil {
		return linalg.View[T]{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onlyKept.Load() {
		return linalg.ColMajor(len(s.diagonal), len(s.diagonal), s.diagonal, 0)
	}
	return s.host
}

// cardMethod is the side of a method that runs on a GPU. m is the kept matrix.
type cardMethod[T Number] interface {
	// over returns the method with its factors in a.
	over(a linalg.View[T]) method[T]
	// factorOn returns the diagonal of the factors.
	factorOn(g card[T], m backend.Matrix, rootNorm float64) (diagonal []T, err error)
	trianglesOn(g card[T], m backend.Matrix, diagonal []T) triangles[T]
}

// place gives the factors their placement.
func (f *square[T]) place(s *placement[T]) {
	s.original = &f.original
	f.placement, s.moved = s, func(a linalg.View[T]) { f.a.Data, f.method = a.Data, f.method.over(a) }
}

// pivotsOnly returns the method over [placement.pivots].
func (f *square[T]) pivotsOnly() method[T] {
	a := f.placement.pivots()
	f.placement.mu.Lock()
	defer f.placement.mu.Unlock()
	return f.method.over(a)
}

func (f *square[T]) factorOn(g card[T], a Matrix[T]) (warning error) {
	f.placement.prepare()
	input, rootNorm := g.check("a", f.part, g.use("a", a.view()), f.accuracy)
	if f.rootNorm = rootNorm; !g.ok() {
		return nil
	}
	var original *backend.Matrix
	if f.refines && f.accuracy.hasMixedUnits() {
		original = &input
	}
	m := f.placement.load(g, input, original)
	if f.placement.diagonal, warning = f.method.factorOn(g, m, f.rootNorm); !errors.Is(warning, errZeroPivot) {
		g.c.Fail(warning)
	}
	f.placement.publish(g, m)
	return warning
}

// withTriangles makes a call that uses the factors on a GPU.
func (f *square[T]) withTriangles(p policy.Policy, fn string, work func(card[T], triangles[T]) (linalg.View[T], error), refusals ...error) (Matrix[T], error) {
	return resultOnGPU(p, fn, func(g card[T]) (x linalg.View[T], warning error) {
		if g.c.Fail(usable(fn, &f.outcome)); !g.ok() {
			return x, nil
		}
		s := f.placement
		s.mu.Lock()
		m, original := s.open(g)
		factors := f.method.trianglesOn(g, m, s.diagonal)
		s.mu.Unlock()
		factors.original = original
		return work(g, factors)
	}, append([]error{f.initialized(fn)}, refusals...)...)
}

// solveOnGPU returns the solution for b, or overwrites b with it.
func (f *square[T]) solveOnGPU(p policy.Policy, fn string, b Matrix[T], o Orientation, inPlace bool) (Matrix[T], error) {
	refusal := call.Refusal(p, f.initialized(fn), b.validShape(fn, "b", f.a.Rows, b.Cols))
	if refusal == nil && inPlace {
		refusal = b.disjoint(fn, "b", "the factors", f.placement.shared())
	}
	return f.withTriangles(p, fn, func(g card[T], factors triangles[T]) (solution linalg.View[T], warning error) {
		x := g.clone(g.use("b", b.view()), backend.Copying{})
		g.requireFinite("b", backend.Full, x)
		factors.applyAndRefine(x, bool(o))
		if warning = g.judge(f.accuracy, factors, x, bool(o)); !inPlace {
			return g.get(x), warning
		}
		g.store("b", linalg.Full, b.view(), x)
		return solution, warning
	}, refusal)
}

func (f *square[T]) inverseOnGPU(p policy.Policy, fn string) (Matrix[T], error) {
	return f.withTriangles(p, fn, func(g card[T], factors triangles[T]) (linalg.View[T], error) {
		x := g.identity(f.a.Rows, f.a.Rows)
		factors.applyAndRefine(x, false)
		warning := g.judge(f.accuracy, factors, x, false)
		return g.get(x), warning
	})
}

func (f *square[T]) conditionOnGPU(p policy.Policy, fn string) (estimate float64, err error) {
	if _, err := f.withTriangles(p, fn, func(_ card[T], factors triangles[T]) (none linalg.View[T], _ error) {
		estimate = factors.condition(f.rootNorm)
		return none, nil
	}); err != nil {
		return 0, err
	}
	return estimate, nil
}

func columnError[T Number](g card[T], column int, cause error) error {
	return &solver.ColumnError{Func: g.c.Name(), Column: column, Err: cause}
}

func (cholesky[T]) over(a linalg.View[T]) method[T] { return cholesky[T]{a} }

func (cholesky[T]) factorOn(g card[T], m backend.Matrix, _ float64) ([]T, error) {
	before, failed := g.diagonal(m), g.Cholesky(m)
	roots := g.diagonal(m)
	for i := 0; i < len(roots) && failed < 0; i++ {
		if isNotFinite(roots[i]) || isNoise(roots[i], scalar.Real(before[i])/scalar.Real(roots[i])) {
			failed = i
		}
	}
	if failed >= 0 {
		return roots, columnError(g, failed, solver.ErrNotPositiveDefinite)
	}
	return roots, nil
}

func (cholesky[T]) trianglesOn(g card[T], m backend.Matrix, _ []T) triangles[T] {
	l := triangle{m, backend.Lower}
	return triangles[T]{g: g, left: l, right: l.turned()}
}

func (f lu[T]) over(a linalg.View[T]) method[T] { return lu[T]{a, f.pivots} }

// eliminateOn is eliminate, and returns the diagonal of U.
func (f lu[T]) eliminateOn(g card[T], m backend.Matrix) ([]T, error) {
	copy(f.pivots, g.LU(m))
	diagonal := g.diagonal(m)
	for k, pivot := range diagonal {
		if pivot == 0 {
			return diagonal, columnError(g, k, solver.ErrSingular)
		} else if isNotFinite(pivot) {
			return diagonal, columnError(g, k, errOverflow)
		}
	}
	return diagonal, nil
}

func (f lu[T]) factorOn(g card[T], m backend.Matrix, rootNorm float64) ([]T, error) {
	diagonal, err := f.eliminateOn(g, m)
	if err != nil {
		return diagonal, err
	}
	if k := firstNoise(diagonal, rootNorm, func() []float64 {
		return g.Measure(m, backend.Measuring{Norm: backend.Sum, Band: backend.StrictlyLower, Times: m.T()})
	}); k >= 0 {
		return diagonal, columnError(g, k, solver.ErrSingular)
	}
	return diagonal, nil
}

// firstNoise returns the first pivot that is lost in the rounding of its terms, or -1. It measures those only if a pivot is small.
func firstNoise[T Number](pivots []T, rootNorm float64, measure func() (terms []float64)) int {
	terms := sync.OnceValue(measure)
	for k, pivot := range pivots {
		if isNoise(pivot, float64(k)*rootNorm*rootNorm) && isNoise(pivot, min(terms()[k], math.MaxFloat64)) {
			return k
		}
	}
	return -1
}

func (f lu[T]) trianglesOn(g card[T], m backend.Matrix, _ []T) triangles[T] {
	return triangles[T]{g: g, left: triangle{m, backend.StrictlyLower}, right: triangle{m, backend.Upper}, rows: permutation(f.pivots)}
}

func (f bunchKaufman[T]) over(a linalg.View[T]) method[T] {
	f.A = a.T()
	return f
}

func (f bunchKaufman[T]) factorOn(g card[T], m backend.Matrix, rootNorm float64) ([]T, error) {
	pivots, coupling := g.BunchKaufman(m)
	copy(f.Pivots, pivots)
	copy(f.Coupling, narrow[T](coupling))
	diagonal, weights := g.diagonal(m), make([]float64, m.Rows)
	for k, pivot := range diagonal {
		if isNotFinite(pivot) || isNotFinite(coupling[k]) {
			return diagonal, columnError(g, permutation(pivots)[k], errOverflow)
		}
		weights[k] = scalar.Abs(pivot) + math.Abs(coupling[k]) + math.Abs(coupling[max(k-1, 0)])
	}
	below := sync.OnceValue(func() []float64 { return g.Measure(m.T(), backend.Measuring{Band: backend.StrictlyUpper}) })
	terms := sync.OnceValue(func() []float64 {
		return g.Measure(m, backend.Measuring{Norm: backend.Sum, Band: backend.StrictlyLower, Times: m, ColScales: weights})
	})
	for k, pivot := range diagonal {
		inPair, bound := coupling[k] != 0 || k > 0 && coupling[k-1] != 0, float64(k)*rootNorm*rootNorm
		if f.vanished[k] = !inPair && isNoise(pivot, bound); f.vanished[k] {
			largest := pivot * scalar.FromFloat[T](max(1, below()[k]))
			f.vanished[k] = isNoise(largest, bound) && isNoise(largest, min(terms()[k], math.MaxFloat64))
		}
	}
	if first := slices.Index(f.vanished, true); first >= 0 {
		return diagonal, columnError(g, permutation(pivots)[first], errZeroPivot)
	}
	return diagonal, nil
}

func (f bunchKaufman[T]) trianglesOn(g card[T], m backend.Matrix, diagonal []T) triangles[T] {
	l, order := triangle{m, backend.StrictlyLower}, permutation(f.Pivots)
	return triangles[T]{g: g, left: l, right: l.turned(), rows: order, cols: order, middle: newBlocks(widen(diagonal), widen(f.Coupling))}
}
