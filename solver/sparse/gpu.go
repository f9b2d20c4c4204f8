package sparse

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

func mulVecOnGPU[T Float](p policy.Policy, fn string, y []T, a *csr.Matrix[T], x []T) error {
	offsets := a.Ptr
	if a.Rows == 0 {
		offsets = []int{0} // the zero CSR has none
	}
	return offload.To(p, fn).MulVec(offload.Of(y), offsets, a.Idx, offload.Of(a.Val), offload.Of(x))
}
