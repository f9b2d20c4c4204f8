package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// ListRank sets dst[i] to the place of node i in a linked list, with head at 0.
// next[i] is the node after i; the last node points to itself, or holds a
// negative number. The list must pass through every node once. dst is as long
// as next, and does not overlap it.
//
// The list is cut at every 128th node and the pieces are walked many at a time,
// so that their cache misses overlap (Helman and JáJá, 1999).
func ListRank[I op.Integer](p policy.Policy, dst, next []I, head int) error {
	const fn = "scan.ListRank"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("next", next)); err != nil {
		return err
	}
	n := len(next)
	if n > 0 && (head < 0 || head >= n) {
		return check.Invalid(fn, "head is %d, outside [0, len(next)), which is [0, %d)", head, n)
	}
	if err := check.First(check.SameLen(fn, "dst", dst, "next", next), check.Disjoint(fn, "dst", dst, "next", next), check.Fits[I](fn, "dst", max(n-1, 0))); err != nil {
		return err
	}
	if p.IsGPU() {
		isList, err := backend.To(p, fn).ListRank(backend.Named("dst", dst), backend.Named("next", next), head)
		if err == nil && !isList {
			return errNoList(fn, head, n)
		}
		return err
	}
	bad, err := jobs.Find(p, jobs.Builtin[I](fn, n), func(lo, hi int) int {
		if kernel.Greatest(next[lo:hi]) <= I(n-1) {
			return -1
		}
		return slices.IndexFunc(next[lo:hi], func(to I) bool { return to > I(n-1) })
	})
	if bad >= 0 {
		return check.Invalid(fn, "next[%d] is %d, past the last node, %d", bad, next[bad], n-1)
	}
	if err != nil || n == 0 {
		return err
	}

	pieces := policy.Borrow[piece](p, tiling.Count(n, pieceSpacing))
	defer pieces.Return()
	clear(pieces.Data)
	l := &list[I]{next: next, pieces: pieces.Data, phase: head % pieceSpacing}
	l.pieces = l.pieces[:tiling.Count(n-l.phase, pieceSpacing)]
	job := policy.Job{Name: fn, N: len(l.pieces), TileSize: tiling.Count(tiling.Size(), pieceSpacing/4)}
	if err := p.Run(job, func(t policy.Tile) { l.walk(p.Context(), t.Lo, t.Hi, nil) }); err != nil {
		return err
	}
	var whole bool
	if err := p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) { whole = l.order(p.Context(), head/pieceSpacing) }); err != nil {
		return err
	}
	if !whole {
		return errNoList(fn, head, n)
	}
	l.steps.Store(0)
	return p.Run(job, func(t policy.Tile) { l.walk(p.Context(), t.Lo, t.Hi, dst) })
}

func errNoList(fn string, head, n int) error {
	return check.Invalid(fn, "next is not one list from node %d through all %d nodes: it has a cycle, or misses some", head, n)
}

const pieceSpacing = 128

// A piece is the list from one cut to the next.
type piece struct {
	rank   int // of its first node
	length int
	next   int // the piece after it, or -1
}

type list[I op.Integer] struct {
	next   []I
	pieces []piece
	phase  int          // piece k starts at node k*pieceSpacing + phase
	steps  atomic.Int64 // more than there are nodes means a cycle
}

// walk measures the pieces [lo, hi), or with ranks writes those of their nodes.
func (l *list[I]) walk(ctx context.Context, lo, hi int, ranks []I) {
	const walkers, roundsPerCheck = 16, 256
	type walker struct{ piece, node, rank int }
	var all [walkers]walker
	active, next, phase, steps := all[:0], l.next, l.phase, 0
	for round := 1; lo < hi || len(active) > 0; round++ {
		for ; lo < hi && len(active) < walkers; lo++ {
			active = append(active, walker{lo, lo*pieceSpacing + phase, l.pieces[lo].rank})
		}
		steps += len(active)
		for i := 0; i < len(active); i++ {
			w := &active[i]
			if ranks != nil {
				ranks[w.node] = I(w.rank)
			}
			to := int(next[w.node])
			last := to < 0 || to == w.node
			if w.node, w.rank = to, w.rank+1; !last && to&(pieceSpacing-1) != phase {
				continue
			}
			if pc := &l.pieces[w.piece]; ranks == nil {
				if pc.length, pc.next = w.rank, to/pieceSpacing; last {
					pc.next = -1
				}
			}
			*w, active = active[len(active)-1], active[:len(active)-1]
			i--
		}
		if round%roundsPerCheck == 0 {
			if l.steps.Add(int64(steps)) > int64(len(next)) || ctx.Err() != nil {
				return
			}
			steps = 0
		}
	}
}

// order ranks the pieces, and reports whether they are one list of every node.
func (l *list[I]) order(ctx context.Context, first int) bool {
	const piecesPerCheck = 4096
	rank := 0
	for k, step := first, 1; k >= 0; k, step = l.pieces[k].next, step+1 {
		if step%piecesPerCheck == 0 && ctx.Err() != nil {
			return false
		}
		pc := &l.pieces[k]
		if pc.rank, rank = rank, rank+pc.length; pc.length == 0 || rank > len(l.next) {
			return false
		}
	}
	return rank == len(l.next)
}
