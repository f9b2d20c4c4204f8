package dense

import (
	"context"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// On a GPU, cuBLAS and cuSOLVER multiply, factor and solve. The passes that copy
// and check a matrix stay on the host, so the errors are the same as under Par.

type gpuKey struct{}

// checksOnHost returns p, or for a GPU a policy for those passes that remembers it.
// It leaves a GPU to refuse a complex T.
func checksOnHost[T Number](p policy.Policy) policy.Policy {
	if !p.IsGPU() || scalar.IsComplex[T]() {
		return p
	}
	_ = backend.To(p, "dense").Wait() // whatever fails here fails again, under the call's name
	return policy.Par.WithContext(context.WithValue(p.Context(), gpuKey{}, p))
}

// checksOnHost leaves a GPU to refuse a method that it does not have.
func (f *square[T]) checksOnHost(p policy.Policy) policy.Policy {
	switch f.method.(type) {
	case cholesky[T], lu[T]:
		return checksOnHost[T](p)
	default:
		return p
	}
}

// gpuOf returns the GPU of a call that began with checksOnHost, or nil.
func gpuOf(c *call.Call) backend.Dense {
	if p, ok := c.Policy().Context().Value(gpuKey{}).(backend.Policy); ok {
		return backend.To(p, c.Name())
	}
	return nil
}

// A packed is a matrix in the layout of a GPU, which is a copy unless the original has that layout.
type packed[T Number] struct {
	backend.Matrix
	original, view linalg.View[T]
	loan           *policy.Loan[T]
}

// room is pack without the elements.
func room[T Number](c *call.Call, v linalg.View[T], copied bool) packed[T] {
	m := packed[T]{original: v, view: v}
	if copied || v.RowStride != 1 && v.Rows > 1 || v.ColStride != v.Rows && v.Cols > 1 {
		m.loan = new(call.Borrow[T](c, v.Rows*v.Cols))
		m.view = linalg.ColMajor(v.Rows, v.Cols, m.loan.Data, v.Rows)
	}
	m.Matrix = backend.Matrix{Array: backend.Of(m.view.Data[:v.Rows*v.Cols]), Rows: v.Rows, Cols: v.Cols}
	return m
}

func pack[T Number](c *call.Call, v linalg.View[T]) packed[T] {
	m := room(c, v, false)
	if m.loan != nil {
		linalg.Copy(c, m.view, v)
	}
	return m
}

// unpack copies a result back to the original, unless the call has failed, and releases m.
func (m packed[T]) unpack(c *call.Call) {
	if m.loan != nil && c.Err() == nil {
		linalg.Copy(c, m.original, m.view)
	}
	m.release()
}

func (m packed[T]) release() {
	if m.loan != nil {
		m.loan.Return()
	}
}

// mulOnGPU works on the transposes, for which row-major matrices need no copy.
func mulOnGPU[T Number](p policy.Policy, fn string, dst linalg.View[T], alpha T, a, b linalg.View[T], beta T) error {
	c, err := call.Begin(checksOnHost[T](p), fn)
	if err != nil {
		return err
	}
	switch {
	case dst.Empty():
	case a.Cols == 0 || alpha == 0:
		linalg.Scale(linalg.Full, dst, beta)
	default:
		z, x, y := pack(c, dst.T()), pack(c, b.T()), pack(c, a.T())
		c.Fail(gpuOf(c).Mul(z.Matrix, backend.Bits(alpha), x.Matrix, y.Matrix, backend.Bits(beta)))
		x.release()
		y.release()
		z.unpack(c)
	}
	return c.Err()
}

// factorCholesky, factorLU and factorQR are those of package factor, on the call's GPU if it has one.
func factorCholesky[T Number](c *call.Call, u linalg.View[T]) int {
	gpu := gpuOf(c)
	if gpu == nil || u.Empty() {
		return factor.Cholesky(c, u)
	}
	l := room(c, u.T(), true) // cuSOLVER may overwrite the other triangle
	defer l.release()
	linalg.CopyPart(linalg.Lower, l.view, l.original)
	failed, err := gpu.Cholesky(l.Matrix)
	if c.Fail(err); c.Err() != nil {
		return factor.Success
	}
	linalg.CopyPart(linalg.Lower, l.original, l.view)
	for i := range u.Rows {
		if i == failed || !allFinite(u.Row(i)[i:i+1]) {
			return i
		}
	}
	return factor.Success
}

func factorLU[T Number](c *call.Call, a linalg.View[T], pivots []int) int {
	gpu := gpuOf(c)
	if gpu == nil || a.Empty() {
		return factor.LU(c, a, pivots)
	}
	m, fromOne := pack(c, a), make([]int32, len(pivots))
	c.Fail(gpu.LU(m.Matrix, fromOne))
	m.unpack(c)
	for k := 0; k < len(pivots) && c.Err() == nil; k++ {
		if pivots[k] = int(fromOne[k]) - 1; a.At(k, k) == 0 || !allFinite(a.Row(k)[k:k+1]) {
			return k
		}
	}
	return factor.Success
}

func factorQR[T Number](c *call.Call, a linalg.View[T], tau []T) {
	gpu := gpuOf(c)
	if gpu == nil || a.Empty() {
		factor.QR(c, a, tau)
	} else if c.Err() == nil {
		m := pack(c, a)
		c.Fail(gpu.QR(m.Matrix, backend.Of(tau)))
		m.unpack(c)
	}
}

// solveOnGPU overwrites b by one of a GPU's solves with the factors a.
func solveOnGPU[T Number](c *call.Call, a, b linalg.View[T], solve func(a, b backend.Matrix) error) error {
	if c.Err() == nil && !a.Empty() && !b.Empty() {
		factors, x := pack(c, a), pack(c, b)
		c.Fail(solve(factors.Matrix, x.Matrix))
		factors.release()
		x.unpack(c)
	}
	return c.Err()
}

func (m cholesky[T]) solve(c call.Call, b linalg.View[T], transposed bool) error {
	gpu := gpuOf(&c)
	if gpu == nil {
		return m.solveOnHost(c, b, transposed)
	}
	return solveOnGPU(&c, m.u.T(), b, gpu.SolveCholesky)
}

func (m lu[T]) solve(c call.Call, b linalg.View[T], transposed bool) error {
	gpu := gpuOf(&c)
	if gpu == nil {
		return m.solveOnHost(c, b, transposed)
	}
	fromOne := make([]int32, len(m.pivots))
	for k, row := range m.pivots {
		fromOne[k] = int32(row + 1)
	}
	return solveOnGPU(&c, m.a, b, func(a, b backend.Matrix) error { return gpu.SolveLU(a, fromOne, b, transposed) })
}

// solveQR multiplies b by Qᵀ, and then its first rows by R⁻¹, on the call's GPU if it has one.
func solveQR[T Number](c *call.Call, a linalg.View[T], tau []T, b linalg.View[T]) {
	if gpu := gpuOf(c); gpu != nil {
		c.Fail(solveOnGPU(c, a, b, func(a, b backend.Matrix) error { return gpu.SolveQR(a, backend.Of(tau), b) }))
		return
	}
	factor.ApplyQ(c, a, tau, true, b)
	linalg.Solve(c, a.Sub(0, 0, a.Cols, a.Cols).Upper(), b.RowRange(0, a.Cols))
}
