package reduce

import (
	"math/bits"

	"github.com/godpp/godpp/internal/hashing"
	"github.com/godpp/godpp/internal/multisplit"
	"github.com/godpp/godpp/internal/tiling"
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
	firsts   policy.Loan[uint64] // each group's first row
}

func (t *groupTable[K, T]) firstRows() []uint64 { return t.firsts.Data[:t.groups] }

func (t *groupTable[K, T]) release() {
	t.slots.Return()
	t.keys.Return()
	t.totals.Return()
	t.residues.Return()
	t.firsts.Return()
}

// add takes in a bucket's rows, a chunk at a time: it finds their groups, then combines their values.
func (t *groupTable[K, T]) add(p policy.Policy, g *grouping[K, T], rows []groupRow[K, T], base int) {
	size := min(multisplit.ChunkLen/2, tiling.Size(), len(rows))
	keys, vals, hashes, groups := policy.Borrow[K](p, size), policy.Borrow[T](p, size), policy.Borrow[uint32](p, size), policy.Borrow[int32](p, size)
	defer keys.Return()
	defer vals.Return()
	defer hashes.Return()
	defer groups.Return()
	for ctx := p.Context(); len(rows) > 0 && ctx.Err() == nil; rows = rows[size:] {
		size = min(size, len(rows))
		if t.groups+size > len(t.keys.Data) {
			t.grow(p, g.hash, t.groups+size)
		}
		for i, row := range rows[:size] {
			keys.Data[i] = row.key
		}
		g.hash.Hashes(hashes.Data, keys.Data[:size])
		n := t.find(groups.Data, vals.Data, rows[:size], hashes.Data, base)
		g.op.Accumulate(t.totals.Data, t.residues.Data, groups.Data[:n], vals.Data)
	}
}

// find starts a group from each row that has a new key. It lists the groups
// and values of the other rows, and returns how many those are.
func (t *groupTable[K, T]) find(groups []int32, vals []T, rows []groupRow[K, T], hashes []uint32, base int) (n int) {
	slots, keys := t.slots.Data, t.keys.Data
	mask := uint(len(slots) - 1)
	for i, hash := range hashes[:len(rows)] {
		row := &rows[i]
		for slot := uint(hash); ; slot++ {
			group := slots[slot&mask] - 1
			if group < 0 {
				t.start(&slots[slot&mask], row, base)
				break
			}
			if keys[group] == row.key {
				groups[n], vals[n] = group, row.val
				n++
				break
			}
		}
	}
	return n
}

func (t *groupTable[K, T]) start(slot *int32, row *groupRow[K, T], base int) {
	var none T
	g := t.groups
	t.keys.Data[g], t.totals.Data[g], t.residues.Data[g], t.firsts.Data[g] = row.key, row.val, none, uint64(base+int(row.place))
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
