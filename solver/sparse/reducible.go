package sparse

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// generalNear finds eigenpairs of an unsymmetric matrix. The entries above the
// blocks of its triangular form do not move its eigenvalues, but they can
// magnify rounding until a Krylov method converges to values that are far from
// any. So the values come from the blocks alone.
func generalNear[T Float](c *call.Call, a *CSR[T], shift float64, k int, o EigenOptions) ([]subspace.Pair, error) {
	graph := keepEntries(a.open(), func(int, int32) bool { return true }) // a stored zero joins no blocks
	blockOf, _, err := ordering.Blocks(c, nil, &graph.Pattern, csr.Identity(nil, graph.Rows))
	if err != nil {
		return nil, err
	}
	blocks := keepEntries(&graph, func(i int, j int32) bool { return blockOf[i] == blockOf[j] })
	pairs, err := eigenNear(c, seal(blocks), shift, k, o, false)
	if err != nil || len(blocks.Val) == len(graph.Val) {
		return pairs, err
	}

	wide, scale := normalized(a)
	whole := completion{c, wide, blockOf, Options{Ordering: o.Ordering, MemoryLimit: o.MemoryLimit}}
	for i, pair := range pairs {
		if imag(pair.Value) < 0 { // its conjugate comes just before
			pairs[i].Real, pairs[i].Imag = pairs[i-1].Real, slices.Clone(pairs[i-1].Imag)
			micro.Scale(pairs[i].Imag, -1)
			continue
		}
		z, err := whole.eigenvector(pair.Value*complex(scale, 0), slices.Concat(pair.Real, pair.Imag))
		if err != nil {
			return nil, err
		}
		copy(pair.Imag, z[copy(pair.Real, z):])
	}
	return pairs, nil
}

// keepEntries returns the entries of a that are wanted and not zero.
func keepEntries[T Float](a *csr.Matrix[T], wanted func(i int, j int32) bool) csr.Matrix[T] {
	kept := csr.Empty[T](a.Cols, len(a.Val))
	for i := range a.Rows {
		for k, j := range a.Row(i) {
			if v := a.RowValues(i)[k]; v != 0 && wanted(i, j) {
				kept.Idx, kept.Val = append(kept.Idx, j), append(kept.Val, v)
			}
		}
		kept.Rows, kept.Ptr = i+1, append(kept.Ptr, len(kept.Idx))
	}
	return kept
}

// A completion turns eigenvectors of a's diagonal blocks into a's own.
type completion struct {
	call    *call.Call
	a       *CSR[float64]
	blockOf []int32
	options Options
}

// eigenvector takes a step of inverse iteration from z, which holds real parts
// and then any imaginary ones. More steps would spoil the vector of a defective eigenvalue.
func (c completion) eigenvector(value complex128, z []float64) ([]float64, error) {
	a := c.a
	if imag(value) != 0 {
		a = realForm(a.open(), imag(value))
	}
	x, nudge := make([]float64, len(z)), max(1e-13*cmplx.Abs(value), 1e-20)
	for range maxPoles {
		solve, err := invertShifted(c.call, a, real(value)-nudge, c.options)
		if err == nil {
			err = csr.Solve(c.call, x, z, solve)
		}
		switch {
		case errors.Is(err, solver.ErrSingular):
			nudge *= 100
		case errors.Is(err, solver.ErrNotFinite):
			c.keepFirstBlock(z)
		case err != nil:
			return nil, err
		default:
			micro.Scale(x, micro.UnitScale(micro.MaxAbs(x)))
			micro.Divide(x, micro.Norm(x))
			return x, nil
		}
	}
	return nil, fmt.Errorf("%s: %w: an eigenvector overflows", c.call.Name(), solver.ErrNoConvergence)
}

// keepFirstBlock clears z outside the first block that has its eigenvalue. A
// solve magnifies z at each such block that it passes, and from there it passes no other.
func (c completion) keepFirstBlock(z []float64) {
	n, first, noise := len(c.blockOf), int32(math.MaxInt32), 1e-4*micro.MaxAbs(z)
	for i, v := range z {
		if math.Abs(v) > noise {
			first = min(first, c.blockOf[i%n])
		}
	}
	for i := range z {
		if c.blockOf[i%n] != first {
			z[i] = 0
		}
	}
}

// realForm returns A - i·y·I as a real matrix of twice the size, which acts on real parts and then imaginary ones.
func realForm(a *csr.Matrix[float64], y float64) *CSR[float64] {
	n := a.Rows
	m := csr.Empty[float64](2*n, 2*(len(a.Val)+n))
	for i := range n {
		m.Idx, m.Val = append(append(m.Idx, a.Row(i)...), int32(n+i)), append(append(m.Val, a.RowValues(i)...), y)
		m.Ptr = append(m.Ptr, len(m.Idx))
	}
	for i := range n {
		m.Idx, m.Val = append(m.Idx, int32(i)), append(append(m.Val, -y), a.RowValues(i)...)
		for _, j := range a.Row(i) {
			m.Idx = append(m.Idx, int32(n)+j)
		}
		m.Ptr = append(m.Ptr, len(m.Idx))
	}
	m.Rows = 2 * n
	return seal(m)
}
