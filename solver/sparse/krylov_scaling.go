package sparse

import (
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A scaling holds what an iterative solver needs for a matrix whose rows or columns
// differ much in size. In the plain norm of the residual the heavy rows hide the
// others, so the method runs on R·A·C, and each row is also judged by its own terms.
type scaling[T Float] struct {
	rows, cols []T  // the diagonals of R and C
	colsKnown  bool // false if C is ones only because the columns cannot be seen

	unscaled                Operator[T] // A
	terms, operand, product []T         // work vectors
}

// findScaling returns nil if A is well scaled. If symmetric, R and C are equal.
func (k *krylov[T]) findScaling(symmetric bool) *scaling[T] {
	var rows, cols []T
	if k.matrix != nil {
		if rows, cols = k.equilibrate(symmetric); rows == nil && cols == nil {
			return nil
		}
	}
	s := &scaling[T]{rows, cols, k.matrix != nil || symmetric, k.a, k.vector(), k.vector(), k.vector()}
	if k.matrix == nil && !k.probeScaling(s, symmetric) {
		return nil
	}
	for _, diagonal := range []*[]T{&s.rows, &s.cols} {
		if *diagonal == nil {
			*diagonal = slices.Repeat([]T{1}, len(k.x))
		}
	}
	return s
}

// equilibrate finds the scaling of a matrix from its entries.
func (k *krylov[T]) equilibrate(symmetric bool) (rows, cols []T) {
	if !symmetric {
		rows, cols, k.err = accuracy.Equilibrate(k.call, k.matrix)
		return rows, cols
	}
	diagonal := k.r // which is not in use yet
	for i := range diagonal {
		diagonal[i] = k.matrix.At(i, i)
	}
	if accuracy.Even(diagonal) {
		return nil, nil
	}
	rows = slices.Repeat([]T{1}, len(diagonal))
	divideByRoots(rows, diagonal)
	return rows, rows
}

// divideByRoots divides each scale by the square root of its size, if that is positive.
func divideByRoots[T Float](scales, sizes []T) {
	for i, size := range sizes {
		if size > 0 && micro.IsFinite(size) {
			scales[i] /= micro.Sqrt(size)
		}
	}
}

// probeScaling finds the scaling of an operator from its products with random vectors,
// and reports whether it needs one. A symmetric one is scaled again and again, after Ruiz (2001).
func (k *krylov[T]) probeScaling(s *scaling[T], symmetric bool) bool {
	const maxProbes, maxRounds = 8, 24
	clear(s.terms)
	for seed := range maxProbes {
		if k.probe(s, nil, seed); accuracy.Even(s.terms) {
			return false
		}
	}
	if !symmetric {
		s.rows = accuracy.Reciprocals(s.terms)
		return true
	}
	s.rows = slices.Repeat([]T{1}, len(k.x))
	s.cols = s.rows
	for range maxRounds {
		if divideByRoots(s.rows, s.terms); accuracy.Even(s.terms) {
			break
		}
		clear(s.terms)
		for seed := range maxProbes {
			k.probe(s, s.rows, seed)
		}
		micro.ScaleEach(s.terms, s.rows)
	}
	return true
}

// probe multiplies A by a random vector, whose elements are first multiplied by
// any weights, and raises each of s.terms to the magnitude of its row's result.
func (k *krylov[T]) probe(s *scaling[T], weights []T, seed int) {
	csr.FillRandom(s.operand, uint64(seed))
	micro.ScaleEach(s.operand[:len(weights)], weights)
	if k.apply(s.unscaled, s.product, s.operand); k.err == nil {
		for i, v := range s.product {
			s.terms[i] = max(s.terms[i], micro.Abs(v))
		}
	}
}

// operator returns R·A·C.
func (s *scaling[T]) operator(a Operator[T]) OperatorFunc[T] {
	return func(p policy.Policy, y, x []T) error {
		copy(s.operand, x)
		micro.ScaleEach(s.operand, s.cols)
		err := a.Apply(p, y, s.operand)
		micro.ScaleEach(y, s.rows)
		return err
	}
}

// preconditioner returns C⁻¹·M·R⁻¹, which is to R·A·C as M is to A.
func (s *scaling[T]) preconditioner(m Operator[T]) OperatorFunc[T] {
	return func(p policy.Policy, y, x []T) error {
		copy(s.operand, x)
		micro.DivideEach(s.operand, s.rows)
		err := m.Apply(p, y, s.operand)
		micro.DivideEach(y, s.cols)
		return err
	}
}

// sumTerms sets s.terms to |A|·|x| + |b|, or for an operator to an estimate of that.
func (k *krylov[T]) sumTerms(s *scaling[T], b []T) {
	if k.matrix != nil {
		accuracy.TermSizes(s.terms, k.matrix, k.x, b)
		return
	}
	const probes = 4
	clear(s.terms)
	for seed := range probes {
		k.probe(s, k.x, seed)
	}
	micro.Scale(s.terms, 2) // a random weight is 1/2 on average
	micro.AddAbs(s.terms, b)
}

// rowSizes returns the function that gives the size by which row i is judged. That
// is the sum of its terms, plus a floor without which a solution that decays to
// nothing would have to be right in its tail too. Since a small element may just be in other
// units, the floor assumes that the largest element of x is in the smallest units.
func (s *scaling[T]) rowSizes(x, b []T) func(i int) float64 {
	leastRow, greatestRow := accuracy.Range(s.rows)
	leastCol, greatestCol := accuracy.Range(s.cols)
	level, spread := csr.MaxAbs(x)/greatestCol, greatestRow/leastRow*(greatestCol/leastCol)
	return func(i int) float64 {
		floor := level / float64(s.rows[i])
		switch {
		case !s.colsKnown:
			floor = level / greatestRow / spread
		case b[i] != 0: // this may be a system of its own, whose columns' units were taken for its rows'
			floor /= spread
		}
		return float64(s.terms[i]) + floor + micro.Tiny[T]()
	}
}

// judgeByRows reports whether the true residual in k.r is small enough, both as it
// is and with each row divided by its size. If not, it turns k.r into the scaled
// system's, and returns by what factor the next cycle should reduce it.
func (k *krylov[T]) judgeByRows(s *scaling[T], b []T, normB float64) (converged bool, reduction float64) {
	k.sumTerms(s, b)
	size, rounding := s.rowSizes(k.x, b), 8*micro.Epsilon[T]()
	// No x can do better in a row whose residual is the rounding error of its terms.
	exact := func(i int) bool { return csr.Abs(k.r[i]) <= rounding*float64(s.terms[i]) }
	var scaledR, scaledB, plain float64
	for i, r := range k.r {
		unit := size(i)
		scaledR, scaledB = scaledR+square(float64(r)/unit), scaledB+square(float64(b[i])/unit)
		if !exact(i) {
			plain += square(float64(r) / normB)
		}
	}
	scaledB, plain = math.Sqrt(scaledB), math.Sqrt(plain)
	scaled := math.Sqrt(scaledR) / scaledB
	const loosest = 1.0 / 64 // rounding leaves more than this only if A is as good as singular
	worst := max(scaled, plain)
	if worst <= k.Tolerance || plain == 0 && k.state.Residual <= k.Tolerance && scaled <= loosest && k.all(exact) {
		return true, 0
	}

	// Rows that are done are left out, so that the cycle works on the others, however small.
	share := k.Tolerance / (64 * math.Sqrt(float64(len(b))))
	done := func(i int) bool { return exact(i) || csr.Abs(k.r[i]) <= share*min(scaledB*size(i), normB) }
	if !k.all(done) {
		for i := range k.r {
			if done(i) {
				k.r[i] = 0
			}
		}
	}
	micro.ScaleEach(k.r, s.rows)
	return false, min(max(min(k.Tolerance/worst/4, 1), rounding), 1.0/16)
}

// all reports whether f holds for every row.
func (k *krylov[T]) all(f func(i int) bool) bool {
	for i := range k.r {
		if !f(i) {
			return false
		}
	}
	return true
}

func square(x float64) float64 { return x * x }
