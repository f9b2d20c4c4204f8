package reduce

import (
	"math"
	"sort"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Segmented sets dst[i] to src[offsets[i]:offsets[i+1]] combined by o, or to
// o's identity for an empty segment. offsets has len(dst)+1 entries that rise
// from 0 to len(src). dst may overlap neither input.
//
// Work is shared by elements and segments together (merge path), so one giant
// segment among many empty ones uses every core.
func Segmented[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, o op.Op[T]) error {
	const fn = "reduce.Segmented"
	s := segments[T, I]{dst, src, offsets, kernel.Handle[T](o).Operator()}
	if len(offsets) != len(dst)+1 {
		return check.Invalid(fn, "len(offsets) is %d but len(dst)+1 is %d", len(offsets), len(dst)+1)
	}
	if err := check.First(
		kernel.CheckOperator(fn, s.op),
		check.Disjoint(fn, "dst", dst, "src", src),
		check.Disjoint(fn, "dst", dst, "offsets", offsets),
		checkOffsets(p, fn, offsets, len(src)),
	); err != nil {
		return err
	}
	job := newJob[T](fn, len(src)+len(dst), s.op.Builtin())
	if s.op.Builtin() && fitsInline(p, job) {
		s.foldWhole(p, 0, len(dst), 0)
		return nil
	}
	return s.chain(p, job)
}

type segments[T any, I op.Integer] struct {
	dst, src []T
	offsets  []I
	op       kernel.Operator[T]
}

// chain walks a path whose steps are the elements and the ends of segments, in order.
func (s segments[T, I]) chain(p policy.Policy, job policy.Job) error {
	_, err := policy.Chain(p, job, progress[T]{}, joinProgress(s.op), func(t policy.Tile, link policy.Link[progress[T]]) {
		first, last := s.endedBefore(t.Lo), s.endedBefore(t.Hi)
		lo, hi := t.Lo-first, t.Hi-last
		tail := foldOpen(s.op, s.src[max(lo, int(s.offsets[last])):hi])
		if first == last {
			link.LookBack(progress[T]{open: tail})
			return
		}
		lead := foldOpen(s.op, s.src[lo:s.offsets[first+1]])
		s.foldWhole(p, first+1, last, lo)
		s.dst[first] = closeRun(s.op, link.LookBack(progress[T]{last - first, tail}).open, lead)
	})
	return err
}

// endedBefore returns how many segments end within the given number of steps.
func (s *segments[T, I]) endedBefore(steps int) int {
	return sort.Search(len(s.dst), func(i int) bool { return int(s.offsets[i+1])+i >= steps })
}

// foldWhole reduces the segments [first, last), which lie in the tile that starts at src[lo].
func (s *segments[T, I]) foldWhole(p policy.Policy, first, last, lo int) {
	bounds := policy.Borrow[int32](p, last-first+1)
	defer bounds.Return()
	for i, offset := range s.offsets[first : last+1] {
		bounds.Data[i] = int32(int(offset) - lo)
	}
	s.op.FoldRuns(s.dst[first:last], s.src[lo:], bounds.Data)
}

// checkOffsets refuses offsets that do not rise from 0 to n.
func checkOffsets[I op.Integer](p policy.Policy, fn string, offsets []I, n int) error {
	job := newJob[I](fn, len(offsets), true)
	var fall int
	if fitsInline(p, job) {
		fall = firstFall(offsets, 0, len(offsets))
	} else {
		var err error
		fall, err = foldTiles(p, job, kernel.Min[int](), func(lo, hi int) int { return firstFall(offsets, lo, hi) })
		if err != nil {
			return err
		}
	}
	switch last := len(offsets) - 1; {
	case offsets[0] != 0:
		return check.Invalid(fn, "offsets[0] is %d, not 0", offsets[0])
	case fall <= last:
		return check.Invalid(fn, "offsets[%d] is %d, below offsets[%d], which is %d", fall, offsets[fall], fall-1, offsets[fall-1])
	case uint64(offsets[last]) != uint64(n):
		return check.Invalid(fn, "offsets[%d], the last, is %d but len(src) is %d", last, offsets[last], n)
	}
	return nil
}

// firstFall returns the first index in [lo, hi) at which offsets falls, or math.MaxInt.
func firstFall[I op.Integer](offsets []I, lo, hi int) int {
	for i := max(lo, 1); i < hi; i++ {
		if offsets[i] < offsets[i-1] {
			return i
		}
	}
	return math.MaxInt
}
