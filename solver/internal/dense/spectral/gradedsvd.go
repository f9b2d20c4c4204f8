package spectral

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// gradedSpread is the ratio of scales at which errors in proportion to the largest
// would take half the digits of the least.
func gradedSpread[T Number]() float64 { return 1 / math.Sqrt(scalar.Epsilon[T]()) }

// IsGraded reports whether a matrix takes the slower way, given the product of the spreads of its rows' and its columns' scales.
func IsGraded[T Number](spread float64) bool { return spread > gradedSpread[T]() }

// isGraded reports whether the rows and the columns of the row-major a together differ that much.
func isGraded[T Number](a linalg.View[T]) bool {
	if a.Cols < 2 {
		return false
	}
	rows, columns := make([]T, a.Rows), make([]T, a.Cols)
	for i := range rows {
		rows[i] = micro.AddAbs(columns, a.Row(i))
	}
	return linalg.Spread(rows)*linalg.Spread(columns) > gradedSpread[T]()
}

// gradedSVD is [SVD] with small values that are as accurate as the scales of the rows
// and columns allow. Pivoted QR moves all those scales to the rows of R, which rotations
// then make orthogonal (Drmač and Veselić, 2008). It works in double precision.
func gradedSVD[T Number](c *call.Call, values []T, u, v, a linalg.View[T]) {
	if scalar.IsComplex[T]() {
		inDouble(c, values, u, v, a, rotateComplexRows)
	} else {
		inDouble(c, values, u, v, a, rotateRealRows)
	}
}

// As variables, these are compiled once, here, and not with each caller.
var rotateRealRows, rotateComplexRows = rotateRows[float64], rotateRows[complex128]

// inDouble runs an SVD on a column-major copy of a, whose elements are a W.
func inDouble[T, W Number](c *call.Call, values []T, u, v, a linalg.View[T], svd func(c *call.Call, values []W, u, v, a linalg.View[W])) {
	wide, left, right := linalg.NewPadded[W](a.Cols, a.Rows).T(), linalg.New[W](u.Rows, u.Cols), linalg.New[W](v.Rows, v.Cols)
	linalg.Convert(wide, a)
	found := make([]W, len(values))
	svd(c, found, left, right, wide)
	linalg.Convert(linalg.Column(values), linalg.Column(found))
	linalg.Convert(u, left)
	linalg.Convert(v, right)
}

func rotateRows[T Number](c *call.Call, values []T, u, v, qr linalg.View[T]) {
	n, tau := qr.Cols, make([]T, qr.Cols)
	scale := min(scalar.Real(scalar.UnitScale(micro.MaxAbs(qr.Data)))*widestRow, 0x1p1000)
	linalg.Scale(linalg.Full, qr, scalar.FromFloat[T](scale))
	pivots := factor.Pivoting{Exchanges: make([]int, n), Order: make([]int, n), Denoise: true}
	quiet := c.Quiet()
	factor.PivotedQR(&quiet, qr, tau, pivots)

	s := orthogonalizer[T]{linalg.NewPadded[T](n, n+v.Rows), make([]float64, n)}
	linalg.CopyPart(linalg.Upper, s.rows, qr.RowRange(0, n))
	linalg.SetIdentity(&quiet, s.rows.From(0, n))
	require(&quiet, s.run(&quiet))
	order := descendingMagnitudes(s.squares)
	for j, i := range order {
		values[j] = scalar.FromFloat[T](math.Sqrt(s.squares[i]) / scale)
	}
	if !v.Empty() && quiet.Err() == nil {
		linalg.Conjugate(linalg.Full, s.rows)
		linalg.SetIdentity(&quiet, u)
		toColumns(&quiet, u, s.rows.From(0, n), order)
		factor.ApplyQ(&quiet, qr, tau, false, u)
		factor.Restore(u, pivots.Exchanges)
		right := s.directions(&quiet, order)
		for j, original := range pivots.Order {
			copy(v.Row(original), right.Row(j))
		}
	}
	c.Fail(quiet.Err())
	c.Report("diagonalize", n, n)
}

// Rows from 1/widestRow to widestRow long have squares in range. A shorter one counts as zero.
const widestRow = 0x1p480

// An orthogonalizer applies one-sided Jacobi rotations to the rows of a square matrix.
type orthogonalizer[T Number] struct {
	rows    linalg.View[T] // the square, then any columns that only follow along
	squares []float64      // of the lengths of its rows
}

func (s orthogonalizer[T]) row(i int) []T { return s.rows.Row(i)[:len(s.squares)] }

func (s orthogonalizer[T]) measure(i int) {
	if s.squares[i] = scalar.Real(micro.DotConj(s.row(i), s.row(i))); s.squares[i] < 1/(widestRow*widestRow) {
		s.squares[i] = 0
	}
}

// run starts from an R with a falling diagonal. Rotations are slow, so most of the work
// within each group of rows of one size is left to the usual SVD.
func (s orthogonalizer[T]) run(c *call.Call) (converged bool) {
	const maxSweeps, groupWidth = 60, 0x1p12
	n := len(s.squares)
	leaders := make([]int, n) // the first row of each row's group
	for i := range n {
		if s.measure(i); i > 0 {
			leaders[i] = leaders[i-1]
		}
		if s.squares[i] < s.squares[leaders[i]]/(groupWidth*groupWidth) {
			leaders[i] = i
		}
	}
	s.sweep(c, func(p, q int) bool { return leaders[p] != leaders[q] })
	for hi := n; hi > 0 && c.Err() == nil; hi = leaders[hi-1] {
		s.solveGroup(c, leaders[hi-1], hi)
	}
	for sweep := 0; sweep < maxSweeps && !converged && c.Err() == nil; sweep++ {
		converged = !s.sweep(c, func(_, _ int) bool { return true })
	}
	return converged
}

// solveGroup makes the rows [lo, hi) nearly orthogonal.
func (s orthogonalizer[T]) solveGroup(c *call.Call, lo, hi int) {
	n, k, group := len(s.squares), hi-lo, s.rows.RowRange(lo, hi)
	mixer := linalg.New[T](k, k)
	svdByReduction(c, make([]T, k), linalg.New[T](n, k), mixer, linalg.Clone(c, group.ColRange(0, n).H()))
	linalg.Mul(c, group, 1, mixer.H(), linalg.Clone(c, group), 0)
	for i := lo; i < hi; i++ {
		s.measure(i)
	}
}

// sweep rotates once each chosen pair that is not orthogonal, and reports whether there
// was one. The pairs of a round share no row.
func (s orthogonalizer[T]) sweep(c *call.Call, chosen func(p, q int) bool) bool {
	const tile = 32
	n := len(s.squares)
	tolerance := (2 + math.Sqrt(float64(n))) * epsilon
	var rotated atomic.Bool
	for sum := 1; sum <= n && c.Err() == nil; sum++ {
		c.Split(n, tile, s.rows.Cols*call.ElementWork, func(lo, hi int) {
			for p := lo; p < hi; p++ {
				q := (sum + n - p) % n
				if p >= q || !chosen(p, q) || s.squares[p] == 0 || s.squares[q] == 0 {
					continue
				}
				if overlap := micro.DotConj(s.row(q), s.row(p)); scalar.Abs(overlap) > tolerance*math.Sqrt(s.squares[p])*math.Sqrt(s.squares[q]) {
					r := newRotation(p, q, s.squares[p], s.squares[q], overlap)
					rotate(s.rows.Row(p), s.rows.Row(q), r.cos, r.sin)
					s.measure(p)
					s.measure(q)
					rotated.Store(true)
				}
			}
		})
	}
	return rotated.Load()
}

// directions returns the rows as unit columns, in an order that has those of zero
// length last. In their place it completes the basis.
func (s orthogonalizer[T]) directions(c *call.Call, order []int) linalg.View[T] {
	n, rank := len(order), 0
	for ; rank < n && s.squares[order[rank]] > 0; rank++ {
		micro.Divide(s.row(order[rank]), scalar.FromFloat[T](math.Sqrt(s.squares[order[rank]])))
	}
	basis := linalg.New[T](n, n)
	if toColumns(c, basis, s.rows, order); rank < n {
		reflectors, tau, rest := linalg.Clone(c, basis.ColRange(0, rank)), make([]T, rank), basis.From(0, rank)
		factor.QR(c, reflectors, tau)
		linalg.Scale(linalg.Full, rest, 0)
		linalg.SetIdentity(c, rest.From(rank, 0))
		factor.ApplyQ(c, reflectors, tau, false, rest)
	}
	return basis
}
