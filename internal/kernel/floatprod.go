package kernel

import (
	"math"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// floatProd is a product that rounds. A tile's aggregate keeps its exponent apart,
// because it may be far out of range although the running product is not.
type floatProd[T Number] struct{ prodLoops[T] }

func (o floatProd[T]) Fold(src []T) T {
	if len(src) == 0 {
		return 1
	}
	return rounded(o.Aggregate(src)).Value
}

func (o floatProd[T]) FoldRuns(dst, src []T, bounds []int32, _ int) {
	for i := range dst {
		dst[i] = o.Fold(src[bounds[i]:bounds[i+1]])
	}
}

func (floatProd[T]) Join(left, right Carry[T]) Carry[T] {
	left = rounded(left)
	switch {
	case !right.Valid:
		return left
	case left.Valid && !right.Restarts:
		fraction, exponent := frexp(left.Value)
		right.Value, right.Exponent = fraction*right.Value, right.Exponent+int32(exponent)
	}
	return rounded(right)
}

func (o floatProd[T]) Total(t ScanTile[T]) Carry[T] {
	head := LastTrue(t.Heads)
	if head < 0 {
		return o.Aggregate(t.Src)
	}
	product := t.Src[head]
	if t.Exclusive {
		product = t.Init * product
	}
	for _, x := range t.Src[head+1:] {
		product *= x
	}
	return Carry[T]{Value: product, Valid: true, Tile: Tile{Restarts: true}}
}

// Scan does not pass on its last result, which is grouped differently from the tile's aggregate.
func (o floatProd[T]) Scan(t ScanTile[T], in Carry[T]) Carry[T] {
	out := o.Join(in, o.Total(t))
	o.prodLoops.Scan(t, in)
	return out
}

func (floatProd[T]) Aggregate(src []T) Carry[T] {
	var product T
	var exponent int
	switch raw.KindOf[T]() {
	case reflect.Float32:
		*raw.Pointer[float32](&product), exponent = realProduct(raw.Slice[float32](src))
	case reflect.Float64:
		*raw.Pointer[float64](&product), exponent = realProduct(raw.Slice[float64](src))
	case reflect.Complex64:
		*raw.Pointer[complex64](&product), exponent = complexProduct(raw.Slice[complex64](src))
	default:
		*raw.Pointer[complex128](&product), exponent = complexProduct(raw.Slice[complex128](src))
	}
	return Carry[T]{Value: product, Valid: true, Tile: Tile{Exponent: int32(exponent)}}
}

const (
	// A partial product is rescaled when it leaves this range.
	leastProduct, greatestProduct = 0x1p-900, 0x1p900
	// A finished product is left as it is within this factor of 1.
	moderate = 0x1p64
)

// realProduct returns the product of src as a fraction and a power of two.
func realProduct[F float32 | float64](src []F) (F, int) {
	product, exponent := 1.0, 0
	for _, x := range src {
		next := product * float64(x)
		if size := math.Abs(next); (size < leastProduct || size > greatestProduct) && product != 0 && IsFinite(product) {
			next, exponent = rescaledProduct(product, float64(x), exponent)
		}
		product = next
	}
	if size := math.Abs(product); size < 1/moderate || size > moderate {
		product, exponent = rescaledProduct(product, 1, exponent)
	}
	return F(product), exponent
}

// complexProduct is realProduct for complex numbers.
func complexProduct[C complex64 | complex128](src []C) (C, int) {
	product, exponent := complex128(src[0]), 0
	for _, x := range src[1:] {
		next := product * complex128(x)
		size := math.Abs(real(next)) + math.Abs(imag(next))
		if inRange := leastProduct <= size && size <= greatestProduct; !inRange && product != 0 && IsFinite(product) {
			next, exponent = rescaledProduct(product, complex128(x), exponent)
		}
		product = next
	}
	fraction, rest := frexp(product)
	return C(fraction), exponent + rest
}

// rescaledProduct returns a*b*2^exponent as a fraction and a power of two.
func rescaledProduct[T Number](a, b T, exponent int) (T, int) {
	a, ofA := frexp(a)
	b, ofB := frexp(b)
	return a * b, exponent + ofA + ofB
}
