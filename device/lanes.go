package device

import (
	"iter"
	"math/bits"
	"slices"
)

// FullMask names every lane of a warp.
const FullMask uint32 = 1<<WarpSize - 1

// Lanes is one thread's handle on a group of lanes of its warp: those of a
// mask, or a tile. An operation on it waits until each of those lanes has made
// the same call with the same mask, or has returned, and costs one coroutine
// switch a lane. Lanes that a short warp lacks are ignored.
type Lanes struct {
	t     *Thread
	mask  uint32 // of the warp's lanes
	first int    // the lane of rank 0
	size  int
}

// Warp returns the lanes of the thread's warp that mask names, bit 0 for lane
// 0. The thread must be among them when it uses them.
func (t *Thread) Warp(mask uint32) Lanes { return Lanes{t: t, mask: mask, size: WarpSize} }

// Tile is Warp(FullMask).Tile(size).
func (t *Thread) Tile(size int) Lanes { return t.Warp(FullMask).Tile(size) }

// Tile cuts the lanes into tiles of size neighbours, a power of two, and
// returns the thread's own. Ranks, shuffles and ballots count from the tile's start.
func (l Lanes) Tile(size int) Lanes {
	if size < 1 || size > l.size || size&(size-1) != 0 {
		l.t.block().refuse("device.Lanes.Tile", "size is %d, not a power of two from 1 to %d", size, l.size)
	}
	first := l.t.Lane() &^ (size - 1)
	return Lanes{t: l.t, mask: l.mask & (FullMask >> (WarpSize - size) << first), first: first, size: size}
}

// Rank returns the thread's lane, counted from the start of the tile if l is one.
func (l Lanes) Rank() int { return l.t.Lane() - l.first }

// Size returns the width of the tile, or else [WarpSize].
func (l Lanes) Size() int { return l.size }

// Index returns the index of the tile or warp in its block.
func (l Lanes) Index() int { return l.t.id / l.size }

// Thread returns the thread whose handle l is.
func (l Lanes) Thread() *Thread { return l.t }

// Sync waits for the lanes, like CUDA's __syncwarp. Of the warp operations it
// alone orders their memory accesses, on a GPU and for the sanitizer.
func (l Lanes) Sync() {
	t := l.t
	if peers := t.crew.meet(t, meeting{op: opSyncWarp, mask: l.mask}); peers != 0 {
		if checker := t.block().checker; checker != nil {
			checker.order.syncLanes(t.id-t.Lane(), peers)
		}
		t.crew.dismiss(t, peers)
	}
}

// Ballot returns a bit for each rank that passed true.
func (l Lanes) Ballot(pred bool) uint32 {
	var vote uint32
	if pred {
		vote = 1 << l.Rank()
	}
	return warpOperation(l, opVote, vote, func(votes, _ []uint32, peers uint32) {
		var ballot uint32
		for lane := range lanesOf(peers) {
			ballot |= votes[lane]
		}
		for lane := range lanesOf(peers) {
			votes[lane] = ballot
		}
	})
}

// Any reports whether any lane passed true.
func (l Lanes) Any(pred bool) bool { return l.Ballot(pred) != 0 }

// All reports whether no lane passed false.
func (l Lanes) All(pred bool) bool { return l.Ballot(!pred) == 0 }

// WarpCollective is [BlockCollective] for lanes: one of them calls its f with
// the v of each, in order of rank, and each gets back what f left in its place.
func WarpCollective[T any](l Lanes, v T, f func(values []T)) T {
	return warpOperation(l, opWarpCollective, v, func(slots, spare []T, peers uint32) {
		values := spare[:0:bits.OnesCount32(peers)]
		for lane := range lanesOf(peers) {
			values = append(values, slots[lane])
		}
		f(values)
		for lane := range lanesOf(peers) {
			slots[lane], values = values[0], values[1:]
		}
	})
}

// warpOperation brings v to a meeting. One lane calls f with the warp's slots,
// of which those of peers are set, and as many spare ones.
func warpOperation[T any](l Lanes, op operation, v T, f func(slots, spare []T, peers uint32)) T {
	t, c := l.t, l.t.crew
	s, index := storeOf[T](c)
	s.slots[t.id] = v
	if peers := c.meet(t, meeting{op: op, store: index, mask: l.mask}); peers != 0 {
		lo := t.id - t.Lane()
		f(s.slots[lo:lo+WarpSize], s.packed[lo:lo+WarpSize], peers)
		c.dismiss(t, peers)
	}
	return s.slots[t.id]
}

func lanesOf(mask uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := mask; left != 0 && yield(bits.TrailingZeros32(left)); {
			left &= left - 1
		}
	}
}

// A warp is the crew's record of 32 threads.
type warp struct {
	held uint32
	open []openMeeting // more than one if the warp has diverged
}

type openMeeting struct {
	meeting
	arrived uint32
}

// meet waits for the lanes of m. It returns those that came to the one lane
// that must dismiss them, and 0 to the rest.
func (c *crew) meet(t *Thread, m meeting) (peers uint32) {
	own := uint32(1) << t.Lane()
	if m.mask&own == 0 {
		c.refuseMask(t, m)
	}
	c.hold(t)
	w := &c.warps[t.WarpID()]
	i := 0
	for i < len(w.open) && w.open[i].meeting != m {
		i++
	}
	if i == len(w.open) {
		w.open = append(w.open, openMeeting{meeting: m})
	}
	w.open[i].arrived |= own
	t.waitsIn = m
	if peers = w.open[i].arrived; m.mask&c.liveLanes(t.WarpID()) == peers {
		w.open = slices.Delete(w.open, i, i+1)
		return peers
	}
	c.park(t)
	peers, t.leads = t.leads, 0
	return peers
}

func (c *crew) refuseMask(t *Thread, m meeting) {
	const format = "the mask %#08x of %v leaves out the caller's own lane, %d"
	if checker := c.block.checker; checker != nil {
		checker.report(WrongMask, callerSite(), t.id, format, m.mask, m.op, t.Lane())
	}
	c.block.refuse("device.Lanes", format+", at %v", m.mask, m.op, t.Lane(), callerSite())
}

// liveLanes returns the lanes of a warp that are held or have yet to start.
func (c *crew) liveLanes(warp int) uint32 {
	lo := warp * WarpSize
	return c.warps[warp].held | lanesBelow(c.size-lo)&^lanesBelow(c.next-lo)
}

func lanesBelow(n int) uint32 { return uint32(uint64(1)<<min(max(n, 0), WarpSize) - 1) }

// completeWarpOperations picks a leader for each meeting that was waiting only
// for a lane that has returned.
func (c *crew) completeWarpOperations(warp int) {
	w := &c.warps[warp]
	if len(w.open) == 0 {
		return
	}
	w.open = slices.DeleteFunc(w.open, func(m openMeeting) bool {
		if m.mask&c.liveLanes(warp) != m.arrived {
			return false
		}
		leader := c.threads[warp*WarpSize+bits.TrailingZeros32(m.arrived)]
		leader.leads = m.arrived
		c.ready.push(leader)
		return true
	})
}

func (c *crew) dismiss(leader *Thread, peers uint32) {
	lo := leader.id - leader.Lane()
	for lane := range lanesOf(peers &^ (1 << leader.Lane())) {
		c.ready.push(c.threads[lo+lane])
	}
	if stint := c.block.stint; stint != nil {
		stint.warpOperations++
		stint.activeLanes += int64(bits.OnesCount32(peers))
	}
	if checker := c.block.checker; checker != nil {
		m := leader.waitsIn
		if gone := m.mask & lanesBelow(c.size-lo) &^ peers; gone != 0 {
			checker.report(ReturnedLanes, callerSite(), leader.id,
				"the mask %#08x of %v names lanes %#08x, which have returned", m.mask, m.op, gone)
		}
	}
	c.stopIfAsked()
}
