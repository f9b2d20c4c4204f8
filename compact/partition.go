package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Partition moves the elements for which pred, called once for each, is true to
// the front of xs, and returns how many those are. Both sides keep their order.
// It takes scratch memory for a copy and a byte an element, and xs keeps all its
// elements whatever goes wrong.
func Partition[T any](p policy.Policy, xs []T, pred func(T) bool) (trues int, err error) {
	const fn = "compact.Partition"
	if err := jobs.Reach(p, fn, jobs.Slice("xs", xs), jobs.Func("pred", pred)); err != nil {
		return 0, err
	}
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return partitionOnGPU(p, fn, xs, pred)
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
	if err := jobs.Reach(p, fn, jobs.Slice("xs", xs), jobs.Func("pred", pred)); err != nil {
		return false, err
	}
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return false, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).IsPartitioned(backend.Map("xs", xs, "pred", pred))
	}
	test := callback.Of(pred)
	rise, err := jobs.Find(p, jobs.Callback[T](fn, len(xs)), func(lo, hi int) int {
		tile := xs[max(lo-1, 0):hi]
		if firstFalse := callback.Find(test, tile, false); firstFalse >= 0 && callback.Find(test, tile[firstFalse+1:], true) >= 0 {
			return 0
		}
		return -1
	})
	return rise < 0 && err == nil, err
}
