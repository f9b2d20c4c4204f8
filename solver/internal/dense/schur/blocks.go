package schur

import (
	"cmp"
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A block is a diagonal block of the block triangular form of A that no permutation splits
// further. Each has its own eigenvalues, so each is scaled and solved by itself.
type block struct {
	index []int // its rows and columns in A
	units []int // the similarity: element (i, j) is multiplied by 2^(units[j] - units[i])
	level int   // and then divided by 2^level
	Form        // of the result
}

// irreducibleBlocks returns the strong components of the graph of a (Tarjan, 1972), in
// an order that leaves only zeros below them.
func irreducibleBlocks(c *call.Call, a matrix) (blocks []block) {
	const unseen, placed = 0, math.MaxInt
	depth := make([]int, a.Rows) // in the stack, from 1
	var stack []int
	var visit func(i int) (reach int)
	visit = func(i int) int {
		stack = append(stack, i)
		depth[i] = len(stack)
		reach := depth[i]
		if c.Spend(a.Cols) != nil {
			return reach
		}
		for j, v := range a.Row(i) {
			if v != 0 && depth[j] == unseen {
				reach = min(reach, visit(j))
			} else if v != 0 {
				reach = min(reach, depth[j])
			}
		}
		if reach == depth[i] {
			index := slices.Sorted(slices.Values(stack[reach-1:]))
			for _, j := range index {
				depth[j] = placed
			}
			blocks, stack = append(blocks, block{index: index, units: make([]int, len(index))}), stack[:reach-1]
		}
		return reach
	}
	for i := a.Rows - 1; i >= 0; i-- {
		if depth[i] == unseen {
			visit(i)
		}
	}
	slices.Reverse(blocks)
	return blocks
}

// decompose finds the Schur form of the block of a, in the units given unless it may balance them.
func (b *block) decompose(c *call.Call, a matrix, mayBalance bool, want goal) {
	if len(b.index) <= tuning.largestSmall && len(b.index) < a.Rows {
		quiet := c.Quiet()
		defer func(c *call.Call) { c.Fail(quiet.Err()) }(c)
		c = &quiet
	}
	switch {
	case c.Err() != nil:
	case len(b.index) == 1:
		b.load(c, a)
		b.Zt = linalg.Column([]float64{1})
	case mayBalance:
		b.balanceAndSolve(c, a, want)
	default:
		b.load(c, a)
		b.solve(c, a, want)
	}
}

// noLevel is below the exponent of any element.
const noLevel = math.MinInt32 / 2

// load sets T to the block of a in its units, at the level that brings the largest element near 1.
func (b *block) load(c *call.Call, a matrix) {
	n := len(b.index)
	if b.T.Empty() {
		b.T = linalg.NewPadded[float64](n, n)
	}
	levels := make([]int, n)
	linalg.EachBand(c, b.T, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			levels[i] = highest(a.Row(b.index[i]), b.index, b.units) - b.units[i]
		}
	})
	b.level = slices.Max(levels)
	linalg.EachBand(c, b.T, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			gather(b.T.Row(i), a.Row(b.index[i]), b.index, b.units, -b.units[i]-b.level)
		}
	})
}

// highest returns the largest exponent among row[index[j]] * 2^units[j].
func highest(row []float64, index, units []int) int {
	level := noLevel
	for j, from := range index {
		if v := row[from]; v != 0 {
			level = max(level, exponent(v)+units[j])
		}
	}
	return level
}

// gather sets dst[j] = row[index[j]] * 2^(units[j] + shift).
func gather(dst, row []float64, index, units []int, shift int) {
	for j, from := range index {
		dst[j] = ldexp(row[from], units[j]+shift)
	}
}

// solve turns the loaded block into its Schur form. If its rows differ greatly in size
// the largest go first, because the iteration then tends to keep the small values accurate.
func (b *block) solve(c *call.Call, a matrix, want goal) {
	const graded = 0x1p10
	n := len(b.index)
	sizes := make([]float64, n)
	for i := 0; i < n && c.Spend(n) == nil; i++ {
		micro.RaiseTo(sizes, 1, b.T.Row(i))
		sizes[i] = max(sizes[i], micro.MaxAbs(b.T.Row(i)))
	}
	if linalg.Spread(sizes) > graded {
		order, index, units := make([]int, n), make([]int, n), make([]int, n)
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
		for i, from := range order {
			index[i], units[i] = b.index[from], b.units[from]
		}
		b.index, b.units = index, units
		b.load(c, a)
		slices.Sort(sizes)
		slices.Reverse(sizes)
	} else {
		sizes = nil
	}
	b.Form = triangularize(c, b.T, sizes, want)
}

// coordinates returns the indices and units of all the blocks, in order.
func coordinates(blocks []block) (index, units []int) {
	for _, b := range blocks {
		index, units = append(index, b.index...), append(units, b.units...)
	}
	return index, units
}

// assemble returns the Schur form of the whole of a, in the blocks' order and units,
// and divided by 2^level. It uses up their forms.
func assemble(c *call.Call, a matrix, blocks []block, level int) Form {
	for _, b := range blocks {
		for i := 0; i < b.T.Rows && b.level != level && c.Spend(b.T.Cols) == nil; i++ {
			for j, v := range b.T.Row(i) {
				b.T.Set(i, j, ldexp(v, b.level-level))
			}
		}
	}
	if len(blocks) == 1 {
		return blocks[0].Form
	}
	n := a.Rows
	f := Form{linalg.NewPadded[float64](n, n), linalg.NewPadded[float64](n, n)}
	index, units := coordinates(blocks)
	linalg.EachBand(c, f.T, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			gather(f.T.Row(i)[i:], a.Row(index[i]), index[i:], units[i:], -units[i]-level)
		}
	})
	lo := 0
	for _, b := range blocks {
		size := len(b.index)
		linalg.Copy(c, f.T.Sub(lo, lo, size, size), b.T)
		linalg.Copy(c, f.Zt.Sub(lo, lo, size, size), b.Zt)
		if size > 1 && c.Err() == nil {
			for _, x := range []matrix{f.T.Sub(0, lo, lo, size).T(), f.T.Sub(lo, lo+size, size, n-lo-size)} {
				linalg.Mul(c, x, 1, b.Zt, linalg.Clone(c, x), 0)
			}
		}
		lo += size
	}
	return f
}
