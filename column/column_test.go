package column_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/godpp/godpp/column"
)

func ExampleBitmap() {
	valid := column.Bitmap{Bytes: []byte{0b0001_0100}, Offset: 2, Len: 3}
	fmt.Println(valid.At(0), valid.At(1), valid.At(2))
	// Output: true false true
}

func ExampleStrings() {
	names := column.Strings[int32]{Offsets: []int32{2, 5, 9}, Bytes: []byte("..tearice")}
	fmt.Println(names.Len(), names.At(0), names.At(1))
	// Output: 2 tea rice
}

func TestBitmapLayout(t *testing.T) {
	b := column.NewBitmap(9)
	b.Slice(3, 9).Set(5, true)
	b.Set(1, true)
	b.Set(2, true)
	b.Set(1, false)
	assert.Equal(t, []byte{4, 1}, b.Bytes)
	assert.Empty(t, column.NewBitmap(0).Bytes)
	assert.Len(t, column.NewBitmap(8).Bytes, 1)
	assert.True(t, column.Ones(9).Slice(2, 5).At(2))
	assert.Panics(t, func() { b.At(9) })
	assert.Panics(t, func() { b.Slice(2, 10) })
	assert.Panics(t, func() { column.NewBitmap(-1) })
}
