// Package autolu is sparse LU by the method that suits the pattern: left-looking where
// the factors have short columns, as a circuit's do, and otherwise multifrontal.
package autolu

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
	"github.com/godpp/godpp/solver/internal/sparse/multifrontal"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
)

// An Analysis is a block triangular form, and the plan for factoring its blocks.
type Analysis struct {
	Blocks *sparselu.Analysis

	fronts             *multifrontal.Analysis // nil for the left-looking method
	method             ordering.Method        // of the fronts
	rowBlock, colBlock []int32                // nil if there is one block
}

// Keep prepares s for many factorizations.
func (s *Analysis) Keep() {
	if s.fronts == nil {
		s.Blocks.Keep()
	}
}

const (
	// Fronts repay their overhead from so many flops of a Cholesky factor, for each row and each entry of A.
	minFlopsPerRow, minFlopsPerEntry = 300, 20
	// minFlops keeps work of a millisecond or so with the left-looking method.
	minFlops = 1e6
	// The estimate for a column ordering is a bound, about this many times what the pivots bring.
	boundExcess = 6
	// Fronts on A + Aᵀ are still the faster with this many times the flops of a column ordering.
	maxExcessFlops = 12
)

func suitsFronts(a *csr.Pattern, flops float64) bool {
	return flops > minFlops+minFlopsPerRow*float64(a.Rows)+minFlopsPerEntry*float64(len(a.Idx))
}

// Analyze is [sparselu.Analyze], and then plans fronts if they would be faster.
func Analyze[T csr.Number](c *call.Call, a *csr.Matrix[T], method ordering.Method, given []int32) (*Analysis, error) {
	first := method
	if method == ordering.Auto {
		first = ordering.Greedy
	}
	blocks, err := sparselu.Analyze(c, a, first, given)
	if err != nil {
		return nil, err
	}
	s := &Analysis{Blocks: blocks}
	estimated := method == ordering.Auto || method == ordering.AMD || method == ordering.AMF
	flops := blocks.EstimateFlops
	if blocks.Method == ordering.ColumnAMD {
		flops /= boundExcess
	}
	if method == ordering.ColumnAMD || estimated && !suitsFronts(&a.Pattern, flops) {
		return s, nil
	}
	s.labelBlocks()
	inner, _ := split(s, a)
	rowOf, moved, err := chooseDiagonal(c, s, inner)
	if err != nil {
		return nil, err
	}
	graph, err := graphOf(c, &inner.Pattern, rowOf)
	if err != nil {
		return nil, err
	}
	start := ordering.Result{Order: blocks.ColOrder, Method: blocks.Method}
	if given == nil && (moved || blocks.Method == ordering.ColumnAMD) {
		start.Order = nil
	}
	tree, method, err := ordering.ForFronts(c, graph, method, start)
	if err != nil {
		return nil, err
	}
	if blocks.Method == ordering.ColumnAMD && tree.Flops > maxExcessFlops*flops || !estimated && !suitsFronts(&a.Pattern, tree.Flops) {
		return s, nil
	}
	if s.colBlock != nil { // the trees must come in the order of their blocks
		order := slices.Clone(tree.Order)
		next := slices.Clone(blocks.Bounds)
		for _, j := range tree.Order {
			order[next[s.colBlock[j]]] = j
			next[s.colBlock[j]]++
		}
		if tree, err = etree.New(c, graph, order); err != nil {
			return nil, err
		}
	}
	s.method = method
	s.fronts, err = multifrontal.Analyze(c, tree, rowOf, multifrontal.Unsymmetric, raw.SizeOf[T]())
	return s, err
}

func (s *Analysis) labelBlocks() {
	b := s.Blocks
	if len(b.Bounds) <= 2 {
		return
	}
	s.rowBlock, s.colBlock = make([]int32, len(b.ColOrder)), make([]int32, len(b.ColOrder))
	for block, end := range b.Bounds[1:] {
		for k := b.Bounds[block]; k < end; k++ {
			s.rowBlock[b.RowInSlot[k]], s.colBlock[b.ColOrder[k]] = int32(block), int32(block)
		}
	}
}

// split returns a's entries within the blocks, and those above them. The latter is nil if there is one block.
func split[T csr.Number](s *Analysis, a *csr.Matrix[T]) (inner, above *csr.Matrix[T]) {
	if s.colBlock == nil {
		return a, nil
	}
	inner, above = new(csr.Empty[T](a.Cols, len(a.Val))), new(csr.Empty[T](a.Cols, 0))
	for i, block := range s.rowBlock {
		values := a.RowValues(i)
		for k, j := range a.Row(i) {
			part := above
			if s.colBlock[j] == block {
				part = inner
			}
			part.Idx, part.Val = append(part.Idx, j), append(part.Val, values[k])
		}
		inner.Rows, inner.Ptr = i+1, append(inner.Ptr, len(inner.Idx))
		above.Rows, above.Ptr = i+1, append(above.Ptr, len(above.Idx))
	}
	return inner, above
}

// chooseDiagonal returns the row that goes with each column, or nil for the matrix's own diagonal,
// and whether that differs from the choice under which the blocks were ordered.
//
// A symmetric pattern keeps its diagonal, however weak. Delayed pivots cost less than the fill from losing its symmetry.
func chooseDiagonal[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T]) (rowOf []int32, moved bool, err error) {
	b := s.Blocks
	rowOf = make([]int32, a.Cols)
	for k, j := range b.ColOrder {
		rowOf[j] = b.RowInSlot[k]
	}
	own := slices.IsSorted(rowOf)
	if slices.Equal(s.rowBlock, s.colBlock) && nearlySymmetric(c, &a.Pattern) {
		return nil, !own, c.Err()
	}
	if ordering.HasStrongDiagonal(c, a, rowOf) {
		return rowOf, false, nil
	}
	m, err := ordering.MatchWeighted(c, a, ordering.AnyDrift)
	if m == nil { // the values that are factored may be better
		return rowOf, false, c.Err()
	}
	return m.RowOf, !slices.Equal(m.RowOf, rowOf), err
}

// nearlySymmetric reports whether nine in ten of the entries off a's diagonal have a mirror image.
func nearlySymmetric(c *call.Call, a *csr.Pattern) bool {
	if a.Symmetric(c) {
		return true
	}
	var all, mirrored int64
	for i := 0; i < a.Rows && c.Spend(4*len(a.Row(i))) == nil; i++ {
		for _, j := range a.Row(i) {
			if int(j) == i {
				continue
			}
			all++
			if _, found := a.Find(int(j), i); found {
				mirrored++
			}
		}
	}
	return 10*mirrored >= 9*all
}

// graphOf returns the pattern of B + Bᵀ, where row j of B is a's row rowOf[j].
func graphOf(c *call.Call, a *csr.Pattern, rowOf []int32) (*csr.Pattern, error) {
	if rowOf != nil {
		b := &csr.Pattern{Rows: a.Rows, Cols: a.Cols, Ptr: make([]int, 1, a.Rows+1), Idx: make([]int32, 0, len(a.Idx))}
		for _, i := range rowOf {
			b.Idx = append(b.Idx, a.Row(int(i))...)
			b.Ptr = append(b.Ptr, len(b.Idx))
		}
		a = b
	}
	return a.Symmetrized(c)
}

// Factors is a factorization by either method. [sparselu.Factors] documents its methods.
type Factors[T csr.Number] interface {
	Solve(c call.Call, x, b []T) error
	SolveTransposed(c call.Call, x, b []T) error
	LogDet() (log float64, sign T)
	MinDiagonalPivot() float64
	Parts() sparselu.Parts[T]
	Size() (entries, bytes int64, flops float64)
}

// Factor is [sparselu.Factor] by the method that s plans. It also returns the ordering that was used.
func Factor[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], threshold float64) (Factors[T], ordering.Method, error) {
	if s.fronts == nil {
		f, err := sparselu.Factor(c, s.Blocks, a, threshold)
		if err != nil {
			return nil, 0, err
		}
		return f, f.Method, nil
	}
	inner, above := split(s, a)
	f, err := multifrontal.Factor(c, s.fronts, inner, above, threshold)
	if err != nil {
		return nil, 0, err
	}
	return f, s.method, nil
}
