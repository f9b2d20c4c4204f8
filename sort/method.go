package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/policy"
)

// A method is a way to sort rows by their keys.
type method int

const (
	// These run on one worker, in cache, on at most leafLen rows.
	vectorNetwork method = iota // a sorting network in vector registers
	scalarNetwork               // a sorting network in memory
	quickLeaf                   // the vector quicksort
	radixLeaf                   // radix sort of the keys' own bits
	stableLeaf                  // a sort of ranks with indices, and then one move of each row

	// These use every worker.
	parallelQuick // the vector quicksort, in place
	radixSplit    // one pass into buckets, for each of which a method is chosen again
)

// maxQuickWorkers is how many workers can partition memory before they wait on it. More are better served by
// one radix split, which stands for ten partitions. On a 16-core Xeon, BenchmarkSortWorkers gave the split's time
// as these multiples of the quicksort's, with 2, 4, 8 and 16 workers. More workers have not been measured.
//
//	uint32, 2^22: 1.46 1.83 1.80 1.45    2^26: 1.49 1.38 1.21 1.14
//	uint64, 2^22: 1.01 1.13 1.30 1.32    2^26: 1.13 0.99 1.00 0.90
const maxQuickWorkers = 16

// leafLen is the most rows that are sorted in cache.
func leafLen() int { return min(5*tiling.Size(), radix.MaxLeaf) }

// chooseMethod returns the method for n rows: a whole input, a segment or a bucket.
func chooseMethod[K cmp.Ordered, V any](p policy.Policy, r request, n int) method {
	stable := needsStable[K, V](r)
	vectors := !stable && !r.byDigits && quick.Handles[K]()
	switch large := n > leafLen(); {
	case large && vectors && (p.Workers() <= maxQuickWorkers || !tiling.Streams[K](n)):
		return parallelQuick
	case large:
		return radixSplit
	case vectors && n <= quick.NetworkMax[K]():
		return vectorNetwork
	case vectors:
		return quickLeaf
	case stable || !radix.IsNumber[K]():
		return stableLeaf
	case n <= radix.NetworkMax:
		return scalarNetwork
	default:
		return radixLeaf
	}
}

// needsStable reports whether the order of equal keys can be seen, and must be kept.
func needsStable[K, V any](r request) bool {
	return raw.SizeOf[V]() > 0 || !r.unstable && radix.IsFloat[K]()
}
