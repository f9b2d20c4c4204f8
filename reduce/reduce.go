// Package reduce combines many elements into few.
//
// The work is O(n) and is shared out by elements. Operands keep their order, and
// are grouped by lengths alone, so a result has the same bits under every CPU policy.
// A float32 sum of non-negative elements is within 1e-5 of the exact sum at any length.
//
// On a CPU, a search that stops early starts no tile past its first find. Its callback is
// called on every element before that, and on up to a tile a worker after it.
package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Reduce combines the elements of src by o, or returns o's identity for none.
func Reduce[T any](p policy.Policy, src []T, o op.Op[T]) (T, error) {
	return reduceSlice(p, "reduce.Reduce", src, kernel.Handle[T](o).Operator())
}

// Sum adds up src. Integers wrap.
func Sum[T op.Number](p policy.Policy, src []T) (T, error) {
	return reduceSlice(p, "reduce.Sum", src, kernel.Sum[T]())
}

func reduceSlice[T any](p policy.Policy, fn string, src []T, o kernel.Operator[T]) (result T, err error) {
	if err := jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Op(o)); err != nil {
		return result, err
	}
	if err := kernel.CheckOperator(fn, o); err != nil {
		return result, err
	}
	if len(src) <= tiling.SizeFor[T]() && o.Builtin() && p.Inline() { // building a Job would cost more than the fold
		return o.Fold(src), nil
	}
	job := jobs.For[T](fn, len(src), o.Builtin())
	if p.IsGPU() {
		return reduceOnGPU(p, fn, backend.Slice("src", src), o)
	}
	if o.Builtin() && jobs.Alone(p, job) {
		var total kernel.Carry[T]
		err = jobs.Serially(p, job, func(lo, hi int) { total = o.Join(total, kernel.Aggregate(o, src[lo:hi])) })
		return total.Value, err
	}
	return foldTiles(p, job, o, func(lo, hi int) kernel.Carry[T] { return kernel.Aggregate(o, src[lo:hi]) })
}

// Transform is [Reduce] on f of each element, with no temporary slice. f is
// called once for each element.
func Transform[T, U any](p policy.Policy, src []T, f func(T) U, o op.Op[U]) (result U, err error) {
	const fn = "reduce.Transform"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Func("f", f), jobs.Op(kernel.Handle[U](o).Operator())); err != nil {
		return result, err
	}
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return result, err
	}
	if p.IsGPU() {
		return madeOnGPU(p, fn, backend.Map("src", src, "f", f), o)
	}
	return reduceFilled(p, fn, len(src), "f", callback.Mapper(src, f), o)
}

// Dot returns the sum of x[i]*y[i]. Complex elements are not conjugated.
func Dot[T op.Number](p policy.Policy, x, y []T) (T, error) {
	const fn = "reduce.Dot"
	if err := jobs.Reach(p, fn, jobs.Slice("x", x), jobs.Slice("y", y)); err != nil {
		return 0, err
	}
	if err := check.SameLen(fn, "x", x, "y", y); err != nil {
		return 0, err
	}
	job := jobs.Builtin[T](fn, len(x))
	if jobs.FitsInline(p, job) {
		return kernel.Sum[T]().Join(kernel.Carry[T]{}, kernel.DotAggregate(x, y)).Value, nil
	}
	if p.IsGPU() {
		sum, err := backend.To(p, fn).Dot(backend.Named("x", x), backend.Named("y", y))
		return backend.FromBytes[T](sum), err
	}
	return foldTiles(p, job, kernel.Sum[T](), func(lo, hi int) kernel.Carry[T] { return kernel.DotAggregate(x[lo:hi], y[lo:hi]) })
}

// SumAs adds up src in the type W, such as int32 in int64, with no callback. W
// is at least as wide as T, and is a float if T is.
func SumAs[W, T op.Real](p policy.Policy, src []T) (W, error) {
	const fn = "reduce.SumAs"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return 0, err
	}
	if raw.SizeOf[W]() < raw.SizeOf[T]() || isFloat[T]() && !isFloat[W]() {
		return 0, check.Invalid(fn, "the result type %T is too narrow for the elements of src, %T", W(0), T(0))
	}
	if p.IsGPU() && isFloat[W]() {
		sum, err := backend.To(p, fn).SumAsFloats(backend.Named("src", src))
		return W(sum), err
	}
	if p.IsGPU() {
		sum, err := backend.To(p, fn).SumIntegers(backend.Named("src", src))
		return W(sum), err
	}
	job := jobs.Builtin[T](fn, len(src))
	if isFloat[W]() {
		return foldFilled(p, job, kernel.Sum[W](), func(tile []W, lo int) {
			for i, x := range src[lo:][:len(tile)] {
				tile[i] = W(x)
			}
		})
	}
	return foldTiles(p, job, kernel.Sum[W](), func(lo, hi int) kernel.Carry[W] {
		var sum W
		// Four streams draw more from memory than one.
		n := (hi - lo) / 4
		a, b, c, d := src[lo:][:n], src[lo+n:][:n], src[lo+2*n:][:n], src[lo+3*n:][:n]
		for i := range a {
			sum += (W(a[i]) + W(b[i])) + (W(c[i]) + W(d[i]))
		}
		for _, x := range src[lo+4*n : hi] {
			sum += W(x)
		}
		return partialOf(sum)
	})
}
