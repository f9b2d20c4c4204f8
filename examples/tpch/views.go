package main

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/godpp/godpp/column"
)

// These two functions are all that godpp needs to read Arrow's arrays where they lie.
// A numeric array needs none, because its Values method returns a plain slice.

// valid returns the rows of a that are not null. A sliced array shares its parent's bitmap, from an offset.
func valid(a arrow.Array) column.Bitmap {
	if a.NullN() == 0 {
		return column.Ones(a.Len())
	}
	return column.Bitmap{Bytes: a.NullBitmapBytes(), Offset: a.Data().Offset(), Len: a.Len()}
}

// packed returns the strings of a. Its offsets count from the start of the
// whole buffer, so ValueBytes, which is only a sliced array's part, will not do.
func packed(a *array.String) column.Strings[int32] {
	strings := column.Strings[int32]{Offsets: a.ValueOffsets()}
	if text := a.Data().Buffers()[2]; text != nil {
		strings.Bytes = text.Bytes()
	}
	return strings
}
