package jobs

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// CheckIndicesOrMissing refuses an index that is neither -1 nor one of the n rows of src.
func CheckIndicesOrMissing[I op.Integer](p policy.Policy, fn string, index []I, n int) error {
	outside := func(i I) bool { return uint64(i) >= uint64(n) && (i >= 0 || i+1 != 0) }
	at, err := Find(p, Builtin[I](fn, len(index)), func(lo, hi int) int {
		if tile := index[lo:hi]; outside(kernel.Least(tile)) || outside(kernel.Greatest(tile)) {
			return slices.IndexFunc(tile, outside)
		}
		return -1
	})
	if at < 0 {
		return err
	}
	return NeitherRowNorMissing(fn, at, index[at], n)
}

// NeitherRowNorMissing returns the error for index[at], an integer of any type.
func NeitherRowNorMissing(fn string, at int, value any, n int) error {
	return check.Invalid(fn, "index[%d] is %d, which is neither -1 nor in [0, %d), the rows of src", at, value, n)
}
