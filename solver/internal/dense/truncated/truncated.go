// Package truncated finds the largest singular values of a matrix, with their vectors, from
// products with it alone. Vectors are rows of float64. Arguments are not checked.
package truncated

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
)

type matrix = linalg.View[float64]

const epsilon = 0x1p-52

// An Operator is a matrix A whose products neither overflow nor all underflow.
type Operator struct {
	Rows, Cols int
	// Apply sets y to A*x, or Aᵀ*x. Both are row-major with no gaps, and have a vector in each column.
	Apply func(c *call.Call, y, x linalg.View[float64], transposed bool)
	Cost  float64 // of one vector, in multiply-adds
	Width int     // how many vectors to multiply at once, at least 2
}

// Limits say when to stop.
type Limits struct {
	Tolerance float64 // of a residual, relative to its value
	Restarts  int
	Products  int // with one vector, by A and then by Aᵀ
}

// Triplets are singular values, descending, and their vectors.
type Triplets struct {
	Values []float64
	Ut, Vt linalg.View[float64]
}

// DefaultTolerance suits a result that will be rounded to the given machine epsilon.
func DefaultTolerance(epsilon float64) float64 { return math.Pow(epsilon, 0.75) }

// SVD returns the k largest triplets, or false if it passes a limit or c fails.
func SVD(c *call.Call, a Operator, k int, limits Limits) (t Triplets, ok bool) {
	if k == 0 {
		return Triplets{[]float64{}, linalg.New[float64](0, a.Rows), linalg.New[float64](0, a.Cols)}, true
	}
	if !a.suits(k) {
		return a.Whole(c, k), c.Err() == nil
	}
	rows := a.basisRows(k)
	s := search{Operator: a, Limits: limits, wanted: k, random: rand.New(rand.NewPCG(1, 2)),
		ut: linalg.NewPadded[float64](rows, a.Rows), vt: linalg.NewPadded[float64](rows, a.Cols)}
	for len(s.values) < k {
		if !s.stage(c) {
			return t, false
		}
	}
	order := make([]int, k)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(s.values[j], s.values[i]) })
	t = Triplets{make([]float64, k), linalg.New[float64](k, a.Rows), linalg.New[float64](k, a.Cols)}
	for i := 0; i < k && c.Spend(a.Rows+a.Cols) == nil; i++ {
		t.Values[i] = s.values[order[i]]
		copy(t.Ut.Row(i), s.ut.Row(order[i]))
		copy(t.Vt.Row(i), s.vt.Row(order[i]))
	}
	return t, s.verify(c, t)
}

// basisRows returns how many vectors of each length a search for k triplets keeps.
func (a Operator) basisRows(k int) int { return 2*k + 12*a.Width }

// suits reports whether the matrix is large enough beside k for a search to be of use.
func (a Operator) suits(k int) bool { return 2*a.basisRows(k) <= min(a.Rows, a.Cols) }

// Bytes returns about how much memory [SVD] needs.
func (a Operator) Bytes(k int) int64 {
	vectors := a.basisRows(k) + 2*k + 4*a.Width
	if k == 0 {
		return 0
	} else if !a.suits(k) {
		vectors = 5 * min(a.Rows, a.Cols)
	}
	return int64(min(8*float64(vectors)*(float64(a.Rows)+float64(a.Cols)), 1<<62))
}

// Whole takes the triplets from the full decomposition.
func (a Operator) Whole(c *call.Call, k int) Triplets {
	long, short, wide := max(a.Rows, a.Cols), min(a.Rows, a.Cols), a.Cols > a.Rows
	tall, u, v := linalg.New[float64](long, short), linalg.New[float64](long, short), linalg.New[float64](short, short)
	linalg.SetIdentity(c, v)
	a.Apply(c, tall, v, wide)
	values := make([]float64, short)
	if spectral.SVD(c, values, u, v, tall); wide {
		u, v = v, u
	}
	return Triplets{values[:k], u.ColRange(0, k).T(), v.ColRange(0, k).T()}
}

// multiply is Apply for vectors that are rows.
func (a Operator) multiply(c *call.Call, yt, xt matrix, transposed bool) {
	loan := call.Borrow[float64](c, xt.Rows*(xt.Cols+yt.Cols))
	defer loan.Return()
	x := linalg.RowMajor(xt.Cols, xt.Rows, loan.Data[:xt.Rows*xt.Cols], xt.Rows)
	y := linalg.RowMajor(yt.Cols, xt.Rows, loan.Data[xt.Rows*xt.Cols:], xt.Rows)
	if linalg.Copy(c, x, xt.T()); c.Err() == nil {
		a.Apply(c, y, x, transposed)
	}
	linalg.Copy(c, yt, y.T())
}

// verify measures the residuals of t on both sides, which the search has only inferred.
func (s *search) verify(c *call.Call, t Triplets) bool {
	k := len(t.Values)
	rounding := 64 * epsilon * math.Sqrt(float64(k+s.restarts+256))
	limit := (2*math.Sqrt(float64(k))*s.Tolerance + rounding) * t.Values[0]
	for _, transposed := range []bool{false, true} {
		residuals, yt, xt := s.ut.RowRange(0, k), t.Ut, t.Vt
		if transposed {
			residuals, yt, xt = s.vt.RowRange(0, k), t.Vt, t.Ut
		}
		s.multiply(c, residuals, xt, transposed)
		for i, value := range t.Values {
			micro.AddScaled(residuals.Row(i), -value, yt.Row(i))
			if c.Spend(yt.Cols) != nil || !(micro.Norm(residuals.Row(i)) <= limit) {
				return false
			}
		}
	}
	return c.Err() == nil
}
