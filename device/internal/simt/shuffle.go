package simt

import (
	"math/bits"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/sanitize"
)

// A shuffleSlot is one lane's argument to a shuffle, and then its result.
type shuffleSlot[T any] struct {
	value  T
	source int    // the lane whose value it wants
	peers  uint32 // in the result, the lanes that took part
	across bool   // whether it pairs with a lane of another tile; in the result, whether any lane does
}

// Shuffle returns the v of the given rank, or the caller's own if there is no such rank.
//
// With across, the caller is paired with a lane of another tile, and a negative
// rank names a lane of an earlier one. Tiles may diverge, so each first shuffles
// alone. If any of its lanes has set across, it shuffles again with the whole mask.
func Shuffle[T any](l Lanes, v T, rank int, across bool) T {
	source := l.t.Lane()
	if rank < l.size && (rank >= 0 || across) {
		source += rank - l.Rank()
	}
	permute := func(slots, before []shuffleSlot[T], peers uint32) {
		copy(before, slots)
		anyAcross := false
		for left := peers; left != 0; left &= left - 1 {
			slot := &slots[bits.TrailingZeros32(left)]
			if slot.peers = peers; peers>>slot.source&1 != 0 {
				slot.value = before[slot.source].value
			}
			anyAcross = anyAcross || slot.across
		}
		for left := peers; anyAcross && left != 0; left &= left - 1 {
			slots[bits.TrailingZeros32(left)].across = true
		}
	}
	got := warpOperation(l, opShuffle, shuffleSlot[T]{value: v, source: source, across: across}, permute)
	if got.across {
		l.mask = l.whole
		got = warpOperation(l, opShuffleAcross, shuffleSlot[T]{value: v, source: source}, permute)
	}
	if checker := l.t.Block().checker; checker != nil && got.peers>>source&1 == 0 {
		checker.Report(sanitize.WrongMask, diag.Caller(), l.t.id,
			"a shuffle with mask %#08x reads lane %d, which takes no part", l.mask, source)
	}
	return got.value
}

// completeShufflesAcross lets each shuffle across tiles go on without the tiles
// that have not come, and reports whether there was one. It is for a block that
// would otherwise be in deadlock: a tile's handle does not bind the other tiles.
func (s *blockScheduler) completeShufflesAcross() bool {
	for warp := range s.warps {
		s.completeIf(warp, func(o openOperation) bool { return o.op == opShuffleAcross })
	}
	return s.ready.len() > 0
}
