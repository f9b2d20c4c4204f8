package merge

import (
	"cmp"
	"sort"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// A Rule says which elements a multiset operation keeps. Equal elements of a
// and b are matched in order, first with first.
type Rule uint8

// The three kinds of element.
const (
	Matched Rule = 1 << iota // yields the element of a
	OnlyA
	OnlyB
)

// A Picker lists the elements that an operation on a and b yields: i for a[i],
// and len(a)+j for b[j]. picks has room for all of both.
type Picker[T any] interface {
	Order[T]
	// PickSet lists the elements that rule keeps, and returns how many there are.
	PickSet(picks []int32, a, b []T, rule Rule) int
	// PickMerge lists all the elements, in their stably merged order.
	PickMerge(picks []int32, a, b []T)
}

// PickSet implements Picker.
func (f Func[T]) PickSet(picks []int32, a, b []T, rule Rule) (n int) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		switch c := f(a[i], b[j]); {
		case c < 0:
			picks[n] = int32(i)
			i, n = i+1, n+kernel.Bit(rule&OnlyA != 0)
		case c > 0:
			picks[n] = int32(len(a) + j)
			j, n = j+1, n+kernel.Bit(rule&OnlyB != 0)
		default:
			picks[n] = int32(i)
			i, j, n = i+1, j+1, n+kernel.Bit(rule&Matched != 0)
		}
	}
	return pickRest(picks, n, i, j, len(a), len(b), rule)
}

// PickSet implements Picker, without branching.
func (Ordered[K]) PickSet(picks []int32, a, b []K, rule Rule) (n int) {
	i, j := 0, 0
	if len(a) > 0 && a[0] != a[0] || len(b) > 0 && b[0] != b[0] { // NaNs, which < does not order
		return Func[K](cmp.Compare[K]).PickSet(picks, a, b, rule)
	}
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		less, greater := kernel.Bit(x < y), kernel.Bit(y < x)
		picks[n] = int32(i + (len(a)+j-i)&-greater)
		n += int(rule) >> ((less + 2*greater) & 3) & 1
		i, j = i+1-greater, j+1-less
	}
	return pickRest(picks, n, i, j, len(a), len(b), rule)
}

// PickMerge implements Picker.
func (f Func[T]) PickMerge(picks []int32, a, b []T) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if f(b[j], a[i]) < 0 {
			picks[i+j] = int32(len(a) + j)
			j++
		} else {
			picks[i+j] = int32(i)
			i++
		}
	}
	pickRest(picks, i+j, i, j, len(a), len(b), OnlyA|OnlyB)
}

// PickMerge implements Picker, without branching.
func (Ordered[K]) PickMerge(picks []int32, a, b []K) {
	if len(a) > 0 && a[0] != a[0] || len(b) > 0 && b[0] != b[0] {
		Func[K](cmp.Compare[K]).PickMerge(picks, a, b)
		return
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		takeB := kernel.Bit(b[j] < a[i])
		picks[i+j] = int32(i + (len(a)+j-i)&-takeB)
		i, j = i+1-takeB, j+takeB
	}
	pickRest(picks, i+j, i, j, len(a), len(b), OnlyA|OnlyB)
}

// pickRest lists what is left of one input when the other has ended.
func pickRest(picks []int32, n, i, j, lenA, lenB int, rule Rule) int {
	for ; i < lenA && rule&OnlyA != 0; i, n = i+1, n+1 {
		picks[n] = int32(i)
	}
	for ; j < lenB && rule&OnlyB != 0; j, n = j+1, n+1 {
		picks[n] = int32(lenA + j)
	}
	return n
}

// Gather sets dst to the elements that picks lists. both is scratch for all of a and b.
func Gather[T any](dst []T, picks []int32, a, b, both []T) {
	if raw.SizeOf[T]() == 0 {
		return
	}
	copy(both[copy(both, a):], b)
	dst = dst[:len(picks)]
	for k, pick := range picks {
		dst[k] = both[pick]
	}
}

// BalancedPath is Path, moved so that no element is cut off from its match
// (Baxter, moderngpu). The two lengths add up to n or n-1.
func BalancedPath[T any](o Order[T], a, b []T, n int) (fromA, fromB int) {
	i := Path(o, a, b, n)
	j := n - i
	if n == len(a)+len(b) {
		return i, j
	}
	var next T
	if j == len(b) || i < len(a) && !o.Less(b[j], a[i]) {
		next = a[i]
	} else {
		next = b[j]
	}
	run := func(s []T, at int) (start, length int) {
		start = sort.Search(at, func(k int) bool { return !o.Less(s[k], next) })
		return start, at - start + sort.Search(len(s)-at, func(k int) bool { return o.Less(next, s[at+k]) })
	}
	startA, runA := run(a, i)
	startB, runB := run(b, j)
	taken := n - startA - startB
	switch pairs := min(runA, runB); {
	case taken/2 < pairs:
		return startA + taken/2, startB + taken/2
	case runA > runB:
		return startA + taken - pairs, startB + pairs
	default:
		return startA + pairs, startB + taken - pairs
	}
}
