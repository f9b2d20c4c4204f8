package compact

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Partition moves the elements for which pred, called once for each, is true to
// the front of xs, and returns how many those are. Both sides keep their order.
// It takes scratch memory for a copy and a byte an element, and xs keeps all its
// elements whatever goes wrong.
func Partition[T any](p policy.Policy, xs []T, pred func(T) bool) (trues int, err error) {
	const fn = "compact.Partition"
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return 0, err
	}
	spare := policy.Borrow[T](p, len(xs))
	defer spare.Return()
	if trues, err = splitIf(p, fn, spare.Data, xs, pred); err != nil {
		return 0, err
	}
	if err := jobs.Commit(p, jobs.Builtin[T](fn, len(xs)), func(t policy.Tile) { copy(xs[t.Lo:t.Hi], spare.Data[t.Lo:]) }); err != nil {
		return 0, err
	}
	return trues, nil
}

// IsPartitioned reports whether no element for which pred is true comes after
// one for which it is false. It stops early, and may call pred twice on a few elements.
func IsPartitioned[T any](p policy.Policy, xs []T, pred func(T) bool) (bool, error) {
	const fn = "compact.IsPartitioned"
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return false, err
	}
	rise, err := jobs.Find(p, jobs.Callback[T](fn, len(xs)), func(lo, hi int) int {
		previous := lo == 0 || pred(xs[lo-1])
		for i, x := range xs[lo:hi] {
			current := pred(x)
			if current && !previous {
				return i
			}
			previous = current
		}
		return -1
	})
	return rise < 0 && err == nil, err
}
