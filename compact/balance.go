package compact

import (
	"math"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// LoadBalance calls f on pieces [lo, hi) of the segments [offsets[i], offsets[i+1]),
// which together cover every item once. No piece is empty. offsets never falls, and may start above 0.
//
// It is the load-balancing search of moderngpu: a long segment is cut up among
// the workers, and short ones are batched.
func LoadBalance[I op.Integer](p policy.Policy, offsets []I, f func(segment, lo, hi int)) error {
	const fn = "compact.LoadBalance"
	if err := jobs.Reach(p, fn, jobs.Slice("offsets", offsets), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).LoadBalance(backend.Named("offsets", offsets), backend.FuncOf("f", f))
	}
	if err := segments.CheckOrder(p, fn, offsets); err != nil {
		return err
	}
	last := len(offsets) - 1
	if uint64(offsets[last]) > uint64(math.MaxInt-last) {
		return check.Invalid(fn, "offsets[%d], the last, is %d, which is more than an int can count", last, offsets[last])
	}
	return eachPiece(p, jobs.Callback[byte](fn, segments.Steps(offsets)), offsets, f)
}

// SegmentIDs sets each dst[j] to the segment i for which offsets[i] <= j < offsets[i+1].
// offsets rises to len(dst), and what is before offsets[0] is not written.
func SegmentIDs[S, I op.Integer](p policy.Policy, dst []S, offsets []I) error {
	const fn = "compact.SegmentIDs"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("offsets", offsets)); err != nil {
		return err
	}
	if err := check.First(
		check.Fits[S](fn, "dst", max(len(offsets)-2, 0)),
		check.Disjoint(fn, "dst", dst, "offsets", offsets),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).SegmentIDs(backend.Named("dst", dst), backend.Named("offsets", offsets))
	}
	if err := segments.CheckOffsets(p, fn, offsets, "dst", len(dst)); err != nil {
		return err
	}
	return eachPiece(p, jobs.Builtin[S](fn, segments.Steps(offsets)), offsets, func(segment, lo, hi int) { kernel.Fill(dst[lo:hi], S(segment)) })
}

func eachPiece[I op.Integer](p policy.Policy, job policy.Job, offsets []I, f func(segment, lo, hi int)) error {
	return p.Run(job, func(t policy.Tile) {
		segment, lo := segments.After(offsets, t.Lo)
		for _, end := segments.After(offsets, t.Hi); lo < end; segment++ {
			if hi := min(int(offsets[segment+1]), end); lo < hi {
				f(segment, lo, hi)
				lo = hi
			}
		}
	})
}
