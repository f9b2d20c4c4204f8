package gokernel

import (
	"math"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
)

// These kernels copy, scale and check the matrices that go to cuBLAS and cuSOLVER.

// A block turns a square tile in shared memory, where a spare column avoids bank conflicts.
const tileSide, tilePitch = 32, 33

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// A Strided is a matrix whose element (i, j) is Data[i*RowStride+j*ColStride].
type Strided[T Float] struct {
	Data                 []T
	RowStride, ColStride int
}

// A Band is the elements (i, j) of a matrix that have Least <= j-i <= Greatest.
type Band struct{ Rows, Cols, Least, Greatest int }

func (s Band) has(i, j int) bool {
	return i < s.Rows && j < s.Cols && s.Least <= j-i && j-i <= s.Greatest
}

// MatrixTiles returns the number of blocks for a kernel that gives each a square tile.
func MatrixTiles(rows, cols int) int { return ceilDiv(rows, tileSide) * ceilDiv(cols, tileSide) }

// corner returns the first row and column of the block's tile.
func corner(t *device.Thread, cols int) (top, left int) {
	block, across := uint32(t.BlockIdx().X), uint32(ceilDiv(cols, tileSide))
	return int(block/across) * tileSide, int(block%across) * tileSide
}

// cell returns the thread's place in a tile at one of its steps. A warp's places are side by side in a matrix with the given stride.
func cell(t *device.Thread, step, colStride int) (row, col int) {
	slow, quick := t.ID()/tileSide+step*(Threads/tileSide), t.ID()%tileSide
	if colStride == 1 {
		return slow, quick
	}
	return quick, slow
}

// scaled returns x times scales[i], or x if there are no scales.
func scaled(x float64, scales []float64, i int) float64 {
	if len(scales) == 0 {
		return x
	}
	return x * scales[i]
}

// through returns order[i], or i if there is no order.
func through(order []int, i int) int {
	if len(order) == 0 {
		return i
	}
	return order[i]
}

// CopyMatrix is the copy of backend.Copying, between any two layouts. It takes [MatrixTiles] blocks.
type CopyMatrix[T Float] struct {
	Dst, Src             Strided[T]
	Band                 Band
	RowScales, ColScales []float64
	From, To             []int
	Add                  bool
}

//godpp:compile
func (k CopyMatrix[T]) run(t *device.Thread) {
	top, left := corner(t, k.Band.Cols)
	if left-top+tileSide <= k.Band.Least || left-top-tileSide >= k.Band.Greatest {
		return
	}
	dst, tile := device.Global(t, k.Dst.Data), device.Shared[T](t, 0, tileSide*tilePitch)
	for step := range tileSide * tileSide / Threads {
		row, col := cell(t, step, k.Src.ColStride)
		if i, j := top+row, left+col; k.Band.has(i, j) {
			x := float64(k.Src.Data[through(k.From, i)*k.Src.RowStride+j*k.Src.ColStride])
			tile.Set(row*tilePitch+col, T(scaled(scaled(x, k.ColScales, j), k.RowScales, i)))
		}
	}
	t.Sync()
	for step := range tileSide * tileSide / Threads {
		row, col := cell(t, step, k.Dst.ColStride)
		if i, j := top+row, left+col; k.Band.has(i, j) {
			x, at := tile.At(row*tilePitch+col), through(k.To, i)*k.Dst.RowStride+j*k.Dst.ColStride
			if k.Add {
				x += dst.At(at)
			}
			dst.Set(at, x)
		}
	}
}

// termsPerLane is how many columns a thread of MeasureRows takes.
const termsPerLane = 32

// MeasureRows is backend.Measuring on chunks of the columns. Sizes gets a column-major matrix, with a
// column for each chunk. [MeasureRows.Plan] comes first.
type MeasureRows[T Float] struct {
	Sizes                []float64
	A, Times             Strided[T]
	Band                 Band
	RowScales, ColScales []float64
	Norm                 backend.Norm
	LogLanes             uint32 // 2^LogLanes threads share a chunk of a row
}

// Plan chooses the lanes so that a warp reads neighbours. It returns the numbers of blocks and of chunks.
func (k *MeasureRows[T]) Plan() (blocks, chunks int) {
	rows, lanes := k.Band.Rows, device.WarpSize
	if k.A.ColStride != 1 {
		lanes = Threads / device.WarpSize
	}
	for lanes < Threads && Threads/lanes >= 2*rows {
		lanes *= 2
	}
	for k.LogLanes = 0; 1<<k.LogLanes < min(lanes, k.Band.Cols); {
		k.LogLanes++
	}
	chunks = ceilDiv(k.Band.Cols, termsPerLane<<k.LogLanes)
	return chunks * ceilDiv(rows, Threads>>k.LogLanes), chunks
}

func (k MeasureRows[T]) combine(x, y float64) float64 {
	if k.Norm != backend.Largest {
		return x + y
	}
	return max(x, y)
}

//godpp:compile
func (k MeasureRows[T]) run(t *device.Thread) {
	lanes, height := 1<<k.LogLanes, Threads>>k.LogLanes
	row, lane := t.ID()>>k.LogLanes, t.ID()&(lanes-1)
	if k.A.ColStride != 1 {
		row, lane = t.ID()&(height-1), t.ID()/height
	}
	block, down := uint32(t.BlockIdx().X), uint32(ceilDiv(k.Band.Rows, height))
	i, chunk, size := int(block%down)*height+row, int(block/down), 0.0
	for j, end := chunk*termsPerLane*lanes+lane, min((chunk+1)*termsPerLane*lanes, k.Band.Cols); j < end; j += lanes {
		if !k.Band.has(i, j) {
			continue
		}
		term := scaled(scaled(float64(k.A.Data[i*k.A.RowStride+j*k.A.ColStride]), k.ColScales, j), k.RowScales, i)
		if len(k.Times.Data) > 0 {
			term *= float64(k.Times.Data[i*k.Times.RowStride+j*k.Times.ColStride])
		}
		if k.Norm == backend.SumOfSquares {
			term *= term
		} else if k.Norm != backend.Total {
			term = math.Abs(term)
		}
		size = k.combine(size, term)
	}
	sizes := device.Shared[float64](t, 0, Threads)
	sizes.Set(lane*height+row, size)
	for apart := lanes / 2; apart > 0; apart /= 2 {
		if t.Sync(); lane < apart {
			size = k.combine(size, sizes.At((lane+apart)*height+row))
			sizes.Set(lane*height+row, size)
		}
	}
	if lane == 0 && i < k.Band.Rows {
		device.Global(t, k.Sizes).Set(chunk*k.Band.Rows+i, size)
	}
}

// The findings of CompareTriangles.
const (
	NotZero = 1 << iota
	NotMirror
)

// CompareTriangles sets the bits in Findings[0] that describe the lower triangle of A, by backend.Tolerance. It takes [MatrixTiles] blocks.
type CompareTriangles[T Float] struct {
	Findings                  []uint32
	A                         Strided[T]
	N                         int
	Relative                  float64
	Diagonal, Scales, Largest []float64
}

func (k CompareTriangles[T]) mirrors(i, j int, lower, upper float64) bool {
	gap := math.Abs(lower - upper)
	return gap <= k.Relative*math.Abs(upper) ||
		len(k.Scales) > 0 && gap <= k.Relative*max(min(k.Diagonal[i], k.Diagonal[j]), min(k.Scales[i]*k.Scales[j], k.Largest[i], k.Largest[j]))
}

//godpp:compile
func (k CompareTriangles[T]) run(t *device.Thread) {
	top, left := corner(t, k.N)
	if left > top {
		return
	}
	upper := device.Shared[T](t, 0, tileSide*tilePitch)
	for step := range tileSide * tileSide / Threads {
		row, col := cell(t, step, k.A.ColStride)
		if i, j := left+row, top+col; i < j && j < k.N {
			upper.Set(row*tilePitch+col, k.A.Data[i*k.A.RowStride+j*k.A.ColStride])
		}
	}
	t.Sync()
	notZero, notMirror := false, false
	for step := range tileSide * tileSide / Threads {
		row, col := cell(t, step, k.A.ColStride)
		if i, j := top+row, left+col; j < i && i < k.N {
			lower := float64(k.A.Data[i*k.A.RowStride+j*k.A.ColStride])
			notZero = notZero || lower != 0
			notMirror = notMirror || !k.mirrors(i, j, lower, float64(upper.At(col*tilePitch+row)))
		}
	}
	if t.SyncAny(notZero) && t.ID() == 0 {
		device.AtomicOr(&k.Findings[0], NotZero)
	}
	if t.SyncAny(notMirror) && t.ID() == 0 {
		device.AtomicOr(&k.Findings[0], NotMirror)
	}
}

// SettleLDL finishes the factor that LAPACK's sytrf leaves in the column-major A, which has no gaps. It applies each
// exchange to the columns before it, and clears the couplings of D. It takes a thread for each column.
type SettleLDL[T Float] struct {
	A      []T
	Pivots []int
	// Widths has a 2 where a block of that order starts, and ones elsewhere.
	Widths []int
}

//godpp:compile
func (k SettleLDL[T]) run(t *device.Thread) {
	j, n := t.GlobalID(), len(k.Pivots)
	if j >= n {
		return
	}
	column := k.A[j*n:][:n]
	if k.Widths[j] == 2 {
		column[j+1] = 0
	}
	for i := j + k.Widths[j]; i < n; i++ {
		if other := k.Pivots[i]; other != i {
			column[i], column[other] = column[other], column[i]
		}
	}
}

// SubtractPrecisely sets C = C - A*B, with a warp for each element of C.
type SubtractPrecisely[T Float] struct {
	C, A, B           Strided[T]
	Rows, Cols, Inner int
}

// A twofold is a sum, and what rounding has lost of it (Ogita, Rump and Oishi, 2005).
type twofold struct{ sum, lost float64 }

func (s twofold) plus(other twofold) twofold {
	sum := s.sum + other.sum
	added := sum - s.sum
	return twofold{sum, s.lost + other.lost + ((s.sum - (sum - added)) + (other.sum - added))}
}

//godpp:compile
func (k SubtractPrecisely[T]) run(t *device.Thread) {
	element := t.GlobalID() / device.WarpSize
	i, j := element/k.Cols, element%k.Cols
	if i >= k.Rows {
		return
	}
	var total twofold
	for l := t.Lane(); l < k.Inner; l += device.WarpSize {
		a, b := -float64(k.A.Data[i*k.A.RowStride+l*k.A.ColStride]), float64(k.B.Data[l*k.B.RowStride+j*k.B.ColStride])
		product := float64(a * b)
		total = total.plus(twofold{product, math.FMA(a, b, -product)})
	}
	for apart := device.WarpSize / 2; apart > 0; apart /= 2 {
		total = total.plus(device.ShuffleXor(t.Warp(device.FullMask), total, apart))
	}
	if c, at := device.Global(t, k.C.Data), i*k.C.RowStride+j*k.C.ColStride; t.Lane() == 0 {
		total = total.plus(twofold{sum: float64(c.At(at))})
		c.Set(at, T(total.sum+total.lost))
	}
}
