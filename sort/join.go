package sort

import (
	"cmp"
	"math"
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Join returns every pair of indices i and j at which the sorted slices a and b
// have equal keys, in order of i and then j. The results are built as by
// append(dstA[:0], ...) and append(dstB[:0], ...), and overlap nothing. I must
// hold every index of a and b. Keys are equal as by [cmp.Compare], so a NaN matches
// a NaN, unlike in hashmap.Join.
//
// Work is shared by inputs and pairs together, so one key with many copies uses
// every core. It takes 8 bytes of scratch memory for each key of a, or 16 if b
// has 2^32 keys or more.
func Join[I op.Integer, K cmp.Ordered](p policy.Policy, dstA, dstB []I, a, b []K) ([]I, []I, error) {
	const fn = "sort.Join"
	if err := jobs.Reach(p, fn, jobs.Slice("dstA", dstA), jobs.Slice("dstB", dstB), jobs.Slice("a", a), jobs.Slice("b", b)); err != nil {
		return nil, nil, err
	}
	if err := check.First(check.Fits[I](fn, "dstA", max(len(a)-1, 0)), check.Fits[I](fn, "dstB", max(len(b)-1, 0))); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return joinOnGPU(p, fn, dstA, dstB, a, b)
	}
	if err := checkBothSorted(p, fn, plainInputs, a, b, merge.Ordered[K]{}); err != nil {
		return nil, nil, err
	}
	if uint64(len(b)) <= math.MaxUint32 {
		return join[uint32](p, fn, dstA, dstB, a, b)
	}
	return join[uint64](p, fn, dstA, dstB, a, b)
}

// join keeps places in b as P, which holds len(b).
func join[P, I op.Integer, K cmp.Ordered](p policy.Policy, fn string, dstA, dstB []I, a, b []K) ([]I, []I, error) {
	loan := policy.Borrow[P](p, 2*len(a))
	defer loan.Return()
	firsts, counts := loan.Data[:len(a)], loan.Data[len(a):]
	whole := func(t policy.Tile) piece[K] { return piece[K]{nil, a, b, t.Lo, t.Hi} }
	if err := eachPiece(p, jobs.Builtin[K](fn, len(a)+len(b)), merge.Ordered[K]{}, whole, func(pc piece[K], loA, hiA int) {
		findFirsts(firsts[loA:hiA], a[loA:hiA], b[:pc.hi-hiA], pc.lo-loA)
		countMatches(counts[loA:hiA], firsts[loA:hiA], a[loA:hiA], b)
	}); err != nil {
		return nil, nil, err
	}
	path, err := segments.Measure(p, fn, counts)
	defer path.Release()
	if err := check.First(err, checkJoined(fn, dstA, dstB, a, b, path.Outputs)); err != nil {
		return nil, nil, err
	}
	dstA, dstB = kernel.Grow(dstA, path.Outputs), kernel.Grow(dstB, path.Outputs)
	if err := p.Run(jobs.Builtin[I](fn, path.Steps()), func(t policy.Tile) {
		s := path.Stretch(t)
		segments.ListPairs(dstA[s.Lo:s.Hi], dstB[s.Lo:s.Hi], firsts, counts, s.Input, s.Rank)
	}); err != nil {
		return nil, nil, err
	}
	return dstA, dstB, nil
}

// checkJoined refuses outputs that cannot take n pairs.
func checkJoined[I, K any](fn string, dstA, dstB []I, a, b []K, n int) error {
	roomA, roomB := check.Room(dstA, n), check.Room(dstB, n)
	return check.First(
		jobs.CheckPairs(fn, dstA, dstB, n),
		check.Disjoint(fn, "dstA", roomA, "a", a), check.Disjoint(fn, "dstA", roomA, "b", b),
		check.Disjoint(fn, "dstB", roomB, "a", a), check.Disjoint(fn, "dstB", roomB, "b", b),
		check.Disjoint(fn, "dstA", roomA, "dstB", roomB),
	)
}

// findFirsts sets firsts[i] to the lower bound of a[i] in b, which is at least j, by a merge without branches.
func findFirsts[I op.Integer, K cmp.Ordered](firsts []I, a, b []K, j int) {
	i := 0
	for ; i < len(a) && a[i] != a[i]; i++ {
		firsts[i] = I(j)
	}
	for i < len(a) && j < len(b) {
		firsts[i] = I(j)
		stepA := kernel.Bit(a[i] <= b[j])
		i, j = i+stepA, j+1-stepA
	}
	kernel.Fill(firsts[i:], I(j))
}

// countMatches sets counts[i] to the number of copies of a[i] from b[firsts[i]] on.
func countMatches[I op.Integer, K cmp.Ordered](counts, firsts []I, a, b []K) {
	for i, x := range a {
		switch rest := b[firsts[i]:]; {
		case len(rest) > 2 && rest[2] > x: // at most two, counted without branching
			counts[i] = I(kernel.Bit(rest[0] == x) + kernel.Bit(rest[1] == x))
		case i > 0 && x == a[i-1] && firsts[i] == firsts[i-1]:
			counts[i] = counts[i-1]
		default:
			reach := 4
			for reach < len(rest) && !cmp.Less(x, rest[reach]) {
				reach *= 2
			}
			counts[i] = I(sort.Search(min(reach, len(rest)), func(j int) bool { return cmp.Less(x, rest[j]) }))
		}
	}
}
