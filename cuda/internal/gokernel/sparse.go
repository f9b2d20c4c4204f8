package gokernel

import (
	"math"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
)

// CombineVectors is that of backend.Sparse, with Few elements for each thread. It leaves a sum for each block
// in Sums, unless that is empty. If there is an Index, it takes the elements of X in that order.
type CombineVectors[T Float] struct {
	Sums        []float64
	Y, X, Z     []T
	Index       []int
	Beta, Alpha float64
	Operation   backend.Operation
}

//godpp:compile
func (k CombineVectors[T]) run(t *device.Thread) {
	first := t.BlockIdx().X*Few*Threads + t.ID()
	var x, y [Few]T
	for step := range Few {
		if i := first + step*Threads; i < len(k.Y) {
			if k.Operation > backend.UpdateSquare || k.Alpha != 0 {
				x[step] = k.X[through(k.Index, i)]
			}
			if k.Operation == backend.Multiply || k.Operation == backend.Divide {
				y[step] = k.Z[i]
			} else if k.Operation == backend.Dot || k.Beta != 0 {
				y[step] = k.Y[i]
			}
		}
	}
	sum := 0.0
	for step := range Few {
		i, result := first+step*Threads, x[step]
		switch k.Operation {
		case backend.Dot:
			sum += float64(x[step]) * float64(y[step])
		case backend.Update, backend.UpdateSquare:
			result = T(T(k.Beta)*y[step]) + T(T(k.Alpha)*x[step])
			sum += float64(result) * float64(result)
		case backend.Multiply:
			result *= y[step]
		case backend.Divide:
			result /= y[step]
		}
		if i < len(k.Y) && k.Operation != backend.Dot {
			device.Global(t, k.Y).Set(i, result)
		}
	}
	if len(k.Sums) > 0 {
		if sum = totalOf(t, sum); t.ID() == 0 {
			k.Sums[t.BlockIdx().X] = sum
		}
	}
}

// totalOf gives thread 0 the sum of x over the block.
func totalOf(t *device.Thread, x float64) float64 {
	const warps = Threads / device.WarpSize
	for apart := device.WarpSize / 2; apart > 0; apart /= 2 {
		x += device.ShuffleXor(t.Warp(device.FullMask), x, apart)
	}
	sums := device.Shared[float64](t, 0, warps)
	if t.Lane() == 0 {
		sums.Set(t.WarpID(), x)
	}
	if t.Sync(); t.ID() == 0 {
		for warp := 1; warp < warps; warp++ {
			x += sums.At(warp)
		}
	}
	return x
}

// MulRows sets each row of Y to the rows of X that a row of the matrix names, times its values, with a
// thread for each element of Y. With no Values it adds up the rows of X from one offset to the next.
type MulRows[T Float] struct {
	Y, X, Values            []T
	Offsets                 []int
	Columns                 []int32
	Width, YStride, XStride int
}

//godpp:compile
func (k MulRows[T]) run(t *device.Thread) {
	i, j := t.GlobalID()/k.Width, t.GlobalID()%k.Width
	if i >= len(k.Offsets)-1 {
		return
	}
	sum := 0.0
	for at, end := k.Offsets[i], k.Offsets[i+1]; at < end; at++ {
		if len(k.Values) > 0 {
			sum += float64(k.Values[at] * k.X[int(k.Columns[at])*k.XStride+j])
		} else {
			sum += float64(k.X[at*k.XStride+j])
		}
	}
	device.Global(t, k.Y).Set(i*k.YStride+j, T(sum))
}

// The findings of SurveySparse.
const (
	NotFinite = 1 << iota
	NotSymmetric
)

// SurveySparse measures a square matrix in sorted, compressed rows, with 2^LogLanes threads for each row. Sizes and Diagonal start as zeros.
type SurveySparse[T Float] struct {
	Findings []uint32
	// Sizes gets three runs of bits, which are in the order of the float64s that they are: the
	// largest magnitude in each row, that in each column, and each positive entry on the diagonal.
	Sizes            []uint64
	Diagonal, Values []T
	Offsets          []int
	Columns          []int32
	LogLanes         uint32
}

// at returns entry (i, j).
func (k SurveySparse[T]) at(i, j int) T {
	for lo, hi := k.Offsets[i], k.Offsets[i+1]; lo < hi; {
		switch mid := int(uint(lo+hi) / 2); {
		case int(k.Columns[mid]) < j:
			lo = mid + 1
		case int(k.Columns[mid]) > j:
			hi = mid
		default:
			return k.Values[mid]
		}
	}
	return 0
}

//godpp:compile
func (k SurveySparse[T]) run(t *device.Thread) {
	n, i, lanes := len(k.Offsets)-1, t.GlobalID()>>k.LogLanes, 1<<k.LogLanes
	largest, notFinite, notSymmetric := uint64(0), false, false
	if i < n {
		for at, end := k.Offsets[i]+t.ID()&(lanes-1), k.Offsets[i+1]; at < end; at += lanes {
			x, j := k.Values[at], int(k.Columns[at])
			size := math.Float64bits(math.Abs(float64(x)))
			largest, notFinite = max(largest, size), notFinite || x*0 != 0
			device.AtomicMax(&k.Sizes[n+j], size)
			if j != i {
				notSymmetric = notSymmetric || x != k.at(j, i)
			} else if k.Diagonal[i] = x; x > 0 {
				k.Sizes[2*n+i] = size
			}
		}
		device.AtomicMax(&k.Sizes[i], largest)
	}
	if t.SyncAny(notFinite) && t.ID() == 0 {
		device.AtomicOr(&k.Findings[0], NotFinite)
	}
	if t.SyncAny(notSymmetric) && t.ID() == 0 {
		device.AtomicOr(&k.Findings[0], NotSymmetric)
	}
}

// SizeRange raises Ends[0] to the complement of the least of Sizes that is not zero, and Ends[1] to the greatest. It takes any number of blocks.
type SizeRange struct{ Ends, Sizes []uint64 }

//godpp:compile
func (k SizeRange) run(t *device.Thread) {
	var notLeast, greatest uint64
	for i := range t.GridStride(len(k.Sizes)) {
		if size := k.Sizes[i]; size != 0 {
			notLeast, greatest = max(notLeast, ^size), max(greatest, size)
		}
	}
	for apart := device.WarpSize / 2; apart > 0; apart /= 2 {
		warp := t.Warp(device.FullMask)
		notLeast, greatest = max(notLeast, device.ShuffleXor(warp, notLeast, apart)), max(greatest, device.ShuffleXor(warp, greatest, apart))
	}
	if t.Lane() == 0 {
		device.AtomicMax(&k.Ends[0], notLeast)
		device.AtomicMax(&k.Ends[1], greatest)
	}
}
