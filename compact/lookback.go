package compact

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// compact keeps the selected elements. cannotPanic is about the selector.
func compact[T any, S selector](p policy.Policy, job policy.Job, dst, src []T, s S, cannotPanic bool) ([]T, error) {
	if err := checkInPlace(job.Name, dst, src); err != nil {
		return nil, err
	}
	if 0 < job.N && job.N <= job.TileSize && cannotPanic && p.Inline() {
		buffer := policy.Borrow[T](p, job.N)
		defer buffer.Return()
		kept := pack(p, buffer.Data, src, s, 0)
		out := kernel.Grow(dst, len(kept))
		copy(out, kept)
		return out, nil
	}
	length := job.N
	if cap(dst) < length {
		var err error
		if length, err = count(p, job, s); err != nil {
			return nil, err
		}
	}
	return chain(p, job, kernel.Grow(dst, length), src, s)
}

// chain compacts in one pass. A tile packs what it keeps into a buffer, looks
// back for the number kept before it, and only then writes. By that time every
// earlier tile has read its input, so dst may be src.
func chain[T any, S selector](p policy.Policy, job policy.Job, dst, src []T, s S) ([]T, error) {
	add := func(a, b int) int { return a + b }
	total, err := policy.Chain(p, job, 0, add, func(t policy.Tile, link policy.Link[int]) {
		buffer := policy.Borrow[T](p, t.Hi-t.Lo)
		defer buffer.Return()
		kept := pack(p, buffer.Data, src, s, t.Lo)
		kernel.Place(dst, link.LookBack(len(kept)), kept, src, t.Hi)
	})
	if err != nil {
		return nil, err
	}
	return dst[:total], nil
}

// pack returns, in buffer, those selected of len(buffer) elements from src[lo] on.
func pack[T any, S selector](p policy.Policy, buffer, src []T, s S, lo int) []T {
	flags := policy.Borrow[bool](p, len(buffer))
	defer flags.Return()
	return buffer[:kernel.Compress(buffer, src[lo:][:len(buffer)], s.flags(flags.Data, lo), true)]
}

// count returns the number of selected elements.
func count[S selector](p policy.Policy, job policy.Job, s S) (int, error) {
	var total atomic.Int64
	err := p.Run(job, func(t policy.Tile) {
		flags := policy.Borrow[bool](p, t.Hi-t.Lo)
		defer flags.Return()
		total.Add(int64(kernel.CountTrue(s.flags(flags.Data, t.Lo))))
	})
	return int(total.Load()), err
}

// newJob returns the job for n elements of built-in work.
func newJob[T any](fn string, n int) policy.Job {
	job := policy.Job{Name: fn, N: n}
	job.TileSize, job.MinPerWorker = kernel.Tiling[T](n, true)
	return job
}
