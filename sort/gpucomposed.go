package sort

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
)

// This file has the functions that run on a GPU as a series of its sorts and gathers.

// withResident gives use an array of like's type, length and name on the card.
func withResident(p policy.Policy, fn string, like backend.Array, use func(backend.Array) error) (err error) {
	if like.Address, err = backend.To(p, fn).Alloc(like.Elem, like.Len); err != nil {
		return err
	}
	like.Bytes = raw.SliceAt[byte](like.Address, like.Len*like.Size)
	defer func() { err = check.First(err, backend.To(p, fn).Free(like)) }()
	return use(like)
}

// indicesByOnGPU sorts the row numbers stably by each column, from the last to the first.
func indicesByOnGPU(p policy.Policy, fn string, dst backend.Array, columns []Column) error {
	for i, c := range columns {
		if isNumbers := len(c.fields) == 1 && c.fields[0].Text == nil; !isNumbers || c.valid.Bytes != nil {
			return backend.Unsupported(fn, "%s is not of numbers, or has a bitmap of nulls: use policy.Par", columnName(i))
		}
	}
	return withResident(p, fn, dst, func(order backend.Array) error {
		if err := backend.To(p, fn).Sequence(order, 0, 1); err != nil {
			return err
		}
		for i, c := range slices.Backward(columns) {
			c.keys.Name = columnName(i)
			if err := withResident(p, fn, c.keys, func(keys backend.Array) error {
				if err := backend.To(p, fn).Gather(keys, c.keys, order); err != nil {
					return err
				}
				return backend.To(p, fn).Sort(backend.Pairs{Keys: keys, Vals: order}, c.descending)
			}); err != nil {
				return err
			}
		}
		return backend.To(p, fn).Copy(dst, order)
	})
}

func kthManyOnGPU(p policy.Policy, fn string, dst, keys, ranks backend.Array) error {
	if err := keys.NeedPlain(fn, keys.Name); err != nil {
		return err
	}
	return withResident(p, fn, keys, func(sorted backend.Array) error {
		if err := backend.To(p, fn).Copy(sorted, keys); err != nil {
			return err
		}
		if err := backend.To(p, fn).Sort(backend.Pairs{Keys: sorted}, false); err != nil {
			return err
		}
		return backend.To(p, fn).Gather(dst, sorted, ranks)
	})
}
