package frontal

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// Where the rank is not full, R·Pᵀ·x = c has many solutions, and there are two ways
// to the one of least norm. Substitution gives some solution, from which a basis
// of the null space takes the excess; that suits a few dependent columns. Otherwise
// (R·Pᵀ)ᵀ gets a factorization of its own, which is stable but can fill badly.

// fewDependent is a number of null vectors that is always worth keeping.
const fewDependent = 16

// unevenWork is the work that a basis may take where the columns differ much in size. There
// the second factorization would trade small columns against the rounding errors of large ones.
const unevenWork = 1 << 30

// complete prepares one of those ways. The basis comes from source, which is f, or has
// the same dependent columns and is of A with its columns multiplied by any units.
func (f *QR[T]) complete(c *call.Call, source *QR[T], units []T) error {
	n := len(f.Order)
	pivots, dependent := f.splitColumns()
	values := int64(len(dependent)) * int64(n)
	if len(dependent) <= fewDependent || values <= 2*f.Entries || values <= unevenWork/int64(len(dependent)) && !accuracy.Even(f.Norms) {
		bytes := values * int64(raw.SizeOf[T]())
		if err := c.Afford(f.Bytes + bytes); err != nil {
			return err
		}
		null, err := source.nullSpace(c, dependent, units, f.Norms)
		if err != nil || null != nil {
			f.pivots, f.null, f.Bytes = pivots, null, f.Bytes+bytes
			return err
		}
	}
	limit := c.MemoryLimit()
	c.SetMemoryLimit(max(limit-f.Bytes, 1))
	defer c.SetMemoryLimit(limit)
	rt := f.RTransposed(true)
	s, err := Analyze(c, &rt, ordering.Auto, nil)
	if err != nil {
		return err
	}
	if f.second, err = factorFronts(c, s, &rt, make([]T, rt.Cols)); err != nil {
		return err
	}
	if f.second.Rank < rt.Cols {
		return csr.AtColumn(c.Name(), f.Order[dependent[0]], solver.ErrSingular)
	}
	f.Bytes, f.Flops = f.Bytes+f.second.Bytes, f.Flops+f.second.Flops
	return nil
}

// splitColumns returns the column of R at which each of its rows starts, and the other columns.
func (f *QR[T]) splitColumns() (pivots, dependent []int32) {
	pivots = slices.Grow(csr.Identity(nil, f.first.Rows), f.Rank-f.first.Rows)
	for k := range f.fronts {
		live := f.fronts[k].reflectors
		for j := range int32(f.Width(k)) {
			if column := int32(f.first.Rows) + f.First[k] + j; len(live) > 0 && live[0].column == j {
				pivots, live = append(pivots, column), live[1:]
			} else {
				dependent = append(dependent, column)
			}
		}
	}
	return pivots, dependent
}

// Dependent returns, rising, the columns of A that have no row in R.
func (f *QR[T]) Dependent() []int32 {
	_, columns := f.splitColumns()
	gather(columns, f.Order, columns)
	slices.Sort(columns)
	return columns
}

// nullSpace returns an orthonormal basis of R's null space, a vector to a row, with
// each column's element multiplied by any units. It is nil if the other columns, scaled to
// unit norm, make up a dependent one with weights that would cost a quarter of the digits.
// originalNorms are those of the columns before any scaling.
func (f *QR[T]) nullSpace(c *call.Call, dependent []int32, units, originalNorms []T) ([]T, error) {
	n, eps := len(f.Order), scalar.Epsilon[T]()
	amplification, err := f.Amplification(c)
	if err != nil {
		return nil, err
	}
	maxWeight, noise := math.Pow(eps, -0.25), min(roundingLevel*eps*amplification, 1.0/64)
	null, scales := make([]T, len(dependent)*n), slices.Repeat([]T{1}, n)
	if units != nil {
		gather(scales, units, f.Order)
	}
	norms := gather(make([]T, n), f.Norms, f.Order)
	for k, j := range dependent {
		v := null[k*n:][:n]
		v[j] = 1
		if err := f.substitute(c, v); err != nil {
			return nil, err
		}
		for i, norm := range norms {
			weight, own := scalar.Abs1(v[i])*scalar.Real(norm), scalar.Real(norms[j])
			if !(weight <= maxWeight*own) {
				return nil, nil
			}
			// On a much smaller column, a weight that is rounding error would outweigh the true ones.
			if weight < noise*own && accuracy.EvenSpread*scalar.Real(originalNorms[f.Order[i]]) < scalar.Real(originalNorms[f.Order[j]]) {
				v[i] = 0
			}
		}
		micro.ScaleEach(v, scales)
		removeSpan(v, null[:k*n])
		micro.Divide(v, micro.Norm(v))
		if err := c.Spend(k * n); err != nil {
			return nil, err
		}
	}
	return null, nil
}

// removeSpan makes v orthogonal to the rows of basis, which are orthonormal. Each pass removes
// the rounding errors of the one before, which matter for as long as most of v cancels.
func removeSpan[T csr.Number](v, basis []T) {
	const maxPasses = 40
	before := math.Inf(1)
	for pass := 0; pass < maxPasses && len(basis) > 0; pass++ {
		for rest := basis; len(rest) > 0; rest = rest[len(v):] {
			micro.AddScaled(v, -micro.DotConj(rest[:len(v)], v), rest)
		}
		after := scalar.Real(micro.Norm(v))
		if 2*after >= before {
			return
		}
		before = after
	}
}
