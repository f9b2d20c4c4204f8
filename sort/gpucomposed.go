package sort

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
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

// selectInSegmentsOnGPU sorts a copy of each segment, and gathers the start of each. The host lists those places, from the offsets.
func selectInSegmentsOnGPU[T any, I op.Integer](p policy.Policy, r request, dst []T, dstOffsets []I, keys backend.Array, offsets []I, k int, wantsIndices bool) ([]T, error) {
	if err := keys.NeedPlain(r.name, keys.Name); err != nil {
		return nil, err
	}
	to, host := func() backend.Backend { return backend.To(p, r.name) }, policy.Par.WithContext(p.Context())
	starts, bounds := make([]I, len(offsets)), make([]I, len(offsets))
	if err := to().Copy(backend.Of(starts), backend.Named("offsets", offsets)); err != nil {
		return nil, err
	}
	if err := segments.CheckOffsets(host, r.name, starts, "keys", keys.Len); err != nil {
		return nil, err
	}
	total, err := boundResults(host, r.name, bounds, starts, k)
	if err != nil {
		return nil, err
	}
	if _, isResident := resident.Find(raw.Address(dst)); isResident && total > cap(dst) {
		return nil, check.Invalid(r.name, "the result has %d elements, but dst is on the GPU, where it cannot grow past its capacity of %d", total, cap(dst))
	}
	places := make([]int, total)
	if err := host.Run(jobs.Builtin[I](r.name, max(len(starts)-1, 0)), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			for j := range int(bounds[i+1] - bounds[i]) {
				places[int(bounds[i])+j] = int(starts[i]) + j
			}
		}
	}); err != nil {
		return nil, err
	}
	dst = kernel.Grow(dst, total)
	selectFrom := func(rows backend.Pairs, result backend.Array) error {
		if err := to().Copy(rows.Keys, keys); err != nil {
			return err
		}
		if err := to().SortSegments(rows, backend.Named("offsets", offsets), r.descending); err != nil {
			return err
		}
		return to().Gather(backend.Named("dst", dst), result, backend.Of(places))
	}
	if err := withResident(p, r.name, keys, func(sorted backend.Array) error {
		if !wantsIndices {
			return selectFrom(backend.Pairs{Keys: sorted}, sorted)
		}
		return withResident(p, r.name, backend.Array{Elem: backend.ElemOf[I](), Name: "dst", Len: keys.Len}, func(indices backend.Array) error {
			if err := to().Sequence(indices, 0, 1); err != nil {
				return err
			}
			return selectFrom(backend.Pairs{Keys: sorted, Vals: indices}, indices)
		})
	}); err != nil {
		return nil, err
	}
	return dst, to().Copy(backend.Named("dstOffsets", dstOffsets), backend.Of(bounds))
}
