package multifrontal

import (
	"errors"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// A scaling holds the powers of two that multiply each variable's row and column.
type scaling[T scalar.Number] struct{ rowScale, colScale []T }

// scale returns a scaling under which a's entries are at most about 1, and each row and column has one of its own near 1.
// Thresholds then compare like with like, and few pivots are delayed. Unless it allows a singular
// matrix, it refuses one with too few entries, which would delay pivots without end.
func scale[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], allowSingular bool) (scaling[T], error) {
	cols, err := columnScales(c, s, a, allowSingular)
	if err != nil {
		return scaling[T]{}, err
	}
	if s.symmetry != Unsymmetric {
		return lightenLongRows(c, s, a, meanScales(c, a, cols))
	}
	rows := rowScales(c, a, cols, true)
	return scaling[T]{byVariable[T](rows, s.rowOrder), byVariable[T](cols, s.colOrder)}, c.Err()
}

// rowScales returns the scales that bring each row's largest entry near 1, or with lighten, its [ordering.RowSize].
// It stops short if c fails.
func rowScales[T scalar.Number](c *call.Call, a *csr.Matrix[T], cols []float64, lighten bool) []float64 {
	rows, limit := make([]float64, a.Rows), csr.MaxExponent[T]()
	for i := 0; i < len(rows) && c.Spend(len(a.Row(i))) == nil; i++ {
		largest, sum := measureRow(a, i, cols)
		if lighten {
			largest = ordering.RowSize(&a.Pattern, i, largest, sum, ordering.DenseMargin)
		}
		if rows[i] = 1; largest > 0 {
			rows[i] = csr.ReciprocalWithin(largest, limit)
		}
	}
	return rows
}

// meanScales returns the geometric mean of the scales of a symmetric matrix's columns and
// those of its rows that go with them. That serves both sides (Duff and Pralet 2005).
func meanScales[T scalar.Number](c *call.Call, a *csr.Matrix[T], cols []float64) []float64 {
	means := rowScales(c, a, cols, false)
	for i, row := range means {
		means[i] = powerOfTwo[T]((ordering.Exponent(row) + ordering.Exponent(cols[i])) >> 1)
	}
	return means
}

// lightenLongRows returns a symmetric scaling, which is the given one but for what [ordering.RowSize] asks.
func lightenLongRows[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], scales []float64) (scaling[T], error) {
	result := make([]T, a.Rows)
	for v, i := range s.rowOrder {
		own, length := scales[i], len(a.Row(int(i)))
		if length > ordering.ShortRow {
			if largest, sum := measureRow(a, int(i), scales); largest > 0 {
				own *= csr.Reciprocal[float64](ordering.RowSize(&a.Pattern, int(i), largest, sum, 1) / largest)
			}
		}
		result[v] = scalar.FromFloat[T](max(own, scalar.Tiny[T]()))
		if err := c.Spend(length); err != nil {
			return scaling[T]{}, err
		}
	}
	return scaling[T]{result, result}, nil
}

// columnScales returns the columns' part of [scale].
func columnScales[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], allowSingular bool) ([]float64, error) {
	cols := make([]float64, a.Cols)
	if s.symmetry == Unsymmetric {
		rowOf := make([]int32, a.Cols)
		scatter(rowOf, s.colOrder, s.rowOrder)
		if fill(cols, 1); ordering.HasStrongDiagonal(c, a, rowOf) {
			return cols, nil
		}
	} else if scaleByDiagonal(c, a, cols) {
		return cols, nil
	}
	// A matching can grade the scales steadily along a flow, until the equations at one end count
	// for nothing. The mean of the two sides has no such drift, so there only the range matters.
	maxDrift, maxMeanDrift := -ordering.Exponent(scalar.Epsilon[T]()), -ordering.Exponent(scalar.Tiny[T]())*3/4
	if s.symmetry != Unsymmetric {
		maxDrift = maxMeanDrift
	}
	m, err := ordering.MatchWeighted(c, a, maxDrift)
	// So LU falls back on the mean if the magnitudes are symmetric, as in a saddle point with a tiny diagonal.
	takeMean := m == nil && err == nil && s.symmetry == Unsymmetric && csr.Mirrors(c, csr.Magnitudes(a))
	if takeMean {
		m, err = ordering.MatchWeighted(c, a, maxMeanDrift)
	}
	if err != nil && (!allowSingular || !errors.Is(err, solver.ErrSingular)) {
		return nil, err
	}
	if m != nil {
		for j, e := range m.ColExponents {
			cols[j] = powerOfTwo[T](e)
		}
		if takeMean {
			cols = meanScales(c, a, cols)
		}
		return cols, c.Err()
	}
	_, even, err := accuracy.Equilibrate(c, a)
	fill(cols, 1)
	for j, v := range even {
		cols[j] = scalar.Real(v)
	}
	return cols, err
}

// scaleByDiagonal sets the scales that bring the symmetric a's diagonal near 1, and reports whether no entry is then large.
func scaleByDiagonal[T scalar.Number](c *call.Call, a *csr.Matrix[T], scales []float64) bool {
	const maxEntry = 16
	for i := range scales {
		d := a.At(i, i)
		if d == 0 || c.Spend(1) != nil {
			return false
		}
		scales[i] = powerOfTwo[T](-ordering.Exponent(d) >> 1)
	}
	for i, own := range scales {
		if largest, _ := measureRow(a, i, scales); largest*own > maxEntry || c.Spend(len(a.Row(i))) != nil {
			return false
		}
	}
	return true
}

// measureRow returns the largest and the sum of the magnitudes in a row, with the columns scaled.
func measureRow[T scalar.Number](a *csr.Matrix[T], i int, cols []float64) (largest, sum float64) {
	values := a.RowValues(i)
	for k, j := range a.Row(i) {
		size := scalar.Abs1(values[k]) * cols[j]
		if sum += size; size > largest {
			largest = size
		}
	}
	return largest, sum
}

// powerOfTwo returns 2^exponent, or the nearest that a T and its reciprocal can be.
func powerOfTwo[T scalar.Number](exponent int32) float64 {
	const bias, fractionBits = 1023, 52
	limit := -ordering.Exponent(scalar.Tiny[T]())
	return math.Float64frombits(uint64(bias+min(max(exponent, -limit), limit)) << fractionBits)
}

func byVariable[T scalar.Number](scales []float64, order []int32) []T {
	result := make([]T, len(order))
	for v, i := range order {
		result[v] = scalar.FromFloat[T](scales[i])
	}
	return result
}

// Sizes returns what a symmetric matrix's rows and columns were divided by.
func (f *Factors[T]) Sizes() []T {
	sizes := make([]T, len(f.colScale))
	for v, j := range f.colOrder {
		sizes[j] = 1 / f.colScale[v]
	}
	return sizes
}

func fill(v []float64, x float64) {
	for k := range v {
		v[k] = x
	}
}
