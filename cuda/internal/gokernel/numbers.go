package gokernel

import (
	"math"

	"github.com/godpp/godpp/device"
)

// Numbers are integers or floats whose type a kernel learns as it runs, so that one form serves them all.
type Numbers struct {
	Of8   []uint8
	Of16  []uint16
	Of32  []uint32
	Of64  []uint64
	Width int    // in bytes, which says which slice they are in; 0 if there are none
	Sign  uint64 // the sign bit of signed integers, or else 0
	Float bool
}

// at returns an integer in 64 bits, or the bits of a float.
func (x Numbers) at(i int) (bits uint64) {
	switch x.Width {
	case 4:
		bits = uint64(x.Of32[i])
	case 8:
		bits = x.Of64[i]
	case 2:
		bits = uint64(x.Of16[i])
	default:
		bits = uint64(x.Of8[i])
	}
	return bits ^ x.Sign - x.Sign
}

// parts returns two floats whose sum is exactly number i, even if that has 64 bits.
func (x Numbers) parts(i int) (high, low float64) {
	bits := x.at(i)
	switch rest := bits & 0x7FF; {
	case x.Float && x.Width == 4:
		return float64(math.Float32frombits(uint32(bits))), 0
	case x.Float:
		return math.Float64frombits(bits), 0
	case x.Width < 8:
		return float64(int64(bits)), 0
	case x.Sign != 0:
		return float64(int64(bits - rest)), float64(rest)
	default:
		return float64(bits - rest), float64(rest)
	}
}

// ToFloats converts numbers.
type ToFloats[F Float] struct {
	Dst []F
	Src Numbers
}

//godpp:compile
func (k ToFloats[F]) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst) {
		high, low := k.Src.parts(i)
		device.Global(t, k.Dst).Set(i, F(high+low))
	}
}

// Rebase subtracts the first offset from each. One that is below it becomes -1.
type Rebase struct{ Dst, Src []int64 }

//godpp:compile
func (k Rebase) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst) {
		device.Global(t, k.Dst).Set(i, max(k.Src[i], k.Src[0]-1)-k.Src[0])
	}
}

// FindStray searches the N rows of Index for one that has a one in Mask and is not below Limit. With Missing, -1 is allowed too.
// It fills in Groups and Flags, if they are there: with the index and true where that counts, and elsewhere with Limit and false.
type FindStray struct {
	First   Search
	Groups  []uint32
	Flags   []bool
	Index   Numbers
	Mask    Bitmap
	N       int
	Limit   uint64
	Missing bool
}

//godpp:compile
func (k FindStray) run(t *device.Thread) {
	mine, found := shareOf(t, k.N, Few), uint64(None)
	var index [Few]uint64
	var counts [Few]bool
	for j := range Few {
		if mine.has(j) {
			index[j], counts[j] = k.Index.at(mine.at(j)), k.Mask.has(mine.at(j))
		}
	}
	for j := range Few {
		if !counts[j] || k.Missing && index[j] == None {
			index[j] = k.Limit
		} else if index[j] >= k.Limit {
			found = min(found, uint64(mine.at(j)))
		}
		if mine.has(j) && len(k.Groups) > 0 {
			device.Global(t, k.Groups).Set(mine.at(j), uint32(index[j]))
		}
		if mine.has(j) && len(k.Flags) > 0 {
			device.Global(t, k.Flags).Set(mine.at(j), index[j] < k.Limit)
		}
	}
	k.First.report(t, found)
}
