package sparse

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A heavy row whose terms cancel has a large residual whatever x is. That is harmless if the row is
// only in other units. But in a stiff inclusion, or a penalty that ties two unknowns together,
// it hides the forces that place them. Solving for such residuals tells the two apart.

// checkSensitivity gives an error if x, which has just passed judgeByRows, hangs on the rounding errors of heavy rows.
func (k *krylov[T]) checkSensitivity(b []T, cycle func()) error {
	const maxChange = 0.02
	s, eps := k.scaling, micro.Epsilon[T]()
	size := s.rowSizes(k.x, b)
	heavy := typicalSize(len(b), size) / math.Sqrt(eps)
	if k.state.Residual > k.Tolerance { // some rows passed only as exact
		heavy = min(heavy, k.Tolerance*float64(micro.Norm(b))/(math.Sqrt(float64(len(b)))*rowRounding[T]()))
	}
	light := func(i int) bool { return float64(s.terms[i]) < heavy || !s.cancels(i, b) }
	if k.all(light) {
		return nil
	}
	noise, limit := k.vector(), k.vector()
	csr.FillRandom(noise, 0)
	for i, r := range k.r {
		limit[i] = T(maxChange*size(i) + micro.Tiny[T]())
		if noise[i] *= s.terms[i] * T(eps/2); light(i) {
			noise[i] = 0
		} else if s.exact(i, r) {
			noise[i] += r
		}
	}

	return k.solveForNoise(noise, limit, cycle)
}

// solveForNoise solves A·d = noise roughly, and gives an error unless the terms of each row stay within its limit.
// It leaves k.x and the count of iterations as they were.
func (k *krylov[T]) solveForNoise(noise, limit []T, cycle func()) error {
	s, x, state, rootN := k.scaling, k.x, k.state, math.Sqrt(float64(len(noise)))
	defer func() { k.x, k.state = x, state }()
	k.x, k.state.Count, k.Callback = k.vector(), 0, nil
	clear(k.x)
	relative := func(v []T, i int) float64 { return csr.Abs(v[i]) / float64(limit[i]) }
	norm := func(v []T) (sum float64) {
		for i := range v {
			sum += square(relative(v, i))
		}
		return math.Sqrt(sum)
	}
	// Any one direction holds about 1/√n of the noise. By chance it may hold much
	// less, so the solve goes further for as long as rounding allows.
	enough := norm(noise) / (32 * rootN)
	goal := enough / 128
	done := func(i int) bool { return s.exact(i, k.r[i]) || relative(k.r, i) <= goal/rootN }
	for before := -1; ; {
		k.apply(s.unscaled, k.r, k.x)
		k.update(k.r, -1, 1, noise)
		k.sumTerms(s, noise)
		left := norm(k.r)
		switch {
		case k.err != nil:
			return k.err
		case !k.all(func(i int) bool { return s.terms[i] <= limit[i] }):
			return fmt.Errorf("%s: %w: the rounding errors of its heaviest rows decide the solution", k.call.Name(), solver.ErrIllConditioned)
		case left <= min(enough, max(goal, rowRounding[T]()*norm(s.terms))):
			return nil
		case k.state.Count >= k.MaxIterations || k.state.Count == before:
			return fmt.Errorf("%s: %w: the rounding errors of its heaviest rows may decide the solution", k.call.Name(), solver.ErrNoConvergence)
		}
		k.scaleResidual(s, done)
		before = k.state.Count
		k.reduce(cycle, micro.Norm(k.r), cycleReduction[T](goal/left))
	}
}

// exact reports whether the residual r of row i is the rounding error of its terms, so that no x can do better.
func (s *scaling[T]) exact(i int, r T) bool {
	return csr.Abs(r) <= rowRounding[T]()*float64(s.terms[i])
}

func rowRounding[T Float]() float64 { return 8 * micro.Epsilon[T]() }

// cancels reports whether the terms of row i are much larger than their sum.
func (s *scaling[T]) cancels(i int, b []T) bool { return s.terms[i] > 16*micro.Abs(b[i]) }

// typicalSize returns the median of the sizes of n rows, to within a factor of two.
func typicalSize(n int, size func(i int) float64) float64 {
	const bias, fractionBits = 1023, 52
	var counts [2*bias + 2]int
	for i := range n {
		counts[math.Float64bits(math.Abs(size(i)))>>fractionBits]++
	}
	exponent := 0
	for below := counts[0]; 2*below < n; below += counts[exponent] {
		exponent++
	}
	return math.Ldexp(1, exponent+1-bias)
}
