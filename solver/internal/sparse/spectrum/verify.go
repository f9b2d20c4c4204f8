package spectrum

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// A checkedPair is an eigenpair of the balanced matrix, and the scales by which it is judged.
type checkedPair struct {
	Pair
	size   float64 // the mean size of the rows, weighted by the squares of the vector
	gap    float64 // the distance to the next Ritz value
	remove float64 // the distance to the pole from which it was found
}

const (
	// The residual tells the error of an eigenvalue to first order. Up to maxCondition
	// that corrects it, which squares an error of up to maxCorrection. Past
	// maxCondition, as for a defective eigenvalue, the error may be maxError.
	maxCondition  = 1e4
	maxCorrection = 1e-3
	maxError      = 1e-5
	// leftTolerance is enough for the left vectors of eigenvalues up to maxCondition.
	leftTolerance = 1e-6
)

// accept appends the pairs of a result to those found, up to count in all, and checks them.
func (s *search) accept(result subspace.Result, count int, f inverse) error {
	first := len(s.found)
	for i := first; i < count && s.call.Err() == nil; i++ {
		pair := checkedPair{Pair: result.Pairs[i], gap: result.Gaps[i], remove: cmplx.Abs(result.Pairs[i].Value - complex(s.problem.Pole, 0))}
		if s.symmetric {
			s.orthogonalize(pair.Real)
		}
		for _, part := range [...][]float64{pair.Real, pair.Imag} {
			for j, x := range part {
				pair.size += s.rows.sizes[j] * x * x
			}
		}
		if s.symmetric {
			s.reject(s.correct(&pair, pair.Pair))
		}
		s.found = append(s.found, pair)
	}
	if s.symmetric || count == first || s.call.Err() != nil {
		return s.call.Err()
	}
	return s.correctByLeftPairs(result.Pairs[:count], s.found[first:], f)
}

// correctByLeftPairs checks the fresh pairs, which are the last of the right ones, by their
// left vectors. It finds those roughly, and only if that is not enough, in full.
func (s *search) correctByLeftPairs(right []Pair, fresh []checkedPair, f inverse) error {
	problem := s.problem
	problem.Apply, problem.Like, problem.Wanted = f.transposed, s.guessLeft(right), len(right)
	var reason string
	for _, problem.Tolerance = range slices.Compact([]float64{max(leftTolerance, s.problem.Tolerance), s.problem.Tolerance}) {
		left, err := subspace.Find(s.call, problem)
		if errors.Is(err, solver.ErrNoConvergence) || tooSingular(err) {
			reason = "the left eigenvectors do not converge"
			break
		} else if err != nil {
			return err
		}
		corrected := slices.Clone(fresh)
		reason = ""
		for i := 0; i < len(corrected) && reason == ""; i++ {
			if x := &corrected[i]; imag(x.Value) < 0 && i > 0 { // its conjugate comes just before
				x.Value = cmplx.Conj(corrected[i-1].Value)
			} else {
				reason = s.correct(x, s.partner(x.Pair, left.Pairs))
			}
		}
		if reason == "" {
			copy(fresh, corrected)
			break
		}
	}
	s.reject(reason)
	return s.call.Err()
}

// guessLeft returns what the left pairs are if the similarity, but for its rounding, makes the matrix symmetric.
func (s *search) guessLeft(right []Pair) []Pair {
	guesses := slices.Clone(right)
	for i := 0; i < len(right) && s.call.Spend(len(s.unrounded)) == nil; i++ {
		guesses[i].Real, guesses[i].Imag = slices.Clone(right[i].Real), slices.Clone(right[i].Imag)
		for _, part := range [...][]float64{guesses[i].Real, guesses[i].Imag} {
			for j := range min(len(part), len(s.unrounded)) {
				part[j] /= s.unrounded[j] * s.unrounded[j]
			}
		}
	}
	return guesses
}

// orthogonalize takes the vectors already found out of x, and gives it unit norm, or unit mass.
func (s *search) orthogonalize(x []float64) {
	if s.mass != nil {
		s.orthogonalizeByMass(x)
		return
	}
	for i := 0; i < len(s.found) && s.call.Spend(len(x)) == nil; i++ {
		micro.AddScaled(x, -micro.Dot(s.found[i].Real, x), s.found[i].Real)
	}
	micro.Divide(x, micro.Norm(x))
}

func element(pair Pair, i int) complex128 {
	if pair.Imag == nil {
		return complex(pair.Real[i], 0)
	}
	return complex(pair.Real[i], pair.Imag[i])
}

// dot returns yᵀ·x, with neither conjugated.
func dot(y, x Pair) complex128 {
	part := func(u, v []float64) float64 {
		if u == nil || v == nil {
			return 0
		}
		return micro.Dot(u, v)
	}
	return complex(part(y.Real, x.Real)-part(y.Imag, x.Imag), part(y.Real, x.Imag)+part(y.Imag, x.Real))
}

// partner returns the left pair that belongs to x. Of a repeated eigenvalue, it combines the left vectors to lie closest to x.
func (s *search) partner(x Pair, left []Pair) Pair {
	apart := func(y Pair) float64 { return cmplx.Abs(y.Value - x.Value) }
	closest := left[0]
	for _, y := range left {
		if apart(y) < apart(closest) {
			closest = y
		}
	}
	sum := Pair{Value: closest.Value, Real: make([]float64, len(x.Real)), Imag: make([]float64, len(x.Real))}
	same := max(apart(closest), 1e-4*cmplx.Abs(x.Value-complex(s.problem.Pole, 0)))
	if s.problem.Pole == s.problem.Target { // the pole may be on the eigenvalue, where only rounding sets its copies apart
		same = max(same, 1e3*rounding*(s.rows.least+cmplx.Abs(x.Value)))
	}
	for _, y := range left {
		if apart(y) <= same && s.call.Spend(4*len(x.Real)) == nil {
			weight := cmplx.Conj(dot(y, x))
			for i := range sum.Real {
				v := weight * element(y, i)
				sum.Real[i], sum.Imag[i] = sum.Real[i]+real(v), sum.Imag[i]+imag(v)
			}
		}
	}
	sum.Normalize()
	return sum
}

// correct improves an eigenvalue by its Rayleigh quotient with the left vector, which does not
// depend on the units of any row or column. It returns why the pair cannot be trusted, or "".
func (s *search) correct(x *checkedPair, left Pair) (reason string) {
	r, terms := s.residual(s.balanced, x.Pair)
	overlap := complex(1, 0) // a mode has unit mass
	if s.mass == nil {
		overlap = dot(left, x.Pair)
	} else if !(cmplx.Abs(x.Value) < infinite*s.rows.most) {
		return tooFewFinite
	}
	correction := dot(left, r) / overlap
	if imag(x.Value) == 0 {
		correction = complex(real(correction), 0)
	}
	size, slack := cmplx.Abs(correction), max(1, 1e3*s.problem.Tolerance)
	scale := max(cmplx.Abs(x.Value), min(s.distance(x.Value), x.size))
	apply := func() {
		if imag(x.Value)*imag(x.Value+correction) >= 0 { // a conjugate pair keeps its order
			x.Value += correction
		}
	}
	var trusted bool
	if maxCondition*cmplx.Abs(overlap) >= 1 {
		apply()
		trusted = size <= slack*maxCorrection*max(scale, x.gap)
		cancelled := maxCorrection * min(max(size, epsilon*x.size), maxCorrection*s.rows.least)
		if !trusted && cmplx.Abs(x.Value) <= max(cancelled, 4*epsilon*min(x.size, alike*s.rows.least)) {
			trusted = true // it is zero, if the vector bears that out
			r, terms = s.residual(s.balanced, x.Pair)
		}
	} else if size = max(size, cmplx.Abs(left.Value-x.Value)); size <= maxCorrection*min(scale, x.gap) {
		apply()
		trusted = true
	} else {
		trusted = size <= slack*maxError*scale || max(size, cmplx.Abs(x.Value)) <= s.doubleZero()
	}
	// Subtracting a distant pole blurs the small rows, and without symmetry the quotient does not undo that.
	if blur := rounding * x.remove; !s.symmetric && blur > maxError*max(cmplx.Abs(x.Value), s.rows.least) {
		trusted, size = false, max(size, blur)
	}
	if !trusted {
		return fmt.Sprintf("the eigenvalue %.3g is uncertain by %.1e", s.fromBalanced(x.Value), math.Ldexp(size, -s.exponent))
	}
	if !s.fits(s.balanced, *x, r, terms, s.problem.Tolerance) {
		return fmt.Sprintf("the vector of the eigenvalue %.3g leaves a large residual", s.fromBalanced(x.Value))
	}
	return ""
}

// doubleZero returns how far rounding moves a defective double eigenvalue at zero. Balancing
// can leave a row far larger than its eigenvalue, so the diagonal, which it keeps, has a say too.
func (s *search) doubleZero() float64 {
	least := s.rows.least
	for _, v := range s.diagonal {
		if v != 0 {
			least = min(least, 1024*math.Abs(v))
		}
	}
	return 8 * math.Sqrt(epsilon) * least
}

// reject keeps the first reason that is not empty.
func (s *search) reject(reason string) {
	if s.rejection == nil && reason != "" {
		s.rejection = fmt.Errorf("%s: %w: %s", s.call.Name(), solver.ErrIllConditioned, reason)
	}
}

// A preciseSum adds products in twice the working precision (Ogita, Rump and Oishi 2005).
type preciseSum struct{ sum, lost float64 }

func (p *preciseSum) add(u, v float64) {
	term := float64(u * v) // the conversion keeps it from being fused
	next := p.sum + term
	added := next - p.sum
	p.lost += math.FMA(u, v, -term) + ((p.sum - (next - added)) + (term - added))
	p.sum = next
}

// residual returns A·x - λ·M·x, rounded only once for the identity, and |A|·|x|.
func (m *Matrix) residual(a *sparse, x Pair) (r Pair, terms []float64) {
	r.Real, r.Imag, terms = make([]float64, a.Rows), make([]float64, len(x.Imag)), make([]float64, a.Rows)
	part := func(i int, own []float64, other float64) float64 {
		var sum preciseSum
		values, size, weighed := a.RowValues(i), 0.0, own[i]
		for k, j := range a.Row(i) {
			sum.add(values[k], own[j])
			size += math.Abs(values[k] * own[j])
		}
		if terms[i] += size; m.mass != nil {
			weighed = csr.Dot(m.mass.Matrix, i, own)
		}
		sum.add(-real(x.Value), weighed)
		sum.add(imag(x.Value), other)
		return sum.sum + sum.lost
	}
	const tile = 2048
	m.call.Split(a.Rows, tile, 4*(1+len(a.Val)/a.Rows)*call.ElementWork, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if r.Real[i] = part(i, x.Real, imag(element(x, i))); x.Imag != nil {
				r.Imag[i] = part(i, x.Imag, -x.Real[i])
			}
		}
	})
	if x.Imag == nil {
		r.Imag = nil
	}
	return r, terms
}

// fits reports whether a pair of unit norm satisfies each row of a, to within a small share of
// that row's own terms. The errors of the search and of rounding are allowed on top of
// that, as long as they are small beside the row and beside those in which the vector lives.
func (s *search) fits(a *sparse, x checkedPair, r Pair, terms []float64, tolerance float64) bool {
	share, value := max(1e-8, 100*tolerance), cmplx.Abs(x.Value)
	for i, size := range s.rows.sizes {
		excess := cmplx.Abs(element(r, i)) - share*(terms[i]+value)
		if excess <= 0 {
			continue
		}
		both := math.Sqrt(x.size) * math.Sqrt(max(x.size, size))
		own := max(csr.SumAbs(a.RowValues(i)), size) + value
		ofSearch := min(share*x.remove+1e3*rounding*both, max(1e-6, share)*min(own, both))
		if !(excess <= ofSearch+min(rounding*x.size, maxCorrection*own)) {
			return false
		}
	}
	return true
}

// checkNoneHidden rejects the pairs if large rows cancel, so that their rounding
// errors could have moved another eigenvalue from the pole to far away. Then the inverse,
// measured by the sizes of the rows, is as large as the reciprocal of those errors.
func (s *search) checkNoneHidden(f inverse, nearest float64) error {
	const steps, suspect = 3, 0.25
	last := s.found[len(s.found)-1]
	// Nothing is nearer than an eigenvalue on the pole, which itself makes the inverse that large.
	onPole := 5*rounding*last.size >= suspect*last.remove && s.distance(last.Value) <= 1e-6*max(cmplx.Abs(last.Value), s.rows.least)
	if onPole || 100*rounding*s.rows.most < nearest {
		return nil
	}
	rng := rand.New(rand.NewPCG(1, 1))
	v, roots := make([]float64, len(s.rows.sizes)), slices.Clone(s.rows.sizes)
	for i := range v {
		v[i], roots[i] = rng.Float64()-0.5, math.Sqrt(rounding*roots[i])
	}
	for range steps {
		micro.Divide(v, micro.Norm(v))
		micro.ScaleEach(v, roots)
		if err := f.solve(*s.call, v, v); err != nil && !tooSingular(err) {
			return err
		}
		micro.ScaleEach(v, roots)
	}
	if !(micro.Norm(v) < suspect) {
		s.reject("large entries cancel, and their rounding errors could hide a nearer eigenvalue")
	}
	return nil
}
