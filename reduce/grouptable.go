package reduce

import (
	"math/bits"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// slotsPerGroup keeps the table sparse, since each collision is a mispredicted branch.
const slotsPerGroup = 4

// A groupTable is a hash table with linear probing, over dense arrays of groups.
type groupTable[K comparable, T any] struct {
	groups   int
	slots    policy.Loan[int32] // a group's number plus one, or 0
	keys     policy.Loan[K]
	totals   policy.Loan[T]
	residues policy.Loan[T]
	firsts   policy.Loan[int] // each group's first row
}

func (t *groupTable[K, T]) release() {
	t.slots.Return()
	t.keys.Return()
	t.totals.Return()
	t.residues.Return()
	t.firsts.Return()
}

// add takes in a bucket's rows, a chunk at a time: it finds their groups, then combines their values.
func (t *groupTable[K, T]) add(p policy.Policy, hash hashing.Hasher[K], o kernel.Operator[T], keys []K, vals []T) {
	size := min(multisplit.ChunkLen/2, tiling.SizeFor[T](), len(keys))
	later, hashes, groups := policy.Borrow[T](p, size), policy.Borrow[uint32](p, size), policy.Borrow[int32](p, size)
	defer later.Return()
	defer hashes.Return()
	defer groups.Return()
	for lo, ctx := 0, p.Context(); lo < len(keys) && ctx.Err() == nil; lo += size {
		hi := min(lo+size, len(keys))
		if t.groups+size > len(t.keys.Data) {
			t.grow(p, hash, t.groups+size)
		}
		hash.Hashes(hashes.Data, keys[lo:hi])
		n := t.find(groups.Data, later.Data, keys[lo:hi], vals[lo:hi], hashes.Data, lo)
		o.Accumulate(t.totals.Data, t.residues.Data, groups.Data[:n], later.Data)
	}
}

// find starts a group from each row that has a new key. It lists the groups
// and values of the other rows, and returns how many those are.
func (t *groupTable[K, T]) find(groups []int32, later []T, keys []K, vals []T, hashes []uint32, base int) (n int) {
	slots, known := t.slots.Data, t.keys.Data
	mask := uint(len(slots) - 1)
	vals, hashes = vals[:len(keys)], hashes[:len(keys)]
	for i, key := range keys {
		for slot := uint(hashes[i]); ; slot++ {
			group := slots[slot&mask] - 1
			if group < 0 {
				t.start(&slots[slot&mask], key, vals[i], base+i)
				break
			}
			if known[group] == key {
				groups[n], later[n] = group, vals[i]
				n++
				break
			}
		}
	}
	return n
}

func (t *groupTable[K, T]) start(slot *int32, key K, val T, row int) {
	var none T
	g := t.groups
	t.keys.Data[g], t.totals.Data[g], t.residues.Data[g], t.firsts.Data[g] = key, val, none, row
	t.groups++
	*slot = int32(t.groups)
}

// grow makes room for at least the given number of groups.
func (t *groupTable[K, T]) grow(p policy.Policy, hash hashing.Hasher[K], groups int) {
	room := 1 << bits.Len(uint(groups-1))
	t.keys, t.totals, t.residues, t.firsts = regrow(p, t.keys, room), regrow(p, t.totals, room), regrow(p, t.residues, room), regrow(p, t.firsts, room)
	t.slots.Return()
	t.slots = policy.Borrow[int32](p, slotsPerGroup*room)
	slots := t.slots.Data
	clear(slots)

	hashes := policy.Borrow[uint32](p, t.groups)
	defer hashes.Return()
	hash.Hashes(hashes.Data, t.keys.Data[:t.groups])
	for group, h := range hashes.Data {
		slot := uint(h) & uint(len(slots)-1)
		for slots[slot] != 0 {
			slot = (slot + 1) & uint(len(slots)-1)
		}
		slots[slot] = int32(group + 1)
	}
}

func regrow[T any](p policy.Policy, old policy.Loan[T], n int) policy.Loan[T] {
	defer old.Return()
	loan := policy.Borrow[T](p, n)
	copy(loan.Data, old.Data)
	return loan
}
