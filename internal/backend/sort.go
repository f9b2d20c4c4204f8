package backend

// Sort is the family of package sort. Every sort is stable, and a nil comparator is cmp.Compare.
// The methods that take sorted input refuse any other, as they do offsets that do not rise.
type Sort interface {
	Sort(rows Pairs, descending bool) error
	// SortBy sorts by a function whose result is a keyType.
	SortBy(xs Array, key Func, keyType Elem, descending bool) error
	// SortFunc is a merge sort, unless the comparator only compares fields.
	SortFunc(rows Pairs, cmp *Func) error
	SortSegments(rows Pairs, offsets Array, descending bool) error
	// SelectKeys fills dst with what a sort would put from index first on.
	SelectKeys(dst, keys Array, first int, descending bool) error
	// SelectIndices fills dst with the indices of the keys that a sort would start with.
	SelectIndices(dst, keys Array, descending bool) error

	SortedPrefix(xs Array, cmp *Func) (int, error)
	Merge(dst, a, b Pairs, cmp *Func) error
	MergeMany(dst Array, runs []Array) error
	// Combine is a set operation, whose result is cut off after most rows. rule is a merge.Rule.
	Combine(dstKeys, dstVals Output, most int, a, b Pairs, cmp *Func, rule int) error
	// Join lets fits refuse the number of pairs before it writes them.
	Join(dstA, dstB Output, a, b Array, fits func(pairs int) error) error
	Search(s Search) error
}

// Pairs is keys, each with a value. Values of no size are ignored.
type Pairs struct{ Keys, Vals Array }

// A Search looks for each of Queries in Sorted. If Dst is of bool it gets whether the query is there, and otherwise a bound.
type Search struct {
	Dst, Sorted, Queries Array
	Cmp                  *Func
	Upper                bool
	// Samples is how many evenly spaced elements are checked for their order, or 0 for all.
	Samples int
}
