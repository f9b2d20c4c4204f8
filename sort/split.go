package sort

import (
	"cmp"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

const (
	// bestBuckets keeps the write-combining buffers in L2. On 2^25 uint32, half
	// as many take 1.4 times as long, and twice as many 1.1 times.
	bestBuckets = 1024
	// maxBuckets is where more cost as much as a second split.
	maxBuckets = 3072
	// bucketsPerLeaf leaves room for buckets that the sample underrates.
	bucketsPerLeaf   = 4
	samplesPerBucket = 16
)

// bucketsFor goes past bestBuckets only where that saves a second split.
func bucketsFor(n int) int {
	leaves := n / leafLen()
	if needed := 2 * leaves; bestBuckets < needed && needed <= maxBuckets {
		return needed
	}
	return min(max(bucketsPerLeaf*leaves, 16), bestBuckets)
}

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
	buckets := bucketsFor(s.len())
	n := min(buckets*samplesPerBucket, s.len())
	err = p.Run(policy.Job{Name: s.name, N: 1}, func(policy.Tile) {
		sample, ranks := policy.Borrow[K](p, n), policy.Borrow[uint64](p, n)
		defer sample.Return()
		defer ranks.Return()
		drawSample(p, sample.Data, from.Keys, rand.New(rand.NewPCG(rand.Uint64(), 0)))
		s.prefix = radix.CommonPrefix(sample.Data, s.order.Depth)
		radix.Ranks(ranks.Data, sample.Data, s.order, s.prefix)
		s.splitter.Fit(ranks.Data, buckets)
		t = trendOf(sample.Data, s.order)
	})
	return t, err
}

// run moves the rows and returns the buckets. It only reads the side that the rows start on.
func (s *split[K, V]) run(p policy.Policy) ([]part[K, V], error) {
	from, to := s.sides()
	plan, err := multisplit.Count(p, s.name, s.len(), s.splitter.Buckets, func(ids []uint16, lo int) []uint16 {
		ranks := policy.Borrow[uint64](p, len(ids))
		defer ranks.Return()
		radix.Classify(s.splitter, ids, from.Keys[lo:][:len(ids)], ranks.Data, s.order, s.prefix)
		return ids
	})
	defer plan.Release()
	if err != nil {
		return nil, err
	}
	parts := make([]part[K, V], 0, s.splitter.Buckets)
	for id := range s.splitter.Buckets {
		if lo, hi := plan.Offsets[id], plan.Offsets[id+1]; lo < hi {
			parts = append(parts, s.bucket(id, lo, hi))
		}
	}
	return parts, multisplit.Move(p, plan, to, from, s.stream)
}

func (s *split[K, V]) bucket(id, lo, hi int) part[K, V] {
	b := part[K, V]{home: s.home.Slice(lo, hi), away: s.away.Slice(lo, hi), isAway: !s.isAway, order: s.order.Within(hi-lo, s.len())}
	if outlier := id == 0 || id == s.splitter.Buckets-1; !outlier {
		b.order.Depth += len(s.prefix)
	}
	return b
}

// drawSample takes one key from each of len(sample) equal stretches, in order.
func drawSample[K any](p policy.Policy, sample, keys []K, random *rand.Rand) {
	places := policy.Borrow[int](p, len(sample))
	defer places.Return()
	stride := len(keys) / len(sample)
	for i := range places.Data { // the places first, so that the cache misses overlap
		places.Data[i] = i*stride + min(i, len(keys)%len(sample)) + random.IntN(stride)
	}
	for i, place := range places.Data {
		sample[i] = keys[place]
	}
}
