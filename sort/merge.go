package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/merge"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

// Merge merges the sorted slices a and b into dst, which is as long as both
// and overlaps neither. Of equal keys, those of a come first. If a or b is not
// sorted, dst gets their elements in an unspecified order. The work is O(n).
func Merge[K cmp.Ordered](p policy.Policy, dst, a, b []K) error {
	const fn = "sort.Merge"
	if err := checkMerge(fn, dst, a, b); err != nil {
		return err
	}
	job := jobs.Builtin[K](fn, len(dst))
	if jobs.FitsInline(p, job) {
		merge.Ordered[K]{}.Merge(dst, a, b)
		return nil
	}
	return mergeTiles(p, job, dst, a, b, merge.Ordered[K]{})
}

// MergeFunc is [Merge] for slices sorted by cmp.
func MergeFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) error {
	const fn = "sort.MergeFunc"
	if err := check.First(checkMerge(fn, dst, a, b), check.NotNil(fn, "cmp", cmp == nil)); err != nil {
		return err
	}
	job := policy.Job{Name: fn, N: len(dst), TileSize: max(tiling.CallbackSize[T](len(dst)), min(16, tiling.Size()))}
	return mergeTiles(p, job, dst, a, b, merge.Func[T](cmp))
}

func checkMerge[T any](fn string, dst, a, b []T) error {
	if len(dst) != len(a)+len(b) {
		return check.Invalid(fn, "len(dst) is %d but len(a)+len(b) is %d+%d", len(dst), len(a), len(b))
	}
	return check.First(check.Disjoint(fn, "dst", dst, "a", a), check.Disjoint(fn, "dst", dst, "b", b))
}

func mergeTiles[T any](p policy.Policy, job policy.Job, dst, a, b []T, order merge.Order[T]) error {
	return mergePieces(p, job, order, func(t policy.Tile) piece[T] { return piece[T]{dst, a, b, t.Lo, t.Hi} })
}

// A piece is the stretch dst[lo:hi] of the merge of a and b.
type piece[T any] struct {
	dst, a, b []T
	lo, hi    int
}

// A cut says how many elements of a a piece's search found before its end.
type cut struct {
	fromA    int
	pieceLen int
	first    bool // whether the piece starts a merge
}

// mergePieces does one piece a tile, by merge path (Odeh and others, 2012): a
// binary search finds where the piece ends in a and b, and look-back tells it
// where the piece before it ended.
func mergePieces[T any](p policy.Policy, job policy.Job, order merge.Order[T], pieceOf func(policy.Tile) piece[T]) error {
	_, err := policy.Chain(p, job, cut{}, nextCut, func(t policy.Tile, link policy.Link[cut]) {
		pc := pieceOf(t)
		found := cut{merge.Path(order, pc.a, pc.b, pc.hi), pc.hi - pc.lo, pc.lo == 0}
		start := link.LookBack(found)
		end := nextCut(start, found)
		if found.first {
			start = cut{}
		}
		order.Merge(pc.dst[pc.lo:pc.hi], pc.a[start.fromA:end.fromA], pc.b[pc.lo-start.fromA:pc.hi-end.fromA])
	})
	return err
}

// nextCut keeps cuts from crossing, as they could with an inconsistent order,
// so that every element falls in exactly one piece.
func nextCut(previous, found cut) cut {
	if !found.first {
		found.fromA = min(max(found.fromA, previous.fromA), previous.fromA+found.pieceLen)
	}
	return found
}
