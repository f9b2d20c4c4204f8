package accuracy

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A backward holds the results of [Residual] and [rowwiseError] for one solution.
type backward struct{ componentwise, rowwise float64 }

// Residual sets r = b - A·x, summed in float64. It returns the least relative change
// in each entry of A and b that makes x exact (Oettli and Prager 1964). That does not
// depend on any units, but it is near 1 if rounding errors stand where all of a row's terms should be zero.
func Residual[T csr.Float](r []T, a *csr.Matrix[T], x, b []T) (componentwise float64) {
	x, at, tiny := x[:a.Cols], uint(0), micro.Tiny[T]()
	for i, end := range a.Ptr[1:] {
		sum, terms := float64(b[i]), csr.Abs(b[i])+tiny
		for ; at < uint(end); at++ {
			term := float64(*raw.At(a.Val, at)) * float64(*raw.At(x, uint(*raw.At(a.Idx, at))))
			sum, terms = sum-term, terms+math.Abs(term)
		}
		if r[i] = T(sum); !(math.Abs(sum) <= componentwise*terms) {
			componentwise = max(componentwise, math.Abs(sum)/terms)
		}
	}
	return componentwise
}

// rowwiseError returns the backward error of x, whose residual is r, with each row
// measured by its own norm times that of x. The columns are first divided by colSize.
func rowwiseError[T csr.Float](r []T, a *csr.Matrix[T], x, b, colSize []T) (worst float64) {
	normX := scaledMax(x, colSize)
	for i, residual := range r {
		norm, values := 0.0, a.RowValues(i)
		for k, j := range a.Row(i) {
			norm += csr.Abs(values[k]) / sizeAt(colSize, int(j))
		}
		worst = max(worst, csr.Abs(residual)/(norm*normX+csr.Abs(b[i])+micro.Tiny[T]()))
	}
	return worst
}

// NormwiseError returns ‖r‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm, where r = b - A·x.
// For a least-squares fit it returns ‖Aᵀ·r‖ / (‖Aᵀ‖·‖r‖) if that is less.
func NormwiseError[T csr.Float](c *call.Call, a *csr.Matrix[T], x, b []T, fit bool) float64 {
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
func TermSizes[T csr.Float](sizes []T, a *csr.Matrix[T], x, b []T) {
	for i := range sizes {
		sum, values := csr.Abs(b[i]), a.RowValues(i)
		for k, j := range a.Row(i) {
			sum += math.Abs(float64(values[k]) * float64(x[j]))
		}
		sizes[i] = T(sum)
	}
}

// preciseResidual sets r = b - A·x in twice float64's precision (Ogita, Rump and
// Oishi 2005). Where x is huge, a plain sum would hold only its own rounding.
func preciseResidual[T csr.Float](r []T, a *csr.Matrix[T], x, b []T) {
	for i := range r {
		sum, lost, values := float64(b[i]), 0.0, a.RowValues(i)
		for k, j := range a.Row(i) {
			u, v := -float64(values[k]), float64(x[j])
			term := float64(u * v) // the conversion keeps it from being fused
			next := sum + term
			added := next - sum
			lost += math.FMA(u, v, -term) + ((sum - (next - added)) + (term - added))
			sum = next
		}
		r[i] = T(sum + lost)
	}
}

// normalError returns ‖Aᵀ·r‖ / (‖Aᵀ‖·‖r‖), the backward error of a least-squares solution with the residual r.
func normalError[T csr.Float](c *call.Call, a *csr.Matrix[T], r []T) float64 {
	size := csr.MaxAbs(r)
	if size == 0 {
		return 0
	}
	loan := call.Borrow[float64](c, 2*a.Cols)
	defer loan.Return()
	clear(loan.Data)
	product, sums := loan.Data[:a.Cols], loan.Data[a.Cols:]
	for i := range a.Rows {
		values := a.RowValues(i)
		for k, j := range a.Row(i) {
			product[j] += float64(values[k]) * (float64(r[i]) / size)
			sums[j] += csr.Abs(values[k])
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
