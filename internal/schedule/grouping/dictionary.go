package grouping

import (
	"math/bits"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/policy"
)

// cachedSlots is the most slots that are likely to stay in L2.
const cachedSlots = 1 << 16

// A dictionary numbers codes as they first appear. It is a hash table with linear
// probing, over a dense array of the distinct codes, for one worker.
//
// An empty slot holds 0, and code number 0 has no slot. So a search compares
// before it asks whether the slot is empty, and most searches take one branch.
type dictionary[C hashing.Code] struct {
	policy policy.Policy
	groups int
	seed   hashing.Seed
	slots  policy.Loan[int32]
	shift  uint // of a hash, to get its slot
	codes  policy.Loan[C]
	rows   policy.Loan[int] // where each code first appeared
	hashes [hashing.Batch]uint32
}

func newDictionary[C hashing.Code](p policy.Policy) *dictionary[C] {
	return &dictionary[C]{policy: p, seed: hashing.NewSeed()}
}

func (d *dictionary[C]) release() {
	if d != nil {
		d.slots.Return()
		d.codes.Return()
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
		d.warm(ids)
	}
	for i := d.hits(ids, codes, 0); i < len(codes); i = d.hits(ids, codes, i+1) {
		ids[i] = d.insert(codes[i], hashes[i], row+i)
	}
}

// warm brings the batch's first slots and their codes into cache. With no branch in the loops, the misses overlap.
//
//go:noinline
func (d *dictionary[C]) warm(ids []int32) (sum uint32) {
	slots, codes, shift := d.slots.Data, d.codes.Data, d.shift&31
	for i, h := range d.hashes[:len(ids)] {
		ids[i] = slots[h>>shift]
	}
	for _, id := range ids {
		sum += *raw.Pointer[uint32](&codes[id])
	}
	return sum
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
	d.slots = policy.Borrow[int32](d.policy, max(4*room, 16*min(room, cachedSlots/16))) // a collision is a mispredicted branch
	slots := d.slots.Data
	d.shift = uint(33 - bits.Len(uint(len(slots))))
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
