package sparse

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// FromBlocks returns the matrix that is made of a grid of others, in time linear in the
// result and in the rows of the blocks. A nil block is zero, and takes its shape from
// the rest of its row and column, so each of those needs one that is not nil.
func FromBlocks[T Number](p policy.Policy, blocks [][]*CSR[T]) (*CSR[T], error) {
	const fn = "sparse.FromBlocks"
	tops, lefts, err := blockOffsets(fn, blocks)
	c, err := call.Begin(p, fn, err)
	if err != nil {
		return nil, err
	}
	type placed struct {
		*csr.Matrix[T]
		top, left int
	}
	rows, entries := tops[len(blocks)], 0.0
	bands, bandOf := make([][]placed, len(blocks)), make([]int32, rows)
	for r, band := range blocks {
		for k, block := range band {
			if block != nil {
				bands[r], entries = append(bands[r], placed{block.open(), tops[r], lefts[k]}), entries+float64(block.NNZ())
			}
		}
		for i := tops[r]; i < tops[r+1]; i++ {
			bandOf[i] = int32(r)
		}
	}
	count := func(_ *call.Call, i, _ int) (n int) {
		for _, block := range bands[bandOf[i]] {
			n += len(block.Row(i - block.top))
		}
		return n
	}
	fill := func(_ *call.Call, i, _ int, columns []int32, values []T) {
		k := 0
		for _, block := range bands[bandOf[i]] {
			copy(values[k:], block.RowValues(i-block.top))
			for _, j := range block.Row(i - block.top) {
				columns[k] = j + int32(block.left)
				k++
			}
		}
	}
	return buildSized(c, rows, lefts[len(lefts)-1], entries, count, fill)
}

// blockOffsets returns where each row and column of blocks starts, and where the last ends.
func blockOffsets[T Number](fn string, blocks [][]*CSR[T]) (tops, lefts []int, err error) {
	var heights, widths []int
	for r, band := range blocks {
		if len(band) != len(blocks[0]) {
			return nil, nil, check.Invalid(fn, "len(blocks[%d]) is %d but len(blocks[0]) is %d", r, len(band), len(blocks[0]))
		}
		heights = append(heights, csr.None)
		for k, block := range band {
			if r == 0 {
				widths = append(widths, csr.None)
			}
			if block == nil {
				continue
			}
			if err := csr.Readable(fn, "a block", block.open()); err != nil {
				return nil, nil, err
			}
			rows, cols := block.Dims()
			if heights[r] != csr.None && heights[r] != rows {
				return nil, nil, check.Invalid(fn, "blocks[%d][%d] has %d rows, but a block beside it has %d", r, k, rows, heights[r])
			}
			if widths[k] != csr.None && widths[k] != cols {
				return nil, nil, check.Invalid(fn, "blocks[%d][%d] has %d columns, but a block above it has %d", r, k, cols, widths[k])
			}
			heights[r], widths[k] = rows, cols
		}
	}
	if tops, err = startsOf(fn, "row", heights); err != nil {
		return nil, nil, err
	}
	lefts, err = startsOf(fn, "column", widths)
	return tops, lefts, err
}

func startsOf(fn, line string, sizes []int) ([]int, error) {
	starts := make([]int, len(sizes)+1)
	for k, size := range sizes {
		switch {
		case size == csr.None:
			return nil, check.Invalid(fn, "every block in %s %d is nil, so that has no size", line, k)
		case size > MaxDim-starts[k]:
			return nil, check.Invalid(fn, "the result has more than the limit of %d %ss", MaxDim, line)
		}
		starts[k+1] = starts[k] + size
	}
	return starts, nil
}

// Kronecker returns A⊗B, in which block (i, j) is entry (i, j) of A times B. It takes time linear in the result.
func Kronecker[T Number](p policy.Policy, a, b *CSR[T]) (*CSR[T], error) {
	const fn = "sparse.Kronecker"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open()), csr.Readable(fn, "b", b.open())); err != nil {
		return nil, err
	}
	x, y := a.open(), b.open()
	if rows, cols := int64(x.Rows)*int64(y.Rows), int64(x.Cols)*int64(y.Cols); max(rows, cols) > MaxDim {
		return nil, check.Invalid(fn, "the result is %dx%d, past the limit of %d", rows, cols, MaxDim)
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return nil, err
	}
	count := func(_ *call.Call, i, _ int) int { return len(x.Row(i/y.Rows)) * len(y.Row(i%y.Rows)) }
	fill := func(c *call.Call, i, _ int, columns []int32, values []T) {
		inner, factors := y.Row(i%y.Rows), y.RowValues(i%y.Rows)
		for at, k := x.Ptr[i/y.Rows], 0; k < len(columns) && c.Spend(len(inner)) == nil; at++ {
			for l, j := range inner {
				columns[k], values[k] = x.Idx[at]*int32(y.Cols)+j, x.Val[at]*factors[l]
				k++
			}
		}
	}
	return buildSized(c, x.Rows*y.Rows, x.Cols*y.Cols, float64(len(x.Idx))*float64(len(y.Idx)), count, fill)
}

// buildSized is buildRows for a matrix with a known bound on its entries, and refuses at once one that is too large.
func buildSized[T Number](c *call.Call, rows, cols int, entries float64,
	count func(c *call.Call, i, worker int) int, fill func(c *call.Call, i, worker int, columns []int32, values []T),
) (*CSR[T], error) {
	if err := check.First(checkDims(c.Name(), rows, cols), checkRoom[T](c.Name(), rows, int(min(entries, math.MaxInt/2)))); err != nil {
		return nil, err
	}
	return buildRows(c, denseRowJob(c.Name(), rows, int(entries/float64(max(rows, 1)))), cols, count, fill)
}
