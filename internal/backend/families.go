package backend

// Memory is the slices that stay on the card.
type Memory interface {
	// Alloc returns the address of n zeros.
	Alloc(e Elem, n int) (uintptr, error)
	// Free frees the allocation that xs starts, even if the call is cancelled. It ignores a host slice.
	Free(xs Array) error
	Copy(dst, src Array) error
}

// Vector is the family of package vector. A number travels as its [Bits].
type Vector interface {
	ForEach(n int, f Func) error
	Fill(dst Array, value uint64) error
	Sequence(dst Array, first, step uint64) error
	Axpy(y Array, a uint64, x Array) error
	Gather(dst, src, index Array) error
	// Scatter refuses equal indices if unique, and otherwise lets the last win.
	Scatter(dst, src, index Array, unique bool) error
}

// Scan is the family of package scan.
type Scan interface {
	// Scan takes flags, keys or the zero Array as segments. It is inclusive if init is nil.
	Scan(dst, src, segments Array, init *uint64, o Op) (total uint64, err error)
}

// Reduce is the family of package reduce.
type Reduce interface {
	Reduce(src Array, o Op) (uint64, error)
	Dot(x, y Array) (uint64, error)
	ArgExtreme(src Array, greatest bool) (int, error)
	Histogram(counts []int64, src Array, lo, hi float64) error
	Bincount(counts []int64, src Array) error
	ReduceByKey(dstKeys, dstVals Output, keys, vals Array, o Op) error
}

// Compact is the family of package compact.
type Compact interface {
	Flagged(dst Output, src, keep Array) error
	Unique(dst Output, src Array) error
	Split(dst, src, flags Array) (trues int, err error)
}

// Sort is the family of package sort.
type Sort interface {
	// Sort is stable. It ignores values of no size.
	Sort(keys, vals Array, descending bool) error
	SortIndices(dst, keys Array, descending bool) error
}

// Sparse is the family of package sparse.
type Sparse interface {
	// MulVec multiplies by a valid matrix in compressed rows.
	MulVec(y Array, offsets []int, columns []int32, values, x Array) error
}

// Dense is cuBLAS and cuSOLVER, with LAPACK's conventions. No matrix is empty.
type Dense interface {
	// Mul sets c = alpha*a*b + beta*c.
	Mul(c Matrix, alpha uint64, a, b Matrix, beta uint64) error
	// Cholesky factors the lower triangle. It returns the first column that failed, or -1.
	Cholesky(a Matrix) (failed int, err error)
	SolveCholesky(l, b Matrix) error
	// LU counts pivots from 1, and carries on past a zero one.
	LU(a Matrix, pivots []int32) error
	SolveLU(lu Matrix, pivots []int32, b Matrix, transposed bool) error
	QR(a Matrix, tau Array) error
	// SolveQR multiplies b by Qᵀ, and then its first rows by R⁻¹.
	SolveQR(qr Matrix, tau Array, b Matrix) error
}

// A Matrix is column-major, with no gaps.
type Matrix struct {
	Array
	Rows, Cols int
}
