package grouping

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// rangePerKey is the most integers that a rangeIndex covers for each key. It then takes as much memory as a hashIndex.
const rangePerKey = 128

// A rangeIndex is for integers that lie close together, as the keys of most tables do. It has a bit for each
// integer in their range, and finds a key's rank by counting bits. So it hashes nothing, and is small enough to stay in cache.
type rangeIndex[C uint32 | uint64] struct {
	least  C
	words  policy.Loan[rankedWord] // the last is empty, and stands for all that is out of range
	groups policy.Loan[int32]      // by rank, or nil if the groups are in order
}

type rankedWord struct {
	bits   uint32
	before int32 // the number of ones in earlier words
}

// newRangeIndex returns the index of distinct codes, or nil if their range is too wide. S is C with a sign.
// The caller must release the index, even on an error.
func newRangeIndex[C uint32 | uint64, S int32 | int64](l Lender, fn string, codes []C) (*rangeIndex[C], error) {
	p, keys, job := l.Policy, raw.Slice[S](codes), jobs.Builtin[C](fn, len(codes))
	first, err := jobs.ArgExtreme(p, job, keys, false)
	if err != nil || first < 0 {
		return nil, err
	}
	last, err := jobs.ArgExtreme(p, job, keys, true)
	if err != nil {
		return nil, err
	}
	x, span := &rangeIndex[C]{least: codes[first]}, uint64(codes[last]-codes[first])
	if span/rangePerKey > uint64(len(codes)) {
		return nil, nil
	}
	x.words = Lend[rankedWord](l, int(span/32)+2)
	return x, jobs.Prepare(x.Release, func() error {
		if err := x.mark(p, job, codes); err != nil {
			return err
		}
		fall, err := jobs.Find(p, job, func(lo, hi int) int { return kernel.Bit(!slices.IsSorted(keys[max(lo-1, 0):hi])) - 1 })
		if err != nil || fall < 0 {
			return err
		}
		x.groups = Lend[int32](l, len(codes))
		return x.listGroups(p, job, codes)
	})
}

// listGroups puts each code's number at its rank.
func (x *rangeIndex[C]) listGroups(p policy.Policy, job policy.Job, codes []C) error {
	return p.Run(job, func(t policy.Tile) {
		ranks := policy.Borrow[int32](p, t.Hi-t.Lo)
		defer ranks.Return()
		x.rank(ranks.Data, codes[t.Lo:t.Hi])
		for i, rank := range ranks.Data {
			x.groups.Data[rank] = int32(t.Lo + i)
		}
	})
}

// mark sets the bits of the codes, and counts them.
func (x *rangeIndex[C]) mark(p policy.Policy, job policy.Job, codes []C) error {
	words := x.words.Data
	overWords := jobs.Builtin[rankedWord](job.Name, len(words))
	if err := p.Run(overWords, func(t policy.Tile) { clear(words[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	if err := p.Run(job, func(t policy.Tile) { x.setBits(codes[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	_, err := jobs.Append(p, overWords, func(t policy.Tile, link policy.Link[int]) {
		own, ones := words[t.Lo:t.Hi], 0
		for i := range own {
			own[i].before, ones = int32(ones), ones+bits.OnesCount32(own[i].bits)
		}
		before := int32(link.LookBack(ones))
		for i := range own {
			own[i].before += before
		}
	})
	return err
}

// setBits gathers the bits of neighbours in one word, since an atomic write is slow.
func (x *rangeIndex[C]) setBits(codes []C) {
	word, ones := (codes[0]-x.least)/32, uint32(0)
	for _, code := range codes {
		at := code - x.least
		if at/32 != word {
			atomic.OrUint32(&x.words.Data[word].bits, ones)
			word, ones = at/32, 0
		}
		ones |= 1 << (at % 32)
	}
	atomic.OrUint32(&x.words.Data[word].bits, ones)
}

func (x *rangeIndex[C]) Release() {
	x.words.Return()
	x.groups.Return()
}

// rank sets ranks to the number of keys below each code, or to -1 if it is no key.
func (x *rangeIndex[C]) rank(ranks []int32, codes []C) {
	words, least, last := x.words.Data, x.least, int64(len(x.words.Data)-1)
	ranks = ranks[:len(codes)]
	for i, code := range codes {
		at := code - least
		past := int64(at/32) - last
		word := words[last+past&(past>>63)] // with min, the compiler would branch
		upTo := word.bits << (^at % 32)
		ranks[i] = (word.before+int32(bits.OnesCount32(upTo)))&(int32(upTo)>>31) - 1
	}
}

func (x *rangeIndex[C]) find(ids []int32, codes []C) {
	if x.rank(ids, codes); x.groups.Data != nil {
		Translate(ids[:len(codes)], x.groups.Data)
	}
}

// Translate replaces each id by table[id], and keeps each -1. table is not empty.
func Translate(ids, table []int32) {
	for i, id := range ids {
		ids[i] = table[id&^(id>>31)] | id>>31
	}
}
