package kernel

import (
	"cmp"
	"slices"
)

// Least returns an element that no other precedes in cmp.Compare's order. src is not empty.
func Least[T cmp.Ordered](src []T) T {
	if r := routinesFor[T](MinOp); r != nil {
		return r.fold(src)
	}
	least := src[0]
	for _, x := range src[1:] {
		if cmp.Less(x, least) {
			least = x
		}
	}
	return least
}

// Greatest returns an element that no other follows in cmp.Compare's order. src is not empty.
func Greatest[T cmp.Ordered](src []T) T {
	if r := routinesFor[T](MaxOp); r != nil {
		if greatest := r.fold(src); greatest == greatest { // a NaN wins max, but is last here
			return greatest
		}
	}
	greatest := src[0]
	for _, x := range src[1:] {
		if cmp.Less(greatest, x) {
			greatest = x
		}
	}
	return greatest
}

// Extreme is Greatest or Least.
func Extreme[T cmp.Ordered](src []T, greatest bool) T {
	if greatest {
		return Greatest(src)
	}
	return Least(src)
}

// Index returns the first index of an element that compares equal to x, or -1.
func Index[T cmp.Ordered](src []T, x T) int {
	if x != x {
		return slices.IndexFunc(src, func(y T) bool { return y != y })
	}
	return IndexEqual(src, x)
}

// IndexEqual is slices.Index, unrolled.
func IndexEqual[T comparable](src []T, x T) int {
	done := 0
	for ; done+4 <= len(src); done += 4 {
		if four := (*[4]T)(src[done:]); four[0] == x || four[1] == x || four[2] == x || four[3] == x {
			break
		}
	}
	if i := slices.Index(src[done:], x); i >= 0 {
		return done + i
	}
	return -1
}
