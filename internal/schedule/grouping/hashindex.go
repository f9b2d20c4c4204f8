package grouping

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A hashIndex is a hash table with linear probing that has its codes in its slots, so that a search misses the cache once.
type hashIndex[C hashing.Code] struct {
	seed  hashing.Seed
	slots policy.Loan[slot[C]]
}

type slot[C hashing.Code] struct {
	code   C
	number int32 // of its group plus one, or 0 if it is empty
}

// newHashIndex returns an index whose slots are still to be cleared. A small one is sparser, to save rounds of probes.
func newHashIndex[C hashing.Code](l Lender, groups int) *hashIndex[C] {
	return &hashIndex[C]{hashing.NewSeed(), Lend[slot[C]](l, max(2*groups, 4*min(groups, cachedSlots), 32*min(groups+1, 64)))}
}

func (x *hashIndex[C]) Release() { x.slots.Return() }

// fill makes the index that of the given distinct codes.
func (x *hashIndex[C]) fill(p policy.Policy, fn string, codes []C) error {
	if err := p.Run(jobs.Builtin[C](fn, len(x.slots.Data)), func(t policy.Tile) { clear(x.slots.Data[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	return p.Run(Tiles(fn, len(codes)), func(t policy.Tile) {
		for lo := t.Lo; lo < t.Hi; lo += hashing.Batch {
			x.insert(codes[lo:min(lo+hashing.Batch, t.Hi)], lo)
		}
	})
}

// firstSlots sets places to the first slot of each code. If the table is large it brings them into
// cache, in a loop so short that the misses overlap.
func (x *hashIndex[C]) firstSlots(places []uint32, codes []C) {
	slots := x.slots.Data
	hashing.Hash(places, codes, &x.seed)
	for i, h := range places {
		places[i] = uint32(uint64(h) * uint64(len(slots)) >> 32)
	}
	if len(slots) > cachedSlots {
		for _, place := range places {
			atomic.LoadInt32(&slots[place].number)
		}
	}
}

// insert adds a batch of new codes, numbered from the given group on. Several workers may do so at once.
func (x *hashIndex[C]) insert(codes []C, group int) {
	var buffer [hashing.Batch]uint32
	slots, places := x.slots.Data, buffer[:len(codes)]
	x.firstSlots(places, codes)
	for i, place := range places {
		for atomic.LoadInt32(&slots[place].number) != 0 || !atomic.CompareAndSwapInt32(&slots[place].number, 0, int32(group+i+1)) {
			if place++; int(place) == len(slots) {
				place = 0
			}
		}
		slots[place].code = codes[i]
	}
}

// find goes by rounds of probes in place of branches, since hits and misses come in no order.
func (x *hashIndex[C]) find(ids []int32, codes []C) {
	var places, pending [hashing.Batch]uint32
	x.firstSlots(places[:len(codes)], codes)
	slots, n := x.slots.Data, 0
	ids = ids[:len(codes)]
	for i, place := range places[:len(codes)] {
		s := &slots[place]
		other := -int32(kernel.Bit(s.code != codes[i]))
		ids[i], pending[uint(n)%hashing.Batch] = (s.number-1)|other, uint32(i)
		n += int(uint32(other&-s.number) >> 31)
	}
	for n > 0 {
		left := 0
		for _, i := range pending[:n] {
			if places[i]++; int(places[i]) == len(slots) {
				places[i] = 0
			}
			s := &slots[places[i]]
			other := -int32(kernel.Bit(s.code != codes[i]))
			ids[i], pending[left] = (s.number-1)|other, i
			left += int(uint32(other&-s.number) >> 31)
		}
		n = left
	}
}
