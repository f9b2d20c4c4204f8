package backend

// Sparse is the family of package sparse.
type Sparse interface {
	// MulVec sets y = a*x, or with the transpose of a.
	MulVec(y Array, a CSR, x Array, transposed bool) error
	// MulDense is MulVec for row-major matrices of the given width and strides. A y on the host has no gaps.
	MulDense(y Array, a CSR, x Array, width, yStride, xStride int) error
	// Survey measures a square matrix. It also sets diagonal, unless that is empty.
	Survey(a CSR, diagonal Array) (Survey, error)

	// CombineVectors works on vectors of one length, element by element, and returns a sum as the operation says.
	// It ignores the operands that the operation does not name. y may be x.
	CombineVectors(operation Operation, y Array, beta, alpha float64, x, z Array) (float64, error)

	// FactorSparse factors a matrix of float64 on the host, in the order that it has, by Cholesky or, unless it is wide, by QR.
	// Its diagonal is stored in full. It has broken down if an entry on the diagonal of the factor is at most floor.
	FactorSparse(method Method, a CSR, floor float64) (f SparseFactors, brokeDown bool, err error)
}

// SparseFactors are on a card until they are freed. They serve one goroutine.
type SparseFactors interface {
	// Solve sets x to the least-squares solution for b. Both are on the host.
	Solve(x, b []float64) error
	Bytes() int64
	Free()
}

// A CSR is a valid matrix in compressed rows, each sorted. Its pattern never changes, so a back end may keep a copy while that lives.
type CSR struct {
	Cols    int
	Offsets []int
	Columns []int32
	Values  Array
}

// Rows returns the number of rows.
func (a CSR) Rows() int { return len(a.Offsets) - 1 }

// A Survey is what one pass shows of a square matrix.
type Survey struct {
	Finite, Symmetric bool // exactly
	// These are ratios of the greatest size to the least that is not zero: among the largest
	// magnitudes in the rows, among those in the columns, and among the positive diagonal entries.
	RowSpread, ColSpread, DiagonalSpread float64
}

// An Operation is what CombineVectors does.
type Operation int32

// The operations.
const (
	Update       Operation = iota // y = beta*y + alpha*x, where a zero factor leaves its vector unread
	UpdateSquare                  // the same, and the sum is of the squares of y
	Dot                           // the sum is of y*x
	Multiply                      // y = x*z
	Divide                        // y = x/z
)
