package kernel

import (
	"cmp"
	"slices"
)

// Least returns an element that no other precedes in cmp.Compare's order. src is not empty.
func Least[T cmp.Ordered](src []T) T {
	if r := routinesFor[T](minOp); r != nil {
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
	if r := routinesFor[T](maxOp); r != nil {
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
	return slices.Index(src, x)
}
