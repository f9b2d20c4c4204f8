package sort

import (
	"cmp"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// Radix sort splits its input by the leading bits of the keys, from memory to
// memory, until a bucket fits in cache, and then finishes each bucket there.
// One split is enough for about 2^26 keys, however they are distributed.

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

// sortBySplit splits the part into buckets, and sorts those.
func (pt *part[K, V]) sortBySplit(p policy.Policy, r request, stream bool) error {
	splitter := policy.Borrow[radix.Splitter](p, 1)
	defer splitter.Return()
	s := split[K, V]{name: r.name, part: pt, splitter: &splitter.Data[0], stream: stream}
	sample, err := s.fit(p)
	if err != nil {
		return err
	}
	if done, err := pt.finishMonotone(p, r, sample); done || err != nil {
		return err
	}
	if pt.scratch.Keys == nil {
		keys, vals := policy.Borrow[K](p, pt.len()), policy.Borrow[V](p, pt.len())
		defer keys.Return()
		defer vals.Return()
		pt.scratch = rows(keys.Data, vals.Data)
	}
	buckets, err := s.run(p)
	if err != nil {
		return err
	}
	pt.inScratch = false // the buckets have the rows now, and leave them in dst however they end
	return jobs.Guard(func() error { return sortBuckets(p, r, buckets, pt.len(), stream) }, func() {
		for i := range buckets {
			buckets[i].copyBack()
		}
	})
}

// sortBuckets gives each small bucket of n rows in all to one worker, and each large one to them all.
func sortBuckets[K cmp.Ordered, V any](p policy.Policy, r request, buckets []part[K, V], n int, stream bool) error {
	small := max(n/(4*p.Workers()), leafLen())
	err := p.Run(policy.Job{Name: r.name, N: len(buckets), TileSize: 1}, func(t policy.Tile) {
		switch b := &buckets[t.Index]; {
		case b.len() <= leafLen():
			b.sortLeaf(p, r, stream)
		case b.len() <= small:
			_ = b.sort(p.Sequential(), r, stream) // only the context can stop it, and Run reports that
		}
	})
	for i := 0; i < len(buckets) && err == nil; i++ {
		if b := &buckets[i]; b.len() > small {
			err = b.sort(p, r, stream)
		}
	}
	return err
}

// A split is one stable pass that moves a part's rows to the other side, in buckets.
type split[K cmp.Ordered, V any] struct {
	*part[K, V]
	name     string
	stream   bool
	splitter *radix.Splitter
	stem     radix.Stem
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
		s.stem = radix.StemOf(sample.Data, s.order)
		radix.Ranks(ranks.Data, sample.Data, s.order, s.stem)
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
		radix.Classify(s.splitter, ids, from.Keys[lo:][:len(ids)], ranks.Data, s.order, s.stem)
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
	b := part[K, V]{dst: s.dst.Slice(lo, hi), scratch: s.scratch.Slice(lo, hi), inScratch: !s.inScratch, order: s.order.Within(hi-lo, s.len())}
	if outlier := id == 0 || id == s.splitter.Buckets-1; !outlier {
		b.order.Depth += len(s.stem.Prefix)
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
