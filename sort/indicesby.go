package sort

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// IndicesBy sets dst to the numbers of a table's rows in the order of the first column, with ties
// in the order of the next, and so on. Rows that tie in all keep their order. It is SQL's ORDER BY.
// The columns are as long as dst, do not overlap it, and are left alone.
//
// It packs as many columns as their ranges allow into one key, sorts that, and goes on only with
// the rows that tie. Scratch memory is 9 to 20 bytes a row for numbers, and up to about 80 with strings.
// A GPU takes columns of numbers with no nulls, and sorts once for each.
func IndicesBy[I op.Integer](p policy.Policy, dst []I, columns ...Column) error {
	const fn = "sort.IndicesBy"
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("dst", dst)), check.Fits[I](fn, "dst", max(len(dst)-1, 0))); err != nil {
		return err
	}
	for i, c := range columns {
		if err := c.check(p, fn, columnName(i), len(dst), raw.Slice[byte](dst)); err != nil {
			return err
		}
	}
	if p.IsGPU() {
		return indicesByOnGPU(p, fn, backend.Named("dst", dst), columns)
	}
	return withOrder(p, fn, len(dst), columns, func(words []uint64, rowMask uint64) error {
		return p.Run(jobs.Builtin[uint64](fn, len(dst)), func(t policy.Tile) {
			tile := dst[t.Lo:t.Hi]
			for i, word := range words[t.Lo:t.Hi] {
				tile[i] = I(word & rowMask)
			}
		})
	})
}

// KeysWide stably sorts byte slices, arrays of 16 bytes or times. It takes
// the scratch memory of [IndicesBy], and one copy of keys.
func KeysWide[K WideKey](p policy.Policy, keys []K) error {
	return sortByColumn(p, "sort.KeysWide", "keys", keys, AscWide(keys))
}

// KeysWideDescending is [KeysWide] with the greatest first.
func KeysWideDescending[K WideKey](p policy.Policy, keys []K) error {
	return sortByColumn(p, "sort.KeysWideDescending", "keys", keys, DescWide(keys))
}

// ByWide is [By] for a key that is a byte slice, an array of 16 bytes or a time.
// It takes the scratch memory of [IndicesBy], and one copy of xs and of the keys.
func ByWide[T any, K WideKey](p policy.Policy, xs []T, key func(T) K) error {
	return sortByWide(p, "sort.ByWide", xs, key, AscWide[K])
}

// ByWideDescending is [ByWide] with the greatest key first.
func ByWideDescending[T any, K WideKey](p policy.Policy, xs []T, key func(T) K) error {
	return sortByWide(p, "sort.ByWideDescending", xs, key, DescWide[K])
}

func sortByWide[T any, K WideKey](p policy.Policy, fn string, xs []T, key func(T) K, asColumn func([]K) Column) error {
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("xs", xs), jobs.Func("key", key)), check.NotNil(fn, "key", key == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.NoForm(fn)
	}
	keys, keyOf := policy.Borrow[K](p, len(xs)), callback.Of(key)
	defer keys.Return()
	if err := p.Run(jobs.Callback[T](fn, len(xs)), func(t policy.Tile) { callback.Map(keyOf, keys.Data[t.Lo:t.Hi], xs[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	return sortByColumn(p, fn, "xs", xs, asColumn(keys.Data))
}

// sortByColumn sorts the named slice by c, which may refer to it.
func sortByColumn[T any](p policy.Policy, fn, name string, xs []T, c Column) error {
	if err := jobs.Reach(p, fn, jobs.Slice(name, xs)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.NoForm(fn)
	}
	return withOrder(p, fn, len(xs), []Column{c}, func(words []uint64, rowMask uint64) error {
		if err := p.Run(jobs.Builtin[uint64](fn, len(words)), func(t policy.Tile) {
			for i := t.Lo; i < t.Hi; i++ {
				words[i] &= rowMask
			}
		}); err != nil {
			return err
		}
		return reorder(p, fn, xs, make([]struct{}, len(xs)), words)
	})
}
