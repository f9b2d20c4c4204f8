package reduce

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Segmented sets dst[i] to src[offsets[i]:offsets[i+1]] combined by o, or to
// o's identity for an empty segment. offsets has len(dst)+1 entries that rise
// to len(src), and may start above 0. dst may overlap neither input.
//
// Work is shared by elements and segments together (merge path), so one giant
// segment among many empty ones uses every core.
func Segmented[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, o op.Op[T]) error {
	const fn = "reduce.Segmented"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("offsets", offsets), jobs.Op(kernel.Handle[T](o).Operator())); err != nil {
		return err
	}
	s := segmented[T, I]{dst, src, offsets, kernel.Handle[T](o).Operator()}
	if len(offsets) != len(dst)+1 {
		return check.Invalid(fn, "len(offsets) is %d but len(dst)+1 is %d", len(offsets), len(dst)+1)
	}
	if err := check.First(
		kernel.CheckOperator(fn, s.op),
		check.Disjoint(fn, "dst", dst, "src", src),
		check.Disjoint(fn, "dst", dst, "offsets", offsets),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return segmentedOnGPU(p, fn, dst, src, offsets, s.op)
	}
	if err := segments.CheckOffsets(p, fn, offsets, "src", len(src)); err != nil {
		return err
	}
	job := jobs.Chained[T](fn, segments.Steps(offsets), s.op.Builtin())
	if s.op.Builtin() && jobs.FitsInline(p, job) {
		s.foldWhole(p, 0, len(dst), int(offsets[0]))
		return nil
	}
	return s.chain(p, job)
}

type segmented[T any, I op.Integer] struct {
	dst, src []T
	offsets  []I
	op       kernel.Operator[T]
}

// chain walks a path whose steps are the elements and the ends of segments, in order.
func (s segmented[T, I]) chain(p policy.Policy, job policy.Job) error {
	_, err := policy.Chain(p, job, progress[T]{}, joinProgress(s.op), func(t policy.Tile, link policy.Link[progress[T]]) {
		first, lo := segments.After(s.offsets, t.Lo)
		last, hi := segments.After(s.offsets, t.Hi)
		tail := kernel.Aggregate(s.op, s.src[max(lo, int(s.offsets[last])):hi])
		if first == last {
			link.LookBack(progress[T]{open: tail})
			return
		}
		lead := kernel.Aggregate(s.op, s.src[lo:s.offsets[first+1]])
		s.foldWhole(p, first+1, last, lo)
		s.dst[first] = closeRun(s.op, link.LookBack(progress[T]{last - first, tail}).open, lead)
	})
	return err
}

// foldWhole reduces the segments [first, last), which lie in the tile that starts at src[lo].
func (s *segmented[T, I]) foldWhole(p policy.Policy, first, last, lo int) {
	bounds := policy.Borrow[int32](p, last-first+1)
	defer bounds.Return()
	for i, offset := range s.offsets[first : last+1] {
		bounds.Data[i] = int32(int(offset) - lo)
	}
	s.op.FoldRuns(s.dst[first:last], s.src[lo:], bounds.Data, 0)
}
