package sparse

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// checkDense refuses a matrix that is not a valid one of the given shape, and
// returns its elements from the first to the last.
func checkDense[T Float](fn, name string, m dense.Matrix[T], rows, cols int) ([]T, error) {
	switch {
	case m.Rows != rows || m.Cols != cols || rows < 0 || cols < 0:
		return nil, check.Invalid(fn, "%s is %dx%d but must be %dx%d", name, m.Rows, m.Cols, max(rows, 0), max(cols, 0))
	case rows == 0 || cols == 0:
		return nil, nil
	case m.Stride < cols || len(m.Data) < cols || (len(m.Data)-cols)/m.Stride < rows-1:
		return nil, check.Invalid(fn, "%s is %dx%d, which does not fit %d elements with a stride of %d", name, rows, cols, len(m.Data), m.Stride)
	}
	return m.Data[:(rows-1)*m.Stride+cols], nil
}

// FromDense returns the entries of m that are not zero, as a sparse matrix.
func FromDense[T Float](p policy.Policy, m dense.Matrix[T]) (*CSR[T], error) {
	const fn = "sparse.FromDense"
	_, err := checkDense(fn, "m", m, m.Rows, m.Cols)
	if err := check.First(err, checkDims(fn, m.Rows, m.Cols)); err != nil {
		return nil, err
	}
	count := func(i, _ int) (n int) {
		for j := range m.Cols {
			if m.Data[i*m.Stride+j] != 0 {
				n++
			}
		}
		return n
	}
	fill := func(i, _ int, columns []int32, values []T) {
		for j, k := 0, 0; k < len(columns); j++ {
			if v := m.Data[i*m.Stride+j]; v != 0 {
				columns[k], values[k] = int32(j), v
				k++
			}
		}
	}
	return buildRows(p, policy.Job{Name: fn, N: m.Rows, TileSize: tileEntries/(m.Cols+1) + 1}, m.Cols, count, fill)
}

// ToDense returns a as a new dense matrix.
func ToDense[T Float](p policy.Policy, a *CSR[T]) (dense.Matrix[T], error) {
	const fn = "sparse.ToDense"
	if err := check.NotNil(fn, "a", a == nil); err != nil {
		return dense.Matrix[T]{}, err
	}
	m := a.open()
	d, err := newDense[T](fn, m.Rows, m.Cols)
	if err != nil {
		return d, err
	}
	return d, p.Run(rowJob(fn, &m.Pattern), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			for j, v := range entries(m, i) {
				d.Data[i*d.Stride+j] = v
			}
		}
	})
}

func newDense[T Float](fn string, rows, cols int) (dense.Matrix[T], error) {
	if err := check.Allocatable[T](fn, "the result", min(rows, math.MaxInt/max(cols, 1))*cols); err != nil {
		return dense.Matrix[T]{}, err
	}
	return dense.New[T](rows, cols, nil), nil
}

// MulDense sets Y = A·X, which is [MulVec] for a vector in each column of x, in
// one pass over A. The memory that y spans must not overlap that of x.
func MulDense[T Float](p policy.Policy, y dense.Matrix[T], a *CSR[T], x dense.Matrix[T]) error {
	const fn = "sparse.MulDense"
	if err := check.NotNil(fn, "a", a == nil); err != nil {
		return err
	}
	m, width := a.open(), x.Cols
	in, errX := checkDense(fn, "x", x, m.Cols, width)
	out, errY := checkDense(fn, "y", y, m.Rows, width)
	err := check.First(errX, errY, check.Disjoint(fn, "y", out, "x", in), check.Disjoint(fn, "y", out, "the values of a", m.Val))
	if err != nil || len(out) == 0 {
		_, err = call.Begin(p, fn, err)
		return err
	}
	const minTile = 1 << 10 // which keeps the carries small beside y
	job := policy.Job{Name: fn, N: pathLength(&m.Pattern), TileSize: max(tileEntries/width, minTile), MinPerWorker: workerEntries / width}
	carries := policy.Borrow[T](p, job.Tiles()*width)
	defer carries.Return()
	err = p.Run(job, func(t policy.Tile) {
		from, to := placeAt(&m.Pattern, t.Lo), placeAt(&m.Pattern, t.Hi)
		for i := from.row; i < to.row; i++ {
			combineRows(y.Row(i), m, max(m.Ptr[i], from.entry), m.Ptr[i+1], x)
		}
		combineRows(carries.Data[t.Index*width:][:width], m, max(m.Ptr[to.row], from.entry), to.entry, x)
	})
	for t := 1; t < job.Tiles() && err == nil; t++ {
		micro.AddScaled(y.Row(placeAt(&m.Pattern, t*job.TileSize).row), 1, carries.Data[(t-1)*width:])
	}
	return err
}

// combineRows sets sum to the rows of x, weighted by the entries [lo, hi) of a.
func combineRows[T Float](sum []T, a *csr.Matrix[T], lo, hi int, x dense.Matrix[T]) {
	const vectorWidth = 12 // from here on a kernel call pays
	clear(sum)
	for k := lo; k < hi; k++ {
		weight, row := a.Val[k], x.Data[int(a.Idx[k])*x.Stride:][:len(sum)]
		if len(sum) >= vectorWidth {
			micro.AddScaled(sum, weight, row)
			continue
		}
		for j, v := range row {
			sum[j] += weight * v
		}
	}
}

// solveMatrix solves for each column of b, in parallel.
func (f *inverse[T]) solveMatrix(fn string, p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	if _, err := checkDense(fn, "b", b, f.rows, b.Cols); err != nil {
		return dense.Matrix[T]{}, err
	}
	x, err := newDense[T](fn, f.cols, b.Cols)
	if err != nil {
		return x, err
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return dense.Matrix[T]{}, err
	}
	err = c.EachSystem(b.Cols, nil, func(c *call.Call, j int) error {
		loan := call.Borrow[T](c, max(f.rows, f.cols))
		defer loan.Return()
		for i := range f.rows {
			loan.Data[i] = b.Data[i*b.Stride+j]
		}
		err := csr.Solve(c, loan.Data[:f.cols], loan.Data[:f.rows], f.solve)
		for i, v := range loan.Data[:f.cols] {
			x.Data[i*x.Stride+j] = v
		}
		return err
	})
	if err != nil {
		return dense.Matrix[T]{}, err
	}
	return x, nil
}
