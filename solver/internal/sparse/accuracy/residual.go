package accuracy

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A backward holds the results of [Residual] and [rowwiseError] for one solution.
type backward struct{ componentwise, rowwise float64 }

// Residual sets r = b - A·x, summed in float64. It returns the least relative change
// in each entry of A and b that makes x exact (Oettli and Prager 1964). That does not
// depend on any units, but it is near 1 if rounding errors stand where all of a row's terms should be zero.
func Residual[T csr.Number](r []T, a *csr.Matrix[T], x, b []T) (componentwise float64) {
	x, at, tiny := x[:a.Cols], uint(0), scalar.Tiny[T]()
	for i, end := range a.Ptr[1:] {
		re, im, terms := scalar.Real(b[i]), scalar.Imag(b[i]), scalar.Abs1(b[i])+tiny
		for ; at < uint(end); at++ {
			u, v := *raw.At(a.Val, at), *raw.At(x, uint(*raw.At(a.Idx, at)))
			if scalar.IsComplex[T]() {
				term := scalar.Complex128(u) * scalar.Complex128(v)
				re, im, terms = re-real(term), im-imag(term), terms+scalar.Abs1(term)
			} else {
				term := scalar.Real(u) * scalar.Real(v)
				re, terms = re-term, terms+math.Abs(term)
			}
		}
		r[i] = scalar.FromParts[T](re, im)
		if size := math.Abs(re) + math.Abs(im); !(size <= componentwise*terms) {
			componentwise = max(componentwise, size/terms)
		}
	}
	return componentwise
}

// rowwiseError returns the backward error of x, whose residual is r, with each row
// measured by its own norm times that of x. The columns are first divided by colSize.
func rowwiseError[T csr.Number](r []T, a *csr.Matrix[T], x, b, colSize []T) (worst float64) {
	normX := scaledMax(x, colSize)
	idx, values, at := a.Idx, a.Val, uint(0)
	for i, end := range a.Ptr[1:] {
		norm := 0.0
		for ; at < uint(end); at++ {
			norm += scalar.Abs1(*raw.At(values, at)) / sizeAt(colSize, int(*raw.At(idx, at)))
		}
		worst = csr.Larger(worst, scalar.Abs1(r[i])/(norm*normX+scalar.Abs1(b[i])+scalar.Tiny[T]()))
	}
	return worst
}

// NormwiseError returns ‖r‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm, where r = b - A·x.
// For a least-squares fit it returns ‖Aᵀ·r‖ / (‖Aᵀ‖·‖r‖) if that is less.
func NormwiseError[T csr.Number](c *call.Call, a *csr.Matrix[T], x, b []T, fit bool) float64 {
	r := call.Borrow[T](c, len(b))
	defer r.Return()
	Residual(r.Data, a, x, b)
	e := ratio(csr.MaxAbs(r.Data), csr.NormInf(a)*csr.MaxAbs(x)+csr.MaxAbs(b))
	if fit {
		return min(e, normalError(c, a, r.Data))
	}
	return e
}

// TermSizes sets sizes = |A|·|x| + |b|, the scale of the rounding errors in each row's residual.
func TermSizes[T csr.Number](sizes []T, a *csr.Matrix[T], x, b []T) {
	for i := range sizes {
		sum, values := scalar.Abs1(b[i]), a.RowValues(i)
		for k, j := range a.Row(i) {
			sum += scalar.Abs1(values[k]) * scalar.Abs1(x[j])
		}
		sizes[i] = scalar.FromFloat[T](sum)
	}
}

// preciseResidual sets r = b - A·x in twice float64's precision (Ogita, Rump and
// Oishi 2005). Where x is huge, a plain sum would hold only its own rounding.
func preciseResidual[T csr.Number](r []T, a *csr.Matrix[T], x, b []T) {
	for i := range r {
		re, im, values := preciseSum{sum: scalar.Real(b[i])}, preciseSum{sum: scalar.Imag(b[i])}, a.RowValues(i)
		for k, j := range a.Row(i) {
			u, v := -values[k], x[j]
			if re.add(scalar.Real(u), scalar.Real(v)); scalar.IsComplex[T]() {
				re.add(-scalar.Imag(u), scalar.Imag(v))
				im.add(scalar.Real(u), scalar.Imag(v))
				im.add(scalar.Imag(u), scalar.Real(v))
			}
		}
		r[i] = scalar.FromParts[T](re.sum+re.lost, im.sum+im.lost)
	}
}

// A preciseSum is a sum of products, and the rounding errors that it has lost.
type preciseSum struct{ sum, lost float64 }

func (s *preciseSum) add(u, v float64) {
	term := float64(u * v) // the conversion keeps it from being fused
	next := s.sum + term
	added := next - s.sum
	s.lost += math.FMA(u, v, -term) + ((s.sum - (next - added)) + (term - added))
	s.sum = next
}

// normalError returns ‖Aᴴ·r‖ / (‖Aᴴ‖·‖r‖), the backward error of a least-squares solution with the residual r.
func normalError[T csr.Number](c *call.Call, a *csr.Matrix[T], r []T) float64 {
	size := csr.MaxAbs(r)
	if size == 0 {
		return 0
	}
	t := c.Scratch()
	defer t.Release()
	product, sums := call.Zeros[complex128](t, a.Cols), call.Zeros[float64](t, a.Cols)
	for i := range a.Rows {
		values, weight := a.RowValues(i), complex(scalar.Real(r[i])/size, -scalar.Imag(r[i])/size)
		for k, j := range a.Row(i) {
			product[j] += scalar.Complex128(values[k]) * weight
			sums[j] += scalar.Abs1(values[k])
		}
	}
	return ratio(csr.MaxAbs(product), csr.MaxAbs(sums))
}

// ratio is x/y, but 0 for 0/0.
func ratio(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x / y
}
