package spectral

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// isGradedSymmetric reports whether the indices of the symmetric matrix in the upper
// triangle of a differ in size by [gradedSpread], and if so returns the least size.
// The size of an index is the square of its scale, and so compares with an eigenvalue.
func isGradedSymmetric[T Number](a linalg.View[T]) (least float64, graded bool) {
	least, largest := math.Inf(1), 0.0
	for i := range a.Rows {
		least, largest = min(least, scalar.Abs(a.At(i, i))), max(largest, scalar.Real(micro.MaxAbs(a.Row(i)[i:])))
	}
	if least*gradedSpread[T]() >= largest {
		return 0, false
	}
	scales := make([]T, a.Rows)
	linalg.SymmetricScales(a, scales, make([]T, a.Rows))
	spread := linalg.Spread(scales)
	least = scalar.Real(micro.MaxAbs(scales)) / spread
	return least * least, spread*spread > gradedSpread[T]()
}

// gradedEigen is [Eigen] with small values that are as accurate as the scales of the
// indices allow. Jacobi's rotations have that accuracy (Demmel and Veselić, 1992) but
// are slow, so they only uncouple groups of indices of different sizes. Each group is
// solved by reduction. It works in double precision.
func gradedEigen[T Number](c *call.Call, values []T, vectors, a linalg.View[T], least float64) {
	if scalar.IsComplex[T]() {
		eigenInDouble(c, values, vectors, a, least, complexJacobi)
	} else {
		eigenInDouble(c, values, vectors, a, least, realJacobi)
	}
}

// As variables, these are compiled once, here, and not with each caller.
var realJacobi, complexJacobi = jacobi[float64].solve, jacobi[complex128].solve

func eigenInDouble[T, W Number](c *call.Call, values []T, vectors, a linalg.View[T], least float64, solve func(jacobi[W], *call.Call, []W) []int) {
	n := a.Rows
	s := jacobi[W]{linalg.NewPadded[W](n, n), linalg.NewPadded[W](vectors.Rows, vectors.Cols), make([]float64, n), least, 0x1p12 * scalar.Epsilon[T]() / epsilon}
	linalg.Convert(s.a, a)
	found := make([]W, n)
	order := solve(s, c, found)
	if linalg.Convert(linalg.Column(values), linalg.Column(found)); !vectors.Empty() {
		toColumns(c, vectors, s.vectors, order)
	}
	c.Report("diagonalize", n, n)
}

// solve sets values, and returns for each the row of s.vectors that has its vector.
func (s jacobi[T]) solve(c *call.Call, values []T) (order []int) {
	s.mirror()
	scale := min(scalar.Real(scalar.UnitScale(micro.MaxAbs(s.a.Data)))*0x1p900, 0x1p900)
	linalg.Scale(linalg.Full, s.a, scalar.FromFloat[T](scale))
	s.least = max(s.least*scale, scalar.Tiny[float64]()/epsilon)
	linalg.SetIdentity(c, s.vectors)
	quiet := c.Quiet()
	converged := s.run(&quiet)
	c.Fail(quiet.Err())
	require(c, converged)

	diagonal := make([]float64, len(values))
	for i := range diagonal {
		diagonal[i] = scalar.Real(s.a.At(i, i))
	}
	order = ascending(diagonal)
	arrange(values, diagonal, order, scalar.FromFloat[T](scale))
	linalg.Conjugate(linalg.Full, s.vectors)
	return order
}

type jacobi[T Number] struct {
	a       linalg.View[T] // both triangles
	vectors linalg.View[T] // the conjugate of one in each row, or empty
	levels  []float64      // for each index, the largest size in its group
	least   float64        // any smaller size counts as this
	width   float64        // the ratio of sizes within a group
}

func (s jacobi[T]) mirror() { linalg.CopyPart(linalg.Upper, s.a.H(), s.a) }

func (s jacobi[T]) run(c *call.Call) (converged bool) {
	const maxSweeps = 60
	// Rough eigenvectors of far wider groups save most of the sweeps. A change of basis by
	// them errs by ε² times the group's largest size, which is still small beside its least.
	rough := s
	rough.width = 0x1p64
	for _, members := range rough.regroup() {
		s.solveGroup(c, members, true)
	}
	for sweep := 0; sweep < maxSweeps && !converged && c.Err() == nil; sweep++ {
		s.regroup()
		converged = !s.uncouple(c)
		for _, members := range s.regroup() {
			if s.solveGroup(c, members, false) {
				converged = false
			}
		}
	}
	return converged
}

// regroup sets the levels from the present sizes, and returns the groups.
func (s jacobi[T]) regroup() (groups [][]int) {
	sizes, scales := make([]float64, s.a.Rows), make([]T, s.a.Rows)
	linalg.SymmetricScales(s.a, scales, make([]T, s.a.Rows))
	linalg.Convert(linalg.Column(sizes), linalg.Column(scales))
	level := math.Inf(1)
	for _, i := range slices.Backward(ascending(sizes)) {
		if size := max(sizes[i]*sizes[i], s.least); size < level/s.width || groups == nil {
			level, groups = size, append(groups, nil)
		}
		s.levels[i], groups[len(groups)-1] = level, append(groups[len(groups)-1], i)
	}
	return groups
}

func (s jacobi[T]) coupled(p, q int) bool {
	return scalar.Abs1(s.a.At(min(p, q), max(p, q))) > epsilon*min(s.levels[p], s.levels[q])
}

// A rotation makes element (p, q) zero, and leaves first and second on the diagonal.
type rotation[T Number] struct {
	p, q                    int
	cos, sin, first, second T
}

// newRotation takes the elements (p, p), (q, q) and (p, q).
func newRotation[T Number](p, q int, first, second float64, element T) rotation[T] {
	coupling, phase := splitPhase(element)
	half := (first - second) / 2
	tan := coupling / (half + math.Copysign(math.Hypot(half, coupling), half))
	cos := 1 / math.Sqrt(1+tan*tan)
	return rotation[T]{p, q, scalar.FromFloat[T](cos), scalar.Scale(phase, tan*cos), scalar.FromFloat[T](first + tan*coupling), scalar.FromFloat[T](second - tan*coupling)}
}

// uncouple rotates once each coupled pair from different groups, and reports whether
// there was one. The pairs of a round share no index, so they are applied row by row.
func (s jacobi[T]) uncouple(c *call.Call) (rotated bool) {
	const tile = 16
	n := s.a.Rows
	var round []rotation[T]
	for sum := 1; sum <= n && c.Err() == nil; sum++ {
		round = round[:0]
		for p := range n {
			if q := (sum + n - p) % n; p < q && s.levels[p] != s.levels[q] && s.coupled(p, q) {
				round = append(round, newRotation(p, q, scalar.Real(s.a.At(p, p)), scalar.Real(s.a.At(q, q)), s.a.At(p, q)))
			}
		}
		if len(round) == 0 {
			continue
		}
		rotated = true
		c.Split(len(round), tile, 4*n*call.ElementWork, func(lo, hi int) {
			for _, r := range round[lo:hi] {
				rotate(s.a.Row(r.p), s.a.Row(r.q), r.cos, r.sin)
				rotate(s.vectors.Row(r.p), s.vectors.Row(r.q), r.cos, r.sin)
			}
		})
		c.Split(n, tile, 4*len(round)*call.ElementWork, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				row := s.a.Row(i)
				for _, r := range round {
					row[r.p], row[r.q] = r.cos*row[r.p]+scalar.Conj(r.sin)*row[r.q], r.cos*row[r.q]-r.sin*row[r.p]
				}
			}
		})
		for _, r := range round {
			p, q := s.a.Row(r.p), s.a.Row(r.q)
			p[r.p], p[r.q], q[r.p], q[r.q] = r.first, 0, 0, r.second
		}
	}
	s.mirror()
	return rotated
}

// solveGroup makes the block of a group diagonal, and reports whether it was not already.
// With keepRest, it computes what is left off the diagonal and does not take that for zero.
func (s jacobi[T]) solveGroup(c *call.Call, members []int, keepRest bool) (changed bool) {
	k := len(members)
	block, q, values := linalg.NewPadded[T](k, k), linalg.New[T](k, k), make([]T, k)
	for i, p := range members {
		for j, r := range members {
			block.Set(i, j, s.a.At(p, r))
			changed = changed || i < j && s.coupled(p, r)
		}
	}
	if !changed {
		return false
	}
	eigenByReduction(c, values, q, block)
	for _, rows := range []linalg.View[T]{s.a, s.vectors} {
		before, after := linalg.New[T](k, rows.Cols), linalg.New[T](k, rows.Cols)
		for i, p := range members {
			copy(before.Row(i), rows.Row(p))
		}
		linalg.Mul(c, after, 1, q.H(), before, 0)
		for i, p := range members {
			copy(rows.Row(p), after.Row(i))
		}
	}
	solved := linalg.New[T](k, k)
	micro.Scatter(solved.Data, k+1, values)
	if keepRest {
		for i, p := range members {
			for j, r := range members {
				block.Set(i, j, s.a.At(p, r))
			}
		}
		linalg.Mul(c, solved, 1, block, q, 0)
	}
	for i, p := range members {
		row := s.a.Row(p)
		for j, r := range members {
			row[r] = solved.At(i, j)
		}
		linalg.CopyPart(linalg.Full, s.a.ColRange(p, p+1).H(), s.a.RowRange(p, p+1))
	}
	return true
}
