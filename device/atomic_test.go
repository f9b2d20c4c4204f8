package device_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

type id uint32

func TestAtomicsOnEveryType(t *testing.T) {
	t.Run("int32", testIntegerAtomics[int32])
	t.Run("named", testIntegerAtomics[id])
	t.Run("int", testIntegerAtomics[int])
	t.Run("uint64", testIntegerAtomics[uint64])
	t.Run("float32", testNumberAtomics[float32])
	t.Run("float64", testNumberAtomics[float64])
}

func testNumberAtomics[T device.AtomicNumber](t *testing.T) {
	p := new(T(10))
	olds := []T{
		device.AtomicAdd(p, 5), device.AtomicSub(p, 3), device.AtomicMin(p, 20), device.AtomicMin(p, 4), device.AtomicMax(p, 1),
		device.AtomicMax(p, 9), device.AtomicCAS(p, 8, 0), device.AtomicCAS(p, 9, 2), device.AtomicExchange(p, 7), device.AtomicLoad(p),
	}
	require.Equal(t, []T{10, 15, 12, 12, 4, 4, 9, 9, 2, 7}, olds)

	totals := make([]T, 3)
	device.AtomicStore(&totals[2], 5000)
	require.NoError(t, withSMs(t, 4).LaunchN(4000, func(i int) {
		device.AtomicAdd(&totals[0], 2)
		device.AtomicMax(&totals[1], T(i))
		device.AtomicMin(&totals[2], T(4000-i))
	}))
	require.Equal(t, []T{8000, 3999, 1}, totals)
}

func testIntegerAtomics[T device.AtomicInteger](t *testing.T) {
	testNumberAtomics[T](t)
	p := new(T(0b1100))
	olds := []T{
		device.AtomicAnd(p, 0b0110), device.AtomicOr(p, 0b0011), device.AtomicXor(p, 0b0101),
		device.AtomicInc(p, 3), device.AtomicInc(p, 3), device.AtomicDec(p, 5), device.AtomicDec(p, 5), device.AtomicDec(p, 2), *p,
	}
	require.Equal(t, []T{0b1100, 0b0100, 0b0111, 2, 3, 0, 5, 4, 2}, olds)
}

func TestAtomicsAtTheEdges(t *testing.T) {
	n := int32(math.MaxInt32)
	device.AtomicAdd(&n, 1)
	require.EqualValues(t, math.MinInt32, n)
	device.AtomicMax(&n, -7)
	require.EqualValues(t, -7, n)

	x := math.NaN()
	require.True(t, math.IsNaN(device.AtomicAdd(&x, 1)))
	device.AtomicCAS(&x, x, 0.25)
	device.AtomicAdd(&x, 0.5)
	require.Equal(t, 0.75, x)
}
