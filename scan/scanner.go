package scan

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A scanner describes any of the package's scans.
type scanner[K comparable, T any] struct {
	name      string
	dst, src  []T
	op        kernel.Operator[T]
	exclusive bool
	init      T
	backward  bool

	// At most one of these gives the segments.
	heads []bool
	keys  []K
	mark  func(heads []bool, lo int) // sets the heads, which start as false

	markCallsBack bool

	fill func(tile []T, lo int) // makes src, if not nil
}

type noKey = bool

func plain[T any](fn string, dst, src []T, o op.Op[T]) scanner[noKey, T] {
	return keyed[noKey](fn, dst, nil, src, o)
}

func keyed[K comparable, T any](fn string, dst []T, keys []K, src []T, o op.Op[T]) scanner[K, T] {
	return scanner[K, T]{name: fn, dst: dst, src: src, keys: keys, op: kernel.Handle[T](o).Operator()}
}

// filled returns a scan that fills each tile of dst, then scans it while it is in cache.
func filled[T any](fn string, dst []T, fill func(tile []T, lo int), o op.Op[T]) scanner[noKey, T] {
	s := plain(fn, dst, dst, o)
	s.fill = fill
	return s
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
	if err := jobs.Reach(p, s.name, jobs.Slice("dst", s.dst), jobs.Slice("src", s.src), jobs.Op(s.op)); err != nil {
		return total, err
	}
	if err := kernel.CheckOperator(s.name, s.op); err != nil {
		return total, err
	}
	job := jobs.Builtin[T](s.name, len(s.src))
	switch {
	case !s.op.Builtin():
		job = jobs.Chained[T](s.name, len(s.src), false)
	case s.fill != nil || s.markCallsBack:
		job = jobs.Callback[T](s.name, len(s.src))
	case job.N > 0 && raw.IsPlainComparable[K]() && jobs.Alone(p, job):
		carry := s.first()
		err = jobs.Serially(p, job, func(lo, hi int) {
			tile, loans := s.load(p, lo, hi)
			tile.Ahead = job.TileSize
			carry = s.op.Scan(tile, carry)
			s.store(tile.Dst, lo)
			loans.release()
		})
		return carry.Value, err
	}
	if p.IsGPU() && s.fill == nil { // one with segments has gone there already
		return s.wholeOnGPU(p)
	}
	if s.backward && !s.op.Builtin() { // the built-in operators commute
		s.op = kernel.Swapped(s.op)
	}
	last, err := s.chain(p, job)
	return last.Value, err
}

// tileLoans is the scratch memory of one tile.
type tileLoans[T any] struct {
	heads    policy.Loan[bool]
	reversed policy.Loan[T]
}

func (l *tileLoans[T]) release() {
	l.heads.Return()
	l.reversed.Return()
}

// load prepares the tile [lo, hi), which a backward scan counts from the end.
func (s *scanner[K, T]) load(p policy.Policy, lo, hi int) (tile kernel.ScanTile[T], loans tileLoans[T]) {
	tile = kernel.ScanTile[T]{Dst: s.dst[lo:hi], Src: s.src[lo:hi], Exclusive: s.exclusive, Init: s.init}
	switch n := len(s.src); {
	case s.backward:
		loans.reversed = policy.Borrow[T](p, hi-lo)
		tile.Dst, tile.Src = loans.reversed.Data, loans.reversed.Data
		kernel.Reverse(tile.Src, s.src[n-hi:n-lo])
	case s.fill != nil:
		s.fill(tile.Src, lo)
	default:
		tile.Stream = tiling.Streams[T](n) && !raw.SameStart(s.dst, s.src)
	}
	switch {
	case s.heads != nil:
		tile.Heads = s.heads[lo:hi]
	case s.keys != nil:
		loans.heads = policy.Borrow[bool](p, hi-lo)
		tile.Heads = loans.heads.Data
		kernel.MarkHeads(tile.Heads, s.keys, lo)
	case s.mark != nil:
		loans.heads = policy.Borrow[bool](p, hi-lo)
		tile.Heads = loans.heads.Data
		clear(tile.Heads)
		s.mark(tile.Heads, lo)
	}
	return tile, loans
}

// store puts a scanned tile where it belongs, if it is not there yet.
func (s *scanner[K, T]) store(results []T, lo int) {
	if s.backward {
		kernel.Reverse(s.dst[len(s.dst)-lo-len(results):], results)
	}
}
