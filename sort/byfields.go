package sort

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/fields"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// This file sorts by radix in place of a compiled comparator that only compares fields.
// The sorts are on erased types, so that they are not compiled again for each user's element.

// sortByFields stably sorts keys and vals. If it is not done, it has changed neither.
func sortByFields[K, V any](p policy.Policy, fn string, keys []K, vals []V, cmp func(a, b K) int) (done bool, err error) {
	entry, _, _ := registry.Find(cmp)
	if few := len(keys) <= min(64, tiling.Size()); entry == nil || len(entry.Keys) == 0 || few || uint64(len(keys)) > math.MaxUint32 {
		return false, nil
	}
	s := fieldSort{p, request{name: fn}, raw.RecordsOf(keys)}
	words := fields.Words(reflect.TypeFor[K](), entry.Keys)
	if len(words) == 1 && !words[0].IsString() && raw.SizeOf[V]() == 0 && !raw.HasPointers[K]() && raw.Address(keys)%8 == 0 {
		switch raw.SizeOf[K]() {
		case 4:
			return s.move4(words[0], raw.Slice[uint32](keys))
		case 8:
			return s.move8(words[0], raw.Slice[uint64](keys))
		case 16:
			return s.move16(words[0], raw.Slice[doubleWord](keys))
		}
	}
	rows := policy.Borrow[uint32](p, len(keys))
	defer rows.Return()
	if done, err = s.order(words, rows.Data); !done {
		return false, err
	}
	return true, reorder(p, fn, keys, vals, rows.Data)
}

// reorder moves row rows[i] to place i.
func reorder[K, V any, R uint32 | uint64](p policy.Policy, fn string, keys []K, vals []V, rows []R) error {
	spareKeys, spareVals := policy.Borrow[K](p, len(rows)), policy.Borrow[V](p, len(rows))
	defer spareKeys.Return()
	defer spareVals.Return()
	job := jobs.Builtin[K](fn, len(rows))
	if err := p.Run(job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			spareKeys.Data[i], spareVals.Data[i] = keys[rows[i]], vals[rows[i]]
		}
	}); err != nil {
		return err
	}
	return jobs.Commit(p, job, func(t policy.Tile) {
		copy(keys[t.Lo:t.Hi], spareKeys.Data[t.Lo:])
		copy(vals[t.Lo:t.Hi], spareVals.Data[t.Lo:])
	})
}

// A doubleWord is a struct, since Go keeps one in registers and an array in memory.
type doubleWord struct{ Low, High uint64 }

type fieldSort struct {
	p       policy.Policy
	r       request
	records raw.Records
}

//go:noinline
func (s fieldSort) move4(w fields.Word, vals []uint32) (bool, error) {
	return moveByWord(s, w, vals, nil)
}

//go:noinline
func (s fieldSort) move8(w fields.Word, vals []uint64) (bool, error) {
	return moveByWord(s, w, vals, nil)
}

//go:noinline
func (s fieldSort) move16(w fields.Word, vals []doubleWord) (bool, error) {
	return moveByWord(s, w, vals, nil)
}

// order sets rows to the records' numbers in sorted order, by a stable sort on each word from the last.
func (s fieldSort) order(words []fields.Word, rows []uint32) (done bool, err error) {
	err = s.p.Run(jobs.Builtin[uint32](s.r.name, len(rows)), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			rows[i] = uint32(i)
		}
	})
	done = err == nil
	for _, w := range slices.Backward(words) {
		switch s.r.descending = w.IsString() && w[0].Descending; {
		case !done:
		case w.IsString():
			done, err = moveBy(s, rows, func(dst []string, lo int) bool { return raw.Fields(dst, s.records, w[0].Path, rows, lo) })
		default:
			done, err = moveByWord(s, w, rows, rows)
		}
	}
	return done, err
}

// moveByWord sorts vals by a word of the records that rows lists, or of all in turn if it is nil.
func moveByWord[V any](s fieldSort, w fields.Word, vals []V, rows []uint32) (done bool, err error) {
	if w.Bits() <= 32 {
		return moveBy(s, vals, func(dst []uint32, lo int) bool { return fields.Pack(dst, w, s.records, rows, lo) })
	}
	return moveBy(s, vals, func(dst []uint64, lo int) bool { return fields.Pack(dst, w, s.records, rows, lo) })
}

// moveBy sorts vals by the keys that load makes a tile at a time, unless it reports false.
func moveBy[K cmp.Ordered, V any](s fieldSort, vals []V, load func(dst []K, lo int) bool) (done bool, err error) {
	keys := policy.Borrow[K](s.p, len(vals))
	defer keys.Return()
	failed, err := jobs.Find(s.p, jobs.Builtin[K](s.r.name, len(vals)), func(lo, hi int) int {
		if load(keys.Data[lo:hi], lo) {
			return -1
		}
		return 0
	})
	if failed < 0 && err == nil {
		err = sortRows(s.p, s.r, keys.Data, vals)
	}
	return failed < 0 && err == nil, err
}
