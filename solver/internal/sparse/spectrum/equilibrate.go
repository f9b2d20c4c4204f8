package spectrum

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// An equilibration is a diagonal S for which the largest entry in each row of S·(|A| + |shift|·I)·S is about 1.
type equilibration struct {
	exponents []int     // of S
	sums      []float64 // of the rows of that matrix, and at least 1
	// sizes holds the same sums in A's units, or the plain sums where those are less.
	// The rounding errors of a factorization act like changes to the diagonal in proportion to them.
	sizes       []float64
	least, most float64 // of the sizes. A row of zeros takes the least.
}

// equilibrate scales by the diagonal if that is large enough, as in a definite matrix, and otherwise by a matching.
func (m *Matrix) equilibrate(shift float64) (*equilibration, error) {
	const slack = 4
	if shift == 0 && m.unshifted != nil {
		return m.unshifted, m.call.Err()
	}
	a, n, dominant := m.envelope, m.envelope.Rows, true
	shift = math.Abs(shift)
	e := &equilibration{exponents: make([]int, n), sums: make([]float64, n), sizes: make([]float64, n), least: math.Inf(1)}
	roots := e.sizes
	for i, v := range m.diagonal {
		if v = math.Abs(v) + shift*m.weight(i); v > 0 {
			roots[i], e.exponents[i] = math.Sqrt(v), -((ilogb(v) + 1) >> 1)
		}
	}
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		for k, j := range columns {
			dominant = dominant && math.Abs(values[k]) <= slack*roots[i]*roots[j]
		}
	})
	if !dominant {
		logs, err := m.scaleByMatching(shift)
		if err != nil {
			return nil, err
		}
		for i, log := range logs {
			e.exponents[i] = int(math.Round(log))
		}
	}
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		plain := shift * m.weight(i)
		scaled := ldexp(plain, 2*e.exponents[i])
		for k, j := range columns {
			v := math.Abs(values[k])
			plain, scaled = plain+v, scaled+ldexp(v, e.exponents[i]+e.exponents[j])
		}
		e.sums[i] = max(scaled, 1)
		if e.sizes[i] = min(ldexp(e.sums[i], -2*e.exponents[i]), plain); e.sizes[i] > 0 {
			e.least, e.most = min(e.least, e.sizes[i]), max(e.most, e.sizes[i])
		}
	})
	if err := m.call.Err(); err != nil {
		return nil, err
	}
	if e.most == 0 {
		e.least, e.most = 1, 1
	}
	for i, size := range e.sizes {
		if size == 0 {
			if e.sizes[i] = e.least; csr.MaxAbs(a.RowValues(i)) == 0 {
				e.exponents[i] = -ilogb(e.least) / 2
			}
		}
	}
	if shift == 0 {
		m.unshifted = e
	}
	return e, nil
}

// scaleByMatching returns the base-2 logarithms of a scaling of the envelope, with shift
// added to its diagonal, under which no entry exceeds 1, and those of the matching with the largest
// product equal 1 (Duff and Pralet 2005). Unlike scaling by norms, it cannot
// leave small an entry on which the determinant depends.
func (m *Matrix) scaleByMatching(shift float64) ([]float64, error) {
	a := m.envelope
	filter := func(wanted func(i, j int32) bool, value func(float64) float64) *sparse {
		kept := blank(a.Rows, len(a.Val))
		m.eachRow(a, func(i int, columns []int32, values []float64) {
			for k, j := range columns {
				v := math.Abs(values[k])
				if int(j) == i {
					v += shift * m.weight(i)
				}
				if v != 0 && wanted(int32(i), j) {
					kept.Idx, kept.Val = append(kept.Idx, j), append(kept.Val, value(v))
				}
			}
			kept.Ptr[i+1] = len(kept.Idx)
		})
		return kept
	}
	nonzeros := filter(func(_, _ int32) bool { return true }, math.Abs)
	if err := m.call.Err(); err != nil {
		return nil, err
	}
	// The columns of a maximum matching span a principal submatrix that has a perfect one.
	rowOf, err := ordering.Match(m.call, nil, nonzeros)
	if err != nil {
		return nil, err
	}
	costs := filter(func(i, j int32) bool { return rowOf[i] != csr.None && rowOf[j] != csr.None },
		func(v float64) float64 { return -math.Log2(v) })
	logs := m.assign(costs)
	m.eachRow(nonzeros, func(i int, columns []int32, values []float64) {
		if rowOf[i] == csr.None && len(columns) > 0 { // its neighbours are all matched
			limits := make([]float64, len(columns))
			for k, j := range columns {
				limits[k] = -math.Log2(values[k]) - logs[j]
			}
			logs[i] = slices.Min(limits)
		}
	})
	return logs, m.call.Err()
}
