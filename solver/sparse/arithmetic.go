package sparse

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/hostmem"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Identity returns the n by n identity matrix.
func Identity[T Number](n int) (*CSR[T], error) {
	if err := checkDims("sparse.Identity", n, n); err != nil {
		return nil, err
	}
	ptr := csr.Widen(csr.Identity(nil, n+1))
	return seal(csr.Matrix[T]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: ptr, Idx: csr.Identity(nil, n)}, Val: slices.Repeat([]T{1}, n)}), nil
}

// Add returns alpha·A + beta·B, in linear time. Its pattern is the union of theirs.
func Add[T Number](p policy.Policy, alpha T, a *CSR[T], beta T, b *CSR[T]) (*CSR[T], error) {
	const fn = "sparse.Add"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open()), csr.Readable(fn, "b", b.open())); err != nil {
		return nil, err
	}
	x, y := a.open(), b.open()
	if x.Rows != y.Rows || x.Cols != y.Cols {
		return nil, check.Invalid(fn, "a is %dx%d but b is %dx%d", x.Rows, x.Cols, y.Rows, y.Cols)
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return nil, err
	}
	count := func(_ *call.Call, i, _ int) (n int) {
		for u, v := x.Row(i), y.Row(i); len(u) > 0 || len(v) > 0; n++ {
			inA, inB := leading(u, v)
			u, v = u[inA:], v[inB:]
		}
		return n
	}
	fill := func(_ *call.Call, i, _ int, columns []int32, values []T) {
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
	return buildRows(c, rowJob(fn, &x.Pattern), x.Cols, count, fill)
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

// checkRoom refuses a matrix that the machine cannot hold.
func checkRoom[T Number](fn string, rows, entries int) error {
	size := raw.SizeOf[T]() + raw.SizeOf[int32]()
	offsets := rows / size * raw.SizeOf[int]() // in the room of so many entries
	return hostmem.Check(fn, "the result", min(entries, math.MaxInt-offsets)+offsets, size)
}

// buildRows makes a matrix in two passes over its rows, with a scan between them.
// A row that takes more steps than it has entries must spend them on the call that it is given.
func buildRows[T Number](c *call.Call, job policy.Job, cols int,
	count func(c *call.Call, i, worker int) int, fill func(c *call.Call, i, worker int, columns []int32, values []T),
) (*CSR[T], error) {
	p, m := c.Policy(), csr.Matrix[T]{Pattern: csr.Pattern{Rows: job.N, Cols: cols, Ptr: make([]int, job.N+1)}}
	eachRow := func(do func(c *call.Call, i, worker int) (entries int)) error {
		return p.Run(job, func(t policy.Tile) {
			own := c.Serial()
			for i := t.Lo; i < t.Hi && own.Spend(do(&own, i, t.Worker)) == nil; {
				i++
			}
		})
	}
	err := eachRow(func(c *call.Call, i, worker int) int {
		m.Ptr[i] = count(c, i, worker)
		return m.Ptr[i]
	})
	if err != nil {
		return nil, err
	}
	total, err := scan.Exclusive(p, m.Ptr, m.Ptr, 0, op.Sum[int]())
	if err := check.First(err, checkRoom[T](job.Name, job.N, total)); err != nil {
		return nil, err
	}
	m.Idx, m.Val = make([]int32, total), make([]T, total)
	err = eachRow(func(c *call.Call, i, worker int) int {
		fill(c, i, worker, m.Row(i), m.RowValues(i))
		return len(m.Row(i))
	})
	if err != nil {
		return nil, err
	}
	return seal(m), nil
}
