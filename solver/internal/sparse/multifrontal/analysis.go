// Package multifrontal is LU and L·D·Lᵀ by the multifrontal method (Duff and Reid 1983, 1984).
//
// A variable is a row and a column of A, numbered as the elimination tree numbers
// them. Each supernode of the tree has a dense front, which sums its own entries of A
// and its children's contributions. Its own variables are then ready: nothing more will be
// added to them. A ready variable for which the front has no safe pivot is delayed to the parent.
package multifrontal

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

// A Symmetry says how a matrix relates to its transpose, and so how it is factored.
type Symmetry int

// The symmetries. The last two are the same for a real matrix.
const (
	Unsymmetric Symmetry = iota // L·U
	Symmetric                   // L·D·Lᵀ
	Hermitian                   // L·D·Lᴴ
)

// mirror returns the entry across the diagonal from x, in a matrix that is not unsymmetric.
func mirror[T scalar.Number](s Symmetry, x T) T {
	if s == Hermitian {
		return scalar.Conj(x)
	}
	return x
}

// triangles returns how many triangular factors are stored.
func (s Symmetry) triangles() int {
	if s == Unsymmetric {
		return 2
	}
	return 1
}

// panelSize returns the number of values that store so many pivots of a front of the given order.
// Beside the triangles, they are U's diagonal, or D's diagonal and subdiagonal.
func (s Symmetry) panelSize(width, order int) int64 {
	triangles := int64(s.triangles())
	return triangles*triangleSize(width, order) + (3-triangles)*int64(width)
}

// triangleSize returns the number of entries below the diagonal in the first columns of a square matrix.
func triangleSize(width, order int) int64 {
	return int64(width) * (2*int64(order) - int64(width) - 1) / 2
}

// relax merges narrow fronts freely, since each has to pass on its whole contribution.
func relax(width int, zeros, stored int64) bool {
	switch {
	case width <= 4 || zeros <= 32:
		return true
	case width <= 16:
		return 2*zeros <= stored
	case width <= 48:
		return 8*zeros <= stored
	}
	return 20*zeros <= stored
}

// An Analysis is the tree of fronts for one pattern. Its sizes hold if no pivot is delayed.
type Analysis struct {
	*etree.Supernodes
	symmetry                 Symmetry
	rowOrder, colOrder       []int32 // A's row and column for each variable
	rowPosition, colPosition []int32 // their inverses

	climb          *etree.Climb
	crowded        []bool // see findCrowded
	stored         int64  // values in the factors
	entries        int64  // those that are not padding
	maxEarlyHeight int
	maxHeight      int
}

// The costs of a front, a pivot and moving an entry, in flops of a dense kernel.
const frontCost, pivotCost, entryCost = 2e4, 4e3, 24

// A front is factored in parallel if it has lateShare of the work, and at least minLateWork. So is one
// that is so large, beside the factors, that a copy for each worker would matter.
const (
	lateShare, minLateWork      = 1.0 / 64, 3e7
	lateSizeShare, minLateOrder = 1.0 / 8, 400
)

// Analyze lays out the fronts for t, unless c cannot afford factors with values of the given
// size. The graph's vertex j stands for A's column j and its row rowOf[j], or row j if rowOf is nil.
func Analyze(c *call.Call, t *etree.Tree, rowOf []int32, symmetry Symmetry, valueBytes int) (*Analysis, error) {
	s := &Analysis{
		Supernodes: t.Supernodes(relax, math.MaxInt32), symmetry: symmetry,
		rowOrder: t.Order, colOrder: t.Order, rowPosition: t.Position, colPosition: t.Position,
	}
	if rowOf != nil {
		s.rowOrder = make([]int32, len(rowOf))
		gather(s.rowOrder, rowOf, t.Order)
		s.rowPosition = csr.Invert(nil, s.rowOrder)
	}
	n := int64(len(t.Order))
	s.entries = int64(symmetry.triangles())*(t.Entries-n) + n
	work, total := make([]float64, s.Len()), 0.0
	for k, height := range s.Height {
		width, order := s.Width(k), int(height)
		s.stored += symmetry.panelSize(width, order)
		work[k] = frontCost + pivotCost*float64(width) + symmetry.flops(width, order) +
			entryCost*float64(symmetry.triangles())*float64(order)*float64(order)
		total += work[k]
	}
	if err := c.Afford(bytesOf(s.stored, valueBytes)); err != nil {
		return nil, err
	}
	inTurn := s.findCrowded()
	s.climb = etree.NewClimb(s.Parent, work, func(k int) bool {
		order := float64(s.Height[k])
		return inTurn[k] || work[k] > max(lateShare*total, minLateWork) || order > minLateOrder && order*order > lateSizeShare*float64(s.stored)
	})
	for k, height := range s.Height {
		if s.maxHeight = max(s.maxHeight, int(height)); !s.climb.Late[k] {
			s.maxEarlyHeight = max(s.maxEarlyHeight, int(height))
		}
	}
	if err := c.AffordPeak((float64(s.stored) + s.largestAssembly()) * float64(valueBytes)); err != nil {
		return nil, err
	}
	return s, s.ListRows(c, t)
}

// contributionSize returns about how many values front k passes on.
func (s *Analysis) contributionSize(k int) float64 {
	return s.symmetry.squareSize(int(s.Height[k]) - s.Width(k))
}

// findCrowded marks the fronts whose children's contributions far outweigh them, if those together outweigh the factors
// too, as when many unknowns share a dense border. Each such child adds to one sum as soon as it is done.
// So that the order of that sum is fixed, it returns the fronts that must be visited in turn: all below a crowded one.
func (s *Analysis) findCrowded() (inTurn []bool) {
	const minFronts, minShare, minValues = 3, 1.0 / 64, 1 << 18
	s.crowded, inTurn = make([]bool, s.Len()), make([]bool, s.Len())
	waiting, total := make([]float64, s.Len()), 0.0
	for k, up := range s.Parent {
		if waiting[k] > max(minFronts*s.symmetry.squareSize(int(s.Height[k])), minShare*float64(s.stored)) {
			s.crowded[k], total = true, total+waiting[k]
		}
		if up != csr.None {
			waiting[up] += s.contributionSize(k)
		}
	}
	if total <= max(float64(s.stored), minValues) {
		clear(s.crowded)
	}
	for k, up := range slices.Backward(s.Parent) {
		inTurn[k] = up != csr.None && (s.crowded[up] || inTurn[up])
	}
	return inTurn
}

// largestAssembly returns the most values that a front and its children's contributions hold together.
func (s *Analysis) largestAssembly() (values float64) {
	for k, height := range s.Height {
		own, waiting := s.symmetry.squareSize(int(height)), 0.0
		for _, child := range s.climb.Children.Row(k) {
			waiting += s.contributionSize(int(child))
		}
		if s.crowded[k] {
			waiting = own
		}
		values = max(values, own+waiting)
	}
	return values
}

// bytesOf returns the size of so many values, with no overflow.
func bytesOf(values int64, valueBytes int) int64 { return min(values, 1<<56) * int64(valueBytes) }

// flops returns the cost of so many pivots in a front of the given order.
func (s Symmetry) flops(width, order int) float64 {
	n, rest := float64(order), float64(order-width)
	return float64(s.triangles()) * (n*n*n - rest*rest*rest) / 3
}

func gather[T any](dst, src []T, index []int32) {
	dst = dst[:len(index)]
	for k, i := range index {
		dst[k] = src[i]
	}
}

func scatter[T any](dst []T, index []int32, src []T) {
	for k, v := range src[:len(index)] {
		dst[index[k]] = v
	}
}
