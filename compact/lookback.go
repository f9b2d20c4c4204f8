package compact

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// compact keeps the selected elements. cannotPanic is about the selector.
func compact[T any, S selector](p policy.Policy, job policy.Job, dst, src []T, s S, cannotPanic bool) ([]T, error) {
	return packer[T, S]{src: src, selector: s}.compact(p, job, dst, cannotPanic)
}

// A packer gathers what its selector keeps of a tile.
type packer[T any, S selector] struct {
	src      []T
	selector S
	filter   kernel.Filter[T] // if it runs, it selects the same in one pass
}

func (k packer[T, S]) compact(p policy.Policy, job policy.Job, dst []T, cannotPanic bool) ([]T, error) {
	src := k.src
	if err := checkInPlace(job.Name, dst, src); err != nil {
		return nil, err
	}
	if cap(dst) >= job.N && cannotPanic && kernel.PacksExactly[T]() && !tiling.Streams[T](job.N) && jobs.Alone(p, job) {
		out := dst[:0]
		if err := jobs.Serially(p, job, func(lo, hi int) {
			out = out[:len(out)+len(k.pack(p, out[len(out):][:hi-lo], lo, lo))]
		}); err != nil {
			return nil, err
		}
		return out, nil
	}
	if 0 < job.N && job.N <= job.TileSize && cannotPanic && p.Inline() {
		buffer := policy.Borrow[T](p, job.N)
		defer buffer.Return()
		kept := k.pack(p, buffer.Data, 0, 0)
		out := kernel.Grow(dst, len(kept))
		copy(out, kept)
		return out, nil
	}
	length := job.N
	if cap(dst) < length {
		var err error
		if length, err = jobs.CountFlags(p, job, k.selector.flags); err != nil {
			return nil, err
		}
	}
	return k.chain(p, job, kernel.Grow(dst, length))
}

// chain compacts in one pass. A tile packs what it keeps into a buffer, looks
// back for the number kept before it, and only then writes. By that time every
// earlier tile has read its input, so dst may be src.
func (k packer[T, S]) chain(p policy.Policy, job policy.Job, dst []T) ([]T, error) {
	ahead := p.WorkersFor(job) * job.TileSize // where a worker's next tile is likely to be
	total, err := jobs.Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		buffer := policy.Borrow[T](p, t.Hi-t.Lo)
		defer buffer.Return()
		kept := k.pack(p, buffer.Data, t.Lo, min(t.Lo+ahead, job.N-1))
		kernel.Place(dst, link.LookBack(len(kept)), kept, k.src, t.Hi)
	})
	if err != nil {
		return nil, err
	}
	return dst[:total], nil
}

// pack returns, in buffer, those selected of len(buffer) elements from src[lo] on.
// It prefetches from src[next].
func (k packer[T, S]) pack(p policy.Policy, buffer []T, lo, next int) []T {
	tile, kept := k.src[lo:][:len(buffer)], 0
	if k.filter.Runs() {
		whole := k.filter.Takes(len(tile))
		if kept = k.filter.Pack(buffer, tile[:whole], k.src[next:]); whole == len(tile) {
			return buffer[:kept]
		}
		tile, lo = tile[whole:], lo+whole
	}
	flags := policy.Borrow[bool](p, len(tile))
	defer flags.Return()
	return buffer[:kept+kernel.CompressWarming(buffer[kept:], tile, k.selector.flags(flags.Data, lo), true, k.src[next:])]
}
