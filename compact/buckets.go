package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// MaxBuckets is the most buckets that [SplitBy] takes. For more, use sort.By.
const MaxBuckets = multisplit.MaxBuckets

// SplitBy copies src to dst in order of bucket, which is called once for each
// element and returns a number in [0, len(offsets)-1). Each bucket keeps its order.
// offsets is set to where each bucket starts, and then len(src). dst has the
// length of src, and nothing overlaps. It takes two bytes of scratch memory an element.
func SplitBy[T any, I op.Integer](p policy.Policy, dst []T, offsets []I, src []T, bucket func(T) int) error {
	const fn = "compact.SplitBy"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("offsets", offsets), jobs.Slice("src", src), jobs.Func("bucket", bucket)); err != nil {
		return err
	}
	if len(offsets) < 2 || len(offsets)-1 > MaxBuckets {
		return check.Invalid(fn, "len(offsets) is %d, outside 2 to %d", len(offsets), MaxBuckets+1)
	}
	if err := check.First(
		check.NotNil(fn, "bucket", bucket == nil),
		check.Fits[I](fn, "offsets", len(src)),
		check.Disjoint(fn, "offsets", offsets, "src", src),
		check.Disjoint(fn, "offsets", offsets, "dst", dst),
		check.Apart(fn, dst, src),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return splitByOnGPU(p, fn, dst, offsets, backend.Map("src", src, "bucket", bucket))
	}
	return splitBy(p, fn, dst, offsets, src, callback.Mapper(src, bucket))
}

// Split3 copies src to dst in three parts that keep their order: the elements
// for which class, called once for each, is negative, zero and positive. It
// returns where the second and third parts start. dst is as for [SplitBy].
func Split3[T any](p policy.Policy, dst, src []T, class func(T) int) (zeroStart, positiveStart int, err error) {
	const fn = "compact.Split3"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("class", class)); err != nil {
		return 0, 0, err
	}
	if err := check.First(check.NotNil(fn, "class", class == nil), check.Apart(fn, dst, src)); err != nil {
		return 0, 0, err
	}
	if p.IsGPU() {
		return split3OnGPU(p, fn, dst, src, class)
	}
	var offsets [4]int
	classify := callback.Mapper(src, class)
	if err := splitBy(p, fn, dst, offsets[:], src, func(classes []int, lo int) {
		classify(classes, lo)
		for i, c := range classes {
			classes[i] = kernel.Bit(c >= 0) + kernel.Bit(c > 0)
		}
	}); err != nil {
		return 0, 0, err
	}
	return offsets[1], offsets[2], nil
}

// splitBy takes the buckets of a tile from classify.
func splitBy[T any, I op.Integer](p policy.Policy, fn string, dst []T, offsets []I, src []T, classify func(buckets []int, lo int)) error {
	ids, buckets := policy.Borrow[uint16](p, len(src)), len(offsets)-1
	defer ids.Return()
	if err := jobs.Try(p, jobs.Callback[T](fn, len(src)), func(lo, hi int) error {
		out, wide := ids.Data[lo:hi], policy.Borrow[int](p, hi-lo)
		defer wide.Return()
		classify(wide.Data, lo)
		for i, id := range wide.Data {
			if uint(id) >= uint(buckets) {
				return check.Invalid(fn, "bucket(src[%d]) is %d, outside [0, %d)", lo+i, id, buckets)
			}
			out[i] = uint16(id)
		}
		return nil
	}); err != nil {
		return err
	}
	plan, err := multisplit.Count(p, fn, len(src), buckets, multisplit.Stored(ids.Data))
	defer plan.Release()
	if err != nil {
		return err
	}
	for i, offset := range plan.Offsets {
		offsets[i] = I(offset)
	}
	return multisplit.MoveSlice(p, plan, dst, src)
}
