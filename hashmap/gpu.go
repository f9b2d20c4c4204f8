package hashmap

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func (s side[K]) describe() backend.MaskedArray {
	return backend.MaskedArray{Array: backend.Named(s.name, s.keys), Mask: backend.BitmapOf(s.maskName, s.mask)}
}

// onGPU takes a copy of j, so that only a join on a GPU moves it to the heap.
func (j joiner[I, K]) onGPU() (_, _ []I, err error) {
	if err := backend.To(j.policy, j.fn).HashJoin(backend.Into(j.names[0], &j.dstA), backend.Into(j.names[1], &j.dstB), j.a.describe(), j.b.describe(), j.left, j.fits); err != nil {
		return nil, nil, err
	}
	return j.dstA, j.dstB, nil
}

func filterOnGPU[I op.Integer, K comparable](p policy.Policy, fn string, dst []I, a, b side[K], anti bool) ([]I, error) {
	if err := backend.To(p, fn).SemiJoin(backend.Into("dst", &dst), a.describe(), b.describe(), anti); err != nil {
		return nil, err
	}
	return dst, nil
}
