package reduce

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// The schedule of every reduction by index. The rows are cut into stripes, each
// with a cell for every group, and the stripes are merged in order. Their number
// depends on lengths alone, since it decides how floats round. Workers beyond
// that number share a stripe by ranges of groups, which changes no bit.
const (
	maxStripes = 128
	maxRanges  = 16 // each of which reads all the ids of its stripe
	// rowsPerCell is how many rows make a cell's clearing and merging negligible.
	rowsPerCell = 16
	// indexBatch is the most rows whose ids are prepared at once, which keeps them in L1.
	indexBatch = 512
)

// indexedRows is what the reductions by index have in common.
type indexedRows struct {
	policy policy.Policy
	fn     string
	ids    idColumn
	mask   column.Bitmap // of the rows that count
	groups int
	exact  bool // the ids are known to be in range, and every group to have a row
}

// checkIndexed refuses arguments of unequal length, and a dst that overlaps one.
func checkIndexed[W, T any, I op.Integer](p policy.Policy, fn string, dst []W, src []T, ids []I, mask column.Bitmap) (indexedRows, error) {
	return indexedRows{policy: p, fn: fn, ids: idsOf(ids), mask: mask, groups: len(dst)}, check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("ids", ids)),
		check.SameLen(fn, "src", src, "ids", ids),
		masked.CheckInput(p, fn, "mask", mask, "ids", len(ids), dst),
		check.Disjoint(fn, "dst", dst, "src", src),
		check.Disjoint(fn, "dst", dst, "ids", ids),
	)
}

// A layout is how the cells lie in memory: a lane has one for each group, and a stripe has one or more lanes.
type layout struct {
	stripes, lanes int
	pitch          int  // from one lane to the next, so that long stripes share no cache line
	builtin        bool // the work on a row is cheap, and harmless on one that does not count
}

// allLanes returns the number of lanes in all the stripes.
func (l layout) allLanes() int { return l.stripes * l.lanes }

// serialLayout takes the rows of each group in one pass.
func (r indexedRows) serialLayout(builtin bool) layout { return layout{1, 1, r.groups, builtin} }

// layout returns one lane for each stripe. If there are several, each has a spare
// cell after its groups, and together they have about a cell for every two rows at most.
func (r indexedRows) layout(builtin bool) layout {
	n, shortest := r.mask.Len, 4*tiling.Size()
	if !builtin {
		shortest = tiling.CallbackSize[byte](n)
	}
	perGroup := n / max(r.groups, 1)
	most := min(max(perGroup/rowsPerCell, min(perGroup/2, 4)), n/shortest, maxStripes)
	if most < 2 {
		return r.serialLayout(builtin)
	}
	stripes := 1 << (bits.Len(uint(most)) - 1)
	return layout{stripes, 1, r.groups + min(kernel.CacheLine, 1+n/stripes/64), builtin}
}

// overGroups returns the job that visits each group's cell in so many lanes.
func (r indexedRows) overGroups(lanes int) policy.Job {
	return policy.Job{Name: r.fn, N: r.groups, TileSize: max(tiling.Size()/lanes, 1), MinPerWorker: tiling.MinPerWorker() / lanes}
}

// checkIDs refuses the first id that counts and is out of range.
func (r indexedRows) checkIDs() error {
	row, err := jobs.Find(r.policy, jobs.Builtin[int32](r.fn, r.mask.Len), func(lo, hi int) int { return r.ids.firstOutside(lo, hi, r.groups, r.mask) })
	if row < 0 {
		return err
	}
	return check.Invalid(r.fn, "ids[%d] is %v, outside [0, len(dst)), which is [0, %d)", row, r.ids.at(row), r.groups)
}

// An accumulator adds a batch of elements to the cells of their groups.
type accumulator[T any] func(groups []int32, vals []T)

// A task has the cells [lo, hi), which are those of a range of groups in one stripe, and perhaps its spare.
// It prepares them, and calls work with their accumulator, whose groups are counted from lo.
type task[T any] func(lo, hi int, work func(accumulator[T]))

// accumulate gives every row that counts to an accumulator, in order, and refuses an id that is out of range.
func accumulate[T any](r indexedRows, src []T, l layout, do task[T]) error {
	p, stripes := r.policy, l.stripes
	workers := min(p.Workers(), max(len(src)/tiling.MinPerWorker(), 1))
	ranges := max(min(workers/stripes, maxRanges, r.groups), r.groups/math.MaxInt32+1)
	if l.lanes > 1 {
		ranges = 1
	}
	if !l.builtin {
		workers = p.Workers()
	}
	if ranges > 1 && !r.exact { // a range takes an id outside it for another's
		if err := r.checkIDs(); err != nil {
			return err
		}
	}
	var outside atomic.Bool
	err := p.WithWorkers(workers).Run(policy.Job{Name: r.fn, N: stripes * ranges, TileSize: 1}, func(t policy.Tile) {
		stripe := t.Index / ranges
		rows, groups, base := share(len(src), stripes, stripe), share(r.groups, ranges, t.Index%ranges), stripe*l.lanes*l.pitch
		cells := groups
		spare := l.builtin && stripes > 1 && ranges == 1
		if spare {
			cells.hi += (l.lanes-1)*l.pitch + 1
		}
		do(base+cells.lo, base+cells.hi, func(add accumulator[T]) {
			if !feed(r, src, rows, groups, spare, int32(l.pitch*kernel.Bit(l.lanes > 1)), add) {
				outside.Store(true)
			}
		})
	})
	if err == nil && outside.Load() {
		return r.checkIDs()
	}
	return err
}

// feed gives add those of the rows that count and are in the groups. With spare it puts the others in the
// cell after the groups, which is faster than taking them out. A pitch other than 0 deals the rows out to lanes.
// It reports false for an id that is out of range.
func feed[T any](r indexedRows, src []T, rows, groups span, spare bool, pitch int32, add accumulator[T]) bool {
	p, size, width := r.policy, min(indexBatch, tiling.SizeFor[T]()), groups.hi-groups.lo
	keptIDs, keptVals, flags := policy.Borrow[int32](p, size), policy.Borrow[T](p, size), policy.Borrow[bool](p, size)
	defer keptIDs.Return()
	defer keptVals.Return()
	defer flags.Return()
	for lo, ctx := rows.lo, p.Context(); lo < rows.hi && ctx.Err() == nil; lo += size {
		hi := min(lo+size, rows.hi)
		ids, vals := keptIDs.Data[:hi-lo], src[lo:hi]
		if !r.ids.load(ids, lo, groups, r.mask, pitch) && width == r.groups {
			return false
		}
		if !spare && (r.mask.Bytes != nil || width < r.groups) {
			keep := flags.Data[:hi-lo]
			kernel.NewInterval(0, int32(width-1), true).Mark(keep, ids)
			ids = ids[:kernel.Compress(ids, ids, keep, true)]
			vals = keptVals.Data[:kernel.Compress(keptVals.Data, vals, keep, true)]
		}
		add(ids, vals)
	}
	return true
}

// A span is the indices [lo, hi).
type span struct{ lo, hi int }

// share returns one of so many nearly equal parts of [0, n).
func share(n, parts, part int) span {
	start := func(part int) int { return n/parts*part + min(part, n%parts) }
	return span{start(part), start(part + 1)}
}

// An idColumn hides the type of the ids, so that the schedule is compiled once for all of them.
type idColumn interface {
	// load sets dst from the rows from lo on: to id-groups.lo for one that counts and is in the groups, and otherwise to a number
	// outside those, which for a row that does not count is their number. It reports whether all that count are in the groups.
	// pitch is as for masks.Widen.
	load(dst []int32, lo int, groups span, mask column.Bitmap, pitch int32) bool
	// firstOutside returns the place from lo of the first id under the mask that is outside [0, groups), or -1.
	firstOutside(lo, hi, groups int, mask column.Bitmap) int
	at(row int) any
}

type idSlice[I op.Integer] []I

func idsOf[I op.Integer](ids []I) idColumn { return idSlice[I](ids) }

func (s idSlice[I]) at(row int) any { return s[row] }

func (s idSlice[I]) load(dst []int32, lo int, groups span, mask column.Bitmap, pitch int32) bool {
	var buffer [indexBatch / 8]byte
	ids, aligned, width := s[lo:][:len(dst)], masks.Aligned(buffer[:], mask, lo, lo+len(dst)), groups.hi-groups.lo
	var end uint64 // past the greatest
	switch size := raw.SizeOf[I](); {
	case groups.lo == 0 && size == 4:
		end = masks.Widen(dst, raw.Slice[uint32](ids), aligned, int32(width), pitch)
	case groups.lo == 0 && size == 2:
		end = masks.Widen(dst, raw.Slice[uint16](ids), aligned, int32(width), pitch)
	case groups.lo == 0 && size == 1:
		end = masks.Widen(dst, raw.Slice[uint8](ids), aligned, int32(width), pitch)
	default:
		narrowIDs(dst, ids, groups.lo)
		end = masks.Widen(dst, raw.Slice[uint32](dst), aligned, int32(width), pitch)
	}
	return end == 0 || end <= uint64(width) && I(end-1) >= 0 // a negative id has lost its sign
}

// narrowIDs sets dst to id-first, or to a negative number where an int32 cannot hold that.
func narrowIDs[I op.Integer](dst []int32, ids []I, first int) {
	if first == 0 && kernel.Greatest(raw.Slice[uint64](ids)) <= math.MaxInt32 {
		grouping.Convert(dst, ids)
		return
	}
	for i, id := range ids {
		dst[i] = int32(min(uint64(id)-uint64(first), math.MaxUint32))
	}
}

func (s idSlice[I]) firstOutside(lo, hi, groups int, mask column.Bitmap) int {
	for i, id := range s[lo:hi] {
		if uint64(id) >= uint64(groups) && mask.At(lo+i) {
			return i
		}
	}
	return -1
}
