package sparse

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/amg"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// AMG returns the preconditioner that runs one cycle of algebraic multigrid, by smoothed
// aggregation, for a symmetric positive definite matrix. With it, [CG] solves a problem of
// diffusion in 10 to 30 iterations on any size of mesh, also where coefficients jump or are anisotropic.
// It expects the entries off the diagonal to be mostly negative, and gains much less on elasticity.
//
// A matrix that is only semidefinite, as when no boundary is fixed, will do. One that shows
// itself indefinite gives solver.ErrNotPositiveDefinite, and an unsymmetric one [ErrNotSymmetric].
//
// Making and applying it are parallel. A cycle costs about six products with a, and it holds about
// three times a's entries, in float64. The rest is as for [Jacobi].
func AMG[T Float](p policy.Policy, a *CSR[T]) (Operator[T], error) {
	const fn = "sparse.AMG"
	m := a.open()
	c, err := csr.BeginSymmetric(p, fn, m)
	if err != nil {
		return nil, err
	}
	hierarchy, err := amg.Build(c, inFloat64(m), scalar.Epsilon[T]())
	if err != nil {
		return nil, err
	}
	return preconditioner(fn, m.Rows, func(p policy.Policy, y, x []T) error {
		c, err := call.Begin(p, fn)
		if err != nil {
			return err
		}
		if scalar.IsDouble[T]() {
			return hierarchy.Apply(c, raw.Slice[float64](y), raw.Slice[float64](x))
		}
		wide := call.Borrow[float64](c, len(x))
		defer wide.Return()
		for i, v := range x {
			wide.Data[i] = float64(v)
		}
		err = hierarchy.Apply(c, wide.Data, wide.Data)
		for i, v := range wide.Data {
			y[i] = T(v)
		}
		return err
	}), nil
}

// inFloat64 returns a in float64, and shares its values if they are already.
func inFloat64[T Float](a *csr.Matrix[T]) *csr.Matrix[float64] {
	if scalar.IsDouble[T]() {
		return &csr.Matrix[float64]{Pattern: a.Pattern, Val: raw.Slice[float64](a.Val)}
	}
	return csr.Convert[float64](a)
}
