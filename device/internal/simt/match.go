package simt

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// Match returns a bit for each rank whose v is the same as the caller's, and a
// bit for each rank that takes part. It compares as == does, except that floats
// are the same if their bits are, wherever in a T they lie.
func Match[T comparable](l Lanes, v T) (same, all uint32) {
	type slot struct {
		value     T
		same, all uint32
	}
	got := warpOperation(l, opMatch, slot{value: v}, func(slots, _ []slot, peers uint32) {
		how := comparisonFor(reflect.TypeFor[T]())
		for left := peers; left != 0; {
			first, class := &slots[bits.TrailingZeros32(left)].value, left&-left
			for rest := left &^ class; rest != 0; rest &= rest - 1 {
				var match bool
				switch other := &slots[bits.TrailingZeros32(rest)].value; how {
				case byEquality:
					match = *other == *first
				case by32Bits:
					match = *raw.Pointer[uint32](other) == *raw.Pointer[uint32](first)
				case by64Bits:
					match = *raw.Pointer[uint64](other) == *raw.Pointer[uint64](first)
				case byParts:
					match = sameValue(reflect.ValueOf(other).Elem(), reflect.ValueOf(first).Elem())
				}
				if match {
					class |= rest & -rest
				}
			}
			for rest := class; rest != 0; rest &= rest - 1 {
				member := &slots[bits.TrailingZeros32(rest)]
				member.same, member.all = class, peers
			}
			left &^= class
		}
	})
	lo := l.t.Lane() - l.Rank()
	return got.same >> lo, got.all >> lo
}

// A comparison is how Match compares the values of one type.
type comparison uint8

const (
	byEquality comparison = iota
	by32Bits
	by64Bits
	byParts
)

func comparisonFor(t reflect.Type) comparison {
	switch {
	case t.Kind() == reflect.Float32:
		return by32Bits
	case t.Kind() == reflect.Float64:
		return by64Bits
	case mayHoldFloats(t):
		return byParts
	default:
		return byEquality
	}
}

func mayHoldFloats(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128, reflect.Interface:
		return true
	case reflect.Array:
		return mayHoldFloats(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if mayHoldFloats(t.Field(i).Type) {
				return true
			}
		}
	}
	return false
}

// sameValue compares two values of one type. Like ==, it ignores padding and blank fields.
func sameValue(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return floatBits(a) == floatBits(b)
	case reflect.Array:
		for i := range a.Len() {
			if !sameValue(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Struct:
		for i := range a.NumField() {
			if !sameValue(a.Field(i), b.Field(i)) && a.Type().Field(i).Name != "_" {
				return false
			}
		}
		return true
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && sameValue(a.Elem(), b.Elem())
	default:
		return a.Equal(b)
	}
}

// floatBits returns the bits of a float, or of both parts of a complex number.
// It reads a float32 from memory where it can, because widening one changes a signalling NaN.
func floatBits(v reflect.Value) [2]uint64 {
	switch {
	case v.Kind() == reflect.Float32 && v.CanAddr():
		return [2]uint64{uint64(*(*uint32)(v.Addr().UnsafePointer()))}
	case v.Kind() == reflect.Complex64 && v.CanAddr():
		parts := (*[2]uint32)(v.Addr().UnsafePointer())
		return [2]uint64{uint64(parts[0]), uint64(parts[1])}
	case v.CanFloat():
		return [2]uint64{math.Float64bits(v.Float())}
	default:
		return [2]uint64{math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex()))}
	}
}
