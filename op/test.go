package op

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// A Test is a built-in comparison with a constant. Unlike a callback it reaches
// the vector kernels. Tests follow Go's operators, so a NaN passes only [NotEqual]
// and the results of [Test.Not]. The zero Test is refused.
type Test[T Real] kernel.Interval[T]

func between[T Real](lo, hi T) Test[T] { return Test[T](kernel.NewInterval(lo, hi, true)) }

// Equal returns the test x == c.
func Equal[T Real](c T) Test[T] { return between(c, c) }

// NotEqual returns the test x != c.
func NotEqual[T Real](c T) Test[T] { return Equal(c).Not() }

// Less returns the test x < c.
func Less[T Real](c T) Test[T] { return InRange(Max[T]().Identity(), c) }

// LessOrEqual returns the test x <= c.
func LessOrEqual[T Real](c T) Test[T] { return between(Max[T]().Identity(), c) }

// Greater returns the test x > c.
func Greater[T Real](c T) Test[T] {
	highest := Min[T]().Identity()
	if c == highest {
		return between[T](1, 0)
	}
	return between(step(c, highest), highest)
}

// GreaterOrEqual returns the test x >= c.
func GreaterOrEqual[T Real](c T) Test[T] { return between(c, Min[T]().Identity()) }

// InRange returns the test lo <= x && x < hi.
func InRange[T Real](lo, hi T) Test[T] {
	if lo >= hi {
		return between[T](1, 0)
	}
	return between(lo, step(hi, lo))
}

// step returns the value next to x in the direction of toward.
func step[T Real](x, toward T) T {
	switch isFloat := T(1)/2 != 0; {
	case isFloat && raw.SizeOf[T]() == 4:
		return T(math.Nextafter32(float32(x), float32(toward)))
	case isFloat:
		return T(math.Nextafter(float64(x), float64(toward)))
	case toward > x:
		return x + 1
	default:
		return x - 1
	}
}

// Not returns the test that passes whatever t fails.
func (t Test[T]) Not() Test[T] { return Test[T](kernel.Interval[T](t).Not()) }

// Holds reports whether x passes t. Nothing passes the zero Test.
func (t Test[T]) Holds(x T) bool { return kernel.Interval[T](t).Holds(x) }
