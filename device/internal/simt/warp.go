package simt

import (
	"math/bits"
	"slices"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/sanitize"
)

// Lanes is one thread's handle on some lanes of its warp.
type Lanes struct {
	t     *Thread
	mask  uint32 // the lanes that an operation waits for
	whole uint32 // mask as it was before any cut into tiles
	size  int
}

// Warp returns the lanes that mask names.
func (t *Thread) Warp(mask uint32) Lanes {
	return Lanes{t: t, mask: mask, whole: mask, size: grid.WarpSize}
}

// Tile returns those of the lanes that are in the thread's aligned run of size.
func (l Lanes) Tile(size int) Lanes {
	if size < 1 || size > l.size || size&(size-1) != 0 {
		l.t.Block().Refuse("device.Lanes.Tile", "size is %d, not a power of two from 1 to %d", size, l.size)
	}
	l.size = size
	l.mask &= grid.LanesBelow(size) << (l.t.Lane() - l.Rank())
	return l
}

// Rank returns the thread's lane, counted from the start of its tile.
func (l Lanes) Rank() int { return l.t.id & (l.size - 1) }

// Size returns the width of the tile.
func (l Lanes) Size() int { return l.size }

// Thread returns the thread whose handle l is.
func (l Lanes) Thread() *Thread { return l.t }

// Sync waits for the lanes, and tells the sanitizer that this orders their accesses.
func (l Lanes) Sync() {
	t, s := l.t, l.t.scheduler
	if peers := s.arriveInWarp(t, syncPoint{op: opSyncWarp, mask: l.mask}); peers != 0 {
		if checker := s.block.checker; checker != nil {
			checker.SyncLanes(t.id-t.Lane(), peers)
		}
		s.releaseLanes(t, peers)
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
		for lane := range grid.Lanes(peers) {
			ballot |= votes[lane]
		}
		for lane := range grid.Lanes(peers) {
			votes[lane] = ballot
		}
	})
}

// WarpCollective waits for the lanes, and one of them calls f on every lane's v.
func WarpCollective[T any](l Lanes, v T, f func(values []T)) T {
	return warpOperation(l, opWarpCollective, v, func(slots, spare []T, peers uint32) {
		values := spare[:0:bits.OnesCount32(peers)]
		for left := peers; left != 0; left &= left - 1 {
			values = append(values, slots[bits.TrailingZeros32(left)])
		}
		f(values)
		for left := peers; left != 0; left &= left - 1 {
			slots[bits.TrailingZeros32(left)], values = values[0], values[1:]
		}
	})
}

// warpOperation puts v in the lane's slot, waits for the other lanes, and returns
// what is then in the slot. In between, one lane calls f with the warp's slots,
// as many spare ones, and the mask of the lanes that take part.
func warpOperation[T any](l Lanes, op operation, v T, f func(slots, spare []T, peers uint32)) T {
	t, s := l.t, l.t.scheduler
	e, index := exchangeOf[T](s)
	e.slots[t.id] = v
	if peers := s.arriveInWarp(t, syncPoint{op: op, exchange: index, mask: l.mask}); peers != 0 {
		lo := t.id - t.Lane()
		f(e.slots[lo:lo+grid.WarpSize], e.spare[lo:lo+grid.WarpSize], peers)
		s.releaseLanes(t, peers)
	}
	return e.slots[t.id]
}

// A warp is the scheduler's record of 32 threads.
type warp struct {
	tracked uint32
	open    []openOperation // more than one if the warp has diverged
}

// An openOperation is a warp operation that waits for more lanes.
type openOperation struct {
	syncPoint
	arrived uint32
}

// arriveInWarp waits for the lanes of p. To one of them, the leader, it returns
// the mask of those that came, and the leader must then call releaseLanes. To
// the others it returns 0, after that call.
func (s *blockScheduler) arriveInWarp(t *Thread, p syncPoint) (peers uint32) {
	own := uint32(1) << t.Lane()
	if p.mask&own == 0 {
		s.refuseMask(t, p)
	}
	s.track(t)
	w := &s.warps[t.WarpID()]
	i := 0
	for i < len(w.open) && w.open[i].syncPoint != p {
		i++
	}
	if i == len(w.open) {
		w.open = append(w.open, openOperation{syncPoint: p})
	}
	w.open[i].arrived |= own
	t.waitsIn = p
	if peers = w.open[i].arrived; p.mask&s.liveLanes(t.WarpID()) == peers {
		w.open = slices.Delete(w.open, i, i+1)
		return peers
	}
	s.park(t)
	peers, t.leads = t.leads, 0
	return peers
}

func (s *blockScheduler) refuseMask(t *Thread, p syncPoint) {
	const format = "the mask %#08x of %v leaves out the caller's own lane, %d"
	if checker := s.block.checker; checker != nil {
		checker.Report(sanitize.WrongMask, diag.Caller(), t.id, format, p.mask, p.op, t.Lane())
	}
	s.block.Refuse("device.Lanes", format+", at %v", p.mask, p.op, t.Lane(), diag.Caller())
}

// liveLanes returns the lanes of a warp that are tracked or have yet to start.
func (s *blockScheduler) liveLanes(warp int) uint32 {
	lo := warp * grid.WarpSize
	return s.warps[warp].tracked | grid.LanesBelow(s.size-lo)&^grid.LanesBelow(s.next-lo)
}

// completeWarpOperations completes each operation that was waiting only for a lane that has returned.
func (s *blockScheduler) completeWarpOperations(warp int) {
	if len(s.warps[warp].open) > 0 {
		s.completeIf(warp, func(o openOperation) bool { return o.mask&s.liveLanes(warp) == o.arrived })
	}
}

// completeIf makes a leader ready for each of a warp's open operations that is done.
func (s *blockScheduler) completeIf(warp int, done func(openOperation) bool) {
	w := &s.warps[warp]
	w.open = slices.DeleteFunc(w.open, func(o openOperation) bool {
		if !done(o) {
			return false
		}
		leader := s.threads[warp*grid.WarpSize+bits.TrailingZeros32(o.arrived)]
		leader.leads = o.arrived
		s.ready.push(leader)
		return true
	})
}

func (s *blockScheduler) releaseLanes(leader *Thread, peers uint32) {
	lo := leader.id - leader.Lane()
	for lane := range grid.Lanes(peers &^ (1 << leader.Lane())) {
		s.ready.push(s.threads[lo+lane])
	}
	if share := s.block.share; share != nil {
		share.WarpOperation(bits.OnesCount32(peers))
	}
	if checker := s.block.checker; checker != nil {
		p := leader.waitsIn
		if gone := p.mask & grid.LanesBelow(s.size-lo) &^ s.liveLanes(leader.WarpID()); gone != 0 {
			checker.Report(sanitize.ReturnedLanes, diag.Caller(), leader.id,
				"the mask %#08x of %v names lanes %#08x, which have returned", p.mask, p.op, gone)
		}
	}
	s.stopIfAsked()
}
