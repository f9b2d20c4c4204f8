package sort

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func sortOnGPU[K, V any](p policy.Policy, r request, keys []K, vals []V) error {
	return backend.To(p, r.name).Sort(backend.Named("keys", keys), backend.Named("vals", vals), r.descending)
}

func indicesOnGPU[I op.Integer, K any](p policy.Policy, r request, dst []I, keys []K) error {
	return backend.To(p, r.name).SortIndices(backend.Named("dst", dst), backend.Named("keys", keys), r.descending)
}
