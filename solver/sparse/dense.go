package sparse

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// checkDense refuses a matrix that is not a valid one of the given shape, and
// returns its elements from the first to the last.
func checkDense[T Number](fn, name string, m dense.Matrix[T], rows, cols int) ([]T, error) {
	switch {
	case m.Rows != rows || m.Cols != cols || rows < 0 || cols < 0:
		return nil, check.Invalid(fn, "%s is %dx%d but must be %dx%d", name, m.Rows, m.Cols, max(rows, 0), max(cols, 0))
	case rows == 0 || cols == 0:
		return nil, nil
	case m.Stride < cols || len(m.Data) < cols || (len(m.Data)-cols)/m.Stride < rows-1:
		return nil, check.Invalid(fn, "%s is %dx%d, which does not fit %d elements with a stride of %d", name, rows, cols, len(m.Data), m.Stride)
	}
	return m.Data[:(rows-1)*m.Stride+cols], call.OnHost(fn, name, m.Data)
}

// FromDense returns the entries of m that are not zero, as a sparse matrix.
func FromDense[T Number](p policy.Policy, m dense.Matrix[T]) (*CSR[T], error) {
	const fn = "sparse.FromDense"
	_, err := checkDense(fn, "m", m, m.Rows, m.Cols)
	c, err := call.Begin(p, fn, err, checkDims(fn, m.Rows, m.Cols))
	if err != nil {
		return nil, err
	}
	count := func(_ *call.Call, i, _ int) (n int) {
		for j := range m.Cols {
			if m.Data[i*m.Stride+j] != 0 {
				n++
			}
		}
		return n
	}
	fill := func(_ *call.Call, i, _ int, columns []int32, values []T) {
		for j, k := 0, 0; k < len(columns); j++ {
			if v := m.Data[i*m.Stride+j]; v != 0 {
				columns[k], values[k] = int32(j), v
				k++
			}
		}
	}
	return buildRows(c, denseRowJob(fn, m.Rows, m.Cols), m.Cols, count, fill)
}

// ToDense returns a as a new dense matrix.
func ToDense[T Number](p policy.Policy, a *CSR[T]) (dense.Matrix[T], error) {
	const fn = "sparse.ToDense"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open())); err != nil {
		return dense.Matrix[T]{}, err
	}
	m := a.open()
	d, err := newDense[T](fn, m.Rows, m.Cols)
	if err != nil {
		return d, err
	}
	return d, p.Run(denseRowJob(fn, m.Rows, m.Cols), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			for j, v := range entries(m, i) {
				d.Data[i*d.Stride+j] = v
			}
		}
	})
}

// denseRowJob is a job over the rows of a dense matrix.
func denseRowJob(fn string, rows, cols int) policy.Job {
	return policy.Job{Name: fn, N: rows, TileSize: tileEntries/(cols+1) + 1}
}

func newDense[T Number](fn string, rows, cols int) (dense.Matrix[T], error) {
	if err := check.Allocatable[T](fn, "the result", min(rows, math.MaxInt/max(cols, 1))*cols); err != nil {
		return dense.Matrix[T]{}, err
	}
	return dense.New[T](rows, cols, nil), nil
}
