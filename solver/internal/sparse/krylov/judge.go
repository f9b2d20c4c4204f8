package krylov

import (
	"math"

	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// termProbes is the number of products that estimate the terms of an operator's rows.
const termProbes = 4

// inspect brings x and the residual r to the host, and sets s.terms, which for an operator is an estimate, and s.sizes.
func (e *engine[T]) inspect(s *scaling[T], r []T) {
	s.x, s.r = e.download(s.x, e.X), e.download(s.r, r)
	if e.Matrix == nil {
		e.estimateTerms(s)
	}
	if level := csr.MaxAbs(s.x) / s.greatestCol; e.err == nil {
		e.err = e.host.each(len(s.b), func(lo, hi int) {
			if e.Matrix != nil {
				s.sumTerms(e.Matrix, lo, hi)
			}
			s.findSizes(level, lo, hi)
		})
	}
}

func (e *engine[T]) estimateTerms(s *scaling[T]) {
	work := NewHost[float64](e.call)
	defer work.Release()
	sizes := work.borrow(len(s.x))
	for j, v := range s.x {
		sizes[j] = scalar.Abs1(v)
	}
	e.probe(s.terms, e.A, sizes, len(sizes), termProbes, nil)
	for i, v := range s.b {
		s.terms[i] = 2*s.terms[i] + scalar.Abs1(v) // a random weight is 1/2 on average
	}
}

func (s *scaling[T]) sumTerms(a *csr.Matrix[T], lo, hi int) {
	for i := lo; i < hi; i++ {
		sum, values := scalar.Abs1(s.b[i]), a.RowValues(i)
		for at, j := range a.Row(i) {
			sum += scalar.Abs1(values[at]) * scalar.Abs1(s.x[j])
		}
		s.terms[i] = sum
	}
}

// findSizes sets the size by which each row in [lo, hi) is judged. That
// is the sum of its terms, plus a floor without which a solution that decays to
// nothing would have to be right in its tail too. Since a small element may just be in other
// units, the floor assumes that the largest element of x is in the smallest units.
func (s *scaling[T]) findSizes(level float64, lo, hi int) {
	tiny := scalar.Tiny[T]()
	for i := lo; i < hi; i++ {
		floor := level / s.rows[i]
		switch {
		case !s.colsKnown:
			floor = level / s.greatestRow / s.spread
		case s.b[i] != 0: // this may be a system of its own, whose columns' units were taken for its rows'
			floor /= s.spread
		}
		s.sizes[i] = s.terms[i] + floor + tiny
	}
}

func (s *scaling[T]) size(i int) float64 { return s.sizes[i] }

// measure returns the relative residual with each row divided by its size, and as it is, but
// without the rows that are excused. It sets s.done to the rows that use little of the tolerance.
func (s *scaling[T]) measure(normB, tolerance float64, excused func(i int) bool) (scaled, plain float64) {
	size, rootN := s.size, math.Sqrt(float64(len(s.b)))
	// A penalty's load can make up all of ‖b‖, so rows that cancel are also held to the size of typical ones.
	typical := accuracy.EvenSpread * rootN * typicalSize(len(s.b), size)
	load := func(i int) float64 {
		if typical < normB && s.cancels(i) {
			return typical
		}
		return normB
	}
	var scaledR, scaledB float64
	for i := range s.r {
		unit, r := s.sizes[i], scalar.Abs1(s.r[i])
		if scalar.IsComplex[T]() {
			r = scalar.Abs(s.r[i])
		}
		scaledR, scaledB = scaledR+square(r/unit), scaledB+square(scalar.Abs1(s.b[i])/unit)
		if !excused(i) {
			plain += square(r / load(i))
		}
	}
	scaledB = math.Sqrt(scaledB)
	share := tolerance / (64 * rootN)
	s.done = func(i int) bool { return excused(i) || scalar.Abs1(s.r[i]) <= share*min(scaledB*size(i), load(i)) }
	return math.Sqrt(scaledR) / scaledB, math.Sqrt(plain)
}

// judgeByRows reports whether the true residual r, of the given norm, is small enough, both as it is and
// with each row divided by its size. It also returns by what factor another cycle should reduce the scaled one.
func (k *system[T]) judgeByRows(r []T, norm float64) (converged bool, reduction float64) {
	s := k.scaling
	k.inspect(s, r)
	scaled, plain := s.measure(k.normB, k.Tolerance, s.exact)
	const loosest = 1.0 / 64 // rounding leaves more than this only if A is as good as singular
	worst := max(scaled, plain)
	if worst <= k.Tolerance || plain == 0 && norm <= k.Tolerance*k.normB && scaled <= loosest && s.all(s.exact) {
		s.done = s.exact
		return true, 1
	}
	needed := k.Tolerance / worst
	if plain > scaled { // no row need be better than exact
		needed = max(needed, min(k.Tolerance/scaled, s.reductionToExact()))
	}
	return false, cycleReduction[T](needed)
}

// reductionToExact returns the factor that would leave only rounding errors in the rows that are not done.
func (s *scaling[T]) reductionToExact() float64 {
	least := 1.0
	for i, r := range s.r {
		if !s.done(i) {
			least = min(least, rowRounding[T]()*s.terms[i]/scalar.Abs1(r))
		}
	}
	return least
}

// cycleReduction returns the factor by which a cycle should reduce the scaled residual, given the one that the rows need.
func cycleReduction[T Number](needed float64) float64 {
	return min(max(needed/4, rowRounding[T]()), 1.0/16)
}

// scaleResidual turns k.r into the scaled system's residual, and returns its norm.
func (k *system[T]) scaleResidual() float64 {
	k.leaveOutDone(k.scaling, k.r)
	k.mulEach(k.r, k.r, k.rows)
	return k.norm(k.r)
}

// leaveOutDone zeroes the rows of the residual r that are done, so that the next cycle works on the others, however small.
func (e *engine[T]) leaveOutDone(s *scaling[T], r []T) {
	if s.all(s.done) {
		return
	}
	for i := range s.r {
		if s.done(i) {
			s.r[i] = 0
		}
	}
	e.upload(r, s.r)
}

// all reports whether f holds for every row.
func (s *scaling[T]) all(f func(i int) bool) bool {
	for i := range s.b {
		if !f(i) {
			return false
		}
	}
	return true
}

// exact reports whether the residual of row i is the rounding error of its terms, so that no x can do better.
func (s *scaling[T]) exact(i int) bool { return scalar.Abs1(s.r[i]) <= rowRounding[T]()*s.terms[i] }

func rowRounding[T Number]() float64 { return 8 * scalar.Epsilon[T]() }

// cancels reports whether the terms of row i are much larger than their sum.
func (s *scaling[T]) cancels(i int) bool { return s.terms[i] > 16*scalar.Abs1(s.b[i]) }

// typicalSize returns the median of n sizes, to within a factor of two.
func typicalSize(n int, size func(i int) float64) float64 { return rankedSize(n, (n+1)/2, size) }

// rankedSize returns a power of two that is just above the given number of n sizes.
func rankedSize(n, rank int, size func(i int) float64) float64 {
	const bias, fractionBits = 1023, 52
	var counts [2*bias + 2]int
	for i := range n {
		counts[math.Float64bits(math.Abs(size(i)))>>fractionBits]++
	}
	exponent := 0
	for below := counts[0]; below < rank; below += counts[exponent] {
		exponent++
	}
	return math.Ldexp(1, exponent+1-bias)
}
