package krylov

import (
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A heavy row whose terms cancel has a large residual whatever x is. That is harmless if the row is
// only in other units. But in a stiff inclusion, or a penalty that ties two unknowns together,
// it hides the forces that place them. Solving for such residuals tells the two apart.

const (
	// maxSensitivity is the most by which rounding errors may move x, whatever the tolerance.
	maxSensitivity = 0.02
	// sampleMargin allows for the one sample of noise moving x less than the real errors do.
	sampleMargin = 2
	// Any one direction holds about 1/√n of the noise. By chance it may hold much less, so
	// its residual must fall by leastNoiseFall·√n, and by noiseFall·√n if rounding allows.
	leastNoiseFall, noiseFall = 32, 4096
)

// checkSensitivity gives an error if x, which has just passed judgeByRows, hangs on the rounding errors of heavy rows.
func (k *system[T]) checkSensitivity(cycle func()) error {
	s, eps, n := k.scaling, scalar.Epsilon[T](), len(k.B)
	size := s.size
	heavy := typicalSize(n, size) / math.Sqrt(eps)
	if k.state.Residual > max(k.Tolerance, k.trust()/64) { // some rows passed only as exact, and are not negligible beside the load
		heavy = min(heavy, k.Tolerance*k.normB/(math.Sqrt(float64(n))*rowRounding[T]()))
	}
	light := func(i int) bool { return s.terms[i] < heavy || !s.cancels(i) }
	if s.all(light) {
		return nil
	}
	noise, limit, maxChange := k.host.borrow(n), k.floats.borrow(n), min(k.trust()/sampleMargin, maxSensitivity)
	csr.FillRandom(noise, 0)
	for i, r := range s.r {
		limit[i] = maxChange*size(i) + scalar.Tiny[T]()
		if noise[i] *= scalar.FromFloat[T](s.terms[i] * eps / 2); light(i) {
			noise[i] = 0
		} else if s.exact(i) {
			noise[i] += r
		}
	}
	return k.solveForNoise(noise, limit, cycle)
}

// solveForNoise solves A·d = noise roughly, and gives an error unless the terms of each row stay within its limit.
// It leaves the solution and the count of iterations as they were.
func (k *system[T]) solveForNoise(noise []T, limit []float64, cycle func()) error {
	s, x, state, rootN := k.scaling, k.X, k.state, math.Sqrt(float64(len(noise)))
	defer func() { k.X, k.state = x, state }()
	k.X, k.B, s.b, k.state.Count, k.Callback = k.work(), k.resident(noise), noise, 0, nil
	k.watch.off, k.watch.open = true, false
	k.clear(k.X)
	norm := func(size func(i int) float64) (sum float64) {
		for i, limit := range limit {
			sum += square(size(i) / limit)
		}
		return math.Sqrt(sum)
	}
	residual := func(i int) float64 { return scalar.Abs1(s.r[i]) }
	enough := norm(func(i int) float64 { return scalar.Abs1(noise[i]) }) / (leastNoiseFall * rootN)
	goal := enough * leastNoiseFall / noiseFall
	s.done = func(i int) bool { return s.exact(i) || residual(i)/limit[i] <= goal/rootN }
	for before := -1; ; {
		k.findResidual(k.r)
		if k.inspect(s, k.r); k.err != nil {
			return k.err
		}
		left := norm(residual)
		switch {
		case !s.all(func(i int) bool { return s.terms[i] <= limit[i] }):
			return k.fail(solver.ErrIllConditioned, "the rounding errors of its heaviest rows decide the solution")
		case left <= min(enough, max(goal, rowRounding[T]()*norm(func(i int) float64 { return s.terms[i] }))):
			return nil
		case k.state.Count >= k.MaxIterations || k.state.Count == before:
			return k.fail(solver.ErrNoConvergence, "the rounding errors of its heaviest rows may decide the solution")
		}
		before = k.state.Count
		if k.correction != nil {
			k.startCorrection()
		}
		k.reduce(cycle, k.scaleResidual(), cycleReduction[T](goal/left))
	}
}
