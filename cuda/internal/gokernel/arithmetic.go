package gokernel

import "github.com/godpp/godpp/device"

// Sequence is vector.Sequence for integers.
type Sequence[U Unit] struct {
	Dst         []U
	First, Step U
}

//godpp:compile
func (k Sequence[U]) run(t *device.Thread) {
	mine := shareOf(t, len(k.Dst), Few)
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.Dst).Set(mine.at(j), k.First+k.Step*U(mine.at(j)))
		}
	}
}

// Axpy is vector.Axpy.
type Axpy[T Number] struct {
	Y, X []T
	A    T
}

//godpp:compile
func (k Axpy[T]) run(t *device.Thread) {
	mine, y := shareOf(t, len(k.Y), Few), device.Global(t, k.Y)
	var sums [Few]T
	for j := range Few {
		if mine.has(j) {
			sums[j] = y.At(mine.at(j)) + T(k.A*k.X[mine.at(j)])
		}
	}
	for j := range Few {
		if mine.has(j) {
			y.Set(mine.at(j), sums[j])
		}
	}
}

// Difference subtracts from each number the one that is Lag before it, if there is one. To work
// in place it needs Edges, which has the last Lag numbers of each tile but the last.
type Difference[T Real] struct {
	Dst, Src, Edges []T
	Lag             int
	InPlace         bool
}

//godpp:compile
func (k Difference[T]) run(t *device.Thread) {
	mine, src := shareOf(t, len(k.Src), Few), device.Global(t, k.Src)
	var x, previous [Few]T
	fromEdges := len(k.Edges) > 0 && t.ID() < k.Lag
	for j := range Few {
		if mine.has(j) {
			x[j] = src.At(mine.at(j))
		}
	}
	for j := range Few {
		if mine.has(j) && (j > 0 || mine.first >= k.Lag && !fromEdges) {
			previous[j] = src.At(mine.at(j) - k.Lag)
		}
	}
	if k.InPlace {
		if fromEdges && mine.first >= k.Lag {
			previous[0] = k.Edges[(t.BlockIdx().X-1)*k.Lag+t.ID()]
		}
		t.Sync()
	}
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.Dst).Set(mine.at(j), x[j]-previous[j])
		}
	}
}

// Sum adds up Src in the type W, with a total for each block. Zero is -0 for floats, since adding +0 would lose a -0.
type Sum[T, W Real] struct {
	Totals []W
	Src    []T
	Zero   W
}

//godpp:compile
func (k Sum[T, W]) run(t *device.Thread) {
	total := k.Zero
	for tile := t.BlockIdx().X; tile*Threads*Many < len(k.Src); tile += len(k.Totals) {
		mine := shareIn(t, tile, len(k.Src), Many)
		var x [Many]T
		for j := range Many {
			if mine.has(j) {
				x[j] = k.Src[mine.at(j)]
			}
		}
		for j := range Many {
			if mine.has(j) {
				total += W(x[j])
			}
		}
	}
	if total = blockSum(t, total); t.ID() == 0 {
		device.Global(t, k.Totals).Set(t.BlockIdx().X, total)
	}
}

// Dot is Sum for the products of X and Y, or if there is no Y, for X.
type Dot[T Number] struct{ Totals, X, Y []T }

//godpp:compile
func (k Dot[T]) run(t *device.Thread) {
	var total T
	for tile := t.BlockIdx().X; tile*Threads*Some < len(k.X); tile += len(k.Totals) {
		mine := shareIn(t, tile, len(k.X), Some)
		var sum T
		for j := range Some {
			if mine.has(j) && len(k.Y) > 0 {
				sum += T(k.X[mine.at(j)] * k.Y[mine.at(j)])
			} else if mine.has(j) {
				sum += k.X[mine.at(j)]
			}
		}
		total += sum
	}
	if total = blockSum(t, total); t.ID() == 0 {
		device.Global(t, k.Totals).Set(t.BlockIdx().X, total)
	}
}

// SumColumns gives a thread to each column of each band of Height rows. Unless Write, it sets Totals to
// their sums. Otherwise it replaces Data with its running sums, and Totals must hold the running sums of those.
type SumColumns[T, W Real] struct {
	Data         []T
	Totals       []W
	Cols, Height int
	Zero         W
	Write        bool
}

//godpp:compile
func (k SumColumns[T, W]) run(t *device.Thread) {
	band, col := divide(t.GlobalID(), k.Cols)
	data, size := device.Global(t, k.Data), k.Height*k.Cols
	if band*size >= len(k.Data) {
		return
	}
	above, sum, end := k.Zero, k.Zero, min((band+1)*size, len(k.Data))
	if k.Write && band > 0 {
		above = k.Totals[t.GlobalID()-k.Cols]
	}
	for first := band*size + col; first < end; first += Some * k.Cols {
		var x [Some]T
		for j := range Some {
			if i := first + j*k.Cols; i < end {
				x[j] = data.At(i)
			}
		}
		for j := range Some {
			if i := first + j*k.Cols; i < end {
				if sum += W(x[j]); k.Write {
					data.Set(i, T(above+sum))
				}
			}
		}
	}
	if !k.Write {
		device.Global(t, k.Totals).Set(t.GlobalID(), sum)
	}
}

// Widen converts floats to double precision.
type Widen struct {
	Dst []float64
	Src []float32
}

//godpp:compile
func (k Widen) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst) {
		device.Global(t, k.Dst).Set(i, float64(k.Src[i]))
	}
}
