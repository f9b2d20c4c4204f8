package sort

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/kernel/ordering"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// A Column is keys with a direction, for [IndicesBy]. Make one with [Asc], [AscPacked],
// [AscWide] or their Desc forms. It refers to its data, and copies nothing.
type Column struct {
	length       int
	fields       []ordering.Field
	valid        column.Bitmap
	descending   bool
	nullsLast    bool
	keys         backend.Array                                // the offsets, for packed strings
	text         []byte                                       // of packed strings
	checkOffsets func(p policy.Policy, fn, name string) error // nil but for packed strings
}

// WideKey is the keys that have an order but no < operator. Bytes, such as a UUID's, are
// ordered as by [bytes.Compare]. Times are ordered as by [time.Time.Compare], but always by the wall clock.
type WideKey interface {
	~[]byte | ~[16]byte | time.Time
}

// Asc returns numbers or strings as a column that is ordered with the least first.
func Asc[K cmp.Ordered](keys []K) Column {
	return newColumn(backend.Of(keys), len(keys), ordering.Ordered(keys))
}

// Desc is [Asc] with the greatest first.
func Desc[K cmp.Ordered](keys []K) Column { return Asc(keys).reversed() }

// AscPacked is [Asc] for packed strings. A function that takes it refuses bad offsets.
func AscPacked[O column.Offset](keys column.Strings[O]) Column {
	c := newColumn(backend.Of(keys.Offsets), keys.Len(), ordering.Field{Text: keys.At})
	c.text = keys.Bytes
	c.checkOffsets = func(p policy.Policy, fn, name string) error { return segments.CheckStrings(p, fn, name, keys) }
	return c
}

// DescPacked is [AscPacked] with the greatest first.
func DescPacked[O column.Offset](keys column.Strings[O]) Column { return AscPacked(keys).reversed() }

// AscWide is [Asc] for byte slices, arrays of 16 bytes and times.
func AscWide[K WideKey](keys []K) Column {
	switch array := backend.Of(keys); array.Kind {
	case reflect.Slice:
		return newColumn(array, len(keys), ordering.Bytes(raw.Slice[[]byte](keys)))
	case reflect.Array:
		return newColumn(array, len(keys), ordering.Arrays(raw.Slice[[16]byte](keys))...)
	default:
		return newColumn(array, len(keys), ordering.Times(raw.Slice[time.Time](keys))...)
	}
}

// DescWide is [AscWide] with the greatest first.
func DescWide[K WideKey](keys []K) Column { return AscWide(keys).reversed() }

// NullsFirst returns c with a null in each row that has a zero in valid. Nulls come before
// all keys in either direction, and are equal to each other, whatever lies under them.
func (c Column) NullsFirst(valid column.Bitmap) Column {
	c.valid, c.nullsLast = valid, false
	return c
}

// NullsLast is [Column.NullsFirst] with the nulls after all keys.
func (c Column) NullsLast(valid column.Bitmap) Column {
	c.valid, c.nullsLast = valid, true
	return c
}

func newColumn(keys backend.Array, length int, fields ...ordering.Field) Column {
	return Column{length: length, fields: fields, valid: column.Ones(length), keys: keys}
}

func (c Column) reversed() Column {
	c.descending = true
	return c
}

// fieldsOf returns all that the columns order by, the leading field first.
func fieldsOf(columns []Column) (fields []ordering.Field) {
	for _, c := range columns {
		if c.valid.Bytes != nil {
			nulls := ordering.Bits(c.valid)
			nulls.Descending = c.nullsLast
			fields = append(fields, nulls)
		}
		for _, f := range c.fields {
			f.Descending, f.Valid = c.descending, c.valid
			fields = append(fields, f)
		}
	}
	return fields
}

func columnName(i int) string { return "columns[" + strconv.Itoa(i) + "]" }

// check refuses a column that is malformed, does not have n rows, or overlaps the bytes of dst. It reads no key.
func (c Column) check(p policy.Policy, fn, name string, n int, dst []byte) error {
	if c.fields == nil {
		return check.Invalid(fn, "%s is the zero Column", name)
	}
	if c.length != n {
		return check.Invalid(fn, "%s has %d keys but len(dst) is %d", name, c.length, n)
	}
	memory := [][]byte{c.keys.Bytes, c.text}
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice(name, c.keys.Bytes), jobs.Slice(name, c.text)),
		masked.Check(p, fn, "the bitmap of "+name, c.valid, name, n),
	); err != nil {
		return err
	}
	if slices.ContainsFunc(append(memory, masks.Used(c.valid)), func(m []byte) bool { return raw.Overlap(dst, m) }) {
		return check.Invalid(fn, "dst overlaps %s", name)
	}
	return nil
}
