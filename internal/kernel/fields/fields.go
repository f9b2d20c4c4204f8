// Package fields turns the fields that a comparator orders by into keys for a radix sort.
package fields

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/kernel"
)

// A Field is a registry.Key, found in a type.
type Field struct {
	registry.Key
	Type reflect.Type
	// Path is as raw.Fields takes it.
	Path []uintptr
}

// Find returns the field of t that key names.
func Find(t reflect.Type, key registry.Key) Field {
	path := []uintptr{0}
	follow := func() {
		for t.Kind() == reflect.Pointer {
			t, path = t.Elem(), append(path, 0)
		}
	}
	for name := range strings.FieldsFuncSeq(key.Field, func(r rune) bool { return r == '.' }) {
		follow()
		if i, err := strconv.Atoi(name); err == nil {
			t = t.Elem()
			path[len(path)-1] += uintptr(i) * t.Size()
		} else {
			field, _ := t.FieldByName(name)
			t = field.Type
			path[len(path)-1] += field.Offset
		}
	}
	follow()
	return Field{key, t, path}
}

// A Word is neighbouring fields that one pass of a sort takes: a string, or numbers of up to 64 bits in all.
type Word []Field

// Words returns the words of a comparator's keys, the leading one first.
func Words(t reflect.Type, keys []registry.Key) (words []Word) {
	for _, key := range keys {
		f, last := Word{Find(t, key)}, len(words)-1
		if last >= 0 && !f.IsString() && !words[last].IsString() && words[last].Bits()+f.Bits() <= 64 {
			words[last] = append(words[last], f...)
		} else {
			words = append(words, f)
		}
	}
	return words
}

// IsString reports whether the word is a string.
func (w Word) IsString() bool { return w[0].Type.Kind() == reflect.String }

// Bits returns the size of a word of numbers.
func (w Word) Bits() (bits int) {
	for _, f := range w {
		bits += f.Type.Bits()
	}
	return bits
}

// Pack sets dst to numbers in the order of the word's fields. The other arguments are as for
// raw.Fields. It reports false if a record has a nil pointer, or a NaN that the comparator cannot order.
func Pack[W uint32 | uint64](dst []W, w Word, r raw.Records, rows []uint32, lo int) (ordered bool) {
	clear(dst)
	for _, f := range w {
		switch f.Type.Size() {
		case 1:
			ordered = shiftIn[uint8](dst, f, r, rows, lo)
		case 2:
			ordered = shiftIn[uint16](dst, f, r, rows, lo)
		case 4:
			ordered = shiftIn[uint32](dst, f, r, rows, lo)
		default:
			ordered = shiftIn[uint64](dst, f, r, rows, lo)
		}
		if !ordered {
			break
		}
	}
	return ordered
}

// shiftIn appends a field, whose bits are a U, to each word.
func shiftIn[U uint8 | uint16 | uint32 | uint64, W uint32 | uint64](words []W, f Field, r raw.Records, rows []uint32, lo int) bool {
	loan := scratch.Borrow[U](nil, len(words))
	defer loan.Return()
	values, width := loan.Data, 8*raw.SizeOf[U]()
	if !raw.Fields(values, r, f.Path, rows, lo) {
		return false
	}
	var flip U
	switch zero := reflect.Zero(f.Type); {
	case zero.CanInt():
		flip = 1 << (width - 1)
	case zero.CanFloat():
		if sawNaN := rankFloats(values); sawNaN && f.NoNaN {
			return false
		}
	}
	if f.Descending {
		flip = ^flip
	}
	for i, x := range values {
		words[i] = words[i]<<width | W(x^flip)
	}
	return true
}

// rankFloats replaces the bits of floats by numbers in the order of cmp.Compare: every NaN is 0, and the two zeros are equal.
func rankFloats[U uint8 | uint16 | uint32 | uint64](values []U) (sawNaN bool) {
	width, infinity := 8*raw.SizeOf[U](), uint64(0x7FF)<<52
	if width == 32 {
		infinity = 0xFF << 23
	}
	sign := U(1) << (width - 1)
	for i, x := range values {
		magnitude, negative := x&^sign, -U(kernel.Bit(x >= sign))
		values[i] = sign + (magnitude ^ negative - negative)
		if magnitude > U(infinity) {
			values[i], sawNaN = 0, true
		}
	}
	return sawNaN
}
