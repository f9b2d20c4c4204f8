package scan

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// chain is the single-pass scan of Merrill and Garland. A tile totals its
// input, which also brings it into cache, looks back for the carry from the
// tiles before it, and scans from there.
func (s scanner[K, T]) chain(p policy.Policy, job policy.Job) (kernel.Carry[T], error) {
	// A tile that skips its total keeps its successors waiting while it scans.
	// That pays only if it has none, or if each element costs a call.
	workers := p.WorkersFor(job)
	alone, costly := workers == 1, !s.op.Builtin()
	interleaver, _ := s.op.(kernel.Interleaver[T])
	interleaves := !alone && interleaver != nil && interleaver.Interleaves()

	return policy.Chain(p, job, s.first(), s.op.Join, func(t policy.Tile, link policy.Link[kernel.Carry[T]]) {
		tile, loans := s.load(p, t.Lo, t.Hi)
		defer loans.release()
		tile.Ahead = workers * job.TileSize
		switch carry, known := link.Peek(); {
		case interleaves && tile.Heads == nil:
			interleaver.ScanInterleaved(tile, link.LookBack)
		case known && (alone || costly && kernel.LastTrue(tile.Heads) < 0):
			link.Publish(s.op.Scan(tile, carry))
		default:
			s.op.Scan(tile, link.LookBack(s.op.Total(tile)))
		}
		s.store(tile.Dst, t.Lo)
	})
}
