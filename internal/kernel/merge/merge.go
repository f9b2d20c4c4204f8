// Package merge holds the tile kernels of merging and merge sort. Whatever a
// comparison function answers, they put out each element exactly once.
package merge

import (
	"cmp"
	"sort"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/quick"
)

// An Order compares elements, and has the inner loop that is built on that.
type Order[T any] interface {
	Less(a, b T) bool
	// Merge stably merges a and b into dst, which is as long as both.
	Merge(dst, a, b []T)
	// Insert stably sorts a few elements from src into dst.
	Insert(dst, src []T)
	// SortedPrefix returns the length of the longest sorted prefix of a tile.
	SortedPrefix(xs []T) int
}

// Path returns how many of the first n merged elements come from a.
func Path[T any](o Order[T], a, b []T, n int) int {
	lo, hi := max(n-len(b), 0), min(n, len(a))
	return lo + sort.Search(hi-lo, func(i int) bool { return o.Less(b[n-lo-i-1], a[lo+i]) })
}

// Sort stably sorts src into dst, overwriting spare. All are as long, and none overlap.
func Sort[T any](o Order[T], dst, spare, src []T) {
	if len(src) <= insertionMax {
		o.Insert(dst, src)
		return
	}
	half := len(src) / 2
	Sort(o, spare[:half], dst[:half], src[:half])
	Sort(o, spare[half:], dst[half:], src[half:])
	o.Merge(dst, spare[:half], spare[half:])
}

// concatenate merges a and b if all of one goes before all of the other.
func concatenate[T any](o Order[T], dst, a, b []T) bool {
	switch {
	case len(a) == 0 || len(b) == 0 || !o.Less(b[0], a[len(a)-1]):
		copy(dst[copy(dst, a):], b)
	case o.Less(b[len(b)-1], a[0]):
		copy(dst[copy(dst, b):], a)
	default:
		return false
	}
	return true
}

const (
	insertionMax = 12
	// concatenateMin is the length from which concatenate's comparisons are a small share of a merge's.
	concatenateMin = 64
	// skewedRatio is the ratio of two lengths from which a search for each element of the shorter beats stepping through both.
	skewedRatio = 32
)

// Func is the order of a comparison function.
type Func[T any] func(a, b T) int

// Less reports whether a goes before b.
func (f Func[T]) Less(a, b T) bool { return f(a, b) < 0 }

// SortedPrefix implements Order.
func (f Func[T]) SortedPrefix(xs []T) int {
	for i := 1; i < len(xs); i++ {
		if f(xs[i], xs[i-1]) < 0 {
			return i
		}
	}
	return len(xs)
}

// Insert is insertion sort.
func (f Func[T]) Insert(dst, src []T) {
	for i, x := range src {
		for ; i > 0 && f(x, dst[i-1]) < 0; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = x
	}
}

// Merge branches on each comparison. A comparison function has mostly taken
// the same branch already, so avoiding this one only lengthens the path.
// The cursors are pointers because every live value is reloaded after each call:
// with indices, a sort takes a fifth longer.
func (f Func[T]) Merge(dst, a, b []T) {
	if raw.SizeOf[T]() == 0 || (len(dst) >= concatenateMin || len(a) == 0 || len(b) == 0) && concatenate[T](f, dst, a, b) {
		return
	}
	out, x, y := &dst[:len(a)+len(b)][0], &a[0], &b[0]
	for lastA, lastB := &a[len(a)-1], &b[len(b)-1]; ; out = raw.Next(out) {
		if f(*y, *x) < 0 {
			if *out = *y; y == lastB {
				copy(raw.From(dst, out)[1:], raw.From(a, x))
				return
			}
			y = raw.Next(y)
		} else {
			if *out = *x; x == lastA {
				copy(raw.From(dst, out)[1:], raw.From(b, y))
				return
			}
			x = raw.Next(x)
		}
	}
}

// Ordered is the order of cmp.Compare.
type Ordered[K cmp.Ordered] struct{}

// Less reports whether a goes before b.
func (Ordered[K]) Less(a, b K) bool { return cmp.Less(a, b) }

// SortedPrefix implements Order, by vectors as far as they go.
func (Ordered[K]) SortedPrefix(xs []K) int {
	i := 1
	if len(xs) > insertionMax && quick.Handles[K]() {
		i += quick.OrderedPrefix(xs, false)
	}
	for ; i < len(xs); i++ {
		if inOrder := xs[i-1] <= xs[i] || xs[i-1] != xs[i-1]; !inOrder { // a NaN may precede anything
			return i
		}
	}
	return len(xs)
}

// Insert is insertion sort.
func (Ordered[K]) Insert(dst, src []K) {
	for i, x := range src {
		for ; i > 0 && cmp.Less(x, dst[i-1]); i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = x
	}
}

// Merge takes integers by vectors, since equal ones cannot be told apart.
func (o Ordered[K]) Merge(dst, a, b []K) { o.merge(dst, a, b, false) }

// Streamed is [Ordered] for an output that is too large to keep in cache.
type Streamed[K cmp.Ordered] struct{ Ordered[K] }

// Merge implements Order.
func (o Streamed[K]) Merge(dst, a, b []K) { o.merge(dst, a, b, true) }

func (o Ordered[K]) merge(dst, a, b []K, stream bool) {
	if len(dst) >= concatenateMin && concatenate[K](o, dst, a, b) {
		return
	}
	fromA, fromB := quick.MergeLeading(dst, a, b, stream)
	dst, a, b = dst[fromA+fromB:], a[fromA:], b[fromB:]
	if min(len(a), len(b)) < max(len(a), len(b))/skewedRatio {
		mergeSkewed(dst, a, b)
		return
	}
	mergeScalars(dst, a, b)
}

// mergeSkewed finds the place of each element of the far shorter input by search, and copies what lies between.
func mergeSkewed[K cmp.Ordered](dst, a, b []K) {
	for len(a) > 0 && len(b) > 0 {
		if len(a) < len(b) {
			before := copy(dst, b[:sort.Search(len(b), func(j int) bool { return !cmp.Less(b[j], a[0]) })])
			dst[before] = a[0]
			dst, a, b = dst[before+1:], a[1:], b[before:]
		} else {
			before := copy(dst, a[:sort.Search(len(a), func(i int) bool { return cmp.Less(b[0], a[i]) })])
			dst[before] = b[0]
			dst, a, b = dst[before+1:], a[before:], b[1:]
		}
	}
	copy(dst[copy(dst, a):], b)
}

// mergeScalars picks elements without branching, and works from both ends at once so
// that two comparisons are always in flight.
func mergeScalars[K cmp.Ordered](dst, a, b []K) {
	// NaNs come first. Without them, < is the whole order.
	for len(a) > 0 && a[0] != a[0] {
		dst[0] = a[0]
		dst, a = dst[1:], a[1:]
	}
	for len(b) > 0 && b[0] != b[0] {
		dst[0] = b[0]
		dst, b = dst[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 {
		steps := min(len(a), len(b))
		i, lastA, lastB := 0, len(a)-1, len(b)-1
		for k := range steps {
			front := [2]K{a[i], b[k-i]}
			takeB := kernel.Bit(front[1] < front[0])
			dst[k] = front[takeB]
			i += 1 - takeB

			back := [2]K{b[lastB], a[lastA]}
			takeA := kernel.Bit(back[0] < back[1])
			dst[lastA+lastB+1] = back[takeA]
			lastA, lastB = lastA-takeA, lastB-1+takeA
		}
		if i > lastA+1 || steps-i > lastB+1 { // the ends took the same element: the input is not sorted
			break
		}
		dst, a, b = dst[steps:len(dst)-steps], a[i:lastA+1], b[steps-i:lastB+1]
	}
	copy(dst[copy(dst, a):], b)
}
