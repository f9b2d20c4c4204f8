// Package segments checks the offsets and counts that describe segments, and
// shares out work on them evenly however their lengths vary.
package segments

import (
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// CheckOffsets refuses offsets that do not rise to n, the length of the named slice.
func CheckOffsets[I op.Integer](p policy.Policy, fn string, offsets []I, name string, n int) error {
	if err := CheckOrder(p, fn, offsets); err != nil {
		return err
	}
	return CheckLast(fn, len(offsets)-1, offsets[len(offsets)-1], name, n)
}

// CheckLast refuses a last offset, at the given index, that is not n.
func CheckLast[I op.Integer](fn string, index int, last I, name string, n int) error {
	if uint64(last) != uint64(n) {
		return check.Invalid(fn, "offsets[%d], the last, is %d but len(%s) is %d", index, last, name, n)
	}
	return nil
}

// CheckOrder refuses offsets that are negative or fall.
func CheckOrder[I op.Integer](p policy.Policy, fn string, offsets []I) (err error) {
	if len(offsets) == 0 {
		return check.Invalid(fn, "len(offsets) is 0, but it needs an entry for each segment and one more")
	}
	var fall int
	if job := jobs.Builtin[I](fn, len(offsets)); jobs.FitsInline(p, job) {
		fall = firstFall(offsets, 0, len(offsets))
	} else if fall, err = jobs.Find(p, job, func(lo, hi int) int { return firstFall(offsets, lo, hi) }); err != nil {
		return err
	}
	switch {
	case offsets[0] < 0:
		return check.Invalid(fn, "offsets[0] is %d, which is negative", offsets[0])
	case fall >= 0:
		return check.Invalid(fn, "offsets[%d] is %d, below offsets[%d], which is %d", fall, offsets[fall], fall-1, offsets[fall-1])
	}
	return nil
}

func firstFall[I op.Integer](offsets []I, lo, hi int) int {
	for i := max(lo, 1); i < hi; i++ {
		if offsets[i] < offsets[i-1] {
			return i - lo
		}
	}
	return -1
}

// Steps returns the length of the path that takes a step for each element of the segments and each segment's end.
func Steps[I op.Integer](offsets []I) int {
	last := len(offsets) - 1
	return int(offsets[last]-offsets[0]) + last
}

// After returns the segment and the element that come after so many steps of that path.
func After[I op.Integer](offsets []I, steps int) (segment, element int) {
	steps += int(offsets[0])
	segment = sort.Search(len(offsets)-1, func(i int) bool { return int(offsets[i+1])+i >= steps })
	return segment, steps - segment
}
