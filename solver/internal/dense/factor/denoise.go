package factor

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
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
	remains := float64(micro.Norm(column[min(k, len(column)-1):]))
	if remains > math.Cbrt(micro.Epsilon[T]())*float64(s.given[j]) {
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
		if micro.IsFinite(coefficient) {
			micro.RaiseTo(terms[:i+1], coefficient, s.a.Col(i))
		}
	}
	for l, term := range terms {
		errs[l] = max(errs[l], term)
		micro.RaiseTo(errs[l+1:], term, s.a.Col(l)[l+1:])
	}
	for l := 0; l < k && c.Spend(len(errs)) == nil; l++ {
		mix(errs[l:], products[l:], s.a.Col(l)[l:], s.tau[l])
	}

	tolerance := T((16 + 4*math.Sqrt(float64(k))) * micro.Epsilon[T]())
	isLost := func(i int, margin T) bool {
		return micro.Abs(column[i]) <= margin*tolerance*errs[i] && micro.IsFinite(errs[i]) || i >= k && remains <= s.Floor*float64(s.given[j])
	}
	// An element that is clearly more than error makes the column independent. Then only far
	// heavier rows are cleared: the tolerance is generous, so what looks lost in the others is mostly data.
	const clearly, heavier = 1.5, 16
	var largest, harmless T
	for i := k; i < len(column); i++ {
		if size := micro.Abs(column[i]); size > largest && !isLost(i, clearly) {
			largest, harmless = size, heavier*errs[i]
		}
	}
	for i, v := range column {
		if v != 0 && (i >= k && largest == 0 || isLost(i, 1) && (i < k || errs[i] >= harmless)) {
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
func mix[T Float](errs, products, v []T, tau T) {
	copy(products, errs)
	micro.ScaleEach(products[1:], v[1:])
	all := micro.Norm(products)
	var sum T
	for i := 1; i < len(errs); i++ {
		sum += micro.Abs(products[i])
		if reach := tau * micro.Abs(v[i]) * all; reach > errs[i] {
			own := products[i] / all
			errs[i] = max(errs[i], reach*micro.Sqrt(max(1-own*own, 0)))
		}
	}
	errs[0] = max(errs[0], tau*sum)
}
