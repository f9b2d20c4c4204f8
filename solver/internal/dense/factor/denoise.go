package factor

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// denoise sets to zero the elements of column j that lie within their own rounding
// error, and reports whether there were any. The column must be up to date.
//
// The error of an element follows the terms that cancelled in it, and so does not
// depend on the units of any row or column. If the column is nearly the earlier
// ones times z, the terms in row l of R are R(l, i)*z[i]. Reflector l carries their
// error to the other rows in proportion to its elements, and later reflectors mix it further.
func (s *pivotedQR[T]) denoise(c *call.Call, j int) (changed bool) {
	k, column := s.rank, s.a.Col(j)
	if !s.Denoise || k == 0 || s.given[j] == 0 {
		return false
	}
	// Where little has cancelled, rounding error is far below what remains.
	remains := scalar.Real(micro.Norm(column[min(k, len(column)-1):]))
	if remains > math.Cbrt(scalar.Epsilon[T]())*scalar.Real(s.given[j]) {
		return false
	}
	space := call.Borrow[T](c, 2*k+2*len(column))
	defer space.Return()
	clear(space.Data)
	z, terms, errs, products := space.Data[:k], space.Data[k:2*k], space.Data[2*k:][:len(column)], space.Data[2*k+len(column):]
	copy(z, column)
	linalg.Solve(c, s.a.Sub(0, 0, k, k).Upper(), linalg.Column(z))
	micro.RaiseTo(terms, 1, column)
	for i, coefficient := range z {
		if scalar.IsFinite(coefficient) {
			micro.RaiseTo(terms[:i+1], coefficient, s.a.Col(i))
		}
	}
	for l, term := range terms {
		micro.RaiseTo(errs[l:l+1], 1, terms[l:])
		micro.RaiseTo(errs[l+1:], term, s.a.Col(l)[l+1:])
	}
	for l := 0; l < k && c.Spend(len(errs)) == nil; l++ {
		mix(errs[l:], products[l:], s.a.Col(l)[l:], s.tau[l])
	}

	tolerance := (16 + 4*math.Sqrt(float64(k))) * scalar.Epsilon[T]()
	isLost := func(i int, margin float64) bool {
		return scalar.Abs(column[i]) <= margin*tolerance*scalar.Real(errs[i]) && scalar.IsFinite(errs[i]) || i >= k && remains <= s.Floor*scalar.Real(s.given[j])
	}
	// An element that is clearly more than error makes the column independent. Then only far
	// heavier rows are cleared: the tolerance is generous, so what looks lost in the others is mostly data.
	const clearly, heavier = 1.5, 16
	var largest, harmless float64
	for i := k; i < len(column); i++ {
		if size := scalar.Abs(column[i]); size > largest && !isLost(i, clearly) {
			largest, harmless = size, heavier*scalar.Real(errs[i])
		}
	}
	for i, v := range column {
		if v != 0 && (i >= k && largest == 0 || isLost(i, 1) && (i < k || scalar.Real(errs[i]) >= harmless)) {
			column[i], changed = 0, true
		}
	}
	if micro.MaxAbs(column[k:]) == 0 {
		s.given[j] = 0
	}
	return changed
}

// mix raises each of some errors to what a reflector brings it from the others. They
// are taken as independent, but not for the first row, which is finished: it sums a
// whole column, where repeated rows repeat their errors. v[0] is taken as 1, and
// products is scratch.
func mix[T Number](errs, products, v []T, tau T) {
	copy(products, errs)
	micro.ScaleEach(products[1:], v[1:])
	all, sum := scalar.Real(micro.Norm(products)), 0.0
	for i := 1; i < len(errs); i++ {
		sum += scalar.Abs1(products[i])
		if reach := scalar.Real(tau) * scalar.Abs1(v[i]) * all; reach > scalar.Real(errs[i]) {
			own := scalar.Abs1(products[i]) / all
			errs[i] = scalar.FromFloat[T](max(scalar.Real(errs[i]), reach*math.Sqrt(max(1-own*own, 0))))
		}
	}
	errs[0] = scalar.FromFloat[T](max(scalar.Real(errs[0]), scalar.Real(tau)*sum))
}
