package mma_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/half"
	"github.com/godpp/godpp/device/mma"
	"github.com/godpp/godpp/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func launch(threads int, kernel func(*device.Thread)) error {
	return device.Default().LaunchThreads(device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: threads}}, kernel)
}

// testProduct multiplies 32 x 32 matrices with four warps, for each layout of B and C.
func testProduct[In any, Out int32 | float32](t *testing.T, draw func() (In, Out), mulAdd func(*device.Thread, mma.Fragment[In], mma.Fragment[In], mma.Fragment[Out]) mma.Fragment[Out]) {
	const n, stride = 32, 35
	a, b, wideA, wideB := make([]In, n*stride), make([]In, n*stride), make([]Out, n*stride), make([]Out, n*stride)
	for i := range a {
		a[i], wideA[i] = draw()
		b[i], wideB[i] = draw()
	}
	for layout, at := range map[mma.Layout]func(i, j int) int{
		mma.RowMajor: func(i, j int) int { return i*stride + j },
		mma.ColMajor: func(i, j int) int { return j*stride + i },
	} {
		want, got := make([]Out, n*stride), make([]Out, n*stride)
		for i := range n {
			for j := range n {
				sum := Out(3)
				for k := range n {
					sum += wideA[i*stride+k] * wideB[at(k, j)]
				}
				want[at(i, j)] = sum
			}
		}
		require.NoError(t, launch(128, func(th *device.Thread) {
			i, j, c := th.WarpID()/2*mma.Size, th.WarpID()%2*mma.Size, mma.Fill(Out(3))
			for k := 0; k < n; k += mma.Size {
				c = mulAdd(th, mma.Load(th, a[i*stride+k:], stride, mma.RowMajor), mma.Load(th, b[at(k, j):], stride, layout), c)
			}
			mma.Store(th, got[at(i, j):], stride, layout, c)
		}))
		testkit.Identical(t, want, got)
	}
}

func TestProducts(t *testing.T) {
	source := testkit.NewSource(1)
	testProduct(t, func() (half.Float16, float32) {
		h := half.From(float32(source.NormFloat64() * 300))
		return h, h.Float32()
	}, mma.MulAddHalf)
	testProduct(t, func() (int8, int32) {
		v := int8(source.Uint32())
		return v, int32(v)
	}, mma.MulAdd8[int8])
	testProduct(t, func() (uint8, int32) {
		v := uint8(source.Uint32())
		return v, int32(v)
	}, mma.MulAdd8[uint8])
}

func TestPackedProducts(t *testing.T) {
	source := testkit.NewSource(2)
	for name, c := range map[string]struct {
		bits, least int
		term        func(x, y int) int
		mulAdd      func(*device.Thread, mma.Packed, mma.Packed, mma.Sums) mma.Sums
	}{
		"int4":  {4, -8, func(x, y int) int { return x * y }, mma.MulAddInt4},
		"uint4": {4, 0, func(x, y int) int { return x * y }, mma.MulAddUint4},
		"bit":   {1, 0, func(x, y int) int { return x ^ y }, mma.XorPopcount},
	} {
		const stride = 5
		depth := 128 / c.bits
		draw := func() (values []int, words []uint32) {
			values, words = testkit.Make(8*depth, func(int) int { return c.least + source.IntN(1<<c.bits) }), make([]uint32, 8*stride)
			for i, v := range values {
				bit := i % depth * c.bits
				words[i/depth*stride+bit/32] |= uint32(v) & (1<<c.bits - 1) << (bit % 32)
			}
			return values, words
		}
		a, packedA := draw()
		b, packedB := draw()
		start, want, got := testkit.Make(64, func(i int) int32 { return int32(i) }), make([]int32, 64), make([]int32, 64)
		for at, sum := range start {
			i, j := at/8, at%8
			for k := range depth {
				sum += int32(c.term(a[i*depth+k], b[j*depth+k]))
			}
			want[j*8+i] = sum
		}
		require.NoError(t, launch(32, func(th *device.Thread) {
			sums := c.mulAdd(th, mma.LoadPacked(th, packedA, stride), mma.LoadPacked(th, packedB, stride), mma.LoadSums(th, start, 8, mma.RowMajor))
			mma.StoreSums(th, got, 8, mma.ColMajor, sums)
		}))
		require.Equal(t, want, got, name)
	}
}

func TestTransposeInPlace(t *testing.T) {
	x := testkit.Make(256, func(i int) int { return i })
	require.NoError(t, launch(32, func(th *device.Thread) { mma.Store(th, x, 16, mma.ColMajor, mma.Load(th, x, 16, mma.RowMajor)) }))
	require.Equal(t, testkit.Make(256, func(i int) int { return i%16*16 + i/16 }), x)
}

func TestBadArgumentsEndTheLaunch(t *testing.T) {
	x := make([]int8, 256)
	for words, kernel := range map[string]func(*device.Thread){
		"stride is 15":      func(th *device.Thread) { mma.Load(th, x, 15, mma.RowMajor) },
		"has 255 elements":  func(th *device.Thread) { mma.Store(th, x[1:], 16, mma.ColMajor, mma.Fragment[int8]{}) },
		"layout is 2":       func(th *device.Thread) { mma.Load(th, x, 16, 2) },
		"has 0 elements":    func(th *device.Thread) { mma.LoadPacked(th, nil, 4) },
		"8 lanes take part": func(th *device.Thread) { mma.XorPopcount(th, 0, 0, mma.Sums{}) },
	} {
		testkit.Invalid(t, launch(40, kernel), words)
	}
}

func ExampleMulAddHalf() {
	a, c := make([]half.Float16, 16*16), make([]float32, 16*16)
	for i := range a {
		a[i] = half.From(float32(i / 16))
	}
	oneWarp := device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: device.WarpSize}}
	err := device.Default().LaunchThreads(oneWarp, func(t *device.Thread) {
		left, transposed := mma.Load(t, a, 16, mma.RowMajor), mma.Load(t, a, 16, mma.ColMajor)
		mma.Store(t, c, 16, mma.RowMajor, mma.MulAddHalf(t, left, transposed, mma.Fill[float32](0)))
	})
	fmt.Println(c[16:20], err)
	// Output: [0 16 32 48] <nil>
}
