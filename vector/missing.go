package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// GatherOr is [Gather], except that an index of -1 gives missing. Such indices come
// from hashmap.LeftJoin and hashmap.Lookup. bitmap.Gather makes the result's validity bitmap.
func GatherOr[T any, I op.Integer](p policy.Policy, dst, src []T, index []I, missing T) error {
	const fn = "vector.GatherOr"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index)),
		check.SameLen(fn, "dst", dst, "index", index),
		checkApart(fn, dst, src, index),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).GatherOr(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index), backend.BytesOf(missing))
	}
	if err := jobs.CheckIndicesOrMissing(p, fn, index, len(src)); err != nil {
		return err
	}
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) { gatherOr(dst[t.Lo:t.Hi], src, index[t.Lo:t.Hi], missing) })
}

// gatherOr chooses between two sources with no branch, since missing rows come in no order.
func gatherOr[T any, I op.Integer](dst, src []T, index []I, missing T) {
	sources := [2][]T{src, {missing}}
	dst = dst[:len(index)]
	for i, from := range index {
		absent := uint64(from) >> 63
		dst[i] = sources[absent][uint64(from)+absent]
	}
}
