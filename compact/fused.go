package compact

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// FromIndex returns the values that f, called once for each index in [0, n),
// says to keep. There is no temporary slice of all n, but if cap(dst) < n there
// is one of the result. f must not read dst, which is written meanwhile.
func FromIndex[T any](p policy.Policy, dst []T, n int, f func(i int) (value T, keep bool)) ([]T, error) {
	const fn = "compact.FromIndex"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Func("f", f)); err != nil {
		return nil, err
	}
	if err := check.First(check.NotNil(fn, "f", f == nil), check.NotNegative(fn, "n", n)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return fromIndexOnGPU(p, fn, dst, n, f)
	}
	element := callback.Of(f)
	return fromTiles(p, fn, dst, n, cap(dst) >= n, func(out []T, lo, hi int) []T { return out[:callback.Select(element, out[:hi-lo], lo)] })
}

// FromTiles returns what emit appends for ranges [lo, hi) that cover [0, n), in
// order. emit is given an empty slice with room for hi-lo, may append any
// number, and must not keep it. The loop is the caller's own, so its arithmetic
// is inlined. It takes scratch memory for a copy of the result.
func FromTiles[T any](p policy.Policy, dst []T, n int, emit func(out []T, lo, hi int) []T) ([]T, error) {
	const fn = "compact.FromTiles"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return nil, err
	}
	if err := check.First(check.NotNil(fn, "emit", emit == nil), check.NotNegative(fn, "n", n)); err != nil {
		return nil, err
	}
	return fromTiles(p, fn, dst, n, false, emit)
}

// fromTiles writes in one pass if the result is known to fit, and otherwise keeps each tile's until it is counted.
func fromTiles[T any](p policy.Policy, fn string, dst []T, n int, fits bool, emit func(out []T, lo, hi int) []T) ([]T, error) {
	job := jobs.Callback[T](fn, n)
	type result struct {
		policy.Loan[T]
		at int
	}
	var held []result
	if !fits {
		held = make([]result, job.Tiles())
	}
	defer func() {
		for _, r := range held {
			r.Return()
		}
	}()
	total, err := jobs.Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		buffer := policy.Borrow[T](p, t.Hi-t.Lo)
		defer buffer.Return()
		out := emit(buffer.Data[:0], t.Lo, t.Hi)
		if fits {
			copy(dst[link.LookBack(len(out)):cap(dst)], out)
			return
		}
		r := &held[t.Index]
		r.Loan = policy.Borrow[T](p, len(out))
		r.at = link.LookBack(copy(r.Data, out))
	})
	if err != nil {
		return nil, err
	}
	out := kernel.Grow(dst, total)
	if fits {
		return out, nil
	}
	return orNil(out, p.Run(job, func(t policy.Tile) { copy(out[held[t.Index].at:], held[t.Index].Data) }))
}
