// Package grouping numbers the distinct keys of a column as they first appear,
// and indexes them for look-up.
//
// While the groups are few, each worker keeps its own dictionary, and those are
// merged (few.go). Otherwise the rows are split by hash into buckets whose
// dictionaries fit in cache (buckets.go, many.go). The numbers are the same either way.
// A sample chooses between the two, and the first gives way if that was wrong.
package grouping

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// FirstRows receives the row at which each group first appears.
type FirstRows interface {
	// Reserve comes first, with the number of groups.
	Reserve(groups int)
	// Put gives the rows of the groups from the given one on. Calls may run at once.
	Put(group int, rows []int)
}

// A List is FirstRows in a new slice.
type List struct{ Rows []int }

// Reserve implements FirstRows.
func (l *List) Reserve(groups int) { l.Rows = make([]int, groups) }

// Put implements FirstRows.
func (l *List) Put(group int, rows []int) { copy(l.Rows[group:], rows) }

// Number sets ids[i] to the group of row i, and returns the format of the codes that it compared.
// If I is too narrow for the groups, it writes nothing to ids or firsts. keys is from [Single] or [Combine].
func Number[I op.Integer](p policy.Policy, fn string, ids []I, keys hashing.Keys, firsts FirstRows) (*hashing.Format, error) {
	if check.Fits[I](fn, "ids", max(len(ids)-1, 0)) == nil {
		return number(p, fn, idSlice[I](ids), keys, firsts)
	}
	trial := policy.Borrow[I](p, len(ids))
	defer trial.Return()
	format, err := number(p, fn, idSlice[I](trial.Data), keys, firsts)
	if err != nil {
		return nil, err
	}
	return format, p.Run(jobs.Builtin[I](fn, len(ids)), func(t policy.Tile) { copy(ids[t.Lo:t.Hi], trial.Data[t.Lo:t.Hi]) })
}

// coded is a column of keys in one call, with the format of its codes.
type coded struct {
	policy policy.Policy
	fn     string
	keys   hashing.Keys
	format *hashing.Format
}

func newCoded(p policy.Policy, fn string, keys hashing.Keys) (coded, error) {
	c := coded{policy: p, fn: fn, keys: keys}
	err := once(p, fn, func() { c.format = hashing.NewFormat(keys.Width()) })
	return c, err
}

func (c coded) tiles() policy.Job { return Tiles(c.fn, c.keys.Len()) }

// A numbering is one call of Number, with the types of keys and ids put aside.
type numbering struct {
	coded
	ids    idColumn
	firsts FirstRows
}

var errCollision = errors.New("unequal keys have the same digest")

func number(p policy.Policy, fn string, ids idColumn, all hashing.Keys, firsts FirstRows) (*hashing.Format, error) {
	c, err := newCoded(p, fn, all)
	if err != nil {
		return nil, err
	}
	n := numbering{c, ids, firsts}
	keys, digested := all.(hashing.Digested)
	if !digested {
		return n.format, n.byCode()
	}
	var list List
	digests := policy.Borrow[atomic.Uint64](p, all.Len()/64+1)
	defer digests.Return()
	clear(digests.Data)
	n.firsts, n.format.Digests = &list, digests.Data
	defer func() { n.format.Digests = nil }()
	err = n.byCode()
	if err == nil && n.format.HasDigests() {
		err = n.confirm(keys, list.Rows)
	}
	if errors.Is(err, errCollision) {
		if err = n.policy.WithWorkers(1).Run(n.tiles(), func(t policy.Tile) { keys.Enumerate(n.format, t.Lo, t.Hi) }); err == nil {
			err = n.byCode()
		}
	}
	if err != nil {
		return nil, err
	}
	n.firsts = firsts
	return n.format, n.deliver(list.Rows)
}

// byCode numbers the distinct codes.
func (n *numbering) byCode() error {
	switch n.format.Width {
	case 4:
		return numberCodes[uint32, int32](n)
	case 8:
		return numberCodes[uint64, int64](n)
	case 16:
		return numberCodes[hashing.Code16, int64](n)
	case 32:
		return numberCodes[hashing.Code32, int64](n)
	default:
		return numberCodes[hashing.Code64, int64](n)
	}
}

func numberCodes[C hashing.Code, N int32 | int64](n *numbering) error {
	s, err := takeSample[C](n.coded)
	if err != nil {
		return err
	}
	if done, err := numberFew[C](n, s.groups); done || err != nil {
		return err
	}
	return numberMany[C, N](n, s.heavy)
}

// confirm compares each key that has a digest with the first of its group.
func (n *numbering) confirm(keys hashing.Digested, firstRows []int) error {
	return jobs.Try(n.policy, n.tiles(), func(lo, hi int) error {
		loan := policy.Borrow[int](n.policy, 2*(hi-lo))
		defer loan.Return()
		rows, firsts := placeSet(n.format.Digests).list(loan.Data[:0], lo, hi), loan.Data[hi-lo:]
		if n.ids.lookUp(firsts, rows, firstRows); !keys.Confirm(rows, firsts) {
			return errCollision
		}
		return nil
	})
}

// deliver hands over all the first rows.
func (n *numbering) deliver(rows []int) error {
	n.firsts.Reserve(len(rows))
	return n.policy.Run(jobs.Builtin[int](n.fn, len(rows)), func(t policy.Tile) { n.firsts.Put(t.Lo, rows[t.Lo:t.Hi]) })
}

// Tiles returns the job that hashes n rows, which pays for a worker sooner than other built-in work.
func Tiles(fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: tiling.Size(), MinPerWorker: 3 * tiling.Size()}
}

// once runs f as a launch, so that it waits for a stream's turn, and its panic is reported as a callback's.
func once(p policy.Policy, fn string, f func()) error {
	return p.Run(policy.Job{Name: fn, N: 1, TileSize: 1}, func(policy.Tile) { f() })
}

// eachBatch calls f on the codes of the rows [lo, hi), a batch at a time.
func eachBatch[C hashing.Code](c coded, lo, hi int, f func(codes []C, row int)) {
	buffer := policy.Borrow[byte](c.policy, hashing.BufferBytes)
	defer buffer.Return()
	for ; lo < hi; lo += hashing.Batch {
		f(raw.Slice[C](c.keys.Encode(c.format, buffer.Data, lo, min(lo+hashing.Batch, hi))), lo)
	}
}

// leastWidth is the narrowest code whose memory can hold the number of one of n groups.
func leastWidth(n int) int {
	if n <= math.MaxInt32 {
		return 4
	}
	return 8
}
