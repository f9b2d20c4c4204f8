package reduce

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// FromIndex is [Reduce] on f(0) to f(n-1), with no temporary slice. f is called once for each index.
func FromIndex[T any](p policy.Policy, n int, f func(i int) T, o op.Op[T]) (T, error) {
	return reduceFilled(p, "reduce.FromIndex", n, "f", kernel.Tabulator(f), o)
}

// FromTiles is [Reduce] on n elements that fill makes a tile at a time: it sets
// each tile[i] to element lo+i. The loop is the caller's own, so its arithmetic is inlined.
func FromTiles[T any](p policy.Policy, n int, fill func(tile []T, lo int), o op.Op[T]) (T, error) {
	return reduceFilled(p, "reduce.FromTiles", n, "fill", fill, o)
}

func reduceFilled[T any](p policy.Policy, fn string, n int, callback string, fill func(tile []T, lo int), o op.Op[T]) (result T, err error) {
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, callback, fill == nil), kernel.CheckOperator(fn, operator)); err != nil {
		return result, err
	}
	return foldFilled(p, jobs.Callback[T](fn, n), operator, fill)
}

func foldFilled[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], fill func(tile []T, lo int)) (T, error) {
	return foldTiles(p, job, o, func(lo, hi int) T {
		tile := policy.Borrow[T](p, hi-lo)
		defer tile.Return()
		fill(tile.Data, lo)
		return o.Fold(tile.Data)
	})
}

// SumAs adds up src in the type W, such as int32 in int64, with no callback. W
// is at least as wide as T, and is a float if T is.
func SumAs[W, T op.Real](p policy.Policy, src []T) (W, error) {
	const fn = "reduce.SumAs"
	if raw.SizeOf[W]() < raw.SizeOf[T]() || isFloat[T]() && !isFloat[W]() {
		return 0, check.Invalid(fn, "the result type %T is too narrow for the elements of src, %T", W(0), T(0))
	}
	job := jobs.Builtin[T](fn, len(src))
	if isFloat[W]() {
		return foldFilled(p, job, kernel.Sum[W](), func(tile []W, lo int) {
			for i, x := range src[lo:][:len(tile)] {
				tile[i] = W(x)
			}
		})
	}
	return foldTiles(p, job, kernel.Sum[W](), func(lo, hi int) (sum W) {
		// Four streams draw more from memory than one.
		n := (hi - lo) / 4
		a, b, c, d := src[lo:][:n], src[lo+n:][:n], src[lo+2*n:][:n], src[lo+3*n:][:n]
		for i := range a {
			sum += (W(a[i]) + W(b[i])) + (W(c[i]) + W(d[i]))
		}
		for _, x := range src[lo+4*n : hi] {
			sum += W(x)
		}
		return sum
	})
}
