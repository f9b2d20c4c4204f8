package backend

// Memory is the slices that stay on the card.
type Memory interface {
	// Alloc returns the address of n zeros.
	Alloc(e Elem, n int) (uintptr, error)
	// Free frees the allocation that xs starts, even if the call is cancelled. It ignores a host slice.
	Free(xs Array) error
	Copy(dst, src Array) error
}

// Vector is the family of package vector. A number travels as its [Bits], and any other value as its [BytesOf].
type Vector interface {
	ForEach(n int, f Func) error
	Store(dst Array, src Source) error
	// StoreWhere makes and stores only the elements whose flag is true.
	StoreWhere(dst Array, src, flags Source) error
	// Replace is Store of value where the flag is true, and of the flags' input elsewhere.
	Replace(dst Array, value []byte, flags Source) error
	MoveColumns(rows Array, columns []Column, toRows bool) error

	Fill(dst Array, value []byte) error
	Sequence(dst Array, first, step uint64) error
	Axpy(y Array, a []byte, x Array) error
	Differences(dst, src Array) error
	ReplaceEqual(dst, src Array, old, value []byte) error

	// These keep all the elements of a slice that they reorder in place, whatever goes wrong.
	Reverse(dst, src Array) error
	Rotate(dst, src Array, first int) error
	Swap(a, b Array) error
	// Shuffle gives the CPU's order. Here and below, key is the mixed seed.
	Shuffle(dst, src Array, buckets int, key uint64) error
	FillUniform(dst Array, lo, hi, key uint64) error
	FillNormal(dst Array, mean, deviation float64, key uint64) error

	Transpose(dst, src Array, rows, cols int) error
	CopyStrided(dst Array, dstStride int, src Array, srcStride, n int) error
	// CopyBatch takes the bytes of slices of e.
	CopyBatch(e Elem, dsts, srcs [][]byte) error
	GatherFlagged(dst, src, index, flags Array) error
	ScatterFlagged(dst, src, index, flags Array) error
	Gather(dst, src, index Array) error
	// Scatter refuses equal indices if unique, and otherwise lets the last win.
	Scatter(dst, src, index Array, unique bool) error
}

// A Column has the values of the field that Field points to in each row.
type Column struct {
	Array
	Field Func
}

// Scan is the family of package scan.
type Scan interface {
	// Scan is inclusive if init is nil, and has one segment if there are no heads. It then returns the last running result.
	Scan(dst Array, src, heads Source, init []byte, o Op, backward bool) (total []byte, err error)
	SummedArea(dst, src Array, cols int) error
	LinearRecurrence(dst, a, b Array, init []byte) error
	// Polynomial works in the type of x, which has one element on the host, and may have twice the precision.
	Polynomial(coefficients, x Array) ([]byte, error)
	// ListRank writes nothing unless next is one list through every node.
	ListRank(dst, next Array, head int) (isList bool, err error)
}

// Reduce is the family of package reduce.
type Reduce interface {
	Reduce(src Source, o Op) ([]byte, error)
	Count(flags Source) (int, error)
	// Find returns the index of the first true flag, or -1.
	Find(flags Source) (int, error)
	CountEqual(src Array, value []byte) (int, error)
	FindEqual(src Array, value []byte) (int, error)
	// Mismatch takes slices of one length.
	Mismatch(a, b Array) (int, error)
	Dot(x, y Array) ([]byte, error)
	// SumIntegers wraps in 64 bits.
	SumIntegers(src Array) (uint64, error)
	SumAsFloats(src Array) (float64, error)
	// MinMax has no result for no elements.
	MinMax(src Array) (least, greatest uint64, err error)
	ArgMinMax(src Array) (least, greatest int, err error)
	ArgExtreme(src Array, greatest bool) (int, error)
	// ArgExtremesFunc returns -1 for what is not wanted.
	ArgExtremesFunc(src Array, cmp Func, wantLeast, wantGreatest bool) (least, greatest int, err error)
	Histogram(counts Counts, src Array, lo, hi float64) error
	Bincount(counts Counts, src Array) error
	// HistogramEdges takes edges that are on the host, and rise.
	HistogramEdges(counts Counts, src, edges Array) error

	RunOffsets(dst Output, columns []MaskedArray) error
	// ReduceByKey takes the keys as the input of heads.
	ReduceByKey(dstKeys, dstVals Output, heads Source, vals Array, o Op) error
	ReduceSegments(dst, src, offsets Array, o Op) error
	GroupBy(dstKeys, dstVals Output, keys, vals Array, o Op) error
}

// Compact is the family of package compact.
type Compact interface {
	// Filter keeps the elements of a Stored or Counting source.
	Filter(dst Output, src, keep Source) error
	// FilterPairs takes the keys as the input of keep.
	FilterPairs(dstKeys, dstVals Output, keep Source, vals Array) error
	Remove(dst Output, src Array, value []byte) error
	RemoveFlagged(dst Output, src, drop Array) error
	// Choose keeps the first result of f(i) where the second is true.
	Choose(dst Output, n int, f Func) error
	// Split keeps all the elements of src, whatever goes wrong, if that is also dst.
	Split(dst, src Array, flags Source) (trues int, err error)
	IsPartitioned(flags Source) (bool, error)
	// SplitBy moves the input of buckets.
	SplitBy(dst, offsets Array, buckets Source) error
	Generate(dst Output, counts Source, write Func) error
	LoadBalance(offsets Array, f Func) error
	SegmentIDs(dst, offsets Array) error
	// RunLengthEncode and Expand let fits refuse a number before they write.
	RunLengthEncode(dst, dstCounts Output, src Array, fits func(longest int) error) error
	Expand(dst Output, src, counts Array, fits func(total int) error) error
}

// Counts are integers of any width. Fits refuses a count that they cannot hold.
type Counts struct {
	Array
	Fits func(count int) error
}
