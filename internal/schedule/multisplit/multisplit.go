// Package multisplit moves elements stably into buckets, in two passes over
// stripes of the input: one counts, and one moves.
package multisplit

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

const (
	// MaxBuckets is the most buckets that a bucket number can tell apart.
	MaxBuckets = 1 << 16
	// ChunkLen is the most elements that are classified at once, which keeps them in L1.
	ChunkLen = 1024

	maxCombinedBuckets = 4096 // whose write buffers still fit in cache
)

// A Classifier returns the buckets of len(buffer) elements from lo on, the same
// each time. It may build them in buffer.
type Classifier func(buffer []uint16, lo int) []uint16

// Stored returns the Classifier that reads ids.
func Stored(ids []uint16) Classifier {
	return func(buffer []uint16, lo int) []uint16 { return ids[lo:][:len(buffer)] }
}

// StoredBytes is Stored for at most 256 buckets.
func StoredBytes(ids []uint8) Classifier {
	return func(buffer []uint16, lo int) []uint16 {
		widen(buffer, ids[lo:])
		return buffer
	}
}

// widen sets dst to the front of src.
//
//go:noinline
func widen(dst []uint16, src []uint8) {
	src = src[:len(dst)]
	i := 0
	for ; i+8 <= len(src); i += 8 {
		to, from := (*[8]uint16)(dst[i:i+8]), (*[8]uint8)(src[i:i+8])
		to[0], to[1], to[2], to[3] = uint16(from[0]), uint16(from[1]), uint16(from[2]), uint16(from[3])
		to[4], to[5], to[6], to[7] = uint16(from[4]), uint16(from[5]), uint16(from[6]), uint16(from[7])
	}
	for ; i < len(src); i++ {
		dst[i] = uint16(src[i])
	}
}

// A Plan knows where each stripe's elements go.
type Plan struct {
	// Offsets has the start of each bucket, and the end of the last.
	Offsets []int

	stripes  policy.Job
	classify Classifier
	table    policy.Loan[int] // a row of places for each stripe, then Offsets
}

// Count makes the plan for n elements. The caller must release it, even on an error.
func Count(p policy.Policy, fn string, n, buckets int, classify Classifier) (*Plan, error) {
	plan := &Plan{stripes: policy.Job{Name: fn, N: n, TileSize: stripeLen(n, buckets, p.Workers())}, classify: classify}
	stripes := plan.stripes.Tiles()
	plan.table = policy.Borrow[int](p, (stripes+1)*buckets+1)
	plan.Offsets = plan.table.Data[stripes*buckets:]
	if err := jobs.Prepare(plan.Release, func() error {
		return plan.Each(p, func(s Stripe) {
			counts := s.places
			clear(counts)
			s.Chunks(func(_ int, ids []uint16) { radix.Count(counts, ids) })
		})
	}); err != nil {
		return plan, err
	}
	place := 0
	for id := range buckets {
		plan.Offsets[id] = place
		for stripe := range stripes {
			cell := &plan.table.Data[stripe*buckets+id]
			*cell, place = place, place+*cell
		}
	}
	plan.Offsets[buckets] = place
	return plan, nil
}

// stripeLen gives each worker a few stripes to even out their pace, but no
// more, since each stripe has a cost for every bucket.
func stripeLen(n, buckets, workers int) int {
	if workers == 1 {
		return max(n, 1)
	}
	stripes := workers * min(max(n/workers/(32*tiling.Size()), 1), 8)
	return max(tiling.Count(n, stripes), 2*tiling.Size(), 4*buckets)
}

// Release gives back the plan's scratch memory.
func (plan *Plan) Release() { plan.table.Return() }

// Stripes returns the number of stripes.
func (plan *Plan) Stripes() int { return plan.stripes.Tiles() }

// Span returns the places that a stripe's elements take in a bucket.
func (plan *Plan) Span(s Stripe, id int) (lo, hi int) {
	if s.Index+1 == plan.Stripes() {
		return s.places[id], plan.Offsets[id+1]
	}
	return s.places[id], plan.table.Data[(s.Index+1)*len(s.places)+id]
}

// Each calls f on every stripe.
func (plan *Plan) Each(p policy.Policy, f func(Stripe)) error {
	buckets := len(plan.Offsets) - 1
	return p.Run(plan.stripes, func(t policy.Tile) {
		f(Stripe{t.Index, p, t.Lo, t.Hi, plan.classify, plan.table.Data[t.Index*buckets:][:buckets]})
	})
}

// Move moves each row of from to its bucket in to.
func Move[K, V any](p policy.Policy, plan *Plan, to, from radix.Columns[K, V], stream bool) error {
	return plan.Each(p, func(s Stripe) {
		keys, vals := NewWriter(s, to.Keys, stream), NewWriter(s, to.Vals, stream)
		defer keys.Close()
		defer vals.Close()
		s.Chunks(func(lo int, ids []uint16) {
			keys.Scatter(from.Keys[lo:], ids)
			vals.Scatter(from.Vals[lo:], ids)
		})
	})
}

// MoveSlice is Move for one column.
func MoveSlice[T any](p policy.Policy, plan *Plan, dst, src []T) error {
	none := make([]struct{}, len(src))
	to, from := radix.Columns[T, struct{}]{Keys: dst, Vals: none}, radix.Columns[T, struct{}]{Keys: src, Vals: none}
	return Move(p, plan, to, from, tiling.Streams[T](len(dst)))
}

// A Stripe is one worker's part of the input.
type Stripe struct {
	Index int

	policy   policy.Policy
	lo, hi   int
	classify Classifier
	places   []int
}

// Start returns the index of the stripe's first element.
func (s Stripe) Start() int { return s.lo }

// Chunks hands out the stripe's bucket numbers in order.
func (s Stripe) Chunks(use func(lo int, ids []uint16)) {
	s.chunksWhile(func(lo int, ids []uint16) bool {
		use(lo, ids)
		return true
	})
}

// chunksWhile stops early if the context is cancelled too, since a stripe is many tiles long.
func (s Stripe) chunksWhile(use func(lo int, ids []uint16) (more bool)) {
	buffer := policy.Borrow[uint16](s.policy, ChunkLen)
	defer buffer.Return()
	step := min(ChunkLen, tiling.Size())
	for lo, ctx := s.lo, s.policy.Context(); lo < s.hi && ctx.Err() == nil; lo += step {
		if !use(lo, s.classify(buffer.Data[:min(step, s.hi-lo)], lo)) {
			return
		}
	}
}

// Retrace hands out, in order, the places that Move gives the stripe's elements. use may overwrite them.
func (s Stripe) Retrace(use func(places []int) (more bool)) {
	loan := policy.Borrow[int](s.policy, len(s.places)+ChunkLen)
	defer loan.Return()
	next, places := loan.Data[:copy(loan.Data, s.places)], loan.Data[len(s.places):]
	s.chunksWhile(func(_ int, ids []uint16) bool {
		takePlaces(places, next, ids)
		return use(places[:len(ids)])
	})
}

// takePlaces gives each element the next place of its bucket.
//
//go:noinline
func takePlaces(places, next []int, ids []uint16) {
	places = places[:len(ids)]
	for i, id := range ids {
		place := next[id]
		places[i], next[id] = place, place+1
	}
}

// A Writer puts one column of a stripe in its places.
type Writer[T any] struct {
	radix.Scatterer[T]
	next   policy.Loan[int]
	buffer policy.Loan[T]
	fill   policy.Loan[uint32]
}

// NewWriter returns a writer to dst, which must be closed. With stream it writes past the cache.
func NewWriter[T any](s Stripe, dst []T, stream bool) *Writer[T] {
	p, buckets := s.policy, len(s.places)
	w := &Writer[T]{next: policy.Borrow[int](p, buckets)}
	copy(w.next.Data, s.places)
	if stream && buckets <= maxCombinedBuckets {
		w.buffer, w.fill = policy.Borrow[T](p, buckets*radix.BufferLen[T]()), policy.Borrow[uint32](p, buckets)
	}
	w.Scatterer = radix.NewScatterer(dst, w.next.Data, w.buffer.Data, w.fill.Data)
	return w
}

// Close writes out what is buffered.
func (w *Writer[T]) Close() {
	w.Finish()
	w.next.Return()
	w.buffer.Return()
	w.fill.Return()
}
