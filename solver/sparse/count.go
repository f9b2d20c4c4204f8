package sparse

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/frontal"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
)

// CountEigenvalues returns how many eigenvalues of a square matrix, with their
// multiplicities, lie in the closed box whose bottom left and top right corners
// in the complex plane are lo and hi. The box may be flat, or infinite. Of the
// options it uses Ordering and MemoryLimit.
//
// For a symmetric matrix it takes two L·D·Lᵀ factorizations and reads their
// inertia. The box is widened by 1e-14·‖A‖, so that rounding loses no eigenvalue on its edge.
//
// For any other it follows the phase of det(A - z·I) round the box, which is
// widened by 1e-12·‖A‖ and 1e-8 of its own size. That takes tens to thousands of
// complex LU factorizations, more as more eigenvalues lie near the edge. If they are too
// sensitive to be placed, the error is solver.ErrNoConvergence.
func CountEigenvalues[T Float](p policy.Policy, a *CSR[T], lo, hi complex128, o EigenOptions) (int, error) {
	const fn = "sparse.CountEigenvalues"
	method := ordering.Method(o.Ordering)
	c, err := csr.BeginSquare(p, fn, a.open(), Options{Ordering: o.Ordering, MemoryLimit: o.MemoryLimit}.valid(fn))
	if err != nil {
		return 0, err
	}
	if !(real(lo) <= real(hi) && imag(lo) <= imag(hi)) {
		return 0, check.Invalid(fn, "lo is %v and hi is %v, which are not the bottom left and top right of a box", lo, hi)
	}
	c.SetMemoryLimit(o.MemoryLimit)
	wide, scale := normalized(a)
	norm := max(csr.NormInf(wide.open()), 1) // no eigenvalue is larger
	clip := func(x float64) float64 { return min(max(x*scale, -2*norm), 2*norm) }
	lo, hi = complex(clip(real(lo)), clip(imag(lo))), complex(clip(real(hi)), clip(imag(hi)))
	margin := 1e-14 * norm

	if csr.Symmetric(c, a.open()) != nil {
		margin = 100*margin + 1e-8*cmplx.Abs(hi-lo)
		return countByWinding(c, wide, lo, hi, margin, method)
	}
	if imag(lo) > 0 || imag(hi) < 0 {
		return 0, nil
	}
	return countByInertia(c, wide.open(), real(lo)-margin, real(hi)+margin, method)
}

func countByInertia(c *call.Call, a *csr.Matrix[float64], lo, hi float64, method ordering.Method) (int, error) {
	tree, _, err := ordering.ForCholesky(c, a.Graph(), method, nil)
	if err != nil {
		return 0, err
	}
	inertia, err := frontal.NewInertia(c, a, tree)
	if err != nil {
		return 0, err
	}
	outside, err := inertia.Below(c, lo)
	if err != nil {
		return 0, err
	}
	upTo, err := inertia.Below(c, hi)
	if err != nil {
		return 0, err
	}
	return upTo - outside, nil
}

func countByWinding(c *call.Call, a *CSR[float64], lo, hi complex128, margin float64, method ordering.Method) (int, error) {
	padded, err := minusShift(c, a, 0)
	if err != nil {
		return 0, err
	}
	// With every value a one, the analysis keeps the diagonal.
	shape := csr.Convert[float64](padded)
	for k := range shape.Val {
		shape.Val[k] = 1
	}
	blocks, err := sparselu.Analyze(c, shape, method, nil)
	if err != nil {
		return 0, err
	}
	blocks.Keep()
	lo, hi = lo-complex(margin, margin), hi+complex(margin, margin)
	corners := [...]complex128{lo, complex(real(hi), imag(lo)), hi, complex(real(lo), imag(hi)), lo}
	var turns [4]float64
	err = jobs.Try(c.Policy(), policy.Job{Name: c.Name(), N: len(turns), TileSize: 1}, func(side, _ int) (err error) {
		e := edge{call: c.Serial(), a: padded, blocks: blocks, values: make([]complex128, len(padded.Val)), shortest: margin / 64}
		turns[side], err = e.phaseChange(&sample{z: corners[side]}, &sample{z: corners[side+1]})
		return err
	})
	if errors.Is(err, solver.ErrSingular) {
		err = errOnEdge(c.Name())
	}
	if err != nil {
		return 0, err
	}
	return int(math.Round((turns[0] + turns[1] + turns[2] + turns[3]) / (2 * math.Pi))), nil
}

func errOnEdge(fn string) error {
	return fmt.Errorf("%s: %w: an eigenvalue is within its rounding error of the box's edge", fn, solver.ErrNoConvergence)
}

// An edge follows log det(A - z·I) along one side of the box. Its imaginary part
// is known only up to whole turns, so a step is trusted only where the
// derivative is smooth and predicts it.
type edge struct {
	call     call.Call
	a        *csr.Matrix[float64]
	blocks   *sparselu.Analysis
	values   []complex128
	shortest float64
}

type sample struct {
	z, log, slope complex128
	spacing       float64 // of the difference that gave slope; 0 before there is one
}

func (e *edge) logDet(z complex128) (complex128, error) {
	for k, v := range e.a.Val {
		e.values[k] = complex(v, 0)
	}
	for i := range e.a.Rows {
		at, _ := e.a.Find(i, i)
		e.values[at] -= z
	}
	return sparselu.LogDet(&e.call, e.blocks, e.values)
}

// measure makes s good enough for a step of the given length and direction.
func (e *edge) measure(s *sample, step complex128) (err error) {
	if s.spacing == 0 {
		if s.log, err = e.logDet(s.z); err != nil {
			return err
		}
	} else if s.spacing < cmplx.Abs(step)/64 {
		return nil
	}
	// Rounding the diagonal blurs z, so a short step takes a difference over more of its length.
	share := min(max(8*e.shortest/cmplx.Abs(step), 1.0/8192), 1.0/128)
	beside := s.z + step*complex(share, 0)
	log, err := e.logDet(beside)
	s.slope, s.spacing = withinHalfTurn(log-s.log)/(beside-s.z), cmplx.Abs(beside-s.z)
	return err
}

func withinHalfTurn(z complex128) complex128 {
	return complex(real(z), math.Remainder(imag(z), 2*math.Pi))
}

// phaseChange returns how far the determinant turns from a to b.
func (e *edge) phaseChange(a, b *sample) (float64, error) {
	const (
		split     = 0.4472 // off centre, so that a symmetric spectrum cannot hide
		maxBend   = 0.5    // one eigenvalue beside the step bends the slope by 5 or more
		maxMisfit = 0.25
	)
	step := b.z - a.z
	if cmplx.Abs(step) < e.shortest {
		return 0, errOnEdge(e.call.Name())
	}
	mid := &sample{z: a.z + split*step}
	for _, s := range [...]*sample{a, mid, b} {
		if err := e.measure(s, step); err != nil {
			return 0, err
		}
	}
	trusted, total := cmplx.Abs((mid.slope-(1-split)*a.slope-split*b.slope)*step) < maxBend, 0.0
	for _, half := range [2][2]*sample{{a, mid}, {mid, b}} {
		predicted := (half[0].slope + half[1].slope) / 2 * (half[1].z - half[0].z)
		misfit := withinHalfTurn(half[1].log - half[0].log - predicted)
		trusted, total = trusted && cmplx.Abs(misfit) < maxMisfit, total+imag(predicted+misfit)
	}
	if trusted {
		return total, nil
	}
	first, err := e.phaseChange(a, mid)
	if err != nil {
		return 0, err
	}
	second, err := e.phaseChange(mid, b)
	return first + second, err
}
