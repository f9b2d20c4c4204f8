package masks

import (
	"reflect"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// The assembly takes a multiple of foldStep elements, and from foldMin on groups them as kernel's fold does.
const foldStep, foldMin = 128, 512

// folds is the assembly for one type, by opcode. It puts the operator's neutral element in place of each zero's row.
type folds[T any] [kernel.MaxOp + 1]func(src []T, aligned []byte) T

// routineSet is the assembly for one instruction set.
type routineSet struct {
	uint32  folds[uint32]
	uint64  folds[uint64]
	int32   folds[int32]
	int64   folds[int64]
	float32 folds[float32]
	float64 folds[float64]
}

func foldFor[T any](code kernel.Opcode) func([]T, []byte) T {
	set := routineSets.Active()
	if set == nil || code > kernel.MaxOp {
		return nil
	}
	switch kind, ordered := raw.KindOf[T](), code != kernel.SumOp; {
	case kind == reflect.Float32:
		return raw.Pointer[folds[T]](&set.float32)[code]
	case kind == reflect.Float64:
		return raw.Pointer[folds[T]](&set.float64)[code]
	case kind == reflect.Int32 && ordered:
		return raw.Pointer[folds[T]](&set.int32)[code]
	case kind == reflect.Int64 && ordered:
		return raw.Pointer[folds[T]](&set.int64)[code]
	case kind == reflect.Int32 || kind == reflect.Uint32:
		return raw.Pointer[folds[T]](&set.uint32)[code]
	case kind == reflect.Int64 || kind == reflect.Uint64:
		return raw.Pointer[folds[T]](&set.uint64)[code]
	default:
		return nil
	}
}

// Aggregate is kernel.Aggregate of the elements that have a one in mask. buffer and flags are as long as src.
func Aggregate[T any](o kernel.Operator[T], src []T, mask column.Bitmap, buffer []T, flags []bool) kernel.Carry[T] {
	switch Count(mask) {
	case 0:
		return kernel.Carry[T]{}
	case len(src):
		return o.Aggregate(src)
	}
	code, floatSum := kernel.OpcodeOf(o), IsFloatSum(o)
	if fold := foldFor[T](code); fold != nil && len(src) >= foldMin && len(src)%foldStep == 0 {
		buffer[0] = fold(src, Aligned(raw.Slice[byte](flags), mask, 0, len(src)))
		if !floatSum || AllFinite(buffer[:1]) { // or else only a lane may have overflowed
			return kernel.Carry[T]{Value: buffer[0], Valid: true}
		}
	}
	Flags(flags, mask, 0)
	switch kind := raw.KindOf[T](); {
	case floatSum && kind == reflect.Float32:
		negativeZeroUnless(raw.Slice[uint32](buffer), raw.Slice[uint32](src), flags)
	case floatSum && kind == reflect.Float64:
		negativeZeroUnless(raw.Slice[uint64](buffer), raw.Slice[uint64](src), flags)
	default:
		buffer = buffer[:kernel.Compress(buffer, src, flags, true)]
	}
	return o.Aggregate(buffer)
}

// negativeZeroUnless copies the bits of floats, with -0 for each false flag. Every term
// stays in its lane, so that the sum rounds as the assembly's does.
func negativeZeroUnless[W uint32 | uint64](dst, src []W, flags []bool) {
	sign := ^(^W(0) >> 1)
	for i, x := range src {
		keep := -W(kernel.Bit(flags[i]))
		dst[i] = x&keep | sign&^keep
	}
}

// IsFloat reports whether T is a float or complex type.
func IsFloat[T any]() bool {
	return reflect.Float32 <= raw.KindOf[T]() && raw.KindOf[T]() <= reflect.Complex128
}

// IsFloatSum reports whether o is the built-in sum of a float or complex type.
func IsFloatSum[T any](o kernel.Operator[T]) bool {
	return kernel.OpcodeOf(o) == kernel.SumOp && IsFloat[T]()
}

// AllFinite reports whether xs, of a float or complex type and not empty, has no infinity or NaN.
func AllFinite[T any](xs []T) bool {
	if kernel.IsSingle[T]() {
		return kernel.IsFinite(kernel.LargestPart(raw.Slice[float32](xs)))
	}
	return kernel.IsFinite(kernel.LargestPart(raw.Slice[float64](xs)))
}
