// Package hashmap builds and searches hash tables in bulk, and joins unsorted keys.
// It is CUDPP's hash table, in all three forms.
//
// A table maps a key to the rows that held it, so the values stay in their own
// columns, and vector.Gather or vector.GatherOr fetches them.
//
// Keys are equal as in a map: -0 matches +0, and a NaN matches nothing. As in SQL, a null matches nothing either.
// Every table has a random seed, so the expected work is linear for any keys. No result depends on the seed.
package hashmap

import (
	"math"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A Table maps each key of a column to its rows. It does not refer to that column, and
// never changes, so any number of goroutines may search it. The zero Table is refused.
type Table[K comparable] struct {
	rowLists
	index grouping.Index
	keys  policy.Loan[K] // of the groups, if a match of codes must be confirmed
}

// Build returns the table of keys, of which there are fewer than 2^31.
// For each distinct key a large table holds up to 36 bytes for a number and 48 to 160 for a string, and a copy of a key of
// another type. If keys repeat, it also holds 4 bytes for each row and each distinct key.
// Scratch memory is as for reduce.GroupIDs, with 16 bytes a row and up to two copies of the keys.
func Build[K comparable](p policy.Policy, keys []K) (*Table[K], error) {
	return buildLasting(p, "hashmap.Build", keys, column.Ones(len(keys)))
}

// BuildMasked is [Build] for the rows that have a one in mask, such as those that are not null.
func BuildMasked[K comparable](p policy.Policy, keys []K, mask column.Bitmap) (*Table[K], error) {
	return buildLasting(p, "hashmap.BuildMasked", keys, mask)
}

func buildLasting[K comparable](p policy.Policy, fn string, keys []K, mask column.Bitmap) (*Table[K], error) {
	s := side[K]{"keys", "mask", keys, mask}
	if err := check.First(s.check(p, fn), s.checkIndexable(fn)); err != nil {
		return nil, err
	}
	t := new(Table[K])
	if err := t.build(grouping.Lender{Policy: p, Lasting: true}, fn, s, true); err != nil {
		return nil, err
	}
	return t, nil
}

// Len returns the number of distinct keys. Each NaN is one, as in a map.
func (t *Table[K]) Len() int { return t.groups }

// Lookup sets dst[i] to the first row of t that has the key keys[i], or to -1. dst is as long
// as keys, and does not overlap it. I is signed, and holds every row of t. It takes no scratch memory but a tile's.
func Lookup[I op.Integer, K comparable](p policy.Policy, dst []I, t *Table[K], keys []K) error {
	return lookup(p, "hashmap.Lookup", dst, t, keys, column.Ones(len(keys)))
}

// LookupMasked is [Lookup], with -1 for each key that has a zero in mask.
func LookupMasked[I op.Integer, K comparable](p policy.Policy, dst []I, t *Table[K], keys []K, mask column.Bitmap) error {
	return lookup(p, "hashmap.LookupMasked", dst, t, keys, mask)
}

func lookup[I op.Integer, K comparable](p policy.Policy, fn string, dst []I, t *Table[K], keys []K, mask column.Bitmap) error {
	queries := side[K]{"keys", "mask", keys, mask}
	if err := check.First(t.check(fn), queries.check(p, fn)); err != nil {
		return err
	}
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst)),
		check.SameLen(fn, "dst", dst, "keys", keys),
		checkApart(fn, "dst", dst, queries),
		checkRows[I](fn, "dst", t.length, true),
	); err != nil {
		return err
	}
	return p.Run(grouping.Tiles(fn, len(keys)), func(tile policy.Tile) {
		ids := policy.Borrow[int32](p, tile.Hi-tile.Lo)
		defer ids.Return()
		t.find(p, ids.Data, queries, tile.Lo)
		t.toFirstRows(ids.Data)
		grouping.Convert(dst[tile.Lo:], ids.Data)
	})
}

// LookupAll is [Join] of keys with the column that t was built from. It returns each index i
// of keys with each row of t that has that key, in order of i and then row.
func LookupAll[I op.Integer, K comparable](p policy.Policy, dstIndices, dstRows []I, t *Table[K], keys []K) ([]I, []I, error) {
	return lookupAll(p, "hashmap.LookupAll", dstIndices, dstRows, t, keys, column.Ones(len(keys)))
}

// LookupAllMasked is [LookupAll] for the keys that have a one in mask.
func LookupAllMasked[I op.Integer, K comparable](p policy.Policy, dstIndices, dstRows []I, t *Table[K], keys []K, mask column.Bitmap) ([]I, []I, error) {
	return lookupAll(p, "hashmap.LookupAllMasked", dstIndices, dstRows, t, keys, mask)
}

func lookupAll[I op.Integer, K comparable](p policy.Policy, fn string, dstIndices, dstRows []I, t *Table[K], keys []K, mask column.Bitmap) ([]I, []I, error) {
	if err := t.check(fn); err != nil {
		return nil, nil, err
	}
	j := joiner[I, K]{policy: p, fn: fn, names: [2]string{"dstIndices", "dstRows"}, dstA: dstIndices, dstB: dstRows, a: side[K]{"keys", "mask", keys, mask}}
	if err := j.check(t.length); err != nil {
		return nil, nil, err
	}
	return j.pairs(t)
}

func (t *Table[K]) check(fn string) error {
	if t == nil || t.index == nil {
		return check.Invalid(fn, "t is nil or the zero Table: use hashmap.Build")
	}
	return nil
}

// find sets ids to the groups of the queries from row lo on, or to -1.
func (t *Table[K]) find(p policy.Policy, ids []int32, queries side[K], lo int) {
	t.index.Find(p, ids, grouping.Queries(queries.keys), lo)
	if queries.mask.Bytes != nil {
		aligned := policy.Borrow[byte](p, masks.ByteLen(len(ids)))
		defer aligned.Return()
		masks.Widen(ids, raw.Slice[uint32](ids), masks.Aligned(aligned.Data, queries.mask, lo, lo+len(ids)), -1, 0)
	}
	if known := t.keys.Data; known != nil {
		for i, id := range ids {
			if id >= 0 && known[id] != queries.keys[lo+i] {
				ids[i] = -1
			}
		}
	}
}

// isFound is the test for an id that is not -1.
var isFound = kernel.NewInterval[int32](0, math.MaxInt32, true)

// A side is a column of keys, and a mask of the rows that take part.
type side[K comparable] struct {
	name, maskName string
	keys           []K
	mask           column.Bitmap
}

func (s side[K]) check(p policy.Policy, fn string) error {
	return check.First(jobs.Reach(p, fn, jobs.Slice(s.name, s.keys)), masked.Check(p, fn, s.maskName, s.mask, s.name, len(s.keys)))
}

func (s side[K]) checkIndexable(fn string) error {
	if len(s.keys) > grouping.MaxIndexed {
		return check.Invalid(fn, "len(%s) is %d, past the limit of %d rows in a table", s.name, len(s.keys), grouping.MaxIndexed)
	}
	return nil
}

// checkApart refuses an output that overlaps a side, which has been checked.
func checkApart[I any, K comparable](fn, name string, dst []I, s side[K]) error {
	return check.First(check.Disjoint(fn, name, dst, s.name, s.keys), check.Disjoint(fn, name, dst, s.maskName, masks.Used(s.mask)))
}

// checkRows refuses a type that cannot hold each of n rows, and -1 if one may be missing.
func checkRows[I op.Integer](fn, name string, n int, missing bool) error {
	if missing && ^I(0) > 0 {
		return check.Invalid(fn, "the element type of %s, %T, cannot hold -1", name, I(0))
	}
	return check.Fits[I](fn, name, max(n-1, 0))
}
