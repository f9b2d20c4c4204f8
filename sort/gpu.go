package sort

import (
	"strconv"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/policy"
)

// This file describes arguments to a GPU's back end, once they have been checked.

func keysAlone[K any](name string, keys []K) backend.Pairs {
	return backend.Pairs{Keys: backend.Named(name, keys)}
}

func keysAndVals[K, V any](keys []K, vals []V) backend.Pairs {
	return backend.Pairs{Keys: backend.Named("keys", keys), Vals: backend.Named("vals", vals)}
}

// side describes a pair of parameters such as aKeys and aVals.
func side[K, V any](prefix string, c radix.Columns[K, V]) backend.Pairs {
	return backend.Pairs{Keys: backend.Named(prefix+"Keys", c.Keys), Vals: backend.Named(prefix+"Vals", c.Vals)}
}

func comparator[T, Q any](cmp func(T, Q) int) *backend.Func { return new(backend.FuncOf("cmp", cmp)) }

func comparatorOf[T any](order merge.Order[T]) *backend.Func {
	if cmp, isFunc := merge.Comparator(order); isFunc {
		return comparator(cmp)
	}
	return nil
}

func selectKeysOnGPU[K any](p policy.Policy, r request, dst, keys []K, first int) error {
	return backend.To(p, r.name).SelectKeys(backend.Named("dst", dst), backend.Named("keys", keys), first, r.descending)
}

func selectIndicesOnGPU[I, K any](p policy.Policy, r request, dst []I, keys []K) error {
	return backend.To(p, r.name).SelectIndices(backend.Named("dst", dst), backend.Named("keys", keys), r.descending)
}

func mergeManyOnGPU[K any](p policy.Policy, fn string, dst []K, runs [][]K) error {
	described := make([]backend.Array, len(runs))
	for i, run := range runs {
		described[i] = backend.Named("runs["+strconv.Itoa(i)+"]", run)
	}
	return backend.To(p, fn).MergeMany(backend.Named("dst", dst), described)
}

func combineKeysOnGPU[T any](p policy.Policy, fn string, dst, a, b []T, order merge.Order[T], rule merge.Rule) ([]T, error) {
	if err := backend.To(p, fn).Combine(backend.Into("dst", &dst), backend.Output{}, largestResult(len(a), len(b), rule),
		keysAlone("a", a), keysAlone("b", b), comparatorOf(order), int(rule)); err != nil {
		return nil, err
	}
	return dst, nil
}

func combinePairsOnGPU[K, V any](p policy.Policy, fn string, dst, a, b radix.Columns[K, V], order merge.Order[K], rule merge.Rule) ([]K, []V, error) {
	if err := backend.To(p, fn).Combine(backend.Into("dstKeys", &dst.Keys), backend.Into("dstVals", &dst.Vals), largestResult(len(a.Keys), len(b.Keys), rule),
		side("a", a), side("b", b), comparatorOf(order), int(rule)); err != nil {
		return nil, nil, err
	}
	return dst.Keys, kernel.Grow(dst.Vals, len(dst.Keys)), nil // values of no size have not been resized
}

func joinOnGPU[I, K any](p policy.Policy, fn string, dstA, dstB []I, a, b []K) ([]I, []I, error) {
	fits := func(pairs int) error { return checkJoined(fn, dstA, dstB, a, b, pairs) }
	if err := backend.To(p, fn).Join(backend.Into("dstA", &dstA), backend.Into("dstB", &dstB), backend.Named("a", a), backend.Named("b", b), fits); err != nil {
		return nil, nil, err
	}
	return dstA, dstB, nil
}

func searchOnGPU[R, T, Q any](p policy.Policy, fn string, dst []R, sorted []T, queries []Q, cmp *backend.Func, upper bool) error {
	s := backend.Search{Dst: backend.Named("dst", dst), Sorted: backend.Named("sorted", sorted), Queries: backend.Named("queries", queries), Cmp: cmp, Upper: upper}
	if !affordsFullCheck(len(sorted), len(queries)) {
		s.Samples = tableSamples
	}
	return backend.To(p, fn).Search(s)
}
