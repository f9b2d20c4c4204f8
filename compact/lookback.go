package compact

import (
	"github.com/godpp/godpp/internal/jobs"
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
		kept := pack(p, buffer.Data, src, s, 0, 0)
		out := kernel.Grow(dst, len(kept))
		copy(out, kept)
		return out, nil
	}
	length := job.N
	if cap(dst) < length {
		var err error
		if length, err = jobs.CountFlags(p, job, s.flags); err != nil {
			return nil, err
		}
	}
	return chain(p, job, kernel.Grow(dst, length), src, s)
}

// chain compacts in one pass. A tile packs what it keeps into a buffer, looks
// back for the number kept before it, and only then writes. By that time every
// earlier tile has read its input, so dst may be src.
func chain[T any, S selector](p policy.Policy, job policy.Job, dst, src []T, s S) ([]T, error) {
	ahead := p.WorkersFor(job) * job.TileSize // where a worker's next tile is likely to be
	total, err := jobs.Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		buffer := policy.Borrow[T](p, t.Hi-t.Lo)
		defer buffer.Return()
		kept := pack(p, buffer.Data, src, s, t.Lo, min(t.Lo+ahead, job.N-1))
		kernel.Place(dst, link.LookBack(len(kept)), kept, src, t.Hi)
	})
	if err != nil {
		return nil, err
	}
	return dst[:total], nil
}

// pack returns, in buffer, those selected of len(buffer) elements from src[lo] on.
// It prefetches from src[next].
func pack[T any, S selector](p policy.Policy, buffer, src []T, s S, lo, next int) []T {
	flags := policy.Borrow[bool](p, len(buffer))
	defer flags.Return()
	return buffer[:kernel.CompressWarming(buffer, src[lo:][:len(buffer)], s.flags(flags.Data, lo), true, src[next:])]
}
