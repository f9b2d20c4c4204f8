package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Mark sets dst[i] to whether src[i] passes test, for the functions that take flags.
func Mark[T op.Real](p policy.Policy, dst []bool, src []T, test op.Test[T]) error {
	const fn = "vector.Mark"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	interval := kernel.Interval[T](test)
	if err := check.First(check.Elementwise(fn, dst, "src", src), interval.Check(fn)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Store(backend.Named("dst", dst), backend.Passing(src, interval))
	}
	return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) { interval.Mark(dst[t.Lo:t.Hi], src[t.Lo:t.Hi]) })
}

// Replace copies src to dst, with value in place of each element that is == old. dst may be src.
func Replace[T comparable](p policy.Policy, dst, src []T, old, value T) error {
	const fn = "vector.Replace"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).ReplaceEqual(backend.Named("dst", dst), backend.Named("src", src), backend.BytesOf(old), backend.BytesOf(value))
	}
	return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) {
		out, old, value := dst[t.Lo:t.Hi], old, value
		for i, x := range src[t.Lo:t.Hi] {
			if x == old {
				x = value
			}
			out[i] = x
		}
	})
}

// ReplaceIf copies src to dst, with value in place of each element for which pred is true. dst may be src.
func ReplaceIf[T any](p policy.Policy, dst, src []T, value T, pred func(T) bool) error {
	const fn = "vector.ReplaceIf"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("pred", pred)); err != nil {
		return err
	}
	if err := check.First(check.Elementwise(fn, dst, "src", src), check.NotNil(fn, "pred", pred == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Replace(backend.Named("dst", dst), backend.BytesOf(value), backend.Map("src", src, "pred", pred))
	}
	test := callback.Of(pred)
	return p.Run(jobs.Callback[T](fn, len(src)), func(t policy.Tile) {
		out, in := dst[t.Lo:t.Hi], src[t.Lo:t.Hi]
		if test.IsCompiled() {
			jobs.WithPlaces(p, t, answers(src, test), func(places []int32) {
				copy(out, in)
				for _, i := range places {
					out[i] = value
				}
			})
			return
		}
		for i, x := range in {
			if pred(x) {
				x = value
			}
			out[i] = x
		}
	})
}

// answers returns the flags that pred gives src. A pass of its own pays only if pred is compiled.
func answers[T any](src []T, pred callback.Func[func(T) bool]) jobs.Flagger {
	return func(buffer []bool, lo int) []bool {
		callback.Map(pred, buffer, src[lo:][:len(buffer)])
		return buffer
	}
}

// TransformIf sets dst[i] to f(src[i]) where pred(src[i]) is true, and leaves the rest. dst may be src.
func TransformIf[T, U any](p policy.Policy, dst []U, src []T, pred func(T) bool, f func(T) U) error {
	const fn = "vector.TransformIf"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("pred", pred), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.Elementwise(fn, dst, "src", src), check.NotNil(fn, "pred", pred == nil), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).StoreWhere(backend.Named("dst", dst), backend.Map("src", src, "f", f), backend.Map("src", src, "pred", pred))
	}
	if test := callback.Of(pred); test.IsCompiled() || callback.Of(f).IsCompiled() {
		return transformChosen(p, fn, dst, src, answers(src, test), f)
	}
	return p.Run(jobs.Callback[U](fn, len(src)), func(t policy.Tile) {
		out := dst[t.Lo:t.Hi]
		for i, x := range src[t.Lo:t.Hi] {
			if pred(x) {
				out[i] = f(x)
			}
		}
	})
}

// TransformFlagged sets dst[i] to f(src[i]) where flags[i] is true, and leaves the rest. dst may be src.
func TransformFlagged[T, U any](p policy.Policy, dst []U, src []T, flags []bool, f func(T) U) error {
	const fn = "vector.TransformFlagged"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("flags", flags), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.Elementwise(fn, dst, "src", src), checkFlags(fn, dst, flags, "src", src), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).StoreWhere(backend.Named("dst", dst), backend.Map("src", src, "f", f), backend.Slice("flags", flags))
	}
	return transformChosen(p, fn, dst, src, jobs.Stored(flags), f)
}

func transformChosen[T, U any](p policy.Policy, fn string, dst []U, src []T, chosen jobs.Flagger, f func(T) U) error {
	transform := callback.Of(f)
	return p.Run(jobs.Callback[U](fn, len(src)), func(t policy.Tile) {
		jobs.WithPlaces(p, t, chosen, func(places []int32) { callback.MapAt(transform, dst[t.Lo:], src[t.Lo:], places) })
	})
}

// GatherFlagged is [Gather] where flags[i] is true. The other elements of dst
// are left alone, and their indices need not be in range.
func GatherFlagged[T any, I op.Integer](p policy.Policy, dst, src []T, index []I, flags []bool) error {
	const fn = "vector.GatherFlagged"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index), jobs.Slice("flags", flags)); err != nil {
		return err
	}
	if err := check.First(check.SameLen(fn, "dst", dst, "index", index), checkApart(fn, dst, src, index), checkFlags(fn, dst, flags, "index", index)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).GatherFlagged(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index), backend.Named("flags", flags))
	}
	if err := checkFlaggedIndices(p, fn, index, flags, "src", len(src)); err != nil {
		return err
	}
	return eachFlagged(p, jobs.Builtin[T](fn, len(dst)), flags, func(lo int, places []int32) {
		out, from := dst[lo:], index[lo:]
		for _, i := range places {
			out[i] = src[from[i]]
		}
	})
}

// ScatterFlagged is [Scatter] of the elements for which flags[i] is true. The
// other indices need not be in range.
func ScatterFlagged[T any, I op.Integer](p policy.Policy, dst, src []T, index []I, flags []bool) error {
	const fn = "vector.ScatterFlagged"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("index", index), jobs.Slice("flags", flags)); err != nil {
		return err
	}
	if err := check.First(check.SameLen(fn, "src", src, "index", index), checkApart(fn, dst, src, index), checkFlags(fn, dst, flags, "index", index)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).ScatterFlagged(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index), backend.Named("flags", flags))
	}
	if err := checkFlaggedIndices(p, fn, index, flags, "dst", len(dst)); err != nil {
		return err
	}
	return scatterInOrder(p, fn, dst, src, index, flags, span{0, len(dst)})
}

func checkFlags[T, U any](fn string, dst []T, flags []bool, name string, flagged []U) error {
	return check.First(check.SameLen(fn, "flags", flags, name, flagged), check.Disjoint(fn, "dst", dst, "flags", flags))
}

func checkFlaggedIndices[I op.Integer](p policy.Policy, fn string, index []I, flags []bool, name string, n int) error {
	at, err := jobs.Find(p, jobs.Builtin[I](fn, len(index)), func(lo, hi int) int {
		tile := index[lo:hi]
		if uint64(kernel.Least(tile)) < uint64(n) && uint64(kernel.Greatest(tile)) < uint64(n) {
			return -1
		}
		for i, flag := range flags[lo:hi] {
			if kernel.Bit(flag)&kernel.Bit(uint64(tile[i]) >= uint64(n)) != 0 {
				return i
			}
		}
		return -1
	})
	if at >= 0 {
		return errIndex(fn, index, at, name, n)
	}
	return err
}

// eachFlagged hands out the places of each tile's true flags, counted from lo.
func eachFlagged(p policy.Policy, job policy.Job, flags []bool, f func(lo int, places []int32)) error {
	return p.Run(job, func(t policy.Tile) {
		jobs.WithPlaces(p, t, jobs.Stored(flags), func(places []int32) { f(t.Lo, places) })
	})
}
