package kernel

import (
	"math"
	"reflect"

	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

type (
	// Integer is op.Integer.
	Integer = constraints.Integer
	// Real is op.Real.
	Real interface{ Integer | constraints.Float }
	// Number is op.Number.
	Number interface{ Real | constraints.Complex }
)

// An Operator is an associative operation with its tile kernels. The built-in
// ones are types of no size, so making one does not allocate.
type Operator[T any] interface {
	// Builtin reports whether the operator is cheap and cannot panic.
	Builtin() bool
	Identity() T
	Apply(a, b T) T

	// Fold combines the elements of src, or returns the identity for none.
	Fold(src []T) T
	// Aggregate is the function of that name, for at least one element.
	Aggregate(src []T) Carry[T]
	// FoldRuns sets dst[i] to the Fold of src[bounds[i]:bounds[i+1]]. It may
	// prefetch the elements that lie the given number further on.
	FoldRuns(dst, src []T, bounds []int32, ahead int)
	// Accumulate combines src[i] into totals[groups[i]]. residues, which starts as
	// zeros, keeps what rounding takes from each total.
	Accumulate(totals, residues []T, groups []int32, src []T)

	// Join extends a running result by the tile that follows it. What it returns has no Exponent.
	Join(left, right Carry[T]) Carry[T]
	// Total returns a tile's aggregate, and writes nothing.
	Total(t ScanTile[T]) Carry[T]
	// Scan scans a tile that follows in. For a built-in operator, the Value and
	// Residue that it returns are those of Join(in, Total(t)), bit for bit.
	Scan(t ScanTile[T], in Carry[T]) Carry[T]
}

// A Handle is an Operator that other packages cannot see into. op.Op is defined as one.
type Handle[T any] struct{ operator Operator[T] }

// NewHandle wraps o.
func NewHandle[T any](o Operator[T]) Handle[T] { return Handle[T]{o} }

// Operator returns what h wraps, which is nil for the zero Handle.
func (h Handle[T]) Operator() Operator[T] { return h.operator }

// CheckOperator refuses the operator of a zero Handle.
func CheckOperator[T any](fn string, o Operator[T]) error {
	if o == nil {
		return check.Invalid(fn, "o is the zero Op, or was made from a nil function")
	}
	return nil
}

// Sum returns the addition operator.
func Sum[T Number]() Operator[T] {
	if isInexact[T]() {
		return floatSum[T]{}
	}
	if routinesFor[T](SumOp) != nil {
		return vectorized[T, sumLoops[T]]{}
	}
	return sumLoops[T]{}
}

// Prod returns the multiplication operator.
func Prod[T Number]() Operator[T] {
	if isInexact[T]() {
		return floatProd[T]{}
	}
	return prodLoops[T]{}
}

// Min returns the operator of the built-in min.
func Min[T Real]() Operator[T] {
	if routinesFor[T](MinOp) != nil {
		return vectorized[T, minLoops[T]]{}
	}
	return minLoops[T]{}
}

// Max returns the operator of the built-in max.
func Max[T Real]() Operator[T] {
	if routinesFor[T](MaxOp) != nil {
		return vectorized[T, maxLoops[T]]{}
	}
	return maxLoops[T]{}
}

// And returns the operator &.
func And[T Integer]() Operator[T] { return andLoops[T]{} }

// Or returns the operator |.
func Or[T Integer]() Operator[T] { return orLoops[T]{} }

// Xor returns the operator ^.
func Xor[T Integer]() Operator[T] { return xorLoops[T]{} }

// Aggregate returns the partial result of a stretch of elements, to be given to Join.
// Unlike that of Fold it cannot overflow or underflow, since it may have an Exponent.
func Aggregate[T any](o Operator[T], src []T) Carry[T] {
	if len(src) == 0 {
		return Carry[T]{}
	}
	return o.Aggregate(src)
}

func isInexact[T Number]() bool { return reflect.TypeFor[T]().Kind() >= reflect.Float32 }

func highest[T Real]() T {
	var zero T
	switch {
	case isInexact[T]():
		return T(math.Inf(1))
	case zero-1 > 0:
		return zero - 1
	default:
		return T(uint64(1)<<(8*raw.SizeOf[T]()-1) - 1)
	}
}

func lowest[T Real]() T {
	if isInexact[T]() {
		return T(math.Inf(-1))
	}
	return highest[T]() + 1
}
