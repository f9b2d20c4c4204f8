package vector

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Gather sets dst[i] to src[index[i]]. dst has the length of index, and may
// overlap neither input. Every index is checked before anything is written.
func Gather[T any, I op.Integer](p policy.Policy, dst, src []T, index []I) error {
	const fn = "vector.Gather"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index)); err != nil {
		return err
	}
	if err := check.First(check.SameLen(fn, "dst", dst, "index", index), checkApart(fn, dst, src, index)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Gather(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index))
	}
	if _, err := checkIndices(p, fn, index, "src", len(src)); err != nil {
		return err
	}
	if fitsInline[T](p, len(dst)) {
		gather(dst, src, index)
		return nil
	}
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) { gather(dst[t.Lo:t.Hi], src, index[t.Lo:t.Hi]) })
}

func gather[T any, I op.Integer](dst, src []T, index []I) {
	dst = dst[:len(index)]
	for i, from := range index {
		dst[i] = src[from]
	}
}

// Scatter sets dst[index[i]] to src[i]. Of equal indices the last wins, and an
// element that no index names keeps its value. src has the length of index, and
// dst may overlap neither. Every index is checked before anything is written.
//
// To keep that order, each worker owns a part of dst and reads all the indices.
// If they are distinct, [ScatterUnique] scales to more workers.
func Scatter[T any, I op.Integer](p policy.Policy, dst, src []T, index []I) error {
	const fn = "vector.Scatter"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index)); err != nil {
		return err
	}
	if p.IsGPU() {
		return scatterOnGPU(p, fn, dst, src, index, false)
	}
	used, err := checkScatter(p, fn, dst, src, index)
	if err != nil {
		return err
	}
	if fitsInline[T](p, len(src)) {
		scatter(dst, src, index)
		return nil
	}
	return scatterInOrder(p, fn, dst, src, index, nil, used)
}

// scatterInOrder gives each worker a part of the span of dst that is used. flags may be nil.
func scatterInOrder[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, index []I, flags []bool, used span) error {
	// Sharing pays only where the writes miss the cache.
	const maxOwners, cachedTiles = 16, 1024
	owners := min(p.Workers(), maxOwners, max(len(src)/tiling.MinPerWorker(), 1))
	if used.hi-used.lo < cachedTiles*tiling.Size()/max(raw.SizeOf[T](), 1) {
		owners = 1
	}
	share, ctx := tiling.Count(used.hi-used.lo, owners), p.Context()
	return p.Run(policy.Job{Name: fn, N: used.hi - used.lo, TileSize: share}, func(part policy.Tile) {
		mine := policy.Borrow[int32](p, tiling.Size())
		defer mine.Return()
		for lo := 0; lo < len(src) && ctx.Err() == nil; lo += tiling.Size() {
			hi := min(lo+tiling.Size(), len(src))
			if owners == 1 && flags == nil {
				scatter(dst, src[lo:hi], index[lo:hi])
				continue
			}
			list := mine.Data[:hi-lo]
			if flags != nil {
				list = list[:kernel.Positions(list, flags[lo:hi])]
			}
			if owners > 1 {
				list = within(list, flags != nil, index[lo:hi], span{used.lo + part.Lo, used.lo + part.Hi})
			}
			from, to := src[lo:hi], index[lo:hi]
			for _, i := range list {
				dst[to[i]] = from[i]
			}
		}
	})
}

// within lists the places whose index is in part, out of all, or of those listed
// already. A branch on each index would be unpredictable.
func within[I op.Integer](list []int32, listed bool, index []I, part span) []int32 {
	n := 0
	for i, place := range list {
		if !listed {
			place = int32(i)
		}
		list[n] = place
		n += kernel.Bit(uint(int(index[place])-part.lo) < uint(part.hi-part.lo))
	}
	return list[:n]
}

// ScatterUnique is [Scatter] for distinct indices. Equal ones are an error.
// The check takes scratch memory for up to 4 bytes an index,
// or up to 32 if the indices are spread over more than 32 times as many places.
func ScatterUnique[T any, I op.Integer](p policy.Policy, dst, src []T, index []I) error {
	const fn = "vector.ScatterUnique"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index)); err != nil {
		return err
	}
	if p.IsGPU() {
		return scatterOnGPU(p, fn, dst, src, index, true)
	}
	used, err := checkScatter(p, fn, dst, src, index)
	if err != nil {
		return err
	}
	if err := checkDistinct(p, fn, index, used); err != nil {
		return err
	}
	if fitsInline[T](p, len(src)) {
		scatter(dst, src, index)
		return nil
	}
	return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) { scatter(dst, src[t.Lo:t.Hi], index[t.Lo:t.Hi]) })
}

func scatter[T any, I op.Integer](dst, src []T, index []I) {
	src = src[:len(index)]
	for i, to := range index {
		dst[to] = src[i]
	}
}

func scatterOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, index []I, unique bool) error {
	if err := check.First(check.SameLen(fn, "src", src, "index", index), checkApart(fn, dst, src, index)); err != nil {
		return err
	}
	return backend.To(p, fn).Scatter(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index), unique)
}

func checkScatter[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, index []I) (span, error) {
	if err := check.First(check.SameLen(fn, "src", src, "index", index), checkApart(fn, dst, src, index)); err != nil {
		return span{}, err
	}
	return checkIndices(p, fn, index, "dst", len(dst))
}

func checkApart[T, I any](fn string, dst, src []T, index []I) error {
	return check.First(check.Disjoint(fn, "dst", dst, "src", src), check.Disjoint(fn, "dst", dst, "index", index))
}

// A span is the indices [lo, hi).
type span struct{ lo, hi int }

// checkIndices refuses an index outside [0, n), and returns a span that holds them all.
func checkIndices[I op.Integer](p policy.Policy, fn string, index []I, name string, n int) (used span, err error) {
	job := jobs.Builtin[I](fn, len(index))
	loan := policy.Borrow[I](p, 2*job.Tiles())
	defer loan.Return()
	extremes := loan.Data // of each tile
	if !fitsInline[I](p, len(index)) {
		err = p.Run(job, func(t policy.Tile) { findExtremes(extremes[2*t.Index:], index[t.Lo:t.Hi]) })
	} else if len(index) > 0 {
		findExtremes(extremes, index)
	}
	if err != nil || len(index) == 0 {
		return used, err
	}
	outside := func(i I) bool { return uint64(i) >= uint64(n) }
	if bad := slices.IndexFunc(extremes, outside); bad >= 0 {
		at := bad / 2 * job.TileSize
		at += slices.IndexFunc(index[at:], outside)
		return used, errIndex(fn, index, at, name, n)
	}
	return span{int(slices.Min(extremes)), int(slices.Max(extremes)) + 1}, nil
}

func findExtremes[I op.Integer](extremes, index []I) {
	extremes[0], extremes[1] = kernel.Least(index), kernel.Greatest(index)
}

func errIndex[I op.Integer](fn string, index []I, at int, name string, n int) error {
	return check.Invalid(fn, "index[%d] is %d, outside [0, len(%s)), which is [0, %d)", at, index[at], name, n)
}
