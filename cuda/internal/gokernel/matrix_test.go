package gokernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
)

// sanitized runs a kernel on a virtual device, and requires the sanitizer to find nothing.
func sanitized(t *testing.T, blocks int, k Kernel) {
	t.Helper()
	d, err := device.New(device.Config{SMs: 2, Sanitize: true})
	require.NoError(t, err)
	require.NoError(t, Emulate(d, blocks, k))
	require.NoError(t, d.Close())
}

func entryAt(i, j int) float64 { return float64((7*i+3*j)%11 - 5) }

// layouts returns the matrix of f by rows and by columns, with NaN in the gaps.
func layouts(rows, cols int, f func(i, j int) float64) (all []Strided[float64]) {
	for _, strides := range [][2]int{{cols + 2, 1}, {1, rows + 3}} {
		m := Strided[float64]{slices.Repeat([]float64{math.NaN()}, (rows+3)*(cols+2)), strides[0], strides[1]}
		for k := range rows * cols {
			m.Data[k/cols*m.RowStride+k%cols*m.ColStride] = f(k/cols, k%cols)
		}
		all = append(all, m)
	}
	return all
}

func bandOf(rows, cols int, band backend.Band) Band {
	least, greatest := band.Diagonals()
	return Band{rows, cols, least, greatest}
}

func listOf[T any](n int, f func(i int) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = f(i)
	}
	return list
}

func TestCopyMatrix(t *testing.T) {
	const rows, cols = 35, 66
	reversed, scales := listOf(rows, func(i int) int { return rows - 1 - i }), listOf(cols, func(j int) float64 { return float64(j + 1) })
	for s, src := range layouts(rows, cols, entryAt) {
		for d, dst := range layouts(rows, cols, func(int, int) float64 { return 0.5 }) {
			band := bandOf(rows, cols, [...]backend.Band{backend.Full, backend.Upper, backend.StrictlyLower, backend.Lower}[2*s+d])
			sanitized(t, MatrixTiles(rows, cols), &CopyMatrix[float64]{Dst: dst, Src: src, Band: band, RowScales: scales, ColScales: scales, From: reversed, Add: true})
			for k := range rows * cols {
				i, j, want := k/cols, k%cols, 0.5
				if band.Least <= j-i && j-i <= band.Greatest {
					want += entryAt(rows-1-i, j) * scales[i] * scales[j]
				}
				require.Equal(t, want, dst.Data[i*dst.RowStride+j*dst.ColStride])
			}
		}
	}
}

func TestMeasureRows(t *testing.T) {
	for turn, shape := range [][2]int{{1, 9000}, {300, 1}, {3, 1100}, {37, 270}} {
		rows, cols, norm := shape[0], shape[1], backend.Norm(turn)
		for _, a := range layouts(rows, cols, entryAt) {
			k := MeasureRows[float64]{A: a, Band: bandOf(rows, cols, backend.Upper), Norm: norm, ColScales: slices.Repeat([]float64{2}, cols)}
			blocks, chunks := k.Plan()
			k.Sizes = make([]float64, rows*chunks)
			sanitized(t, blocks, &k)
			for i := range rows {
				var want, got float64
				for j := i; j < cols; j++ {
					x := 2 * entryAt(i, j)
					want = [...]float64{max(want, math.Abs(x)), want + math.Abs(x), want + x*x, want + x}[norm]
				}
				for chunk := range chunks {
					got = k.combine(got, k.Sizes[chunk*rows+i])
				}
				require.Equal(t, want, got)
			}
		}
	}
}

func TestCompareTriangles(t *testing.T) {
	const n = 40
	for gap, want := range map[float64]uint32{0: NotZero, 1e-9: NotZero, 1e-3: NotZero | NotMirror, math.Inf(1): NotZero | NotMirror} {
		for _, a := range layouts(n, n, func(i, j int) float64 { return entryAt(min(i, j), max(i, j)) }) {
			a.Data[37*a.RowStride+5*a.ColStride] += gap
			k := CompareTriangles[float64]{Findings: []uint32{0}, A: a, N: n, Relative: 1e-8, Diagonal: slices.Repeat([]float64{1}, n)}
			k.Scales, k.Largest = k.Diagonal, k.Diagonal
			sanitized(t, MatrixTiles(n, n), &k)
			require.Equal(t, want, k.Findings[0])
		}
	}
}

func TestSubtractPrecisely(t *testing.T) {
	const inner, x = 70, 1 + 0x1p-40
	k := SubtractPrecisely[float64]{Rows: 3, Cols: 3, Inner: inner, C: layouts(3, 3, func(int, int) float64 { return inner * (1 + 0x1p-39) })[0]}
	k.A, k.B = layouts(3, inner, func(int, int) float64 { return x })[0], layouts(inner, 3, func(int, int) float64 { return x })[1]
	sanitized(t, 2, &k)
	require.Equal(t, slices.Repeat([]float64{-inner * 0x1p-80}, 3), k.C.Data[2*k.C.RowStride:][:3])
}

func TestSettleLDL(t *testing.T) {
	k := SettleLDL[float64]{A: []float64{1, 2, 3, 4, 0, 5, 6, 7, 0, 0, 8, 9, 0, 0, 0, 10}, Pivots: []int{0, 1, 3, 3}, Widths: []int{1, 2, 1, 1}}
	sanitized(t, 1, &k)
	require.Equal(t, []float64{1, 2, 4, 3, 0, 5, 0, 7, 0, 0, 8, 9, 0, 0, 0, 10}, k.A)
}

func TestBatchKernels(t *testing.T) {
	// The systems are sound, wrongly solved, ill-conditioned, given up, and not symmetric.
	b := Batch[float64]{A: slices.Repeat([]float64{2, 1, 0, 3}, 5), B: slices.Repeat([]float64{3, 4}, 5), Count: 5, Rows: 2, Cols: 2, Symmetric: true}
	b.Sides, b.Failed, b.A[18] = make([]float64, 20), []int32{0, 0, 0, 1, 0}, 5
	load := LoadBatch[float64]{Batch: b, Work: make([]float64, 20), Pointers: make([]int, 15), WorkAddress: 1000, SidesAddress: 2000, ElemSize: 8}
	sanitized(t, 1, &load)
	require.Equal(t, slices.Repeat([]float64{2, 1, 1, 3}, 5), load.Work)
	require.Equal(t, []int{1032, 2032, 2048}, []int{load.Pointers[1], load.Pointers[6], load.Pointers[11]})
	require.Equal(t, []float64{3, 4, 3 * probe(0), 4 * probe(1)}, b.Sides[4:8])

	copy(b.Sides, slices.Repeat([]float64{1}, 20))
	b.Sides[4], b.Sides[10] = 1+1e-12, 1e9
	check := CheckBatch[float64]{Batch: b, X: make([]float64, 10), Doubtful: make([]int64, 6), Epsilon: 0x1p-52}
	sanitized(t, 1, &check)
	require.Equal(t, []float64{1, 1, 0, 0, 0, 0, 0, 0, 0, 0}, check.X)
	require.ElementsMatch(t, []int64{1, 2, 3, 4}, check.Doubtful[1:1+check.Doubtful[0]])
}

func TestCheckBatchOfFits(t *testing.T) {
	// Each fits (9, 0, 0) by a multiple of (1, 2, 2), which is 1. cuBLAS gives 9 where the squares underflow.
	b := Batch[float64]{Count: 4, Rows: 3, Cols: 1, Failed: make([]int32, 4)}
	for _, system := range [][2]float64{{1, 1}, {1, 1 + 1e-12}, {1e-300, 9}, {1e300, 9}} {
		scale, x := system[0], system[1]
		b.A, b.B, b.Sides = append(b.A, scale, 2*scale, 2*scale), append(b.B, 9*scale, 0, 0), append(b.Sides, x, 0, 0, 0.5, 0, 0)
	}
	check := CheckBatch[float64]{Batch: b, X: make([]float64, 4), Doubtful: make([]int64, 5), Epsilon: 0x1p-52}
	sanitized(t, 1, &check)
	require.Equal(t, []float64{1, 0, 0, 0}, check.X)
	require.Equal(t, int64(3), check.Doubtful[0])
}

func TestCombineVectors(t *testing.T) {
	const n = Few*Threads + 5
	for operation, want := range map[backend.Operation][2]float64{
		backend.Update: {26, 676}, backend.UpdateSquare: {26, 676}, backend.Dot: {1, 8}, backend.Multiply: {32, 0}, backend.Divide: {2, 0},
	} {
		all := func(x float64) []float64 { return slices.Repeat([]float64{x}, n) }
		k := CombineVectors[float64]{Sums: make([]float64, 2), Y: all(1), X: all(8), Z: all(4), Beta: 2, Alpha: 3, Operation: operation}
		sanitized(t, 2, &k)
		require.Equal(t, all(want[0]), k.Y)
		require.Equal(t, n*want[1], k.Sums[0]+k.Sums[1])
	}
}

func TestSparseKernels(t *testing.T) {
	offsets, columns, values := []int{0, 2, 2, 4}, []int32{0, 2, 0, 2}, []float64{2, -8, -8, 4}
	product := MulRows[float64]{Y: make([]float64, 8), X: []float64{1, 2, 0, 0, 3, 4}, Values: values, Offsets: offsets, Columns: columns, Width: 2, YStride: 3, XStride: 2}
	sanitized(t, 1, &product)
	require.Equal(t, []float64{-22, -28, 0, 0, 0, 0, 4, 0}, product.Y)

	for last, want := range map[float64]uint32{-8: 0, 1: NotSymmetric, math.Inf(1): NotSymmetric | NotFinite} {
		values[2] = last
		k := SurveySparse[float64]{Findings: []uint32{0}, Sizes: make([]uint64, 9), Diagonal: make([]float64, 3), Values: values, Offsets: offsets, Columns: columns, LogLanes: 1}
		sanitized(t, 1, &k)
		require.Equal(t, want, k.Findings[0])
		require.Equal(t, []float64{2, 0, 4}, k.Diagonal)
		ends := SizeRange{Ends: make([]uint64, 2), Sizes: k.Sizes[3:6]}
		sanitized(t, 2, &ends)
		require.Equal(t, []uint64{^math.Float64bits(min(8, max(2, math.Abs(last)))), math.Float64bits(max(8, last))}, ends.Ends)
	}
}
