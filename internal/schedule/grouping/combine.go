package grouping

import (
	"math"

	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Single returns a slice as the keys for [Number].
func Single[K comparable](keys []K) hashing.Keys {
	return alone(hashing.Of(keys), leastWidth(len(keys)))
}

// alone pads one column to the width of a code. It reads no key.
func alone(keys hashing.Keys, least int) hashing.Keys {
	if _, digested := keys.(hashing.Digested); digested {
		return keys
	}
	return hashing.Concat(least, hashing.Field{Keys: keys})
}

// Combine calls use with fields of equal length as one column of keys for [Number].
//
// Fields lie side by side in a code. One that has digests is first replaced by
// its own group numbers, and so are those so far when a code is full.
func Combine(p policy.Policy, fn string, fields []hashing.Field, use func(hashing.Keys) error) error {
	if fields[0].Keys.Len() <= math.MaxInt32 {
		return combine[uint32](p, fn, fields, use)
	}
	return combine[uint64](p, fn, fields, use)
}

func combine[I op.Integer](p policy.Policy, fn string, fields []hashing.Field, use func(hashing.Keys) error) (err error) {
	n := fields[0].Keys.Len()
	if len(fields) == 1 && !fields[0].Nullable() {
		return use(alone(fields[0].Keys, leastWidth(n)))
	}
	var loans []policy.Loan[I]
	defer func() {
		for _, loan := range loans {
			loan.Return()
		}
	}()
	numbered := func(keys hashing.Keys) hashing.Keys {
		ids := policy.Borrow[I](p, n)
		loans = append(loans, ids)
		if err == nil {
			_, err = Number(p, fn, ids.Data, keys, discard{})
		}
		return hashing.Of(ids.Data)
	}
	var packed []hashing.Field
	for _, field := range fields {
		if _, digested := field.Keys.(hashing.Digested); digested {
			field.Keys = numbered(field.Keys)
		}
		if hashing.Width(packed...)+hashing.Width(field) > hashing.MaxConcat {
			packed = []hashing.Field{{Keys: numbered(hashing.Concat(leastWidth(n), packed...))}}
		}
		if packed = append(packed, field); err != nil {
			return err
		}
	}
	return use(hashing.Concat(leastWidth(n), packed...))
}

// discard is the FirstRows that keeps nothing.
type discard struct{}

func (discard) Reserve(int)    {}
func (discard) Put(int, []int) {}

// Queries returns a slice as the queries for an [Index].
func Queries[K comparable](keys []K) hashing.Keys { return alone(hashing.Of(keys), leastWidth(0)) }
