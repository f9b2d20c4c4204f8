package sparse

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

func mulVecOnGPU[T Float](p policy.Policy, fn string, y []T, a *csr.Matrix[T], x []T) error {
	offsets := a.Ptr
	if a.Rows == 0 {
		offsets = []int{0} // the zero CSR has none
	}
	return backend.To(p, fn).MulVec(backend.Of(y), offsets, a.Idx, backend.Of(a.Val), backend.Of(x))
}
