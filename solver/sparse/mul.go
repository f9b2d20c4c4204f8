package sparse

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Mul returns A·B, by Gustavson's method (1978), adding in float64. Its time is
// in proportion to the number of products, and each worker needs one row of scratch.
func Mul[T Number](p policy.Policy, a, b *CSR[T]) (*CSR[T], error) {
	const fn = "sparse.Mul"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open()), csr.Readable(fn, "b", b.open())); err != nil {
		return nil, err
	}
	x, y := a.open(), b.open()
	if x.Cols != y.Rows {
		return nil, check.Invalid(fn, "a is %dx%d but b is %dx%d", x.Rows, x.Cols, y.Rows, y.Cols)
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return nil, err
	}
	if y.Cols/sparseRow <= len(y.Idx) {
		return gustavson(c, x, y)
	}

	// A row of scratch would dwarf B, so its empty columns are left out.
	used := slices.Compact(slices.Sorted(slices.Values(y.Idx)))
	packed := *y
	packed.Cols, packed.Idx = len(used), make([]int32, len(y.Idx))
	for k, j := range y.Idx {
		if err := c.Spend(1); err != nil {
			return nil, err
		}
		at, _ := slices.BinarySearch(used, j)
		packed.Idx[k] = int32(at)
	}
	product, err := gustavson(c, x, &packed)
	if err != nil {
		return nil, err
	}
	m := product.open()
	m.Cols = y.Cols
	for k, at := range m.Idx {
		m.Idx[k] = used[at]
	}
	return product, nil
}

// sparseRow is the number of columns for each entry past which sorting the entries beats passing over the columns.
const sparseRow = 32

// An accumulator is one column of the row that a worker is summing. For a complex
// matrix, a second row of them holds the imaginary parts.
type accumulator struct {
	sum  float64
	seen int32 // the last row i to reach this column: i+1 while counting, -(i+1) while filling
}

func gustavson[T Number](c *call.Call, x, y *csr.Matrix[T]) (*CSR[T], error) {
	loans := make([]*policy.Loan[accumulator], c.FixWorkers())
	defer func() {
		for _, loan := range loans {
			if loan != nil {
				loan.Return()
			}
		}
	}()
	scratch := func(worker int) []accumulator {
		if loans[worker] == nil {
			loans[worker] = new(call.Borrow[accumulator](c, parts[T]()*y.Cols))
			clear(loans[worker].Data)
		}
		return loans[worker].Data
	}
	count := func(c *call.Call, i, worker int) (n int) {
		cells, tag := scratch(worker), int32(i+1)
		for _, inner := range x.Row(i) {
			row := y.Row(int(inner))
			if c.Spend(len(row)) != nil {
				break
			}
			for _, j := range row {
				if cells[j].seen != tag {
					cells[j].seen = tag
					n++
				}
			}
		}
		return n
	}
	fill := func(c *call.Call, i, worker int, columns []int32, values []T) {
		cells, tag := scratch(worker), -int32(i+1)
		columns = columns[:0]
		for ka, inner := range x.Row(i) {
			row := y.Row(int(inner))
			if c.Spend(len(row)) != nil {
				return
			}
			columns = accumulate(columns, cells, tag, x.RowValues(i)[ka], row, y.RowValues(int(inner)))
		}
		sortColumns(columns, cells[:y.Cols], tag)
		for k, j := range columns {
			values[k] = scalar.FromParts[T](cells[j].sum, cells[len(cells)-y.Cols+int(j)].sum)
		}
	}
	job := rowJob(c.Name(), &x.Pattern)
	job.TileSize = max(job.TileSize/(len(y.Idx)/max(y.Rows, 1)+1), 1)
	return buildRows(c, job, y.Cols, count, fill)
}

// accumulate adds a multiple of a row to the cells, and appends the columns that did not have the tag yet.
func accumulate[T Number](columns []int32, cells []accumulator, tag int32, factor T, row []int32, values []T) []int32 {
	re, im, imaginary := scalar.Real(factor), scalar.Imag(factor), cells[len(cells)/2:]
	for k, v := range values[:len(row)] {
		j := row[k]
		cell := &cells[j]
		if cell.seen != tag {
			if *cell, columns = (accumulator{seen: tag}), append(columns, j); scalar.IsComplex[T]() {
				imaginary[j].sum = 0
			}
		}
		if cell.sum += re * scalar.Real(v); scalar.IsComplex[T]() {
			cell.sum -= im * scalar.Imag(v)
			imaginary[j].sum += re*scalar.Imag(v) + im*scalar.Real(v)
		}
	}
	return columns
}

// sortColumns sorts the columns, which are those of the cells that have the tag.
func sortColumns(columns []int32, cells []accumulator, tag int32) {
	if len(columns) < len(cells)/sparseRow {
		slices.Sort(columns)
		return
	}
	for j, k := 0, 0; k < len(columns); j++ {
		if cells[j].seen == tag {
			columns[k] = int32(j)
			k++
		}
	}
}
