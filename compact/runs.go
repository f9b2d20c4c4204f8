package compact

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// UniqueByKey returns the first key and value of each run of neighbouring keys
// that are ==. With keys[:0] and vals[:0] as outputs it works in place.
func UniqueByKey[K comparable, V any](p policy.Policy, dstKeys []K, dstVals []V, keys []K, vals []V) ([]K, []V, error) {
	const fn = "compact.UniqueByKey"
	if err := check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals); err != nil {
		return nil, nil, err
	}
	job, heads := jobs.Builtin[V](fn, len(keys)), byRuns[K]{keys, kernel.EqualRuns[K]{}}
	job.TileSize = min(job.TileSize, tiling.SizeFor[K]())
	dstKeys, dstVals, err := growForRuns(p, job, dstKeys, dstVals, heads)
	if err != nil {
		return nil, nil, err
	}
	runs, err := jobs.Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		n := t.Hi - t.Lo
		flags, firstKeys, firstVals := policy.Borrow[bool](p, n), policy.Borrow[K](p, n), policy.Borrow[V](p, n)
		defer flags.Return()
		defer firstKeys.Return()
		defer firstVals.Return()
		kept := kernel.Compress(firstKeys.Data, keys[t.Lo:t.Hi], heads.flags(flags.Data, t.Lo), true)
		kernel.Compress(firstVals.Data, vals[t.Lo:t.Hi], flags.Data, true)
		at := link.LookBack(kept)
		kernel.Place(dstKeys, at, firstKeys.Data[:kept], keys, t.Hi)
		kernel.Place(dstVals, at, firstVals.Data[:kept], vals, t.Hi)
	})
	if err != nil {
		return nil, nil, err
	}
	return dstKeys[:runs], dstVals[:runs], nil
}

// RunLengthEncode returns the first element and the length of each run of
// neighbours that are ==. I must hold len(src). With src[:0] as dst it works in place.
func RunLengthEncode[T comparable, I op.Integer](p policy.Policy, dst []T, dstCounts []I, src []T) ([]T, []I, error) {
	const fn = "compact.RunLengthEncode"
	n := len(src)
	if err := check.First(
		checkInPlace(fn, dst, src),
		check.Disjoint(fn, "dstCounts", check.Room(dstCounts, n), "src", src),
		check.Disjoint(fn, "dstCounts", check.Room(dstCounts, n), "dst", check.Room(dst, n)),
		check.Fits[I](fn, "dstCounts", n),
	); err != nil {
		return nil, nil, err
	}
	job, heads := jobs.Builtin[T](fn, n), byRuns[T]{src, kernel.EqualRuns[T]{}}
	dst, dstCounts, err := growForRuns(p, job, dst, dstCounts, heads)
	if err != nil {
		return nil, nil, err
	}
	// A run's length is written by the tile that starts the next one.
	type progress struct{ runs, lastHead int }
	join := func(a, b progress) progress { return progress{a.runs + b.runs, max(a.lastHead, b.lastHead)} }
	last, err := policy.Chain(p, job, progress{}, join, func(t policy.Tile, link policy.Link[progress]) {
		jobs.WithPlaces(p, t, heads.flags, func(starts []int32) {
			if len(starts) == 0 {
				link.LookBack(progress{})
				return
			}
			firsts := policy.Borrow[T](p, len(starts))
			defer firsts.Return()
			for i, start := range starts {
				firsts.Data[i] = src[t.Lo+int(start)]
			}
			before := link.LookBack(progress{len(starts), t.Lo + int(starts[len(starts)-1])})
			kernel.Place(dst, before.runs, firsts.Data, src, t.Hi)
			if before.runs > 0 {
				dstCounts[before.runs-1] = I(t.Lo + int(starts[0]) - before.lastHead)
			}
			counts := dstCounts[before.runs:]
			for i, next := range starts[1:] {
				counts[i] = I(next - starts[i])
			}
		})
	})
	if err != nil {
		return nil, nil, err
	}
	if last.runs > 0 {
		dstCounts[last.runs-1] = I(n - last.lastHead)
	}
	return dst[:last.runs], dstCounts[:last.runs], nil
}

// growForRuns returns two outputs with room for every run. It counts the runs only if it must.
func growForRuns[A, B any, S selector](p policy.Policy, job policy.Job, a []A, b []B, heads S) (_ []A, _ []B, err error) {
	runs := job.N
	if min(cap(a), cap(b)) < runs {
		runs, err = jobs.CountFlags(p, job, heads.flags)
	}
	return kernel.Grow(a, runs), kernel.Grow(b, runs), err
}
