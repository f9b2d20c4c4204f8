// Package column describes bitmaps and packed strings in Apache Arrow's layout,
// so that the algorithms can read an Arrow array where it lies. The types are
// views: they copy nothing, and need no Arrow library.
//
// Package bitmap makes and combines bitmaps. Functions whose names end in Masked work under one.
package column

import "unsafe"

// A Bitmap has a bit for each row of a column. As a validity bitmap or a mask,
// it has ones for the rows that count.
//
// Row i is bit (Offset+i)%8 of Bytes[(Offset+i)/8], counted from the least
// significant. If Bytes is nil every bit is one, as in an Arrow array with no nulls.
type Bitmap struct {
	Bytes       []byte
	Offset, Len int // in bits
}

// NewBitmap returns a bitmap of n zeros. Like make, it panics if n is negative.
func NewBitmap(n int) Bitmap {
	return Bitmap{Bytes: make([]byte, min(n, (n-1)>>3+1)), Len: n}
}

// Ones returns a bitmap of n ones that takes no memory, and cannot be written.
func Ones(n int) Bitmap { return Bitmap{Len: n} }

// At reports whether the bit of row i is one. It panics if there is no such row.
func (b Bitmap) At(i int) bool {
	at := b.place(i)
	return b.Bytes == nil || b.Bytes[at/8]>>(at%8)&1 != 0
}

// Set sets the bit of row i. Rows share bytes, so two goroutines must not set
// neighbours at once. It panics if there is no such row, or Bytes is nil.
func (b Bitmap) Set(i int, one bool) {
	if at := b.place(i); one {
		b.Bytes[at/8] |= 1 << (at % 8)
	} else {
		b.Bytes[at/8] &^= 1 << (at % 8)
	}
}

func (b Bitmap) place(i int) uint {
	if uint(i) >= uint(b.Len) {
		panic("column.Bitmap: row out of range")
	}
	return uint(b.Offset + i)
}

// Slice returns the rows [lo, hi), in the same memory. It panics if they are out of range.
func (b Bitmap) Slice(lo, hi int) Bitmap {
	if lo < 0 || hi < lo || hi > b.Len {
		panic("column.Bitmap: slice bounds out of range")
	}
	return Bitmap{Bytes: b.Bytes, Offset: b.Offset + lo, Len: hi - lo}
}

// Offset is the type of the offsets of packed strings: int32 in Arrow's String
// and Binary arrays, and int64 in their Large forms.
type Offset interface{ ~int32 | ~int64 }

// Strings is a column of strings packed end to end. String i is Bytes[Offsets[i]:Offsets[i+1]].
//
// Offsets never fall and stay within Bytes, but need not start at 0 or reach its end.
type Strings[O Offset] struct {
	Offsets []O
	Bytes   []byte
}

// Len returns the number of strings.
func (s Strings[O]) Len() int { return max(len(s.Offsets)-1, 0) }

// At returns string i with no copy, so Bytes must not change while it is in use.
// It panics if i or its offsets are out of range.
func (s Strings[O]) At(i int) string {
	b := s.Bytes[:len(s.Bytes):len(s.Bytes)][s.Offsets[i]:s.Offsets[i+1]]
	return unsafe.String(unsafe.SliceData(b), len(b))
}
