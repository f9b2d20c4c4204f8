package sparse

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Identity returns the n by n identity matrix.
func Identity[T Float](n int) (*CSR[T], error) {
	if err := checkDims("sparse.Identity", n, n); err != nil {
		return nil, err
	}
	ptr := csr.Widen(csr.Identity(nil, n+1))
	return seal(csr.Matrix[T]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: ptr, Idx: csr.Identity(nil, n)}, Val: slices.Repeat([]T{1}, n)}), nil
}

// Add returns alpha·A + beta·B, in linear time. Its pattern is the union of theirs.
func Add[T Float](p policy.Policy, alpha T, a *CSR[T], beta T, b *CSR[T]) (*CSR[T], error) {
	const fn = "sparse.Add"
	if err := check.First(check.NotNil(fn, "a", a == nil), check.NotNil(fn, "b", b == nil)); err != nil {
		return nil, err
	}
	x, y := a.open(), b.open()
	if x.Rows != y.Rows || x.Cols != y.Cols {
		return nil, check.Invalid(fn, "a is %dx%d but b is %dx%d", x.Rows, x.Cols, y.Rows, y.Cols)
	}
	count := func(i, _ int) (n int) {
		for u, v := x.Row(i), y.Row(i); len(u) > 0 || len(v) > 0; n++ {
			inA, inB := leading(u, v)
			u, v = u[inA:], v[inB:]
		}
		return n
	}
	fill := func(i, _ int, columns []int32, values []T) {
		ka, kb := x.Ptr[i], y.Ptr[i]
		for k := range columns {
			inA, inB := leading(x.Idx[ka:x.Ptr[i+1]], y.Idx[kb:y.Ptr[i+1]])
			if inA == 1 {
				columns[k], values[k] = x.Idx[ka], alpha*x.Val[ka]
			}
			if inB == 1 {
				columns[k], values[k] = y.Idx[kb], values[k]+beta*y.Val[kb]
			}
			ka, kb = ka+inA, kb+inB
		}
	}
	return buildRows(p, rowJob(fn, &x.Pattern), x.Cols, count, fill)
}

// leading returns 1 for each of two rising lists that starts with the least element of both.
func leading(u, v []int32) (inU, inV int) {
	switch {
	case len(v) == 0 || len(u) > 0 && u[0] < v[0]:
		return 1, 0
	case len(u) == 0 || v[0] < u[0]:
		return 0, 1
	}
	return 1, 1
}

// Mul returns A·B, by Gustavson's method (1978). Its time is in proportion to
// the number of products, and each worker needs one row of scratch.
func Mul[T Float](p policy.Policy, a, b *CSR[T]) (*CSR[T], error) {
	const fn = "sparse.Mul"
	if err := check.First(check.NotNil(fn, "a", a == nil), check.NotNil(fn, "b", b == nil)); err != nil {
		return nil, err
	}
	x, y := a.open(), b.open()
	if x.Cols != y.Rows {
		return nil, check.Invalid(fn, "a is %dx%d but b is %dx%d", x.Rows, x.Cols, y.Rows, y.Cols)
	}
	type cell struct {
		sum  T
		seen int32 // the last row i to reach this column: i+1 while counting, -(i+1) while filling
	}
	p = p.WithWorkers(p.Workers())
	loans := make([]*policy.Loan[cell], p.Workers())
	defer func() {
		for _, loan := range loans {
			if loan != nil {
				loan.Return()
			}
		}
	}()
	scratch := func(worker int) []cell {
		if loans[worker] == nil {
			loans[worker] = new(policy.Borrow[cell](p, y.Cols))
			clear(loans[worker].Data)
		}
		return loans[worker].Data
	}
	count := func(i, worker int) (n int) {
		cells, tag := scratch(worker), int32(i+1)
		for _, inner := range x.Row(i) {
			for _, j := range y.Row(int(inner)) {
				if cells[j].seen != tag {
					cells[j].seen = tag
					n++
				}
			}
		}
		return n
	}
	fill := func(i, worker int, columns []int32, values []T) {
		cells, tag := scratch(worker), -int32(i+1)
		columns = columns[:0]
		for ka, inner := range x.Row(i) {
			factor, row := x.RowValues(i)[ka], y.RowValues(int(inner))
			for kb, j := range y.Row(int(inner)) {
				if cells[j].seen != tag {
					cells[j], columns = cell{seen: tag}, append(columns, j)
				}
				cells[j].sum += factor * row[kb]
			}
		}
		slices.Sort(columns)
		for k, j := range columns {
			values[k] = cells[j].sum
		}
	}
	job := rowJob(fn, &x.Pattern)
	job.TileSize = max(job.TileSize/(len(y.Idx)/max(y.Rows, 1)+1), 1)
	return buildRows(p, job, y.Cols, count, fill)
}

// buildRows makes a matrix in two passes over its rows, with a scan between them.
func buildRows[T Float](p policy.Policy, job policy.Job, cols int,
	count func(i, worker int) int, fill func(i, worker int, columns []int32, values []T),
) (*CSR[T], error) {
	c := csr.Matrix[T]{Pattern: csr.Pattern{Rows: job.N, Cols: cols, Ptr: make([]int, job.N+1)}}
	err := p.Run(job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			c.Ptr[i] = count(i, t.Worker)
		}
	})
	if err != nil {
		return nil, err
	}
	total, err := scan.Exclusive(p, c.Ptr, c.Ptr, 0, op.Sum[int]())
	if err := check.First(err, check.Allocatable[T](job.Name, "the result", total)); err != nil {
		return nil, err
	}
	c.Idx, c.Val = make([]int32, total), make([]T, total)
	err = p.Run(job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			fill(i, t.Worker, c.Row(i), c.RowValues(i))
		}
	})
	if err != nil {
		return nil, err
	}
	return seal(c), nil
}
