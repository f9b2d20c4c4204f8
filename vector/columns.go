package vector

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A Column ties a slice to one field of a row type. Make one with [Field].
type Column[Row any] struct {
	memory   []byte // of the slice, to find overlaps
	length   int
	field    jobs.Argument
	fromRows func(rows []Row, lo int)
	toRows   func(rows []Row, lo int)
	describe func() backend.Column
}

// Field returns the column that keeps in values the field that field points to.
// field is called concurrently, once for each row in each copy.
func Field[Row, T any](values []T, field func(*Row) *T) Column[Row] {
	if field == nil {
		return Column[Row]{}
	}
	return Column[Row]{
		memory:   raw.Slice[byte](values),
		length:   len(values),
		field:    jobs.Func("a column's function", field),
		fromRows: func(rows []Row, lo int) { callback.Get(callback.Of(field), values[lo:], rows) },
		toRows:   func(rows []Row, lo int) { callback.Set(callback.Of(field), rows, values[lo:]) },
		describe: func() backend.Column {
			return backend.Column{Array: backend.Named("a column", values), Field: backend.FuncOf("a column's function", field)}
		},
	}
}

// ToColumns copies fields of an array of structs to one slice each, in one pass
// over the rows. Every column is as long as rows, and none overlap.
func ToColumns[Row any](p policy.Policy, columns []Column[Row], rows []Row) error {
	const fn = "vector.ToColumns"
	extents := make([]extent, len(columns))
	for i, c := range columns {
		extents[i] = extent{raw.Address(c.memory), i}
	}
	extents = slices.DeleteFunc(extents, func(e extent) bool { return len(columns[e.index].memory) == 0 })
	slices.SortFunc(extents, byStart)
	for k := 1; k < len(extents); k++ {
		if i, j := extents[k-1].index, extents[k].index; raw.Overlap(columns[i].memory, columns[j].memory) {
			return check.Invalid(fn, "columns[%d] overlaps columns[%d]", min(i, j), max(i, j))
		}
	}
	return eachColumn(p, fn, rows, columns, false)
}

// FromColumns is the reverse of [ToColumns]. Fields that have no column are left alone.
func FromColumns[Row any](p policy.Policy, rows []Row, columns []Column[Row]) error {
	return eachColumn(p, "vector.FromColumns", rows, columns, true)
}

func eachColumn[Row any](p policy.Policy, fn string, rows []Row, columns []Column[Row], toRows bool) error {
	for i, c := range columns {
		switch {
		case c.toRows == nil:
			return check.Invalid(fn, "columns[%d] is the zero Column, or was made from a nil function", i)
		case c.length != len(rows):
			return check.Invalid(fn, "columns[%d] has %d elements but len(rows) is %d", i, c.length, len(rows))
		case raw.Overlap(c.memory, rows):
			return check.Invalid(fn, "columns[%d] overlaps rows", i)
		}
		if err := jobs.Reach(p, fn, jobs.Slice("rows", rows), jobs.Slice("a column", c.memory), c.field); err != nil {
			return err
		}
	}
	if p.IsGPU() {
		return columnsOnGPU(p, fn, rows, columns, toRows)
	}
	return p.Run(jobs.Callback[Row](fn, len(rows)), func(t policy.Tile) {
		for i := range columns {
			move := columns[i].fromRows
			if toRows {
				move = columns[i].toRows
			}
			move(rows[t.Lo:t.Hi], t.Lo)
		}
	})
}

func columnsOnGPU[Row any](p policy.Policy, fn string, rows []Row, columns []Column[Row], toRows bool) error {
	described := make([]backend.Column, len(columns))
	for i, c := range columns {
		described[i] = c.describe()
	}
	return backend.To(p, fn).MoveColumns(backend.Named("rows", rows), described, toRows)
}
