package device

import "math/bits"

// Shuffle returns the v of the given rank, taken modulo l.Size.
//
// In every shuffle, a lane gets its own v back if its source takes no part. On
// a GPU that value is undefined, so the sanitizer reports it.
func Shuffle[T any](l Lanes, v T, rank int) T { return shuffle(l, v, rank&(l.size-1)) }

// ShuffleUp returns the v of the rank that is lower by delta, or the caller's own if there is none.
func ShuffleUp[T any](l Lanes, v T, delta int) T { return shuffle(l, v, l.Rank()-delta) }

// ShuffleDown returns the v of the rank that is higher by delta, or the caller's own if there is none.
func ShuffleDown[T any](l Lanes, v T, delta int) T { return shuffle(l, v, l.Rank()+delta) }

// ShuffleXor returns the v of the rank that differs in the bits of flip, or the caller's own if there is none.
func ShuffleXor[T any](l Lanes, v T, flip int) T { return shuffle(l, v, l.Rank()^flip) }

// A parcel is what a lane brings to a shuffle or a match.
type parcel[T any] struct {
	value T
	lane  int    // whose value it wants
	peers uint32 // filled in at the meeting
}

func shuffle[T any](l Lanes, v T, rank int) T {
	if rank < 0 || rank >= l.size {
		rank = l.Rank()
	}
	source := l.first + rank
	got := warpOperation(l, opShuffle, parcel[T]{value: v, lane: source}, func(slots, before []parcel[T], peers uint32) {
		copy(before, slots)
		for lane := range lanesOf(peers) {
			p := &slots[lane]
			if p.peers = peers; peers>>p.lane&1 != 0 {
				p.value = before[p.lane].value
			}
		}
	})
	if checker := l.t.block().checker; checker != nil && got.peers>>source&1 == 0 {
		checker.report(WrongMask, callerSite(), l.t.id,
			"a shuffle with mask %#08x reads lane %d, which takes no part", l.mask, source)
	}
	return got.value
}

// MatchAny returns a bit for each rank whose v equals the caller's, and for the caller.
func MatchAny[T comparable](l Lanes, v T) uint32 {
	equal, _ := match(l, v)
	return equal
}

// MatchAll reports whether every lane passed the same v.
func MatchAll[T comparable](l Lanes, v T) bool {
	equal, all := match(l, v)
	return equal == all
}

func match[T comparable](l Lanes, v T) (equal, all uint32) {
	type entry struct {
		value      T
		equal, all uint32
	}
	got := warpOperation(l, opMatch, entry{value: v}, func(slots, _ []entry, peers uint32) {
		for left := peers; left != 0; {
			first := bits.TrailingZeros32(left)
			class := uint32(1) << first
			for lane := range lanesOf(left) {
				if slots[lane].value == slots[first].value {
					class |= 1 << lane
				}
			}
			for lane := range lanesOf(class) {
				slots[lane].equal, slots[lane].all = class, peers
			}
			left &^= class
		}
	})
	return got.equal >> l.first, got.all >> l.first
}
