// Package radix holds the tile kernels of radix sort.
//
// Keys of every type are compared through ranks: unsigned integers in the same
// order. A [Splitter] turns ranks into buckets, a [Scatterer] moves elements to
// their buckets, and a bucket that fits in cache is finished by [SortPairs] or
// [SortKeys].
package radix

import (
	"cmp"
	"math"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/quick"
)

// An Order says how keys are ranked.
type Order struct {
	Descending bool
	// ByDigits keeps SortPairs from using the vector quicksort.
	ByDigits bool
	// Depth is the number of leading bytes in which all the strings are known to agree.
	Depth int

	// stalled says that the last pass left most of its keys in this one group.
	stalled bool
}

// Within returns the order for a group of the given size that a pass over n keys has left.
func (o Order) Within(group, n int) Order {
	o.stalled = group > n/2
	return o
}

type word interface {
	uint8 | uint16 | uint32 | uint64
}

func isString[K any]() bool { return reflect.TypeFor[K]().Kind() == reflect.String }

// IsFloat reports whether K is a floating-point type.
func IsFloat[K any]() bool {
	kind := reflect.TypeFor[K]().Kind()
	return kind == reflect.Float32 || kind == reflect.Float64
}

// IsNumber reports whether K is an ordered type other than a string.
func IsNumber[K cmp.Ordered]() bool { return !isString[K]() }

func isSigned[K any]() bool { return reflect.TypeFor[K]().Kind() <= reflect.Int64 }

func signBit[U word]() U { return ^(^U(0) >> 1) }

// allOnesIf returns a mask that, by exclusive or, reverses an order.
func allOnesIf[U word](set bool) U {
	if set {
		return ^U(0)
	}
	return 0
}

// flipOf returns the bits of a rank to invert, for the direction and for a signed integer's sign.
func flipOf[K any](o Order) uint64 {
	flip := allOnesIf[uint64](o.Descending)
	if isSigned[K]() {
		flip ^= 1 << (8*raw.SizeOf[K]() - 1)
	}
	return flip
}

// Ranks sets ranks[i] to the rank of keys[i]. Numbers have equal ranks exactly
// if they compare equal. Strings are ranked as stem says, and unequal ones may tie.
func Ranks[K cmp.Ordered](ranks []uint64, keys []K, o Order, stem Stem) {
	ranks = ranks[:len(keys)]
	flip := flipOf[K](o)
	switch size := raw.SizeOf[K](); {
	case isString[K]():
		rankStrings(ranks, raw.Slice[string](keys), o.Depth, stem, flip)
	case IsFloat[K]() && size == 4:
		rankFloats(ranks, raw.Slice[uint32](keys), flip)
	case IsFloat[K]():
		rankFloats(ranks, raw.Slice[uint64](keys), flip)
	case size == 1:
		rankIntegers(ranks, raw.Slice[uint8](keys), flip)
	case size == 2:
		rankIntegers(ranks, raw.Slice[uint16](keys), flip)
	case size == 4:
		rankIntegers(ranks, raw.Slice[uint32](keys), flip)
	default:
		rankIntegers(ranks, raw.Slice[uint64](keys), flip)
	}
}

func rankIntegers[U word](ranks []uint64, keys []U, flip uint64) {
	ranks = ranks[:len(keys)]
	for i, x := range keys {
		ranks[i] = uint64(x) ^ flip
	}
}

// infinity returns the bits of +Inf in the float as wide as U.
func infinity[U word]() U {
	if raw.SizeOf[U]() == 4 {
		return U(math.Float32bits(float32(math.Inf(1))))
	}
	return U(math.Float64bits(math.Inf(1)))
}

// rankFloats puts zero in the middle of the ranks, and each number its magnitude above or below.
func rankFloats[U word](ranks []uint64, keys []U, flip uint64) {
	ranks = ranks[:len(keys)]
	sign, inf := signBit[U](), infinity[U]()
	for i, x := range keys {
		magnitude, negative := x&^sign, -(x >> (8*raw.SizeOf[U]() - 1))
		rank := sign + (magnitude ^ negative - negative)
		if magnitude > inf {
			rank = 0
		}
		ranks[i] = uint64(rank) ^ flip
	}
}

// InOrder reports whether keys never fall, or never rise if descending. If
// strict, no two may be equal either.
func InOrder[K cmp.Ordered](keys []K, descending, strict bool) bool {
	if len(keys) < 2 {
		return true
	}
	if worthVectors := 32; len(keys) > worthVectors && !strict && quick.Handles[K]() {
		keys = keys[quick.OrderedPrefix(keys, descending):]
	}
	low, high := keys[:len(keys)-1], keys[1:]
	if descending {
		low, high = high, low
	}
	high = high[:len(low)]
	if strict {
		for i, x := range low {
			if !cmp.Less(x, high[i]) {
				return false
			}
		}
		return true
	}
	if isString[K]() {
		for i, x := range low {
			if warmAhead(low, i, earlyExit); x > high[i] {
				return false
			}
		}
		return true
	}
	for i, x := range low {
		if inOrder := x <= high[i] || x != x; !inOrder { // a NaN may precede anything
			return false
		}
	}
	return true
}
