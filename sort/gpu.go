package sort

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func sortOnGPU[K, V any](p policy.Policy, r request, keys []K, vals []V) error {
	return offload.To(p, r.name).Sort(offload.Of(keys), offload.Of(vals), r.descending)
}

func indicesOnGPU[I op.Integer, K any](p policy.Policy, r request, dst []I, keys []K) error {
	return offload.To(p, r.name).SortIndices(offload.Of(dst), offload.Of(keys), r.descending)
}
