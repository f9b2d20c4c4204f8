package multifrontal

import (
	"math"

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
			d.Multiply(scalar.Complex128(below))
			d.Multiply(scalar.Complex128(diagonal[i]/below*diagonal[i+1] - mirror(f.symmetry, below)))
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

// Parts returns a copy of the factors, without the entries that are zero. If the matrix is symmetric, U holds D,
// and RowScale scales the columns too. Otherwise the columns' scaling, which chose no pivot, is taken out again.
func (f *Factors[T]) Parts() sparselu.Parts[T] {
	rows, cols := f.pivotVariables()
	n, colStep := len(rows), csr.Invert(nil, cols)
	parts := sparselu.Parts[T]{L: f.vectors(false), Above: csr.Empty[T](n, len(f.above.Val)), RowScale: make([]T, n)}
	gather(parts.L.Idx, csr.Invert(nil, rows), parts.L.Idx)
	parts.L = csr.Transpose(&parts.L)
	if f.symmetry == Unsymmetric {
		parts.U = f.vectors(true)
		for _, v := range rows {
			if int(v) < f.above.Rows {
				csr.AppendRow(&parts.Above, f.above.Row(int(v)), f.above.RowValues(int(v)))
			} else {
				csr.AppendRow(&parts.Above, nil, nil)
			}
		}
		for _, m := range []*csr.Matrix[T]{&parts.U, &parts.Above} {
			for at, v := range m.Idx {
				m.Idx[at], m.Val[at] = colStep[v], m.Val[at]/f.colScale[v]
			}
			*m = csr.Transpose(new(csr.Transpose(m))) // which sorts its rows
		}
	} else {
		parts.U = f.blockDiagonal()
	}
	gather(rows, f.rowOrder, rows)
	gather(cols, f.colOrder, cols)
	scatter(parts.RowScale, f.rowOrder, f.rowScale)
	parts.Rows, parts.Cols = rows, cols
	return parts
}

// vectors returns the columns of L or the rows of U, with the diagonal, as rows whose indices are variables.
func (f *Factors[T]) vectors(upper bool) csr.Matrix[T] {
	n := len(f.rowOrder)
	m := csr.Empty[T](n, int(f.size.values)/f.symmetry.triangles()+n)
	var values []T
	for _, p := range f.panels {
		t := p.triangle(upper)
		for i := range p.width {
			if values = append(values[:0], 1); upper {
				values[0] = t.diagonal[i]
			}
			values = append(append(values, t.within(i)...), t.beyond(i)...)
			csr.AppendRow(&m, t.index[i:], values)
		}
	}
	return m
}

// blockDiagonal returns D.
func (f *Factors[T]) blockDiagonal() csr.Matrix[T] {
	d := csr.Empty[T](len(f.rowOrder), len(f.rowOrder))
	var before T
	for _, p := range f.panels {
		for i, below := range p.subdiagonal() {
			k := int32(d.Rows)
			csr.AppendRow(&d, []int32{k - 1, k, k + 1}, []T{before, p.diagonal()[i], mirror(f.symmetry, below)})
			before = below
		}
	}
	return d
}
