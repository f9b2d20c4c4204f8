// Package op holds the associative operators that scans and reductions take,
// and the built-in comparisons, of type [Test], that filters take.
//
// Prefer the built-in ones, which reach the vector kernels. [Func] costs a call
// for each element, unless its function is marked with //godpp:compile.
package op

import (
	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/internal/kernel"
)

// Integer is any integer type.
type Integer = constraints.Integer

// Float is any floating-point type.
type Float = constraints.Float

// Real is any integer or floating-point type.
type Real interface{ Integer | Float }

// Number is any integer, floating-point or complex type.
type Number interface{ Real | constraints.Complex }

// An Op is an associative operator with its identity. It need not commute. The
// zero Op is not an operator, and algorithms refuse it.
type Op[T any] kernel.Handle[T]

func wrap[T any](o kernel.Operator[T]) Op[T] { return Op[T](kernel.NewHandle(o)) }

// Sum returns addition. Integers wrap.
func Sum[T Number]() Op[T] { return wrap(kernel.Sum[T]()) }

// Prod returns multiplication. Integers wrap.
func Prod[T Number]() Op[T] { return wrap(kernel.Prod[T]()) }

// Min returns the built-in min, for which a NaN wins and -0 is less than +0.
// Its identity is T's largest value, or +Inf.
func Min[T Real]() Op[T] { return wrap(kernel.Min[T]()) }

// Max returns the built-in max, for which a NaN wins and +0 is more than -0.
// Its identity is T's smallest value, or -Inf.
func Max[T Real]() Op[T] { return wrap(kernel.Max[T]()) }

// And returns bitwise and.
func And[T Integer]() Op[T] { return wrap(kernel.And[T]()) }

// Or returns bitwise or.
func Or[T Integer]() Op[T] { return wrap(kernel.Or[T]()) }

// Xor returns bitwise exclusive or.
func Xor[T Integer]() Op[T] { return wrap(kernel.Xor[T]()) }

// Func returns the operator f, which must associate. f is called concurrently,
// with a on the left of b, on elements and partial results only. It may be
// given the same operand more than once, so it must not change them. identity
// is never passed to f: it is the result for no elements.
//
// If f is nil the result is the zero Op.
func Func[T any](identity T, f func(a, b T) T) Op[T] {
	if f == nil {
		return Op[T]{}
	}
	return wrap(kernel.Func(identity, f))
}

func (o Op[T]) operator() kernel.Operator[T] { return kernel.Handle[T](o).Operator() }

// IsZero reports whether o is the zero Op, whose other methods panic.
func (o Op[T]) IsZero() bool { return o.operator() == nil }

// Identity returns the result for no elements.
func (o Op[T]) Identity() T { return o.operator().Identity() }

// Apply returns a combined with b.
func (o Op[T]) Apply(a, b T) T { return o.operator().Apply(a, b) }
