package sparselu

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
)

// A search finds the pattern of each column of the factors: the slots that the
// entries of A's column reach in the graph of L.
type search struct {
	slots []slotState
	mark  int32 // of the latest column

	found        []int32 // the slots that are still free, from the front, and the pivoted ones, from the back
	lower, upper uint    // the bounds of those two runs
	path         []visit
}

type slotState struct {
	mark            int32 // of the last column that has it
	pivoted, pruned bool
	// Its column of L. Once that is pruned, a search follows only its first entries,
	// and reaches the rest through a later column (Eisenstat and Liu 1993).
	followed, length uint32
	start            uint
}

type visit struct {
	slot      int32
	next, end uint
}

func newSearch(t *call.Scratch, n int) search {
	return search{slots: call.Zeros[slotState](t, n), found: call.Take[int32](t, n), path: call.Take[visit](t, n)}
}

// reach returns the slots that roots reach through the indices of L: those that are
// free, and those that are pivoted, each before the ones that it updates.
func (s *search) reach(roots, l []int32) (free, pivoted []int32) {
	s.mark++
	s.lower, s.upper = 0, uint(len(s.found))
	for _, root := range roots {
		switch state := raw.At(s.slots, uint(root)); {
		case state.mark == s.mark:
		case state.pivoted:
			s.descend(root, l)
		default:
			state.mark, *raw.At(s.found, s.lower) = s.mark, root
			s.lower++
		}
	}
	return s.found[:s.lower], s.found[s.upper:]
}

// descend searches depth first from a pivoted slot.
func (s *search) descend(slot int32, l []int32) {
	mark, depth, state := s.mark, uint(0), raw.At(s.slots, uint(slot))
	state.mark = mark
	for next, end := state.start, state.start+uint(state.followed); ; {
		for next < end {
			other := *raw.At(l, next)
			next++
			if state = raw.At(s.slots, uint(other)); state.mark == mark {
				continue
			}
			if state.mark = mark; !state.pivoted {
				*raw.At(s.found, s.lower) = other
				s.lower++
				continue
			}
			v := raw.At(s.path, depth)
			v.slot, v.next, v.end = slot, next, end
			depth, slot, next, end = depth+1, other, state.start, state.start+uint(state.followed)
		}
		s.upper--
		if *raw.At(s.found, s.upper) = slot; depth == 0 {
			return
		}
		depth--
		v := raw.At(s.path, depth)
		slot, next, end = v.slot, v.next, v.end
	}
}
