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

// staysUnscaled reports whether the next cycle should do without s, given the Residual before the last.
// A preconditioner has already undone the units, and where coefficients jump, restarts lose
// far more in the scaled norm. So they keep to the plain one while they gain by it.
func (k *krylov[T]) staysUnscaled(s *scaling[T], previous float64) bool {
	const stalled = 0.999
	least, greatest := accuracy.Range(s.rows)
	return k.restarts && k.Preconditioner != nil && greatest*math.Sqrt(micro.Epsilon[T]()) < least &&
		k.Tolerance < k.state.Residual && k.state.Residual < stalled*previous && k.state.Count < k.MaxIterations
}

// adopt has the method run on the scaled system from now on.
func (k *krylov[T]) adopt(s *scaling[T]) {
	if k.scaling, k.a = s, s.operator(k.a); k.Preconditioner != nil {
		k.Preconditioner = s.preconditioner(k.Preconditioner)
	}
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
	size := s.rowSizes(k.x, b)
	exact := func(i int) bool { return s.exact(i, k.r[i]) }
	// A penalty's load can make up all of ‖b‖, so rows that cancel are also held to the size of typical ones.
	typical := accuracy.EvenSpread * math.Sqrt(float64(len(b))) * typicalSize(len(b), size)
	load := func(i int) float64 {
		if typical < normB && s.cancels(i, b) {
			return typical
		}
		return normB
	}
	var scaledR, scaledB, plain float64
	for i, r := range k.r {
		unit := size(i)
		scaledR, scaledB = scaledR+square(float64(r)/unit), scaledB+square(float64(b[i])/unit)
		if !exact(i) {
			plain += square(float64(r) / load(i))
		}
	}
	scaledB, plain = math.Sqrt(scaledB), math.Sqrt(plain)
	scaled := math.Sqrt(scaledR) / scaledB
	const loosest = 1.0 / 64 // rounding leaves more than this only if A is as good as singular
	worst := max(scaled, plain)
	if worst <= k.Tolerance || plain == 0 && k.state.Residual <= k.Tolerance && scaled <= loosest && k.all(exact) {
		return true, 0
	}

	share := k.Tolerance / (64 * math.Sqrt(float64(len(b))))
	k.scaleResidual(s, func(i int) bool { return exact(i) || csr.Abs(k.r[i]) <= share*min(scaledB*size(i), load(i)) })
	return false, cycleReduction[T](k.Tolerance / worst)
}

// cycleReduction returns the factor by which a cycle should reduce the scaled residual, given the one that the rows need.
func cycleReduction[T Float](needed float64) float64 {
	return min(max(needed/4, rowRounding[T]()), 1.0/16)
}

// scaleResidual turns k.r into the scaled system's residual. Rows that are done
// are left out, so that the cycle works on the others, however small.
func (k *krylov[T]) scaleResidual(s *scaling[T], done func(i int) bool) {
	if !k.all(done) {
		for i := range k.r {
			if done(i) {
				k.r[i] = 0
			}
		}
	}
	micro.ScaleEach(k.r, s.rows)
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
