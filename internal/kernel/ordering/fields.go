// Package ordering holds the tile kernels that sort rows by several columns.
//
// A column is one or two [Field] values. A row is sorted as a word, which has its
// number in the low bits and as many bits of its fields as fit above them.
package ordering

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/radix"
)

// Rows lists row numbers: those under Mask in each of Words, or if that is nil, all from First on.
type Rows struct {
	Words []uint64
	Mask  uint64
	First int
}

// At returns row number i of the list.
func (r Rows) At(i int) int {
	if r.Words == nil {
		return r.First + i
	}
	return int(r.Words[i] & r.Mask)
}

// A Field is a key for each row. It has either Ranks or Text.
type Field struct {
	// Ranks sets dst to numbers in the order of the keys. It may overwrite spare, which is as long.
	Ranks func(dst, spare []uint64, rows Rows)
	// Text returns a row's key.
	Text func(row int) string
	// Strings has all that Text returns, or is nil.
	Strings []string

	Descending bool
	// Valid has a zero for each row whose key is ignored.
	Valid column.Bitmap
}

// Ordered returns the field of numbers or strings.
func Ordered[K cmp.Ordered](keys []K) Field {
	if !radix.IsNumber[K]() {
		all := raw.Slice[string](keys)
		return Field{Text: func(row int) string { return all[row] }, Strings: all}
	}
	return Field{Ranks: func(dst, spare []uint64, rows Rows) {
		listed := keys[rows.First:]
		if rows.Words != nil {
			listed = raw.Slice[K](spare)
			for i, word := range rows.Words {
				listed[i] = keys[word&rows.Mask]
			}
		}
		radix.Ranks(dst, listed[:len(dst)], radix.Order{}, radix.Stem{})
	}}
}

// Bytes returns the field of byte slices.
func Bytes(keys [][]byte) Field {
	return Field{Text: func(row int) string { return *raw.Pointer[string](&keys[row]) }} // a slice starts as a string does
}

// Arrays returns the fields of the two halves of each key.
func Arrays(keys [][16]byte) []Field {
	half := func(start int) Field {
		return Field{Ranks: func(dst, _ []uint64, rows Rows) {
			for i := range dst {
				dst[i] = binary.BigEndian.Uint64(keys[rows.At(i)][start:])
			}
		}}
	}
	return []Field{half(0), half(8)}
}

// Times returns the fields of the seconds and the nanoseconds.
func Times(keys []time.Time) []Field {
	zero := time.Time{}.Unix() // Compare counts from here, which matters where Unix wraps
	return []Field{
		{Ranks: func(dst, _ []uint64, rows Rows) {
			for i := range dst {
				dst[i] = uint64(keys[rows.At(i)].Unix()-zero) ^ 1<<63
			}
		}},
		{Ranks: func(dst, _ []uint64, rows Rows) {
			for i := range dst {
				dst[i] = uint64(keys[rows.At(i)].Nanosecond())
			}
		}},
	}
}

// Bits returns the field in which zeros come before ones.
func Bits(b column.Bitmap) Field {
	return Field{Ranks: func(dst, _ []uint64, rows Rows) {
		for i := range dst {
			dst[i] = uint64(kernel.Bit(b.At(rows.At(i))))
		}
	}}
}

// LoadText sets dst to the keys of a field of text. Those that are ignored are empty.
func (f *Field) LoadText(dst []string, rows Rows) {
	for i := range dst {
		if row := rows.At(i); f.Valid.Bytes == nil || f.Valid.At(row) {
			dst[i] = f.Text(row)
		} else {
			dst[i] = ""
		}
	}
}
