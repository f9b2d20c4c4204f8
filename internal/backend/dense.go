package backend

import "math"

// Dense is the family of package dense.
type Dense interface {
	// Dense runs work as one call, on matrices whose elements are like e. They end with it,
	// unless they are kept. work must not call a user's function, or the back end again.
	Dense(e Elem, work func(Card)) error
}

// A Card is cuBLAS, cuSOLVER and the passes over a matrix that go with them, for the length of a
// call. It keeps the first error. After that it writes nothing, and its results are zeros.
//
// A matrix that is factored or decomposed must be column-major. Any other may be row-major too.
type Card interface {
	Err() error

	// New returns a column-major matrix with no gaps and unspecified contents.
	New(rows, cols int) Matrix
	Zeros(rows, cols int) Matrix
	// Scope runs f, and then takes back the memory that it took.
	Scope(f func())
	// Keep is New for a matrix that outlives the call. Only this call may write to it.
	Keep(rows, cols int) (Matrix, Kept)
	// Open returns a kept matrix, which it uploads if that is not on this card.
	Open(k Kept) Matrix

	// Use returns the address of a slice on the card: its own if it is resident, and otherwise that of a copy.
	Use(a Array) uintptr
	// Read fills a host slice from an address on the card.
	Read(dst Array, src uintptr)

	Copy(dst, src Matrix, how Copying)
	// Measure returns a size for each row of a. It is NaN if a term is.
	Measure(a Matrix, how Measuring) []float64
	// IsSymmetric reports whether the lower triangle of a is zero, or mirrors the upper.
	IsSymmetric(a Matrix, within Tolerance) bool

	// Mul sets c = alpha*a*b + beta*c.
	Mul(c Matrix, alpha float64, a, b Matrix, beta float64)
	// SubtractPrecisely sets c = c - a*b, with sums in twice the precision of a float64.
	SubtractPrecisely(c, a, b Matrix)
	// RankK is Mul of a and its transpose, on the upper triangle of c.
	RankK(c Matrix, alpha float64, a Matrix, beta float64)
	// Solve overwrites b with t⁻¹*b. The band of t is a triangle, which has ones on the diagonal if it leaves that out.
	Solve(t Matrix, band Band, b Matrix)

	// Cholesky factors the lower triangle, and may spoil the other. It returns the first column that failed, or -1.
	Cholesky(a Matrix) (failed int)
	// LU carries on past a zero pivot. Its step i exchanged rows i and pivots[i].
	LU(a Matrix) (pivots []int)
	// BunchKaufman overwrites the lower triangle with L and the diagonal of D, where P*A*Pᵀ = L*D*Lᵀ.
	// coupling is the diagonal below that of D, and has a last zero.
	BunchKaufman(a Matrix) (pivots []int, coupling []float64)
	// QR overwrites a with R and the reflectors, and the column tau with their scales.
	QR(a, tau Matrix)
	// MulQ multiplies the column-major b by Q or its transpose.
	MulQ(qr, tau, b Matrix, transposed bool)
	// Eigen finds the rising eigenvalues of the lower triangle. It overwrites a, with the vectors if they are wanted.
	Eigen(a, values Matrix, vectors bool) (converged bool)
	// SVD destroys a, which is not wide. Unless u is empty, it sets that and the transpose of V too.
	SVD(a, values, u, vt Matrix) (converged bool)
	// SolveBatch solves a system for each row of a, which holds a row-major matrix, and the same row of b. None has gaps.
	// It returns, rising, the systems whose solutions it cannot vouch for, and leaves their rows of x alone.
	SolveBatch(method Method, x, a, b Matrix) (doubtful []int)
}

// A Kept is a matrix that stays on a card until it is garbage. It moves to the host when the card is full or is closed.
type Kept interface {
	// Read copies its columns to dst, wherever it is.
	Read(dst Array) error
	// Free ends it, as soon as no call uses it.
	Free()
}

// A Method is a factorization.
type Method int

// The methods.
const (
	LU Method = iota
	Cholesky
	QR
)

// A Matrix is on a card. Its element (i, j) is i*RowStride + j*ColStride elements of the given size from the address.
type Matrix struct {
	Address              uintptr
	Size                 int
	Rows, Cols           int
	RowStride, ColStride int
}

// T returns the transpose, which shares m's memory.
func (m Matrix) T() Matrix {
	return Matrix{m.Address, m.Size, m.Cols, m.Rows, m.ColStride, m.RowStride}
}

// Sub returns the block that starts at (i, j).
func (m Matrix) Sub(i, j, rows, cols int) Matrix {
	m.Address += uintptr((i*m.RowStride + j*m.ColStride) * m.Size)
	m.Rows, m.Cols = rows, cols
	return m
}

// Top returns the first rows.
func (m Matrix) Top(rows int) Matrix { return m.Sub(0, 0, rows, m.Cols) }

// Diagonal returns the diagonal as a column, which only Copy and Measure take.
func (m Matrix) Diagonal() Matrix {
	m.Rows, m.Cols, m.RowStride = min(m.Rows, m.Cols), 1, m.RowStride+m.ColStride
	return m
}

// Repeat returns a matrix whose elements are all the first of m, which only Copy takes.
func (m Matrix) Repeat(rows, cols int) Matrix { return Matrix{m.Address, m.Size, rows, cols, 0, 0} }

// Empty reports whether m has no elements.
func (m Matrix) Empty() bool { return m.Rows == 0 || m.Cols == 0 }

// Extent returns the number of elements from the first to the last.
func (m Matrix) Extent() int {
	if m.Empty() {
		return 0
	}
	return (m.Rows-1)*m.RowStride + (m.Cols-1)*m.ColStride + 1
}

// A Band is all of a matrix, or one triangle.
type Band int8

// The bands.
const (
	StrictlyLower Band = iota - 2
	Lower
	Full
	Upper
	StrictlyUpper
)

// T returns the same band of the transpose.
func (b Band) T() Band { return -b }

// IsStrict reports whether b leaves out the diagonal.
func (b Band) IsStrict() bool { return b == StrictlyLower || b == StrictlyUpper }

// Diagonals returns the least and the greatest j-i of an element (i, j) in b.
func (b Band) Diagonals() (least, greatest int) {
	switch {
	case b < Full:
		return math.MinInt, int(b - Lower)
	case b > Full:
		return int(b - Upper), math.MaxInt
	}
	return math.MinInt, math.MaxInt
}

// Copying adjusts a copy. The zero value copies everything as it is. Only a copy that moves no element may be in place.
type Copying struct {
	Band                 Band      // the rest of dst is left alone
	RowScales, ColScales []float64 // if not nil, they multiply the elements
	From, To             []int     // if one is not nil, row i comes from row From[i] of src, or goes to row To[i] of dst
	Add                  bool      // add to dst
}

// Measuring says how to size a row. The zero value gives its largest magnitude.
type Measuring struct {
	Norm                 Norm
	Band                 Band
	RowScales, ColScales []float64 // if not nil, they multiply the terms
	Times                Matrix    // if not empty, so do its elements
}

// A Norm combines magnitudes.
type Norm int32

// The norms.
const (
	Largest Norm = iota
	Sum
	SumOfSquares
	Total // the sum with the signs left in
)

// A Tolerance lets elements (i, j) and (j, i) differ by Relative times the upper one. If it has the lists, that may
// also be times the lesser of Diagonal[i] and [j], or the least of Scales[i]*Scales[j], Largest[i] and Largest[j].
type Tolerance struct {
	Relative                  float64
	Diagonal, Scales, Largest []float64
}
