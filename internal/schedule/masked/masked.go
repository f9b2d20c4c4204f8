// Package masked checks the bitmaps that algorithms are given, and reads them as flags.
package masked

import (
	"math"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Check refuses a bitmap that is malformed or out of p's reach, or does not have n rows, as the other argument does.
func Check(p policy.Policy, fn, name string, b column.Bitmap, other string, n int) error {
	switch {
	case b.Offset < 0 || b.Len < 0 || b.Len > math.MaxInt-b.Offset:
		return check.Invalid(fn, "%s has the Offset %d and the Len %d, which is out of range", name, b.Offset, b.Len)
	case b.Len != n:
		return check.Invalid(fn, "%s has %d rows but %s has %d", name, b.Len, other, n)
	case b.Bytes != nil && len(b.Bytes) < masks.ByteLen(b.Offset+b.Len):
		return check.Invalid(fn, "%s has %d bytes, too few for the Offset %d and the Len %d", name, len(b.Bytes), b.Offset, b.Len)
	}
	return jobs.Reach(p, fn, jobs.Slice(name, b.Bytes))
}

// CheckInput is Check for a bitmap that must not overlap the output dst.
func CheckInput[T any](p policy.Policy, fn, name string, b column.Bitmap, other string, n int, dst []T) error {
	if err := Check(p, fn, name, b, other, n); err != nil {
		return err
	}
	return check.Disjoint(fn, "dst", dst, name, masks.Used(b))
}

// Flags returns the Flagger that reads b.
func Flags(b column.Bitmap) jobs.Flagger {
	return func(buffer []bool, lo int) []bool { return masks.Flags(buffer, b, lo) }
}
