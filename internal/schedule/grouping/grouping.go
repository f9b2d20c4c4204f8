// Package grouping numbers the distinct keys of a column as they first appear,
// and indexes them for look-up.
//
// While the groups are few, each worker keeps its own dictionary, and those are
// merged (few.go). Otherwise the rows are split by hash into buckets whose
// dictionaries fit in cache (many.go). The numbers are the same either way.
package grouping

import (
	"errors"
	"math"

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
		return number(numbering{p, fn, keys, nil, idSlice[I](ids), firsts})
	}
	trial := policy.Borrow[I](p, len(ids))
	defer trial.Return()
	format, err := number(numbering{p, fn, keys, nil, idSlice[I](trial.Data), firsts})
	if err != nil {
		return nil, err
	}
	return format, p.Run(jobs.Builtin[I](fn, len(ids)), func(t policy.Tile) { copy(ids[t.Lo:t.Hi], trial.Data[t.Lo:t.Hi]) })
}

// A numbering is one call of Number, with the types of keys and ids put aside.
type numbering struct {
	policy policy.Policy
	fn     string
	keys   hashing.Keys
	format *hashing.Format
	ids    idColumn
	firsts FirstRows
}

var errCollision = errors.New("unequal keys have the same digest")

func number(n numbering) (*hashing.Format, error) {
	if err := once(n.policy, n.fn, func() { n.format = hashing.NewFormat(n.keys.Width()) }); err != nil {
		return nil, err
	}
	keys, digested := n.keys.(hashing.Digested)
	if !digested {
		return n.format, n.byCode()
	}
	var list List
	firsts, all := n.firsts, n.tiles()
	n.firsts = &list
	err := n.byCode()
	if err == nil && n.format.HasDigests() {
		err = n.confirm(keys, list.Rows)
	}
	if errors.Is(err, errCollision) {
		if err = n.policy.WithWorkers(1).Run(all, func(t policy.Tile) { keys.Enumerate(n.format, t.Lo, t.Hi) }); err == nil {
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
		return numberCodes[uint32, uint32](n)
	case 8:
		return numberCodes[uint64, uint64](n)
	case 16:
		return numberCodes[hashing.Code16, uint64](n)
	default:
		return numberCodes[hashing.Code32, uint64](n)
	}
}

func numberCodes[C hashing.Code, L link](n *numbering) error {
	if done, err := numberFew[C](n); done || err != nil {
		return err
	}
	return numberMany[C, L](n)
}

// confirm compares each key with the first of its group.
func (n *numbering) confirm(keys hashing.Digested, firstRows []int) error {
	return jobs.Try(n.policy, n.tiles(), func(lo, hi int) error {
		rows := policy.Borrow[int](n.policy, hi-lo)
		defer rows.Return()
		if n.ids.lookUp(rows.Data, lo, firstRows); !keys.Confirm(n.format, lo, rows.Data) {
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

func (n *numbering) tiles() policy.Job { return Tiles(n.fn, n.keys.Len()) }

// Tiles returns the job that hashes n rows, which pays for a worker sooner than other built-in work.
func Tiles(fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: tiling.Size(), MinPerWorker: 3 * tiling.Size()}
}

// once runs f as a launch, so that it waits for a stream's turn, and its panic is reported as a callback's.
func once(p policy.Policy, fn string, f func()) error {
	return p.Run(policy.Job{Name: fn, N: 1, TileSize: 1}, func(policy.Tile) { f() })
}

// eachBatch calls f on the codes of the rows [lo, hi), a batch at a time.
func eachBatch[C hashing.Code](p policy.Policy, keys hashing.Keys, format *hashing.Format, lo, hi int, f func(codes []C, row int)) {
	buffer := policy.Borrow[byte](p, hashing.BufferBytes)
	defer buffer.Return()
	for ; lo < hi; lo += hashing.Batch {
		f(raw.Slice[C](keys.Encode(format, buffer.Data, lo, min(lo+hashing.Batch, hi))), lo)
	}
}

// leastWidth is the narrowest code that can be overwritten by the link of one of n rows.
func leastWidth(n int) int {
	if n <= math.MaxInt32 {
		return 4
	}
	return 8
}
