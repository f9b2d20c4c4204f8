package vector

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// ForEach calls f(i) for each i in [0, n).
func ForEach(p policy.Policy, n int, f func(i int)) error {
	const fn = "vector.ForEach"
	if err := jobs.Reach(p, fn, jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).ForEach(n, backend.FuncOf("f", f))
	}
	body := callback.Of(f)
	return p.Run(jobs.Callback[byte](fn, n), func(t policy.Tile) { callback.Each(body, t.Lo, t.Hi) })
}

// TryForEach is [ForEach] for an f that can fail. It returns the error of the
// lowest index that fails. f is called for every index below that one, and
// for those above only until it has failed.
func TryForEach(p policy.Policy, n int, f func(i int) error) error {
	const fn = "vector.TryForEach"
	if err := jobs.Reach(p, fn, jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	var failed atomic.Int64 // the lowest index so far
	failed.Store(int64(n))
	body := callback.Of(f)
	return jobs.Try(p, jobs.Callback[byte](fn, n), func(lo, hi int) error {
		i, err := callback.Try(body, lo, hi, &failed)
		if err != nil {
			jobs.Lower(&failed, i)
		}
		return err
	})
}

// ForEachRange calls f on ranges [lo, hi) that together cover [0, n) once. The
// loop is the caller's own, so it saves the call that [ForEach] makes for each
// index. The ranges depend on n alone.
func ForEachRange(p policy.Policy, n int, f func(lo, hi int)) error {
	const fn = "vector.ForEachRange"
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	return p.Run(jobs.Callback[byte](fn, n), func(t policy.Tile) { f(t.Lo, t.Hi) })
}
