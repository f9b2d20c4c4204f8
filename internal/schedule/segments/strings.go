package segments

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// CheckStrings refuses packed strings whose offsets fall, or lie outside their bytes.
func CheckStrings[O column.Offset](p policy.Policy, fn, name string, s column.Strings[O]) error {
	offsets, last := s.Offsets, len(s.Offsets)-1
	fall, err := jobs.Find(p, jobs.Builtin[O](fn, len(offsets)), func(lo, hi int) int { return firstFall(offsets, lo, hi) })
	switch {
	case err != nil || last < 0:
		return err
	case offsets[0] < 0:
		return check.Invalid(fn, "in %s, Offsets[0] is %d, which is negative", name, offsets[0])
	case fall >= 0:
		return check.Invalid(fn, "in %s, Offsets[%d] is %d, below Offsets[%d], which is %d", name, fall, offsets[fall], fall-1, offsets[fall-1])
	case int64(offsets[last]) > int64(len(s.Bytes)):
		return check.Invalid(fn, "in %s, Offsets[%d], the last, is %d but len(Bytes) is %d", name, last, offsets[last], len(s.Bytes))
	}
	return nil
}
