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
// Most of the time goes to reading the text at random. So one worker places a block of the order
// while the others read what the next will need (Labeit, Shun and Blelloch, 2017).

// A move is a suffix on its way to a bucket. There is none if the bucket is negative.
type move[W index] struct{ bucket, entry W }

type sweep[W index, S symbol] struct {
	text         []S
	order, heads []W
	down         W         // 1 or 0
	keep         W         // the bits that an entry keeps once it has been used
	late         []move[W] // held back by place, with a place in the order for a bucket
}

// induce sorts from the seeds, for which it lends a copy of the buckets' ends. With onlyLMS, it erases every other suffix.
func (l *level[W, S]) induce(seed func(ends []W) error, onlyLMS bool) error {
	heads := policy.Borrow[W](l.Policy, len(l.starts)-1)
	defer heads.Return()
	// A longer block has more entries that are written only while it is placed.
	moves := policy.Borrow[move[W]](l.Policy, 3*min(max(len(l.order)/128, tiling.Size()), 12*tiling.Size(), len(l.order)))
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
		setHeads(0), func() error {
			s.placeLast()
			return s.run(l.caller, moves.Data)
		},
		setHeads(1), func() error {
			s.down = 1
			return s.run(l.caller, moves.Data)
		})
}

func signBit[W index]() W { return W(-1) << (8*raw.SizeOf[W]() - 1) }

const readBatch = 128

// read works out the moves that some entries call for. The loop that misses the cache is short and has no branch, so that many reads are in flight.
func (s *sweep[W, S]) read(moves []move[W], entries []W) {
	text, down, keep, sign := s.text, s.down, s.keep, signBit[W]()
	for lo := 0; lo < len(entries); lo += readBatch {
		batch := entries[lo:min(lo+readBatch, len(entries))]
		moves := moves[lo:][:len(batch)]
		for i, entry := range batch {
			active := -W(kernel.Bit(entry^-down > 0)) // going down, the entries with a sign
			moves[i], batch[i] = move[W]{^active, (entry&^sign - 1) & active}, entry&(keep|^active)
		}
		for i := range moves {
			moves[i].bucket |= W(text[moves[i].entry])
		}
		for i, m := range moves {
			earlier := W(text[m.entry-W(kernel.Bit(m.entry > 0))])
			moves[i].entry |= (earlier - m.bucket - down) & -m.entry & sign
		}
	}
}

// placeLast makes the move of the empty suffix, which is the least of all.
func (s *sweep[W, S]) placeLast() {
	var m [1]move[W]
	s.read(m[:], []W{W(len(s.order))})
	s.order[s.heads[m[0].bucket]] = m[0].entry
	s.heads[m[0].bucket]++
}

// A block is a stretch of the order, with a move for each entry.
type block[W index] struct {
	lo    int
	moves []move[W]
}

func (b block[W]) holds(at W) bool { return uint(int(at)-b.lo) < uint(len(b.moves)) }

// run sweeps the order. space has room for the moves of three blocks.
func (s *sweep[W, S]) run(c caller, space []move[W]) error {
	var placed, next block[W]
	size, n := len(space)/3, len(s.order)
	s.late = space[2*size:][:0]
	for b := 0; b == 0 || len(placed.moves) > 0; b, placed = b+1, next {
		next = block[W]{lo: b * size, moves: space[b%2*size:][:max(min(size, n-b*size), 0)]}
		if s.down == 1 {
			next.lo = n - next.lo - len(next.moves)
		}
		job := c.job(len(next.moves))
		job.N, job.MinPerWorker = (job.Tiles()+1)*job.TileSize, 2*job.TileSize
		if err := c.Run(job, func(t policy.Tile) {
			if t.Index == 0 {
				s.place(placed, next)
				return
			}
			lo, hi := t.Lo-job.TileSize, min(t.Lo, len(next.moves))
			s.read(next.moves[lo:hi], s.order[next.lo+lo:next.lo+hi])
		}); err != nil {
			return err
		}
		for _, late := range s.late {
			s.insert(next, late.bucket, late.entry)
		}
		s.late = s.late[:0]
	}
	return nil
}

// place makes a block's moves. It holds back those into the next block, which is being read.
func (s *sweep[W, S]) place(b, next block[W]) {
	order, heads, moves, down := s.order, s.heads, b.moves, s.down
	nearLo, nearLen := b.lo-int(down)*len(next.moves), uint(len(moves)+len(next.moves))
	for i, step := int(down)*(len(moves)-1), 1-2*int(down); uint(i) < uint(len(moves)); i += step {
		m := moves[i]
		if m.bucket < 0 {
			continue
		}
		to := heads[m.bucket] - down
		heads[m.bucket] = to + 1 - down
		switch {
		case uint(int(to)-nearLo) >= nearLen:
			order[to] = m.entry
		case b.holds(to):
			s.insert(b, to, m.entry)
		default:
			s.late = append(s.late, move[W]{to, m.entry})
		}
	}
}

// insert writes an entry into a block that has been read.
func (s *sweep[W, S]) insert(b block[W], at, entry W) {
	s.order[at] = entry
	s.read(b.moves[int(at)-b.lo:], s.order[at:at+1])
}
