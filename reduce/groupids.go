package reduce

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// GroupIDs sets ids[i] to the number of the group of row i, and returns the first row of each group.
// Rows that are equal in every column are a group, and groups are numbered from 0 as they first appear.
// Keys are equal as in a map: -0 equals +0, and every NaN is a key of its own.
//
// Any number of aggregates can then share the grouping, through [ByIndex] and its
// like, and vector.Gather by firstRows gives the groups' keys.
//
// Every column is as long as ids, which overlaps none. I need only hold the last group's
// number. A narrow one makes the aggregates faster, and one too narrow is refused.
//
// The expected work is O(n) for any keys, and every core is used even if one key has most rows.
// Scratch memory is a table for each worker while the groups are few. With many it is
// nine bits a row and a copy of the keys, in which a string takes 16, 32 or 64 bytes.
// Among several columns, each that is not of numbers takes 4 more bytes a row.
func GroupIDs[I op.Integer](p policy.Policy, ids []I, columns ...KeyColumn) (firstRows []int, err error) {
	const fn = "reduce.GroupIDs"
	if err := jobs.Reach(p, fn, jobs.Slice("ids", ids)); err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, check.Invalid(fn, "there are no columns")
	}
	if columns[0].length != len(ids) {
		return nil, check.Invalid(fn, "columns[0] has %d keys but len(ids) is %d", columns[0].length, len(ids))
	}
	if err := checkColumns(p, fn, columns, "ids", raw.Slice[byte](ids)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return groupIDsOnGPU(p, fn, ids, columns)
	}
	fields := make([]hashing.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	var firsts grouping.List
	if err := grouping.Combine(p, fn, fields, func(keys hashing.Keys) error {
		_, err := grouping.Number(p, fn, ids, keys, &firsts)
		return err
	}); err != nil {
		return nil, err
	}
	return firsts.Rows, nil
}
