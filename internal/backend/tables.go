package backend

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/kernel/masks"
)

// Tables is bitmaps, the functions that work under one, grouping and hash joins.
// A method lets fits refuse a number before it writes anything.
type Tables interface {
	PackBits(dst Bitmap, flags Source) error
	UnpackBits(dst Array, src Bitmap) error
	GatherBits(dst, src Bitmap, index Array) error
	CombineBits(dst, a, b Bitmap, logic masks.Logic) error
	CountBits(b Bitmap) (int, error)

	// FilterMasked keeps the elements of a Stored or Counting source.
	FilterMasked(dst Output, src Source, mask Bitmap) error
	ReduceMasked(src Array, mask Bitmap, o Op) ([]byte, error)
	GatherOr(dst, src, index Array, missing []byte) error

	GroupIDs(ids Array, firstRows Output, columns []MaskedArray, fits func(groups int) error) error
	// DictionaryEncode ignores ids of no size.
	DictionaryEncode(ids Array, dst Output, keys Array, fits func(groups int) error) error
	// ReduceByIndex converts numbers to the type of dst.
	ReduceByIndex(dst, src Array, ids MaskedArray, o Op) error
	CountByIndex(dst Array, ids MaskedArray, fits func(largest int) error) error
	MomentByIndex(dst, src Array, ids MaskedArray, moment Moment) error

	HashJoin(dstA, dstB Output, a, b MaskedArray, left bool, fits func(pairs int) error) error
	SemiJoin(dst Output, a, b MaskedArray, anti bool) error
}

// A Moment is a statistic of a group.
type Moment int

// Variance is that of a sample.
const (
	Mean Moment = iota
	Variance
)

// A Bitmap is a column.Bitmap whose Offset is below 8, with no spare bytes. With no bytes at all, every bit is one.
type Bitmap struct {
	Bytes       Array
	Offset, Len int
}

// BitmapOf describes b, which has been checked.
func BitmapOf(name string, b column.Bitmap) Bitmap {
	return Bitmap{Named(name, masks.Used(b)), b.Offset % 8, b.Len}
}

// A MaskedArray has a bitmap with a row for each element.
type MaskedArray struct {
	Array
	Mask Bitmap
}
