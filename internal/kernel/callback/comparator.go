package callback

// Extreme returns the index of the first least or greatest element of src, which is not empty.
func Extreme[T any](cmp Func[func(T, T) int], src []T, greatest bool) (best int) {
	if loops, has := Loops[interface {
		Extreme(src []T, greatest bool) int
	}](cmp); has {
		return loops.Extreme(src, greatest)
	}
	plain := cmp.Plain
	for i := 1; i < len(src); i++ {
		if order := plain(src[i], src[best]); greatest && order > 0 || !greatest && order < 0 {
			best = i
		}
	}
	return best
}

// Search sets dst[i] to the first index in sorted whose element compares with queries[i] as least or more.
func Search[T, Q any](cmp Func[func(T, Q) int], dst []int, sorted []T, queries []Q, least int) {
	if loops, has := Loops[interface {
		Search(dst []int, sorted []T, queries []Q, least int)
	}](cmp); has {
		loops.Search(dst, sorted, queries, least)
		return
	}
	plain := cmp.Plain
	for i, query := range queries {
		lo, hi := 0, len(sorted)
		for lo < hi {
			if middle := lo + (hi-lo)>>1; plain(sorted[middle], query) < least {
				lo = middle + 1
			} else {
				hi = middle
			}
		}
		dst[i] = lo
	}
}

// OrderLoops are those of a comparator, which package merge builds on.
type OrderLoops[T any] interface {
	// SortedPrefix and Insert are as in merge.Order.
	SortedPrefix(src []T) int
	Insert(dst, src []T)
	// MergeEnds stably merges the first and the last steps elements of a and b into dst, which is as long
	// as both. steps is at most the length of either. What is left of a is a[fromA:lastA+1].
	MergeEnds(dst, a, b []T, steps int) (fromA, lastA int)
	// Walk compares the first elements of a and b until one is used up, and lists the signs of the
	// results. It drops that of a after a result below least, and that of b after one from 0 up.
	Walk(signs []int32, a, b []T, least int) (steps int)
}

// OperatorLoops are those of an associative operator, which package kernel builds on.
type OperatorLoops[T any] interface {
	// Fold combines total and then each element.
	Fold(total T, src []T) T
	// Scan is Fold, and sets dst to the result through each element. dst may be src.
	Scan(dst, src []T, total T) T
	// ScanSegments is Scan, which at each head starts again from *start, or if that is nil, from the element.
	ScanSegments(dst, src []T, heads []bool, total T, start *T) T
	// ScanSwapped is ScanSegments with the operands the other way round. heads may be nil.
	ScanSwapped(dst, src []T, heads []bool, total T, start *T) T
	// Accumulate combines src[i] into totals[groups[i]].
	Accumulate(totals []T, groups []int32, src []T)
}

// InterleavedLoops are those of a short operator. They take four slices of one length, which is not
// zero, in step, so that the processor need not wait for one result before it starts on the next.
type InterleavedLoops[T any] interface {
	Fold4(quarters [4][]T) [4]T
	// Scan4 scans each in place, from its total.
	Scan4(quarters [4][]T, totals [4]T)
}
