package scan

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// InclusiveBackward sets dst[i] to src[i] through the last element, combined by o in that order.
func InclusiveBackward[T any](p policy.Policy, dst, src []T, o op.Op[T]) error {
	const fn = "scan.InclusiveBackward"
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	_, err := backward(fn, dst, src, o).run(p)
	return err
}

// ExclusiveBackward sets dst[i] to src[i+1] through the last element and then
// init, combined by o in that order. The total combines all of src and init.
func ExclusiveBackward[T any](p policy.Policy, dst, src []T, init T, o op.Op[T]) (total T, err error) {
	const fn = "scan.ExclusiveBackward"
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return total, err
	}
	return backward(fn, dst, src, o).from(init).run(p)
}

// SegmentedInclusiveBackward is [InclusiveBackward] within each segment. As
// in a forward scan, heads marks each segment's leftmost element.
func SegmentedInclusiveBackward[T any](p policy.Policy, dst, src []T, heads []bool, o op.Op[T]) error {
	s := backward("scan.SegmentedInclusiveBackward", dst, src, o)
	s.mark = markTails(heads)
	return runSegments(p, s, "heads", heads, nil)
}

// SegmentedExclusiveBackward is [ExclusiveBackward] within each segment. As
// in a forward scan, heads marks each segment's leftmost element.
func SegmentedExclusiveBackward[T any](p policy.Policy, dst, src []T, heads []bool, init T, o op.Op[T]) error {
	s := backward("scan.SegmentedExclusiveBackward", dst, src, o).from(init)
	s.mark = markTails(heads)
	return runSegments(p, s, "heads", heads, nil)
}

// backward returns the forward scan of the reversed input, for which run swaps the operands back.
func backward[T any](fn string, dst, src []T, o op.Op[T]) scanner[noKey, T] {
	s := plain(fn, dst, src, o)
	s.backward = true
	return s
}

// markTails marks, in reverse, each element that comes before a head.
func markTails(heads []bool) func([]bool, int) {
	return func(tails []bool, lo int) {
		if lo == 0 {
			tails, lo = tails[1:], 1
		}
		end := len(heads) - lo + 1
		kernel.Reverse(tails, heads[end-len(tails):end])
	}
}
