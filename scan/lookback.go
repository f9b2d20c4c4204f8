package scan

import (
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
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

	return policy.Chain(p, job, s.first(), s.op.Join, func(t policy.Tile, link policy.Link[kernel.Carry[T]]) {
		tile, heads := s.load(p, t.Lo, t.Hi)
		defer heads.Return()
		tile.Ahead = workers * job.TileSize
		if carry, known := link.Peek(); known && (alone || costly && kernel.LastTrue(tile.Heads) < 0) {
			link.Publish(s.op.Scan(tile, carry))
		} else {
			s.op.Scan(tile, link.LookBack(s.op.Total(tile)))
		}
	})
}

// A scanner describes any of the package's scans.
type scanner[K comparable, T any] struct {
	name      string
	dst, src  []T
	op        kernel.Operator[T]
	exclusive bool
	init      T

	heads []bool                 // segments by flags, if not nil
	keys  []K                    // segments by keys, if not nil
	fill  func(tile []T, lo int) // makes src, if not nil
}

type noKey = bool

func plain[T any](fn string, dst, src []T, o op.Op[T]) scanner[noKey, T] {
	return keyed[noKey](fn, dst, nil, src, o)
}

func keyed[K comparable, T any](fn string, dst []T, keys []K, src []T, o op.Op[T]) scanner[K, T] {
	return scanner[K, T]{name: fn, dst: dst, src: src, keys: keys, op: kernel.Handle[T](o).Operator()}
}

// from makes the scan exclusive.
func (s scanner[K, T]) from(init T) scanner[K, T] {
	s.exclusive, s.init = true, init
	return s
}

func (s scanner[K, T]) first() kernel.Carry[T] {
	return kernel.Carry[T]{Value: s.init, Valid: s.exclusive}
}

// run scans, and returns the last running result.
func (s scanner[K, T]) run(p policy.Policy) (total T, err error) {
	if err := kernel.CheckOperator(s.name, s.op); err != nil {
		return total, err
	}
	builtin := s.op.Builtin() && s.fill == nil
	job := jobs.Chained[T](s.name, len(s.src), s.op.Builtin())
	if s.op.Builtin() && !builtin {
		job = jobs.Callback[T](s.name, len(s.src))
	}
	if job.N > 0 && builtin && raw.IsPlainComparable[K]() && jobs.FitsInline(p, job) {
		tile, heads := s.load(p, 0, job.N)
		defer heads.Return()
		return s.op.Scan(tile, s.first()).Value, nil
	}
	last, err := s.chain(p, job)
	return last.Value, err
}

// load prepares the tile [lo, hi). Heads that come from keys are on loan.
func (s *scanner[K, T]) load(p policy.Policy, lo, hi int) (tile kernel.ScanTile[T], heads policy.Loan[bool]) {
	tile = kernel.ScanTile[T]{
		Dst: s.dst[lo:hi], Src: s.src[lo:hi], Exclusive: s.exclusive, Init: s.init,
		Stream: tiling.Streams[T](len(s.dst)) && !raw.SameStart(s.dst, s.src),
	}
	if s.fill != nil {
		s.fill(tile.Src, lo)
	}
	switch {
	case s.heads != nil:
		tile.Heads = s.heads[lo:hi]
	case s.keys != nil:
		heads = policy.Borrow[bool](p, hi-lo)
		kernel.MarkHeads(heads.Data, s.keys, lo)
		tile.Heads = heads.Data
	}
	return tile, heads
}
