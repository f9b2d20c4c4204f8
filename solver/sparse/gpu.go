package sparse

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

func mulVecOnGPU[T Number](p policy.Policy, fn string, y []T, a *csr.Matrix[T], x []T) error {
	if scalar.IsComplex[T]() {
		return fmt.Errorf("%s: %w: a complex matrix on a GPU; use policy.Par", fn, errors.ErrUnsupported)
	}
	offsets := a.Ptr
	if a.Rows == 0 {
		offsets = []int{0} // the zero CSR has none
	}
	return backend.To(p, fn).MulVec(backend.Of(y), offsets, a.Idx, backend.Of(a.Val), backend.Of(x))
}
