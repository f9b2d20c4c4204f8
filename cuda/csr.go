package cuda

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
)

// A CSR is a sparse matrix on the card, in compressed rows.
type CSR[T op.Float] struct {
	rows, cols int
	levels     []*Vector[int] // from splitRows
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
	wide, narrow := make([]int, len(offsets)), make([]uint32, len(columns))
	for i, offset := range offsets {
		if i > 0 && offset < offsets[i-1] {
			return nil, check.Invalid(fn, "offsets[%d] is %d, less than the %d before it", i, offset, offsets[i-1])
		}
		wide[i] = int(offset)
	}
	for k, column := range columns {
		if uint64(column) >= uint64(cols) {
			return nil, check.Invalid(fn, "columns[%d] is %d, outside [0, %d)", k, column, cols)
		}
		narrow[k] = uint32(column)
	}

	a := &CSR[T]{rows: rows, cols: cols}
	if a.columns, err = FromSlice(g, narrow); err == nil {
		a.values, err = FromSlice(g, values)
	}
	for _, level := range splitRows(wide) {
		if err == nil {
			var v *Vector[int]
			v, err = FromSlice(g, level)
			a.levels = append(a.levels, v)
		}
	}
	if err != nil {
		a.Free()
		return nil, named(fn, err)
	}
	return a, nil
}

// Dims returns the numbers of rows and columns.
func (a *CSR[T]) Dims() (rows, cols int) {
	if a == nil {
		return 0, 0
	}
	return a.rows, a.cols
}

// Free is as for a [Vector].
func (a *CSR[T]) Free() {
	if a != nil {
		for _, level := range a.levels {
			level.Free()
		}
		a.columns.Free()
		a.values.Free()
	}
}

// MulVec is sparse.MulVec on vectors: it sets y = a*x. Rows far longer than
// the average are summed in parts, which takes scratch for about one more y.
func MulVec[T op.Float](s *Stream, y *Vector[T], a *CSR[T], x *Vector[T]) error {
	if a == nil {
		a = new(CSR[T])
	}
	return s.do("cuda.MulVec", func(c *call) {
		columns, values, levels := a.columns.use(c, "a"), a.values.use(c, "a"), make([]operand, len(a.levels))
		for i, level := range a.levels {
			levels[i] = level.use(c, "a")
		}
		out, in := y.use(c, "y"), x.use(c, "x")
		if out.Len != a.rows || in.Len != a.cols {
			c.require(check.Invalid(c.fn, "a is %dx%d, but len(y) is %d and len(x) is %d", a.rows, a.cols, out.Len, in.Len))
		}
		if c.disjoint(out, in) {
			c.mulVec(out, levels, columns, values, in)
		}
	})
}

func (c *call) mulVec(y operand, levels []operand, columns, values, x operand) {
	f, entries := c.kernel("mulvec_"+values.exactType()), values.Len
	c.upload(&columns)
	c.upload(&values)
	c.upload(&x)
	c.reserve(&y)
	from, factors := values.ptr, x.ptr
	for i, offsets := range levels {
		c.upload(&offsets)
		rows, to := offsets.Len-1, y.ptr
		if i < len(levels)-1 {
			to = c.borrow(rows * y.Size)
		}
		logLanes := logLanesFor(rows, entries)
		c.launch(f, ceilDiv(rows<<logLanes, kernels.Threads), to, word(rows), offsets.ptr, columns.ptr, from, factors, word(logLanes))
		from, factors, entries = to, 0, rows
	}
	c.download(&y)
}

// logLanesFor returns log2 of the threads for each row: one for each two to four entries of an average row, up to a warp.
func logLanesFor(rows, entries int) int { return min(bits.Len(uint(entries/max(rows, 1)/4)), 5) }

// splitRows cuts long rows into parts, so that no thread adds more than maxPerThread terms. It
// returns the offsets for each launch: the first adds up entries, each later one adds up the
// sums of the one before, and the last gives the matrix's rows.
func splitRows(offsets []int) [][]int {
	const maxPerThread = 128
	rows := len(offsets) - 1
	limit, longest := maxPerThread<<logLanesFor(rows, offsets[rows]), 0
	for i := range rows {
		longest = max(longest, offsets[i+1]-offsets[i])
	}
	if longest <= limit {
		return [][]int{offsets}
	}
	parts, firstParts := []int{0}, make([]int, rows+1)
	for i := range rows {
		for at := offsets[i]; at < offsets[i+1]; at += limit {
			parts = append(parts, min(at+limit, offsets[i+1]))
		}
		firstParts[i+1] = len(parts) - 1
	}
	return append([][]int{parts}, splitRows(firstParts)...)
}
