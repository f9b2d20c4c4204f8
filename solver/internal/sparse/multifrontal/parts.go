package multifrontal

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
)

// pivotVariables returns the row's and the column's variable for each pivot.
func (f *Factors[T]) pivotVariables() (rows, cols []int32) {
	rows, cols = make([]int32, 0, len(f.rowOrder)), make([]int32, 0, len(f.rowOrder))
	for _, p := range f.panels {
		rows, cols = append(rows, p.rows[:p.width]...), append(cols, p.cols[:p.width]...)
	}
	return rows, cols
}

// LogDet returns the logarithm of the magnitude of A's determinant, and the determinant over that magnitude.
func (f *Factors[T]) LogDet() (log float64, sign T) {
	rows, cols := f.pivotVariables()
	d := sparselu.NewDeterminant(rows, cols, f.rowOrder, f.colOrder)
	for _, p := range f.panels {
		diagonal := p.diagonal()
		for i := 0; i < p.width; i++ {
			if f.symmetry == Unsymmetric || p.subdiagonal()[i] == 0 {
				d.Multiply(scalar.Complex128(diagonal[i]))
				continue
			}
			below := p.subdiagonal()[i]
			above := below
			if f.symmetry == Hermitian {
				above = scalar.Conj(below)
			}
			d.Multiply(scalar.Complex128(below))
			d.Multiply(scalar.Complex128(diagonal[i]/below*diagonal[i+1] - above))
			i++
		}
	}
	for v, scale := range f.rowScale {
		d.Log -= math.Log(scalar.Real(scale)) + math.Log(scalar.Real(f.colScale[v]))
	}
	return d.Log, scalar.FromComplex[T](d.Sign())
}

// MinDiagonalPivot returns the least magnitude of a pivot of A itself, or zero if one was off its diagonal.
func (f *Factors[T]) MinDiagonalPivot() float64 {
	least := math.Inf(1)
	for _, p := range f.panels {
		for i, pivot := range p.diagonal() {
			row, col := p.rows[i], p.cols[i]
			if f.rowOrder[row] != f.colOrder[col] || f.symmetry != Unsymmetric && p.subdiagonal()[i] != 0 {
				return 0
			}
			least = min(least, magnitude(pivot)/scalar.Real(f.rowScale[row])/scalar.Real(f.colScale[col]))
		}
	}
	return least
}

// Parts returns a copy of the factors of an unsymmetric matrix, without the entries that
// are zero. The scaling of the columns, which chose no pivot, is taken out again.
func (f *Factors[T]) Parts() sparselu.Parts[T] {
	rows, cols := f.pivotVariables()
	n, rowStep, colStep := len(rows), csr.Invert(nil, rows), csr.Invert(nil, cols)
	l, u, above := csr.Empty[T](n, int(f.size.values/2)+n), csr.Empty[T](n, int(f.size.values/2)+n), csr.Empty[T](n, len(f.above.Val))
	var values []T
	for _, p := range f.panels {
		lower, upper := p.triangle(false), p.triangle(true)
		for i, pivot := range p.diagonal() {
			values = append(append(append(values[:0], 1), lower.within(i)...), lower.beyond(i)...)
			csr.AppendRow(&l, p.rows[i:], values)
			values = append(append(append(values[:0], pivot), upper.within(i)...), upper.beyond(i)...)
			csr.AppendRow(&u, p.cols[i:], values)
			if v := int(p.rows[i]); v < f.above.Rows {
				csr.AppendRow(&above, f.above.Row(v), f.above.RowValues(v))
			} else {
				csr.AppendRow(&above, nil, nil)
			}
		}
	}
	gather(l.Idx, rowStep, l.Idx)
	for _, m := range []*csr.Matrix[T]{&u, &above} {
		for at, v := range m.Idx {
			m.Idx[at], m.Val[at] = colStep[v], m.Val[at]/f.colScale[v]
		}
		*m = csr.Transpose(new(csr.Transpose(m))) // which sorts its rows
	}
	gather(rows, f.rowOrder, rows)
	gather(cols, f.colOrder, cols)
	rowScale := slices.Clone(f.rowScale)
	scatter(rowScale, f.rowOrder, f.rowScale)
	return sparselu.Parts[T]{L: csr.Transpose(&l), U: u, Above: above, Rows: rows, Cols: cols, RowScale: rowScale}
}
