package kernel

import (
	"cmp"
	"sort"
)

// SearchBatch is the most queries that Search takes.
const SearchBatch = 32

// Search sets places[i] to the number of elements of sorted that precede
// queries[i], or with upper that do not follow it, in cmp.Compare's order.
//
// The searches advance together without branching, so their cache misses overlap.
func Search[K cmp.Ordered](places []int, sorted, queries []K, upper bool) {
	places = places[:len(queries)]
	// NaNs come first. Past them, < is the whole order.
	nans := 0
	if len(sorted) > 0 && sorted[0] != sorted[0] {
		nans = sort.Search(len(sorted), func(i int) bool { return sorted[i] == sorted[i] })
	}
	for i := range places {
		places[i] = nans
	}
	for n := len(sorted) - nans; n > 0; n /= 2 {
		probes, step := sorted[(n-1)/2:], (n+1)/2
		if upper {
			for i, q := range queries {
				places[i] += step & -Bit(probes[places[i]] <= q)
			}
		} else {
			for i, q := range queries {
				places[i] += step & -Bit(probes[places[i]] < q)
			}
		}
	}
	for i, q := range queries {
		if q != q && !upper {
			places[i] = 0
		}
	}
}
