package scalar

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func check[T Number](t *testing.T, x, conjugate T, im, abs, epsilon float64) {
	assert.Equal(t, im != 0, IsComplex[T]())
	assert.Equal(t, complex(-3, im), Complex128(x))
	assert.Equal(t, x, FromComplex[T](-3+4i))
	assert.Equal(t, T(2), FromFloat[T](2))
	assert.Equal(t, conjugate, Conj(x))
	assert.Equal(t, x+x, Scale(x, 2))
	assert.Equal(t, []float64{abs, 3 + im, epsilon}, []float64{Abs(x), Abs1(x), Epsilon[T]()})
	assert.True(t, IsFinite(x))
	assert.False(t, IsFinite(FromFloat[T](math.Inf(1))))
	assert.Equal(t, im == 0, IsFinite(FromParts[T](1, math.NaN())))
}

func TestEveryKindOfNumber(t *testing.T) {
	type phasor complex64
	check[float32](t, -3, -3, 0, 3, 0x1p-23)
	check[float64](t, -3, -3, 0, 3, 0x1p-52)
	check[phasor](t, -3+4i, -3-4i, 4, 5, 0x1p-23)
	check[complex128](t, -3+4i, -3-4i, 4, 5, 0x1p-52)
}
