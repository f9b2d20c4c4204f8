package suffix

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// Induced sorting sweeps the order twice. Going up, each suffix puts the one before it in the text at the head of its
// bucket, if that is of type L. Going down, it puts one of type S at the tail. An entry's sign bit says that the one before it is of type S.
//
// Most of the time goes to reading the text at random. So the workers first read what a block of the order will
// need, and the caller then places it (Labeit, Shun and Blelloch, 2017).

// A move is a suffix on its way to a bucket. There is none if the bucket is negative.
type move[W index] struct{ bucket, entry W }

type sweep[W index, S symbol] struct {
	text         []S
	order, heads []W
	down         W // 1 or 0
	keep         W // the bits that an entry keeps once it has been used
}

// induce sorts from the seeds, for which it lends a copy of the buckets' ends. With onlyLMS, it erases every other suffix.
func (l *level[W, S]) induce(seed func(ends []W) error, onlyLMS bool) error {
	heads := policy.Borrow[W](l.Policy, len(l.starts)-1)
	defer heads.Return()
	// A longer block has more entries that are written only while it is placed.
	moves := policy.Borrow[move[W]](l.Policy, min(max(len(l.order)/64, tiling.Size()), 24*tiling.Size(), len(l.order)))
	defer moves.Return()
	setHeads := func(from int) func() error {
		return func() error {
			return l.each(len(heads.Data), func(lo, hi int) { copy(heads.Data[lo:hi], l.starts[from+lo:]) })
		}
	}
	s := sweep[W, S]{text: l.text, order: l.order, heads: heads.Data}
	if !onlyLMS {
		s.keep = ^signBit[W]()
	}
	return steps(
		setHeads(1), func() error { return seed(heads.Data) },
		setHeads(0), func() error { return s.goUp(l.caller, moves.Data) },
		setHeads(1), func() error { return s.goDown(l.caller, moves.Data) })
}

func signBit[W index]() W { return W(-1) << (8*raw.SizeOf[W]() - 1) }

// read works out the moves that some entries call for. It has no branch that depends on the text, so that many reads are in flight.
func (s *sweep[W, S]) read(moves []move[W], entries []W) {
	text, down, keep := s.text, s.down, s.keep
	moves = moves[:len(entries)]
	for i, entry := range entries {
		active := -W(kernel.Bit(entry^-down > 0)) // going down, the entries with a sign
		at := (entry&^signBit[W]() - 1) & active
		symbol, earlier := W(text[at]), W(text[at-W(kernel.Bit(at > 0))])
		followsS := W(kernel.Bit(earlier < symbol+down) & kernel.Bit(at > 0))
		moves[i] = move[W]{symbol | ^active, at | -followsS&signBit[W]()}
		entries[i] = entry & (keep | ^active)
	}
}

func (s *sweep[W, S]) readBlock(c caller, moves []move[W], entries []W) error {
	job := c.job(len(entries))
	job.MinPerWorker /= 4
	return c.Run(job, func(t policy.Tile) { s.read(moves[t.Lo:t.Hi], entries[t.Lo:t.Hi]) })
}

func (s *sweep[W, S]) goUp(c caller, moves []move[W]) error {
	order, heads := s.order, s.heads
	last, first := [1]W{W(len(order))}, [1]move[W]{} // the empty suffix is the least of all
	s.read(first[:], last[:])
	order[heads[first[0].bucket]] = first[0].entry
	heads[first[0].bucket]++
	for lo := 0; lo < len(order); lo += len(moves) {
		block := order[lo:min(lo+len(moves), len(order))]
		if err := s.readBlock(c, moves, block); err != nil {
			return err
		}
		for _, m := range moves[:len(block)] {
			if m.bucket < 0 {
				continue
			}
			to := heads[m.bucket]
			order[to], heads[m.bucket] = m.entry, to+1
			if i := int(to) - lo; i < len(block) {
				s.read(moves[i:], block[i:i+1])
			}
		}
	}
	return nil
}

func (s *sweep[W, S]) goDown(c caller, moves []move[W]) error {
	order, heads := s.order, s.heads
	s.down = 1
	for hi := len(order); hi > 0; hi -= len(moves) {
		lo := max(hi-len(moves), 0)
		block := order[lo:hi]
		if err := s.readBlock(c, moves, block); err != nil {
			return err
		}
		for j := len(block) - 1; j >= 0; j-- {
			m := moves[j]
			if m.bucket < 0 {
				continue
			}
			to := heads[m.bucket] - 1
			order[to], heads[m.bucket] = m.entry, to
			if i := int(to) - lo; i >= 0 {
				s.read(moves[i:], block[i:i+1])
			}
		}
	}
	return nil
}
