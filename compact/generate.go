package compact

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/segments"
	"github.com/godpp/godpp/policy"
)

// Generate returns the outputs of the inputs 0 to n-1, in order. count says how
// many an input has, and write fills in exactly that many; each is called once
// for each input. An input's outputs are written by one worker. It takes an int
// of scratch memory for each input.
func Generate[T any](p policy.Policy, dst []T, n int, count func(i int) int, write func(i int, out []T)) ([]T, error) {
	const fn = "compact.Generate"
	if err := check.First(check.Allocatable[int](fn, "n", n), check.NotNil(fn, "count", count == nil), check.NotNil(fn, "write", write == nil)); err != nil {
		return nil, err
	}
	loan := policy.Borrow[int](p, n)
	defer loan.Return()
	counts, tabulate := loan.Data, kernel.Tabulator(count)
	if err := p.Run(jobs.Callback[int](fn, n), func(t policy.Tile) { tabulate(counts[t.Lo:t.Hi], t.Lo) }); err != nil {
		return nil, err
	}
	path, err := segments.Measure(p, fn, counts)
	defer path.Release()
	if err = check.First(err, check.Allocatable[T](fn, "the sum of counts", path.Outputs)); err != nil {
		return nil, err
	}
	out := kernel.Grow(dst, path.Outputs)
	return orNil(out, p.Run(jobs.Callback[T](fn, path.Steps()), func(t policy.Tile) {
		// An input belongs to the tile that has its last step.
		s := path.Stretch(t)
		at := s.Lo - s.Rank
		for i, last := s.Input, t.Hi-s.Hi; i < last; i++ {
			end := at + counts[i]
			write(i, out[at:end:end])
			at = end
		}
	}))
}

// FromIndex returns the values that f, called once for each index in [0, n),
// says to keep. There is no temporary slice of all n, but if cap(dst) < n there
// is one of the result.
func FromIndex[T any](p policy.Policy, dst []T, n int, f func(i int) (value T, keep bool)) ([]T, error) {
	const fn = "compact.FromIndex"
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return nil, err
	}
	return fromTiles(p, fn, dst, n, cap(dst) >= n, func(out []T, lo, hi int) []T {
		out, kept := out[:hi-lo], 0
		for i := lo; i < hi; i++ {
			value, keep := f(i)
			out[kept] = value
			kept += kernel.Bit(keep)
		}
		return out[:kept]
	})
}

// FromTiles returns what emit appends for ranges [lo, hi) that cover [0, n), in
// order. emit is given an empty slice with room for hi-lo, may append any
// number, and must not keep it. The loop is the caller's own, so its arithmetic
// is inlined. It takes scratch memory for a copy of the result.
func FromTiles[T any](p policy.Policy, dst []T, n int, emit func(out []T, lo, hi int) []T) ([]T, error) {
	const fn = "compact.FromTiles"
	if err := check.NotNil(fn, "emit", emit == nil); err != nil {
		return nil, err
	}
	return fromTiles(p, fn, dst, n, false, emit)
}

// fromTiles writes in one pass if the result is known to fit, and otherwise keeps each tile's until it is counted.
func fromTiles[T any](p policy.Policy, fn string, dst []T, n int, fits bool, emit func(out []T, lo, hi int) []T) ([]T, error) {
	if err := check.NotNegative(fn, "n", n); err != nil {
		return nil, err
	}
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
