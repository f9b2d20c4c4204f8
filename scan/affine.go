package scan

import (
	"math"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// An affine is the map x -> scale*x + shift. It stands for many steps of a recurrence or of Horner's rule.
type affine[T op.Number] struct{ scale, shift T }

func (f affine[T]) at(x T) T { return T(f.scale*x) + f.shift }

func (f affine[T]) then(g affine[T]) affine[T] { return affine[T]{f.scale * g.scale, g.at(f.shift)} }

// mostGrowth is how much a product of neighbouring factors may magnify rounding. Past it, steps are not regrouped.
const mostGrowth = 1024

// floatLimits says how far floats may go before regrouping could change a result by more than rounding.
type floatLimits struct {
	epsilon float64
	tiny    float64 // a smaller product may have underflowed on its way
	huge    float64 // from a greater term, a tile's steps could overflow
}

// limitsOf returns the limits of T, unless that is an integer type, in which regrouping is exact.
func limitsOf[T op.Number]() (limits floatLimits, rounds bool) {
	if kernel.IsSingle[T]() {
		return floatLimits{0x1p-24, 0x1p-100, 0x1p100}, true
	}
	return floatLimits{0x1p-53, 0x1p-996, 0x1p996}, T(1)/2 != 0
}

// jump returns f at x, and whether that is what the steps of f would give, within
// rounding. No product of neighbouring factors of f may exceed mostGrowth.
func (f affine[T]) jump(x T) (after T, trusted bool) {
	after = f.at(x)
	limits, rounds := limitsOf[T]()
	if !rounds {
		return after, true
	}
	from, to := kernel.Magnitude(x), kernel.Magnitude(after)
	inRange := from < limits.huge && to < limits.huge // which NaN is not
	underflowed := kernel.Magnitude(f.scale) < limits.tiny && from*(limits.tiny/limits.epsilon) > to
	cancelled := kernel.Magnitude(f.shift) > mostGrowth*to
	return after, inRange && !underflowed && !cancelled
}

// magnifies reports whether f, in taking x to after, makes an error in x larger both in itself
// and beside the value. Jump after jump, as at an unstable balance, that would compound.
func (f affine[T]) magnifies(x, after T) bool {
	if _, rounds := limitsOf[T](); !rounds {
		return false
	}
	return kernel.Magnitude(f.scale) > 1 && kernel.Magnitude(f.scale*x) > kernel.Magnitude(after)
}

// grows reports whether a product of neighbouring factors exceeds mostGrowth, or one is not finite.
func grows[T op.Number](factors []T) bool {
	switch raw.KindOf[T]() {
	case reflect.Float32:
		return realGrows(raw.Slice[float32](factors))
	case reflect.Float64:
		return realGrows(raw.Slice[float64](factors))
	case reflect.Complex64:
		return complexGrows(raw.Slice[complex64](factors))
	default:
		return complexGrows(raw.Slice[complex128](factors))
	}
}

func realGrows[F float32 | float64](factors []F) bool {
	if kernel.LargestPart(factors) <= 1 {
		return false
	}
	growth := 1.0
	for _, a := range factors {
		if growth = atLeastOne(growth) * math.Abs(float64(a)); !(growth <= mostGrowth) {
			return true
		}
	}
	return false
}

func complexGrows[C complex64 | complex128](factors []C) bool {
	square := 1.0
	for _, factor := range factors {
		a := complex128(factor)
		if square = atLeastOne(square) * (float64(real(a)*real(a)) + float64(imag(a)*imag(a))); !(square <= mostGrowth*mostGrowth) {
			return true
		}
	}
	return false
}

// atLeastOne is max(x, 1) for an x that is not negative. On the bits it takes no branch.
func atLeastOne(x float64) float64 {
	return math.Float64frombits(max(math.Float64bits(x), math.Float64bits(1)))
}
