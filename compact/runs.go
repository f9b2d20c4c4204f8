package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// UniqueByKey returns the first key and value of each run of neighbouring keys
// that are ==. With keys[:0] and vals[:0] as outputs it works in place.
func UniqueByKey[K comparable, V any](p policy.Policy, dstKeys []K, dstVals []V, keys []K, vals []V) ([]K, []V, error) {
	const fn = "compact.UniqueByKey"
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals)); err != nil {
		return nil, nil, err
	}
	if err := check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return uniqueByKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, kernel.EqualRuns[K]{})
	}
	return uniqueByKey(p, fn, dstKeys, dstVals, keys, vals, byRuns[K]{keys, kernel.EqualRuns[K]{}})
}

// UniqueByKeyFunc is [UniqueByKey] with runs as for [UniqueFunc]. It takes a byte of scratch memory for each key.
func UniqueByKeyFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, keys []K, vals []V, equal func(a, b K) bool) ([]K, []V, error) {
	const fn = "compact.UniqueByKeyFunc"
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals), jobs.Func("equal", equal)); err != nil {
		return nil, nil, err
	}
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), check.NotNil(fn, "equal", equal == nil)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return uniqueByKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, kernel.FuncRuns(equal))
	}
	heads := policy.Borrow[bool](p, len(keys))
	defer heads.Return()
	if err := answers(p, jobs.Callback[K](fn, len(keys)), heads.Data, byRuns[K]{keys, kernel.FuncRuns(equal)}); err != nil {
		return nil, nil, err
	}
	return uniqueByKey(p, fn, dstKeys, dstVals, keys, vals, byFlags(heads.Data))
}

func uniqueByKey[K, V any, S selector](p policy.Policy, fn string, dstKeys []K, dstVals []V, keys []K, vals []V, heads S) ([]K, []V, error) {
	job := jobs.Builtin[V](fn, len(keys))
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
		keep := heads.flags(flags.Data, t.Lo)
		kept := kernel.Compress(firstKeys.Data, keys[t.Lo:t.Hi], keep, true)
		kernel.Compress(firstVals.Data, vals[t.Lo:t.Hi], keep, true)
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
// neighbours that are ==. With src[:0] as dst it works in place. A run too long
// for I is an error; if I cannot hold len(src), ruling that out takes a pass.
func RunLengthEncode[T comparable, I op.Integer](p policy.Policy, dst []T, dstCounts []I, src []T) ([]T, []I, error) {
	const fn = "compact.RunLengthEncode"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("dstCounts", dstCounts), jobs.Slice("src", src)); err != nil {
		return nil, nil, err
	}
	n := len(src)
	if err := check.First(
		checkInPlace(fn, dst, src),
		check.Disjoint(fn, "dstCounts", check.Room(dstCounts, n), "src", src),
		check.Disjoint(fn, "dstCounts", check.Room(dstCounts, n), "dst", check.Room(dst, n)),
	); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return encodeOnGPU(p, fn, dst, dstCounts, src)
	}
	job, heads := jobs.Builtin[T](fn, n), byRuns[T]{src, kernel.EqualRuns[T]{}}
	if check.Fits[I](fn, "dstCounts", n) != nil {
		longest, err := longestRun(p, job, heads.flags)
		if err = check.First(err, check.Fits[I](fn, "dstCounts", longest)); err != nil {
			return nil, nil, err
		}
	}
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

func encodeOnGPU[T any, I op.Integer](p policy.Policy, fn string, dst []T, dstCounts []I, src []T) ([]T, []I, error) {
	fits := func(longest int) error { return check.Fits[I](fn, "dstCounts", longest) }
	if err := backend.To(p, fn).RunLengthEncode(backend.Into("dst", &dst), backend.Into("dstCounts", &dstCounts), backend.Named("src", src), fits); err != nil {
		return nil, nil, err
	}
	return dst, dstCounts, nil
}

func longestRun(p policy.Policy, job policy.Job, heads jobs.Flagger) (int, error) {
	type runs struct{ firstHead, lastHead, longest int } // with no head, all are 0
	join := func(a, b runs) runs {
		return runs{0, max(a.lastHead, b.lastHead), max(a.longest, b.longest, b.firstHead-a.lastHead)}
	}
	all, err := policy.Chain(p, job, runs{}, join, func(t policy.Tile, link policy.Link[runs]) {
		var own runs
		jobs.WithPlaces(p, t, heads, func(starts []int32) {
			if len(starts) == 0 {
				return
			}
			own.firstHead, own.lastHead = t.Lo+int(starts[0]), t.Lo+int(starts[len(starts)-1])
			for i, next := range starts[1:] {
				own.longest = max(own.longest, int(next-starts[i]))
			}
		})
		link.LookBack(own)
	})
	return max(all.longest, job.N-all.lastHead), err
}

// growForRuns returns two outputs with room for every run. It counts the runs only if it must.
func growForRuns[A, B any, S selector](p policy.Policy, job policy.Job, a []A, b []B, heads S) (_ []A, _ []B, err error) {
	runs := job.N
	if min(cap(a), cap(b)) < runs {
		runs, err = jobs.CountFlags(p, job, heads.flags)
	}
	return kernel.Grow(a, runs), kernel.Grow(b, runs), err
}
