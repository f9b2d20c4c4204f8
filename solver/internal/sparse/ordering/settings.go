package ordering

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Settings are the options of a direct solver, as sparse.Options documents them.
type Settings struct {
	Ordering       Method
	Permutation    []int
	PivotThreshold float64
	MemoryLimit    int64
}

// Valid refuses settings that have no meaning. It does not read the permutation.
func (s Settings) Valid(fn string) (err error) {
	switch {
	case s.Ordering < 0 || s.Ordering >= methods:
		err = check.Invalid(fn, "the ordering is %d, which has no meaning", int(s.Ordering))
	case !(s.PivotThreshold >= 0 && s.PivotThreshold <= 1):
		err = check.Invalid(fn, "PivotThreshold is %v, outside [0, 1]", s.PivotThreshold)
	case s.MemoryLimit < 0:
		err = check.Invalid(fn, "MemoryLimit is %d, which is negative", s.MemoryLimit)
	case s.Permutation != nil && s.Ordering != Auto:
		err = check.Invalid(fn, "both Permutation and Ordering are set")
	}
	return err
}

// Resolve gives c the memory limit of valid settings. It returns the method to
// order n columns by, or Natural and the order that the caller gave.
func (s Settings) Resolve(c *call.Call, n int) (method Method, given []int32, err error) {
	if c.SetMemoryLimit(s.MemoryLimit); s.Permutation == nil {
		return s.Ordering, nil, nil
	}
	given, err = csr.Permutation(c, "Permutation", s.Permutation, n)
	return Natural, given, err
}
