package gokernel

import "github.com/godpp/godpp/device"

// Exchange sets DstA to B and DstB to A, each backwards if Mirrored. It works in place.
type Exchange[U Unit] struct {
	DstA, DstB, A, B []U
	Units            int // in an element
	Mirrored         bool
}

//godpp:compile
func (k Exchange[U]) run(t *device.Thread) {
	mine := shareOf(t, len(k.A), Few)
	var a, b [Few]U
	var other [Few]int
	for j := range Few {
		if other[j] = mine.at(j); k.Mirrored {
			i, unit := divide(mine.at(j), k.Units)
			other[j] = len(k.A) - (i+1)*k.Units + unit
		}
		if mine.has(j) {
			a[j], b[j] = device.Global(t, k.A).At(mine.at(j)), device.Global(t, k.B).At(other[j])
		}
	}
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.DstA).Set(mine.at(j), b[j])
			device.Global(t, k.DstB).Set(other[j], a[j])
		}
	}
}

// Restride copies N elements. Number i is at i*DstStride in Dst, and in Src at i/Cols*RowStride + i%Cols*ColStride.
type Restride[U Unit] struct {
	Dst, Src                              []U
	N, Units                              int
	DstStride, Cols, RowStride, ColStride int
}

//godpp:compile
func (k Restride[U]) run(t *device.Thread) {
	mine := shareOf(t, k.N*k.Units, Few)
	var x [Few]U
	var to [Few]int
	for j := range Few {
		i, unit := divide(mine.at(j), k.Units)
		row, col := divide(i, k.Cols)
		if to[j] = i*k.DstStride*k.Units + unit; mine.has(j) {
			x[j] = k.Src[(row*k.RowStride+col*k.ColStride)*k.Units+unit]
		}
	}
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.Dst).Set(to[j], x[j])
		}
	}
}

// Square is the side of the part of a matrix that one block of Transpose takes.
const Square = 32

// Transpose turns each square round in shared memory, so that it both reads and writes whole lines.
type Transpose[U Unit] struct {
	Dst, Src   []U
	Rows, Cols int
}

//godpp:compile
func (k Transpose[U]) run(t *device.Thread) {
	const pitch = Square + 1 // which spreads a column over the banks
	square := device.Shared[U](t, 0, Square*pitch)
	down, across := divide(t.BlockIdx().X, (k.Cols+Square-1)/Square)
	top, left := down*Square, across*Square
	var x [Square / warps]U
	for j := range Square / warps {
		if row, col := top+j*warps+t.WarpID(), left+t.Lane(); row < k.Rows && col < k.Cols {
			x[j] = k.Src[row*k.Cols+col]
		}
	}
	for j := range Square / warps {
		square.Set((j*warps+t.WarpID())*pitch+t.Lane(), x[j])
	}
	t.Sync()
	for j := range Square / warps {
		if row, col := top+t.Lane(), left+j*warps+t.WarpID(); row < k.Rows && col < k.Cols {
			device.Global(t, k.Dst).Set(col*k.Rows+row, square.At(t.Lane()*pitch+col-left))
		}
	}
}

// Indices are integers of 32 or 64 bits. One of the slices is empty.
type Indices struct {
	Narrow []uint32
	Wide   []uint64
}

func (x Indices) at(i int) uint64 {
	if len(x.Wide) > 0 {
		return x.Wide[i]
	}
	return uint64(x.Narrow[i])
}

// FindOutside searches for a flagged index that is not below Limit.
type FindOutside struct {
	First Search
	Index Indices
	Flags []bool
	Limit uint64
}

//godpp:compile
func (k FindOutside) run(t *device.Thread) {
	mine, found := shareOf(t, len(k.Flags), Some), uint64(None)
	var index [Some]uint64
	for j := range Some {
		if mine.has(j) {
			index[j] = k.Index.at(mine.at(j))
		}
	}
	for j := range Some {
		if mine.has(j) && index[j] >= k.Limit && k.Flags[mine.at(j)] {
			found = min(found, uint64(mine.at(j)))
		}
	}
	k.First.report(t, found)
}

// Gather sets element i of Dst to element Index[i] of Src, where Flags is true or if there are none.
type Gather[U Unit] struct {
	Dst, Src []U
	Index    Indices
	Flags    []bool
	Units    int
}

//godpp:compile
func (k Gather[U]) run(t *device.Thread) {
	mine := shareOf(t, len(k.Dst), Few)
	var from [Few]int
	var wanted [Few]bool
	for j := range Few {
		if i, unit := divide(mine.at(j), k.Units); mine.has(j) {
			from[j], wanted[j] = int(k.Index.at(i))*k.Units+unit, len(k.Flags) == 0 || k.Flags[i]
		}
	}
	var x [Few]U
	for j := range Few {
		if wanted[j] {
			x[j] = k.Src[from[j]]
		}
	}
	for j := range Few {
		if wanted[j] {
			device.Global(t, k.Dst).Set(mine.at(j), x[j])
		}
	}
}

// Scatter sets element Index[i] of Dst to element i of Src, for each i+1 in Winners. It skips zeros there.
type Scatter[U Unit] struct {
	Dst, Src []U
	Index    Indices
	Winners  []uint64
	Units    int
}

//godpp:compile
func (k Scatter[U]) run(t *device.Thread) {
	if slot, unit := divide(t.GlobalID(), k.Units); slot < len(k.Winners) && k.Winners[slot] != 0 {
		i := int(k.Winners[slot] - 1)
		device.Global(t, k.Dst).Set(int(k.Index.at(i))*k.Units+unit, k.Src[i*k.Units+unit])
	}
}

// Invert negates the flags that are packed in each unit.
type Invert[U Unit] struct{ Dst, Src []U }

//godpp:compile
func (k Invert[U]) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst) {
		device.Global(t, k.Dst).Set(i, k.Src[i]^(^U(0)/0xFF))
	}
}
