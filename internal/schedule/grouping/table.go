package grouping

import (
	"math/bits"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/policy"
)

// cachedSlots is the most slots that are likely to stay in L2.
const cachedSlots = 1 << 16

// A table is a hash table with linear probing, over a dense array of distinct codes.
//
// An empty slot holds 0, and code number 0 has no slot. So a search compares
// before it asks whether the slot is empty, and most searches take one branch.
type table[C hashing.Code] struct {
	seed  hashing.Seed
	slots policy.Loan[int32]
	shift uint // of a hash, to get its slot
	codes policy.Loan[C]
}

// slotsFor returns a power of two. A small table is sparser, since a collision is a mispredicted branch.
func slotsFor(codes, least int) int {
	room := 1 << bits.Len(uint(max(codes, 1)-1))
	return max(least*room, 16*min(room, cachedSlots/16))
}

func (t *table[C]) useSlots(slots policy.Loan[int32]) {
	t.slots, t.shift = slots, uint(33-bits.Len(uint(len(slots.Data))))
}

func (t *table[C]) release() {
	t.slots.Return()
	t.codes.Return()
}

// firstProbes sets ids to what is in the first slot of each hash. With no branch in the loop, its cache misses overlap.
func (t *table[C]) firstProbes(ids []int32, hashes []uint32) {
	slots, shift := t.slots.Data, t.shift&31
	ids = ids[:len(hashes)]
	for i, h := range hashes {
		ids[i] = slots[h>>shift]
	}
}

// warm brings the codes with the given numbers into cache.
//
//go:noinline
func (t *table[C]) warm(ids []int32) (zeros int) {
	var zero C
	codes := t.codes.Data
	for _, id := range ids {
		zeros += kernel.Bit(codes[id] == zero)
	}
	return zeros
}

// A dictionary is a table that one worker grows. It numbers codes as they first appear.
type dictionary[C hashing.Code] struct {
	table[C]
	policy policy.Policy
	groups int
	rows   policy.Loan[int] // where each code first appeared
	hashes [hashing.Batch]uint32
}

func newDictionary[C hashing.Code](p policy.Policy) *dictionary[C] {
	return &dictionary[C]{table: table[C]{seed: hashing.NewSeed()}, policy: p}
}

func (d *dictionary[C]) release() {
	if d != nil {
		d.table.release()
		d.rows.Return()
	}
}

func (d *dictionary[C]) clone() *dictionary[C] {
	c := *d
	c.slots, c.codes, c.rows = copyOf(d.policy, d.slots, len(d.slots.Data)), copyOf(d.policy, d.codes, len(d.codes.Data)), copyOf(d.policy, d.rows, len(d.rows.Data))
	return &c
}

func (d *dictionary[C]) reset() {
	d.groups = 0
	clear(d.slots.Data)
}

// add sets ids to the numbers of a batch of codes, the first of which is from the given row.
func (d *dictionary[C]) add(ids []int32, codes []C, row int) {
	if d.groups+len(codes) > len(d.codes.Data) {
		d.grow(d.groups + len(codes))
	}
	if d.groups == 0 {
		d.codes.Data[0], d.rows.Data[0], d.groups = codes[0], row, 1
	}
	ids, hashes := ids[:len(codes)], d.hashes[:len(codes)]
	hashing.Hash(hashes, codes, &d.seed)
	if len(d.slots.Data) > 2*cachedSlots {
		d.firstProbes(ids, hashes)
		d.warm(ids)
	}
	for i := d.hits(ids, codes, 0); i < len(codes); i = d.hits(ids, codes, i+1) {
		ids[i] = d.insert(codes[i], hashes[i], row+i)
	}
}

// hits numbers the codes from i on while each is in its first slot, and returns where it stopped.
//
//go:noinline
func (d *dictionary[C]) hits(ids []int32, codes []C, i int) int {
	slots, known, shift := d.slots.Data, d.codes.Data, d.shift&31
	ids, hashes := ids[:len(codes)], d.hashes[:len(codes)]
	for ; uint(i) < uint(len(codes)); i++ {
		id := slots[hashes[i]>>shift]
		if known[uint32(id)] != codes[i] {
			break
		}
		ids[i] = id
	}
	return i
}

func (d *dictionary[C]) insert(code C, hash uint32, row int) int32 {
	slots, known := d.slots.Data, d.codes.Data
	for slot := int(hash >> (d.shift & 31)); ; slot = (slot + 1) & (len(slots) - 1) {
		switch id := slots[slot]; {
		case known[id] == code:
			return id
		case id == 0:
			slots[slot], known[d.groups], d.rows.Data[d.groups] = int32(d.groups), code, row
			d.groups++
			return slots[slot]
		}
	}
}

// grow makes room for at least the given number of groups.
func (d *dictionary[C]) grow(groups int) {
	room := 1 << bits.Len(uint(groups-1))
	d.codes, d.rows = regrow(d.policy, d.codes, room), regrow(d.policy, d.rows, room)
	d.slots.Return()
	d.useSlots(policy.Borrow[int32](d.policy, slotsFor(room, 4)))
	slots := d.slots.Data
	clear(slots)
	for lo := 1; lo < d.groups; lo += hashing.Batch {
		codes := d.codes.Data[lo:min(lo+hashing.Batch, d.groups)]
		hashing.Hash(d.hashes[:], codes, &d.seed)
		for i, h := range d.hashes[:len(codes)] {
			slot := int(h >> d.shift)
			for slots[slot] != 0 {
				slot = (slot + 1) & (len(slots) - 1)
			}
			slots[slot] = int32(lo + i)
		}
	}
}

func regrow[T any](p policy.Policy, old policy.Loan[T], n int) policy.Loan[T] {
	defer old.Return()
	return copyOf(p, old, n)
}

// copyOf returns a loan of n elements that starts with those of old.
func copyOf[T any](p policy.Policy, old policy.Loan[T], n int) policy.Loan[T] {
	loan := policy.Borrow[T](p, n)
	copy(loan.Data, old.Data)
	return loan
}

// find sets ids to the numbers of a batch of codes, or to -1. It may run on several workers at once.
// Hits and misses come in no order, so it goes by rounds of probes in place of branches.
func (t *table[C]) find(ids []int32, codes []C) {
	var hashes [hashing.Batch]uint32
	var probed, pending [hashing.Batch]int32
	hashing.Hash(hashes[:], codes, &t.seed)
	t.firstProbes(probed[:], hashes[:len(codes)])
	known := t.codes.Data
	ids = ids[:len(codes)]
	for i, id := range probed[:len(codes)] {
		ids[i] = id | -int32(kernel.Bit(known[id] != codes[i]))
	}
	n := 0
	for i, id := range ids {
		pending[n%hashing.Batch] = int32(i)
		n += int(uint32(id&-probed[i]) >> 31) // the slot has another code
	}
	for step := uint32(1) << t.shift; n > 0; {
		for k, i := range pending[:n] {
			hashes[i] += step
			probed[k] = t.slots.Data[hashes[i]>>(t.shift&31)]
		}
		for k, i := range pending[:n] {
			ids[i] = probed[k] | -int32(kernel.Bit(known[probed[k]] != codes[i]))
		}
		left := 0
		for k, i := range pending[:n] {
			pending[left] = i
			left += int(uint32(ids[i]&-probed[k]) >> 31)
		}
		n = left
	}
}
