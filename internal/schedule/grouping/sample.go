package grouping

import (
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/policy"
)

const (
	// sampledTiles is the length, in tiles, above which a sample is worth its cost.
	sampledTiles = 6
	// A sample takes one row in rowsPerSample, up to maxSamples. It stops sooner once enoughPairs keys have come twice.
	rowsPerSample, minSamples, maxSamples, enoughPairs = 128, 64, 8192, 32
	// A key with one in heavyShare of the sampled rows is heavy. So at most that many keys are.
	heavyShare = 64
)

// A sample is what some rows, chosen by their number alone, say about the keys. So it is the same under every policy.
type sample[C hashing.Code] struct {
	groups int // an estimate, or 0 for a short column
	heavy  []C
}

func takeSample[C hashing.Code](c coded) (s sample[C], err error) {
	n := c.keys.Len()
	if n <= sampledTiles*tiling.Size() {
		return s, nil
	}
	err = once(c.policy, c.fn, func() { s.take(c) })
	return s, err
}

func (s *sample[C]) take(c coded) {
	n, random := c.keys.Len(), rand.NewPCG(1, 2)
	seen, counts, buffer := newDictionary[C](c.policy), policy.Borrow[int32](c.policy, maxSamples), policy.Borrow[byte](c.policy, hashing.BufferBytes)
	defer seen.release()
	defer counts.Return()
	defer buffer.Return()
	clear(counts.Data)
	var codes [minSamples]C
	var ids [minSamples]int32
	taken, singles, pairs := 0, 0, 0
	for taken < min(max(n/rowsPerSample, 1), maxSamples) && (taken < 8*minSamples || pairs < enoughPairs && singles > enoughPairs) {
		for i := range codes {
			row := int(random.Uint64() % uint64(n))
			codes[i] = raw.Slice[C](c.keys.Encode(c.format, buffer.Data, row, row+1))[0]
		}
		seen.add(ids[:], codes[:], 0)
		for _, id := range ids {
			counts.Data[id]++
			count := counts.Data[id]
			singles, pairs = singles+kernel.Bit(count == 1)-kernel.Bit(count == 2), pairs+kernel.Bit(count == 2)-kernel.Bit(count == 3)
		}
		taken += len(codes)
	}
	s.groups = seen.groups + singles*(singles-1)/(2*(pairs+1)) // Chao's estimator
	for id, count := range counts.Data[:seen.groups] {
		if count > 1 && int(count)*heavyShare >= taken {
			s.heavy = append(s.heavy, seen.codes.Data[id])
		}
	}
}
