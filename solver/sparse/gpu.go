package sparse

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A GPU keeps a matrix's pattern from its first use until it is garbage. The values
// are used in place if they are resident, and are otherwise uploaded by each call.

func forGPU[T Number](a *csr.Matrix[T]) backend.CSR {
	return backend.CSR{Cols: a.Cols, Offsets: a.Ptr, Columns: a.Idx, Values: backend.Named("the values of a", a.Val)}
}

// onHost returns xs, or a copy of it if it is resident.
func onHost[T Number](gpu backend.Backend, name string, xs []T) ([]T, error) {
	if !call.IsResident(xs) {
		return xs, nil
	}
	copied := make([]T, len(xs))
	return copied, gpu.Copy(backend.Of(copied), backend.Named(name, xs))
}

// matrixOnHost is onHost for the values of a.
func matrixOnHost[T Number](gpu backend.Backend, a *csr.Matrix[T]) (*csr.Matrix[T], error) {
	values, err := onHost(gpu, "the values of a", a.Val)
	return &csr.Matrix[T]{Pattern: a.Pattern, Val: values}, err
}

func mulVecOnGPU[T Number](p policy.Policy, fn string, y []T, a *csr.Matrix[T], x []T, transposed bool) error {
	if err := checkProduct(p, fn, y, a, x, transposed); err != nil {
		return err
	}
	if scalar.IsComplex[T]() {
		return call.ComplexOnGPU(fn)
	}
	return backend.To(p, fn).MulVec(backend.Named("y", y), forGPU(a), backend.Named("x", x), transposed)
}

// mulDenseOnGPU takes y and x with their Data cut to their extents.
func mulDenseOnGPU[T Number](p policy.Policy, fn string, y dense.Matrix[T], a *csr.Matrix[T], x dense.Matrix[T], refusal error) error {
	c, gpu, err := call.BeginOnGPU[T](p, fn, refusal)
	if err != nil || len(y.Data) == 0 {
		return err
	}
	// Another goroutine may own the gaps of a matrix on the host, so they are neither read nor written.
	out, in := withoutGaps(y), withoutGaps(x)
	copyRows(in, x)
	if err := gpu.MulDense(backend.Named("y", out.Data), forGPU(a), backend.Named("x", in.Data), y.Cols, out.Stride, in.Stride); err != nil {
		return err
	}
	copyRows(y, out)
	return c.Err()
}

// withoutGaps returns m, or room for it if it is on the host and has gaps.
func withoutGaps[T Number](m dense.Matrix[T]) dense.Matrix[T] {
	if m.Stride == m.Cols || call.IsResident(m.Data) {
		return m
	}
	return dense.New[T](m.Rows, m.Cols, nil)
}

// copyRows copies between a matrix and what withoutGaps made of it.
func copyRows[T Number](dst, src dense.Matrix[T]) {
	for i := 0; i < dst.Rows && dst.Stride != src.Stride; i++ {
		copy(dst.Row(i), src.Row(i))
	}
}

// diagonalOnGPU refuses a matrix that is not square and finite, and returns its diagonal.
func diagonalOnGPU[T Number](p policy.Policy, fn string, a *csr.Matrix[T]) ([]T, error) {
	c, gpu, err := call.BeginOnGPU[T](p, fn, csr.Square(fn, a))
	if err != nil {
		return nil, err
	}
	diagonal := make([]T, a.Rows)
	survey, err := gpu.Survey(forGPU(a), backend.Of(diagonal))
	if err != nil || survey.Finite {
		return diagonal, err
	}
	if a, err = matrixOnHost(gpu, a); err != nil {
		return nil, err
	}
	return nil, csr.Finite(c, a) // which finds the place
}

func divideOnGPU[T Number](p policy.Policy, fn string, y, x, divisors []T) error {
	if scalar.IsComplex[T]() {
		return call.ComplexOnGPU(fn)
	}
	_, err := backend.To(p, fn).CombineVectors(backend.Divide, backend.Named("y", y), 0, 0, backend.Named("x", x), backend.Of(divisors))
	return err
}
