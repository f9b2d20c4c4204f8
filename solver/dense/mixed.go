package dense

import (
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A Refinement says how [SolveMixed] reached its answer.
type Refinement struct {
	Steps    int  // solves with the float32 factors for this right-hand side
	FellBack bool // they did not reach float64 accuracy, so the answer is that of Solve

	_ struct{}
}

// SolveMixed is [Solve] in little more than half the time for a large a. It
// factors in float32, and refines x until its residual is that of a float64 solve.
// That fails at a condition number of about 10⁷, and then it falls back to Solve.
// The errors are those of Solve.
func SolveMixed(p policy.Policy, a Matrix[float64], b []float64) ([]float64, Refinement, error) {
	const fn = "dense.SolveMixed"
	c, err := call.Begin(p, fn, a.validSquare(fn, "a"), column(b).validShape(fn, "b", a.Rows, 1))
	if err != nil {
		return nil, Refinement{}, err
	}
	requireFinite(c, "b", linalg.Column(b))
	x, steps := solveNarrow(c, a.view(), b)
	if err := c.Err(); err != nil {
		return nil, Refinement{}, err
	}
	if x != nil {
		return x, Refinement{Steps: steps}, nil
	}
	wide, err := solveSquare(p, fn, a, column(b))
	return wide.Data, Refinement{Steps: steps, FellBack: true}, err
}

// narrowed is a float64 matrix beside the float32 factors of it with scaled rows.
type narrowed struct {
	a          linalg.View[float64]
	rowScales  []float64
	columnSums []float32
	factors    lu[float32]
}

// solveNarrow returns nil if float32 is not enough.
func solveNarrow(c *call.Call, a linalg.View[float64], b []float64) (x []float64, steps int) {
	n := a.Rows
	work, loan := linalg.Temp[float32](c, n, n)
	defer loan.Return()
	s := narrowed{a, make([]float64, n), make([]float32, n), lu[float32]{work, make([]int, n)}}
	const rowsPerTile = 64
	c.Each(n, rowsPerTile, func(_ *call.Call, lo, hi int) {
		for i := lo; i < hi; i++ {
			scale, narrow := scalar.UnitScale(micro.MaxAbs(a.Row(i))), work.Row(i)
			for j, v := range a.Row(i) {
				narrow[j] = float32(v * scale)
			}
			s.rowScales[i] = scale
		}
	})
	if (normPass[float32]{src: work}).run(c, s.columnSums); !allFinite(s.columnSums) {
		failIfNotFinite(c, "a", linalg.Full, a)
	}
	if factor.LU(c, work, s.factors.pivots) != factor.Success {
		return nil, 0
	}
	if x, steps = s.refine(c, b, scalar.Epsilon[float64]()/2); x == nil {
		return nil, steps
	}
	if linalg.Spread(s.rowScales)*linalg.Spread(s.columnSums) > harmlessSpread && !satisfiesEachRow(c, a, x, b) {
		return nil, steps
	}
	// Refinement also converges for a singular a if b lies in its range. For a random b it
	// does not, or only to a solution so large that its residual proves nothing.
	random, probe := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range probe {
		probe[i] = (random.Float64() - 0.5) / s.rowScales[i]
	}
	y, _ := s.refine(c, probe, probeTolerance)
	size := 0.0
	for i, v := range y {
		size += math.Abs(v) * float64(s.columnSums[i])
	}
	if y == nil || size*scalar.Epsilon[float32]() > float64(n) {
		return nil, steps
	}
	return x, steps
}

// satisfiesEachRow reports whether every element of the residual is negligible beside
// its own terms. With mixed units, a wrong element of x may not show in a norm.
func satisfiesEachRow(c *call.Call, a linalg.View[float64], x, b []float64) bool {
	for i := 0; i < a.Rows && c.Spend(a.Cols) == nil; i++ {
		residual, terms := b[i], math.Abs(b[i])
		for j, v := range a.Row(i) {
			residual, terms = residual-v*x[j], terms+math.Abs(v*x[j])
		}
		if math.Abs(residual) > probeTolerance*terms {
			return false
		}
	}
	return true
}

// probeTolerance is far below the backward error of float32, where a singular matrix stalls.
const probeTolerance = 1e-13

// refine solves for b until the backward error is at most tolerance. It returns
// nil if that stops falling while it is above what rounding in the residual explains.
func (s narrowed) refine(c *call.Call, b []float64, tolerance float64) (x []float64, steps int) {
	const maxSteps = 30
	n := len(b)
	x, r, correction := make([]float64, n), append([]float64(nil), b...), make([]float32, n)
	for previous := math.Inf(1); c.Err() == nil; steps++ {
		var residual, size float64
		for i := range r {
			r[i] *= s.rowScales[i]
			residual += math.Abs(r[i])
			size += math.Abs(x[i]) * float64(s.columnSums[i])
		}
		switch {
		case !scalar.IsFinite(residual + size):
			return nil, steps
		case residual <= tolerance*size:
			return x, steps
		case steps == maxSteps || steps > 1 && residual > previous/2:
			if residual > scalar.Epsilon[float64]()*math.Sqrt(float64(n))*size {
				return nil, steps
			}
			return x, steps
		}
		previous = residual
		scale := scalar.UnitScale(residual)
		for i, v := range r {
			correction[i] = float32(v * scale)
		}
		factor.SolveLU(c, s.factors.a, s.factors.pivots, linalg.Column(correction))
		for i, v := range correction {
			x[i] += float64(v) / scale
		}
		copy(r, b)
		linalg.MulVec(c, r, -1, s.a, x, 1)
	}
	return nil, steps
}
