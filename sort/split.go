package sort

import (
	"cmp"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/radix"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

const (
	// maxBuckets keeps the write-combining buffers in L2. On 2^25 uint32, half
	// as many take 1.4 times as long, and twice as many 1.1 times.
	maxBuckets = 1024
	// bucketsPerLeaf leaves room for buckets that the sample underrates.
	bucketsPerLeaf   = 4
	samplesPerBucket = 16
	// chunkLen keeps a chunk's ranks and bucket numbers in L1.
	chunkLen = 512
)

// A split is one stable pass that moves a part's rows to the other side, in buckets.
type split[K cmp.Ordered, V any] struct {
	part[K, V]
	name     string
	stream   bool
	splitter *radix.Splitter
	prefix   string // that the sampled strings share
}

// fit fits the splitter to a sample. The sample is random so that no input is
// always slow; the sorted result does not depend on it.
func (s *split[K, V]) fit(p policy.Policy) (t trend, err error) {
	from, _ := s.sides()
	buckets := min(max(bucketsPerLeaf*(s.len()/leafLen()), 16), maxBuckets)
	n := min(buckets*samplesPerBucket, s.len())
	err = p.Run(policy.Job{Name: s.name, N: 1}, func(policy.Tile) {
		sample, ranks := policy.Borrow[K](p, n), policy.Borrow[uint64](p, n)
		defer sample.Return()
		defer ranks.Return()
		stride := s.len() / n
		for i := range ranks.Data { // the places first, so that the cache misses overlap
			ranks.Data[i] = uint64(i*stride + rand.IntN(stride))
		}
		for i, place := range ranks.Data {
			sample.Data[i] = from.Keys[place]
		}
		s.prefix = radix.CommonPrefix(sample.Data, s.order.Depth)
		radix.Ranks(ranks.Data, sample.Data, s.order, s.prefix)
		s.splitter.Fit(ranks.Data, buckets)
		switch {
		case radix.InOrder(sample.Data, s.order.Descending, false):
			t = forward
		case radix.InOrder(sample.Data, !s.order.Descending, false):
			t = backward
		}
	})
	return t, err
}

// run counts each stripe's rows by bucket, turns the counts into places, and
// moves the rows there. It only reads the side that the rows start on.
func (s *split[K, V]) run(p policy.Policy) ([]part[K, V], error) {
	stripes := policy.Job{Name: s.name, N: s.len(), TileSize: s.stripeLen(p.Workers())}
	buckets := s.splitter.Buckets
	table := policy.Borrow[int](p, stripes.Tiles()*buckets)
	defer table.Return()
	row := func(stripe int) []int { return table.Data[stripe*buckets:][:buckets] }

	if err := p.Run(stripes, func(t policy.Tile) {
		counts := row(t.Index)
		clear(counts)
		s.classify(p, t, func(_ radix.Columns[K, V], ids []uint16) { radix.Count(counts, ids) })
	}); err != nil {
		return nil, err
	}
	parts := make([]part[K, V], 0, buckets)
	place := 0
	for id := range buckets {
		start := place
		for stripe := range stripes.Tiles() {
			row(stripe)[id], place = place, place+row(stripe)[id]
		}
		if place > start {
			parts = append(parts, s.bucket(id, start, place))
		}
	}
	_, to := s.sides()
	return parts, p.Run(stripes, func(t policy.Tile) {
		keys, vals := borrowScatterer(p, to.Keys, row(t.Index), s.stream), borrowScatterer(p, to.Vals, row(t.Index), s.stream)
		defer keys.finish()
		defer vals.finish()
		s.classify(p, t, func(rows radix.Columns[K, V], ids []uint16) {
			keys.Scatter(rows.Keys, ids)
			vals.Scatter(rows.Vals, ids)
		})
	})
}

// stripeLen gives each worker a few stripes to even out their pace, but no
// more, since each stripe ends by flushing every bucket.
func (s *split[K, V]) stripeLen(workers int) int {
	if workers == 1 {
		return s.len()
	}
	stripes := workers * min(max(s.len()/workers/(32*tiling.Size()), 1), 8)
	return max(tiling.Count(s.len(), stripes), 2*tiling.Size())
}

// classify hands a stripe to use in chunks, each with its bucket numbers. A
// stripe is many tiles long, so it stops early if the context is cancelled.
func (s *split[K, V]) classify(p policy.Policy, stripe policy.Tile, use func(rows radix.Columns[K, V], ids []uint16)) {
	from, _ := s.sides()
	ranks, ids := policy.Borrow[uint64](p, chunkLen), policy.Borrow[uint16](p, chunkLen)
	defer ranks.Return()
	defer ids.Return()
	for lo, ctx := stripe.Lo, p.Context(); lo < stripe.Hi && ctx.Err() == nil; lo += chunkLen {
		n := min(chunkLen, stripe.Hi-lo)
		rows := from.Slice(lo, lo+n)
		radix.Classify(s.splitter, ids.Data, rows.Keys, ranks.Data, s.order, s.prefix)
		use(rows, ids.Data[:n])
	}
}

func (s *split[K, V]) bucket(id, lo, hi int) part[K, V] {
	b := part[K, V]{home: s.home.Slice(lo, hi), away: s.away.Slice(lo, hi), isAway: !s.isAway, order: s.order}
	if outlier := id == 0 || id == s.splitter.Buckets-1; !outlier {
		b.order.Depth += len(s.prefix)
	}
	return b
}

// A scatterer is a radix.Scatterer on borrowed memory.
type scatterer[T any] struct {
	radix.Scatterer[T]
	next   policy.Loan[int]
	buffer policy.Loan[T]
	fill   policy.Loan[uint32]
}

func borrowScatterer[T any](p policy.Policy, dst []T, places []int, combine bool) *scatterer[T] {
	s := &scatterer[T]{next: policy.Borrow[int](p, len(places))}
	copy(s.next.Data, places)
	if combine {
		s.buffer, s.fill = policy.Borrow[T](p, len(places)*radix.BufferLen[T]()), policy.Borrow[uint32](p, len(places))
	}
	s.Scatterer = radix.NewScatterer(dst, s.next.Data, s.buffer.Data, s.fill.Data)
	return s
}

func (s *scatterer[T]) finish() {
	s.Finish()
	s.next.Return()
	s.buffer.Return()
	s.fill.Return()
}
