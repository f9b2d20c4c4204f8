package device

import "github.com/godpp/godpp/device/internal/simt"

// FullMask names every lane of a warp.
const FullMask uint32 = 1<<WarpSize - 1

// Lanes is one thread's handle on a group of lanes of its warp: those of a
// mask, or a tile. An operation on it waits until each of those lanes has made
// the same call with the same mask, or has returned, and costs one coroutine
// switch a lane. Lanes that a short warp lacks are ignored.
type Lanes struct{ core simt.Lanes }

// Warp returns the lanes of the thread's warp that mask names, bit 0 for lane
// 0. The thread must be among them when it uses them.
func (t *Thread) Warp(mask uint32) Lanes { return Lanes{t.core().Warp(mask)} }

// Tile is Warp(FullMask).Tile(size).
func (t *Thread) Tile(size int) Lanes { return Lanes{t.core().Warp(FullMask).Tile(size)} }

// Tile cuts the lanes into tiles of size neighbours, a power of two, and
// returns the thread's own. Ranks, shuffles and ballots count from the tile's start.
func (l Lanes) Tile(size int) Lanes { return Lanes{l.core.Tile(size)} }

// Rank returns the thread's lane, counted from the start of the tile if l is one.
func (l Lanes) Rank() int { return l.core.Rank() }

// Size returns the width of the tile, or else [WarpSize].
func (l Lanes) Size() int { return l.core.Size() }

// Index returns the index of the tile or warp in its block.
func (l Lanes) Index() int { return l.Thread().ID() / l.Size() }

// Thread returns the thread whose handle l is.
func (l Lanes) Thread() *Thread { return (*Thread)(l.core.Thread()) }

// Sync waits for the lanes, like CUDA's __syncwarp. Of the warp operations it
// alone orders their memory accesses, on a GPU and for the sanitizer.
func (l Lanes) Sync() { l.core.Sync() }

// Ballot returns a bit for each rank that passed true.
func (l Lanes) Ballot(pred bool) uint32 { return l.core.Ballot(pred) }

// Any reports whether any lane passed true.
func (l Lanes) Any(pred bool) bool { return l.Ballot(pred) != 0 }

// All reports whether no lane passed false.
func (l Lanes) All(pred bool) bool { return l.Ballot(!pred) == 0 }

// WarpCollective is [BlockCollective] for lanes: one of them calls its f with
// the v of each, in order of rank, and each gets back what f left in its place.
func WarpCollective[T any](l Lanes, v T, f func(values []T)) T {
	return simt.WarpCollective(l.core, v, f)
}

// Shuffle returns the v of the given rank, taken modulo l.Size.
//
// In every shuffle, a lane gets its own v back if its source takes no part. On
// a GPU that value is undefined, so the sanitizer reports it.
func Shuffle[T any](l Lanes, v T, rank int) T {
	return simt.Shuffle(l.core, v, rank&(l.core.Size()-1), false)
}

// ShuffleUp returns the v of the rank that is lower by delta, or the caller's own if there is none.
func ShuffleUp[T any](l Lanes, v T, delta int) T {
	return simt.Shuffle(l.core, v, l.Rank()-delta, false)
}

// ShuffleDown returns the v of the rank that is higher by delta, or the caller's own if there is none.
func ShuffleDown[T any](l Lanes, v T, delta int) T {
	return simt.Shuffle(l.core, v, l.Rank()+delta, false)
}

// ShuffleXor returns the v of the lane that differs from the caller's in the bits
// of flip, or the caller's own if there is none.
//
// As in CUDA, a flip of l.Size or more pairs tiles with each other: a lane reads
// from an earlier tile, and keeps its own v in place of one from a later tile.
// Such a call also waits for the other tiles of the mask that l was cut from.
func ShuffleXor[T any](l Lanes, v T, flip int) T {
	lane := l.core.Thread().Lane()
	return simt.Shuffle(l.core, v, l.Rank()+(lane^flip)-lane, l.Size() <= flip && flip < WarpSize)
}

// MatchAny returns a bit for each rank whose v is the same as the caller's.
//
// As in CUDA, floats are the same if their bits are: a NaN matches itself, and 0
// does not match -0. That holds inside a struct, an array, a complex number or
// an interface too. Everything else is compared with ==.
func MatchAny[T comparable](l Lanes, v T) uint32 {
	same, _ := simt.Match(l.core, v)
	return same
}

// MatchAll reports whether every lane passed the same v, in the sense of [MatchAny].
func MatchAll[T comparable](l Lanes, v T) bool {
	same, all := simt.Match(l.core, v)
	return same == all
}
