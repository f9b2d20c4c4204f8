package gokernel

import (
	"math/bits"

	"github.com/godpp/godpp/device"
)

// A Bitmap is a column.Bitmap whose Offset is below 8, with no spare bytes. With no bytes at all, every bit is one.
type Bitmap struct {
	Bytes       []uint8
	Offset, Len int
}

func (b Bitmap) has(row int) bool {
	at := row + b.Offset
	return len(b.Bytes) == 0 || b.Bytes[at>>3]>>(at&7)&1 != 0
}

// eight returns the rows from first on, which may be up to 7 before the start. It reads no byte that has none of them.
func (b Bitmap) eight(t *device.Thread, first int) uint8 {
	if len(b.Bytes) == 0 {
		return 0xFF
	}
	bytes, i, shift := device.Global(t, b.Bytes), (first+b.Offset)>>3, (first+b.Offset)&7
	var both uint32
	if i >= 0 {
		both = uint32(bytes.At(i))
	}
	if shift != 0 && i+1 < len(b.Bytes) {
		both |= uint32(bytes.At(i+1)) << 8
	}
	return uint8(both >> shift)
}

// rowsIn returns the bits of byte i that are rows.
func (b Bitmap) rowsIn(i int) uint8 {
	before, end := max(b.Offset-8*i, 0), min(b.Offset+b.Len-8*i, 8)
	return uint8(uint32(1)<<end - uint32(1)<<before)
}

// store sets the rows in byte i, and keeps its other bits.
func (b Bitmap) store(t *device.Thread, i int, x uint8) {
	bytes := device.Global(t, b.Bytes)
	if rows := b.rowsIn(i); rows != 0xFF {
		x = x&rows | bytes.At(i)&^rows
	}
	bytes.Set(i, x)
}

// CombineBits has a thread for each byte of Dst, which may be A or B. Both, OfA and OfB are the terms of a masks.Logic.
type CombineBits struct {
	Dst, A, B      Bitmap
	Both, OfA, OfB uint8
}

//godpp:compile
func (k CombineBits) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst.Bytes) {
		a, b := k.A.eight(t, 8*i-k.Dst.Offset), k.B.eight(t, 8*i-k.Dst.Offset)
		k.Dst.store(t, i, a&b&k.Both^a&k.OfA^b&k.OfB)
	}
}

// PackBits has a thread for each byte of Dst.
type PackBits struct {
	Dst   Bitmap
	Flags []bool
}

//godpp:compile
func (k PackBits) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst.Bytes) {
		var x uint8
		for bit := range 8 {
			if row := 8*i + bit - k.Dst.Offset; row >= 0 && row < len(k.Flags) && k.Flags[row] {
				x |= 1 << bit
			}
		}
		k.Dst.store(t, i, x)
	}
}

// UnpackBits sets each flag to its row of Src, or if there is an Index, to the row that it gives. A negative one gives false.
type UnpackBits struct {
	Flags []bool
	Src   Bitmap
	Index Numbers
}

//godpp:compile
func (k UnpackBits) run(t *device.Thread) {
	mine := shareOf(t, len(k.Flags), Few)
	var flags [Few]bool
	for j := range Few {
		if row := mine.at(j); mine.has(j) {
			if k.Index.Width > 0 {
				row = int(k.Index.at(row))
			}
			flags[j] = row >= 0 && k.Src.has(row)
		}
	}
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.Flags).Set(mine.at(j), flags[j])
		}
	}
}

// CountBits adds the number of ones among the bytes of Src to Total.
type CountBits struct {
	Total []uint64
	Src   Bitmap
}

//godpp:compile
func (k CountBits) run(t *device.Thread) {
	mine, ones := shareOf(t, len(k.Src.Bytes), Some), uint32(0)
	for j := range Some {
		if mine.has(j) {
			ones += uint32(bits.OnesCount32(uint32(k.Src.Bytes[mine.at(j)] & k.Src.rowsIn(mine.at(j)))))
		}
	}
	if ones = blockSum(t, ones); t.ID() == 0 {
		device.AtomicAdd(device.Global(t, k.Total).Addr(0), uint64(ones))
	}
}
