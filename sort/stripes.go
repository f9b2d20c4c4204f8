package sort

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/quick"
)

// A stripe is a stretch of a span that one worker partitions.
type stripe[W quick.Word] struct {
	words []W
	pivot W
	lows  int
}

// halve partitions each span in stripes, and then the words on the wrong side are swapped.
func (v vectorSort[W]) halve(spans []span[W], share int) ([]span[W], error) {
	var stripes []stripe[W]
	var sample []W
	ends := make([]int, len(spans))
	for i, s := range spans {
		sample = kernel.Grow(sample, quick.SampleLen)
		n, pivot := len(s.words), v.sorter.Pivot(s.words, s.bounds, sample)
		count := n / (share / 8)
		for k := range count {
			stripes = append(stripes, stripe[W]{words: s.words[n/count*k+min(k, n%count) : n/count*(k+1)+min(k+1, n%count)], pivot: pivot})
		}
		ends[i] = len(stripes)
	}
	if err := v.each(len(stripes), func(i int, spare []W) {
		s := &stripes[i]
		s.lows = v.sorter.Partition(v.policy.Context(), s.words, s.pivot, spare)
	}); err != nil {
		return nil, err
	}

	var halves []span[W]
	var swaps [][2][]W
	start := 0
	for i, s := range spans {
		own, lows := stripes[start:ends[i]], 0
		for _, stripe := range own {
			lows += stripe.lows
		}
		low, high := s.split(own[0].pivot, lows)
		halves = append(halves, low, high)
		swaps, start = appendSwaps(swaps, own, lows), ends[i]
	}
	return halves, v.each(len(swaps), func(i int, spare []W) {
		a, b := swaps[i][0], swaps[i][1]
		copy(spare, a)
		copy(a, b)
		copy(b, spare)
	})
}

// appendSwaps pairs the high words before the boundary with the low words after it, a tile at a time.
func appendSwaps[W quick.Word](swaps [][2][]W, stripes []stripe[W], boundary int) [][2][]W {
	var early, late [][]W
	for _, s := range stripes {
		if cut := min(max(boundary, 0), len(s.words)); cut > s.lows {
			early = append(early, s.words[s.lows:cut])
		} else if cut < s.lows {
			late = append(late, s.words[cut:s.lows])
		}
		boundary -= len(s.words)
	}
	for len(early) > 0 {
		n := min(len(early[0]), len(late[0]), quick.SpareLen())
		swaps = append(swaps, [2][]W{early[0][:n], late[0][:n]})
		if early[0] = early[0][n:]; len(early[0]) == 0 {
			early = early[1:]
		}
		if late[0] = late[0][n:]; len(late[0]) == 0 {
			late = late[1:]
		}
	}
	return swaps
}
