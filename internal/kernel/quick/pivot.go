package quick

// Bounds is what the partitions so far have shown of some words.
type Bounds[W Word] struct {
	least, greatest W // of their ranks
	lopsided        int
}

// Unbounded returns the bounds of any words.
func Unbounded[W Word]() Bounds[W] { return Bounds[W]{least: ^highest[W](), greatest: highest[W]()} }

// AllEqual reports whether the words are known to be equal, and so sorted.
func (b Bounds[W]) AllEqual() bool { return b.least == b.greatest }

// Split returns the bounds of the words that a partition put at the front, and at the back.
func (b Bounds[W]) Split(pivot W, lows, highs int) (low, high Bounds[W]) {
	if min(lows, highs) < max(lows, highs)/8 {
		b.lopsided++
	}
	return Bounds[W]{b.least, pivot, b.lopsided}, Bounds[W]{pivot + 1, b.greatest, b.lopsided}
}

const (
	// maxLopsided is how many bad pivots it takes to give up sampling. Halving the
	// bounds instead ends within one partition for each bit, whatever the input.
	maxLopsided = 8

	// SampleLen is the most words that Pivot samples.
	SampleLen = 256
)

// Pivot returns a rank that should halve words, which are not known to be all
// equal, and are at least 9. It overwrites up to SampleLen words of sample.
func (s *Sorter[W]) Pivot(words []W, b Bounds[W], sample []W) W {
	const wordsPerSample = 64
	var pivot W
	switch n := len(words); {
	case b.lopsided >= maxLopsided:
		return b.least&b.greatest + (b.least^b.greatest)>>1
	case n < 32*wordsPerSample:
		pivot = s.ninther(words)
	case n < 32*SampleLen*wordsPerSample:
		pivot = s.sampleMedian(words, sample[:32])
	default:
		pivot = s.sampleMedian(words, sample[:s.networkLen()])
	}
	return min(pivot, b.greatest-1) // words that equal the upper bound go to the back, and are done
}

// ninther is the median of three medians of three (Tukey 1978).
func (s *Sorter[W]) ninther(words []W) W {
	step := (len(words) - 1) / 8
	at := func(i int) W { return s.rank(words[i*step]) }
	return median(median(at(0), at(1), at(2)), median(at(3), at(4), at(5)), median(at(6), at(7), at(8)))
}

func median[W Word](a, b, c W) W { return max(min(a, b), min(max(a, b), c)) }

func (s *Sorter[W]) sampleMedian(words, sample []W) W {
	stride := len(words) / len(sample)
	for i := range sample {
		jitter := uint64(uint16(i*i*40503)) * uint64(stride) >> 16 // against periodic input
		sample[i] = words[i*stride+int(jitter)]
	}
	s.network(sample, sample, s.flip, s.last, s.float)
	middle := sample[len(sample)/2]
	if middle == sample[len(sample)-1] && middle != sample[0] {
		return s.rank(middle) - 1 // or nothing would go to the back
	}
	return s.rank(middle)
}
