package cuda

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/op"
)

// A CSR is a sparse matrix on the card, in compressed rows.
type CSR[T op.Float] struct {
	rows, cols int
	offsets    *Vector[int64]
	columns    *Vector[uint32]
	values     *Vector[T]
}

// NewCSR checks and uploads a matrix whose row i has the entries from offsets[i]
// to offsets[i+1], as sparse.CSR's Arrays returns them. It may have up to 2^32 columns.
func NewCSR[T op.Float, I op.Integer](g *GPU, rows, cols int, offsets, columns []I, values []T) (_ *CSR[T], err error) {
	const fn = "cuda.NewCSR"
	if err := check.First(check.NotNegative(fn, "rows", rows), check.NotNegative(fn, "cols", cols),
		check.SameLen(fn, "columns", columns, "values", values)); err != nil {
		return nil, err
	}
	switch {
	case int64(cols)-1 > math.MaxUint32:
		return nil, check.Invalid(fn, "cols is %d, past the limit of 2^32", cols)
	case len(offsets)-1 != rows:
		return nil, check.Invalid(fn, "len(offsets) is %d, but must be one more than rows, which is %d", len(offsets), rows)
	case offsets[0] != 0 || uint64(offsets[rows]) != uint64(len(values)):
		return nil, check.Invalid(fn, "offsets go from %d to %d, but must go from 0 to len(values), which is %d", offsets[0], offsets[rows], len(values))
	}
	wide, narrow := make([]int64, len(offsets)), make([]uint32, len(columns))
	for i, offset := range offsets {
		if i > 0 && offset < offsets[i-1] {
			return nil, check.Invalid(fn, "offsets[%d] is %d, less than the %d before it", i, offset, offsets[i-1])
		}
		wide[i] = int64(offset)
	}
	for k, column := range columns {
		if uint64(column) >= uint64(cols) {
			return nil, check.Invalid(fn, "columns[%d] is %d, outside [0, %d)", k, column, cols)
		}
		narrow[k] = uint32(column)
	}

	a := &CSR[T]{rows: rows, cols: cols}
	if a.offsets, err = FromSlice(g, wide); err == nil {
		a.columns, err = FromSlice(g, narrow)
	}
	if err == nil {
		a.values, err = FromSlice(g, values)
	}
	if err != nil {
		a.Free()
		return nil, named(fn, err)
	}
	return a, nil
}

// Dims returns the numbers of rows and columns.
func (a *CSR[T]) Dims() (rows, cols int) { return a.rows, a.cols }

// Free is as for a [Vector].
func (a *CSR[T]) Free() {
	if a != nil {
		a.offsets.Free()
		a.columns.Free()
		a.values.Free()
	}
}

// MulVec is sparse.MulVec on vectors: it sets y = a*x. A row gets at most 32
// threads, so one that holds much of the matrix is slow.
func MulVec[T op.Float](s *Stream, y *Vector[T], a *CSR[T], x *Vector[T]) error {
	if a == nil {
		a = new(CSR[T])
	}
	return s.do("cuda.MulVec", func(c *call) {
		offsets, columns, values := a.offsets.use(c, "a"), a.columns.use(c, "a"), a.values.use(c, "a")
		out, in := y.use(c, "y"), x.use(c, "x")
		if out.Len != a.rows || in.Len != a.cols {
			c.require(check.Invalid(c.fn, "a is %dx%d, but len(y) is %d and len(x) is %d", a.rows, a.cols, out.Len, in.Len))
		}
		if c.disjoint(out, in) {
			logTeam := min(bits.Len(uint(values.Len/max(a.rows, 1)/4)), 5) // two to four entries a thread
			c.launch(c.kernel("mulvec_"+values.exactType()), ceilDiv(a.rows<<logTeam, kernels.Threads),
				out.ptr, word(a.rows), offsets.ptr, columns.ptr, values.ptr, in.ptr, word(logTeam))
		}
	})
}
