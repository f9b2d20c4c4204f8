package grouping

import (
	"math"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// MaxIndexed is the most keys that an Index can hold.
const MaxIndexed = min(math.MaxInt32, math.MaxInt/256)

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
// The caller must release an index that is not nil, even on an error.
func NewIndex(l Lender, fn string, keys hashing.Keys, format *hashing.Format, firstRows []int32) (Index, error) {
	switch c := (coded{l.Policy, fn, keys, format}); format.Width {
	case 4:
		return newIndex(l, c, firstRows, integerFinder[uint32, int32])
	case 8:
		return newIndex(l, c, firstRows, integerFinder[uint64, int64])
	case 16:
		return newIndex(l, c, firstRows, hashFinder[hashing.Code16])
	case 32:
		return newIndex(l, c, firstRows, hashFinder[hashing.Code32])
	default:
		return newIndex(l, c, firstRows, hashFinder[hashing.Code64])
	}
}

// A finder is a set of distinct codes.
type finder[C hashing.Code] interface {
	// find sets ids to the numbers of a batch of codes, or to -1.
	find(ids []int32, codes []C)
	Release()
}

type index[C hashing.Code] struct {
	finder[C]
	format *hashing.Format // for queries
}

func (x index[C]) Find(p policy.Policy, ids []int32, queries hashing.Keys, lo int) {
	eachBatch(coded{policy: p, keys: queries, format: x.format}, lo, lo+len(ids), func(codes []C, row int) { x.find(ids[row-lo:], codes) })
}

func newIndex[C hashing.Code](l Lender, c coded, firstRows []int32, newFinder func(Lender, string, []C) (finder[C], error)) (Index, error) {
	distinct := policy.Borrow[C](c.policy, len(firstRows))
	defer distinct.Return()
	if err := c.policy.Run(Tiles(c.fn, len(firstRows)), func(t policy.Tile) { pickCodes(c, distinct.Data[t.Lo:t.Hi], firstRows[t.Lo:t.Hi]) }); err != nil {
		return nil, err
	}
	f, err := newFinder(l, c.fn, distinct.Data)
	if f == nil {
		return nil, err
	}
	return index[C]{f, c.format.ForQueries()}, err
}

// pickCodes sets dst to the codes of rising rows.
func pickCodes[C hashing.Code](c coded, dst []C, rows []int32) {
	for i, end := 0, int(rows[len(rows)-1])+1; i < len(rows); {
		lo := int(rows[i])
		eachBatch(c, lo, lo+min(hashing.Batch, end-lo), func(codes []C, _ int) {
			for ; i < len(rows) && int(rows[i])-lo < len(codes); i++ {
				dst[i] = codes[int(rows[i])-lo]
			}
		})
	}
}

func integerFinder[C uint32 | uint64, S int32 | int64](l Lender, fn string, codes []C) (finder[C], error) {
	switch x, err := newRangeIndex[C, S](l, fn, codes); {
	case x != nil:
		return x, err
	case err != nil:
		return nil, err
	default:
		return hashFinder(l, fn, codes)
	}
}

func hashFinder[C hashing.Code](l Lender, fn string, codes []C) (finder[C], error) {
	x := newHashIndex[C](l, len(codes))
	return x, jobs.Prepare(x.Release, func() error { return x.fill(l.Policy, fn, codes) })
}
