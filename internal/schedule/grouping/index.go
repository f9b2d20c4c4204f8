package grouping

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// MaxIndexed is the most keys that an Index can hold.
const MaxIndexed = min(math.MaxInt32, math.MaxInt/16)

// An Index finds the numbers of groups by their codes. Any number of workers may search it at once.
type Index interface {
	// Find sets ids to the groups of the queries from row lo on, or to -1. Digests are not confirmed.
	Find(p policy.Policy, ids []int32, queries hashing.Keys, lo int)
	Release()
}

// A Lender gives scratch memory or, for what outlives the call, memory of its own.
type Lender struct {
	Policy  policy.Policy
	Lasting bool
}

// Lend returns n elements from l.
func Lend[T any](l Lender, n int) policy.Loan[T] {
	if l.Lasting {
		return policy.Loan[T]{Data: kernel.Grow[T](nil, n)}
	}
	return policy.Borrow[T](l.Policy, n)
}

// NewIndex indexes the groups that Number found in keys, with the given format.
// The caller must release the index, even on an error.
func NewIndex(l Lender, fn string, keys hashing.Keys, format *hashing.Format, firstRows []int32) (Index, error) {
	switch format.Width {
	case 4:
		return newIndex[uint32](l, fn, keys, format, firstRows)
	case 8:
		return newIndex[uint64](l, fn, keys, format, firstRows)
	case 16:
		return newIndex[hashing.Code16](l, fn, keys, format, firstRows)
	default:
		return newIndex[hashing.Code32](l, fn, keys, format, firstRows)
	}
}

type index[C hashing.Code] struct {
	table[C]
	format *hashing.Format // for queries
}

func newIndex[C hashing.Code](l Lender, fn string, keys hashing.Keys, format *hashing.Format, firstRows []int32) (Index, error) {
	p := l.Policy
	x := &index[C]{table[C]{seed: hashing.NewSeed(), codes: Lend[C](l, len(firstRows))}, format.ForQueries()}
	x.useSlots(Lend[int32](l, slotsFor(len(firstRows), 2)))
	slots := x.slots.Data
	if err := p.Run(jobs.Builtin[int32](fn, len(slots)), func(t policy.Tile) { clear(slots[t.Lo:t.Hi]) }); err != nil {
		return x, err
	}
	return x, p.Run(Tiles(fn, len(firstRows)), func(t policy.Tile) {
		known := x.codes.Data
		for group := t.Lo; group < t.Hi; {
			lo := int(firstRows[group])
			eachBatch(p, keys, format, lo, lo+min(hashing.Batch, int(firstRows[t.Hi-1])+1-lo), func(codes []C, _ int) {
				first := max(group, 1)
				for ; group < t.Hi && int(firstRows[group])-lo < len(codes); group++ {
					known[group] = codes[int(firstRows[group])-lo]
				}
				x.place(first, group)
			})
		}
	})
}

// place gives slots to a batch of groups. Their codes are distinct, so none is compared.
func (x *index[C]) place(lo, hi int) {
	var buffer [hashing.Batch]uint32
	slots, hashes := x.slots.Data, buffer[:hi-lo]
	hashing.Hash(hashes, x.codes.Data[lo:hi], &x.seed)
	for _, h := range hashes { // these cache misses overlap, while those of a swap would not
		atomic.LoadInt32(&slots[h>>x.shift])
	}
	for i, h := range hashes {
		for slot := int(h >> x.shift); atomic.LoadInt32(&slots[slot]) != 0 || !atomic.CompareAndSwapInt32(&slots[slot], 0, int32(lo+i)); {
			slot = (slot + 1) & (len(slots) - 1)
		}
	}
}

func (x *index[C]) Find(p policy.Policy, ids []int32, queries hashing.Keys, lo int) {
	if len(x.codes.Data) == 0 {
		kernel.Fill(ids, -1)
		return
	}
	eachBatch(p, queries, x.format, lo, lo+len(ids), func(codes []C, row int) { x.find(ids[row-lo:], codes) })
}

func (x *index[C]) Release() { x.release() }
