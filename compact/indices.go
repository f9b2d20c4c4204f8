package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Indices returns the indices of the true flags, in order. I must hold len(flags)-1,
// and dst does not overlap flags.
func Indices[I op.Integer](p policy.Policy, dst []I, flags []bool) ([]I, error) {
	const fn = "compact.Indices"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("flags", flags)); err != nil {
		return nil, err
	}
	if err := checkIndices(fn, dst, "flags", flags); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return indicesOnGPU(p, fn, dst, backend.Slice("flags", flags))
	}
	return jobs.Indices(p, jobs.Builtin[I](fn, len(flags)), dst, 0, byFlags(flags).flags)
}

// IndicesIf is [Indices] of the elements for which pred, called once for each, is true.
// It takes a byte of scratch memory for each.
func IndicesIf[I op.Integer, T any](p policy.Policy, dst []I, src []T, pred func(T) bool) ([]I, error) {
	const fn = "compact.IndicesIf"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("pred", pred)); err != nil {
		return nil, err
	}
	if err := check.First(checkIndices(fn, dst, "src", src), check.NotNil(fn, "pred", pred == nil)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return indicesOnGPU(p, fn, dst, backend.Map("src", src, "pred", pred))
	}
	flags := policy.Borrow[bool](p, len(src))
	defer flags.Return()
	if err := answers(p, jobs.Callback[T](fn, len(src)), flags.Data, byPredicate[T]{src, callback.Of(pred), true}); err != nil {
		return nil, err
	}
	return jobs.Indices(p, jobs.Builtin[I](fn, len(src)), dst, 0, byFlags(flags.Data).flags)
}

// IndicesWhere is [Indices] of the elements that pass test.
func IndicesWhere[I op.Integer, T op.Real](p policy.Policy, dst []I, src []T, test op.Test[T]) ([]I, error) {
	const fn = "compact.IndicesWhere"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return nil, err
	}
	selected := byTest[T]{src, kernel.Interval[T](test)}
	if err := check.First(checkIndices(fn, dst, "src", src), selected.test.Check(fn)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return indicesOnGPU(p, fn, dst, backend.Passing(src, selected.test))
	}
	return jobs.Indices(p, jobs.Builtin[T](fn, len(src)), dst, 0, selected.flags)
}

func checkIndices[I op.Integer, T any](fn string, dst []I, name string, src []T) error {
	return check.First(check.Fits[I](fn, "dst", max(len(src)-1, 0)), check.Disjoint(fn, "dst", check.Room(dst, len(src)), name, src))
}
