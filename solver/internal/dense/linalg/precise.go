package linalg

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// SubtractPrecisely sets dst -= also + a*x as if in twice the precision, and then rounds.
// also may be empty, and only a may be conjugated. It allocates, and for each column of x
// takes some ten times as long as [Mul], or twice as long in single precision.
func SubtractPrecisely[T Number](c *call.Call, dst, also, a, x View[T]) {
	const height, depth = 128, 32
	weights := New[float64](x.Cols, scalar.Parts[T]()*x.Rows)
	spread(weights, x.T())
	c.Each(a.Rows, height, func(c *call.Call, lo, hi int) {
		rows, p := hi-lo, scalar.Parts[T]()
		space, loan := Temp[float64](c, 2*x.Cols+p*depth, p*rows)
		defer loan.Return()
		turned, otherLoan := Temp[T](c, depth, rows)
		defer otherLoan.Return()
		sums, errs, columns := space.RowRange(0, x.Cols), space.RowRange(x.Cols, 2*x.Cols), space.From(2*x.Cols, 0)
		spread(sums, dst.RowRange(lo, hi).T())
		Scale(Full, errs, 0)
		for j := range also.Cols {
			spread(columns, also.Sub(lo, j, rows, 1).T())
			micro.AddPrecisely(sums.Row(j), errs.Row(j), -1, columns.Row(0))
		}
		for l := 0; l < a.Cols && c.Err() == nil; l += depth {
			block := turned.RowRange(0, min(depth, a.Cols-l))
			copyBlock(block, a.Sub(lo, l, rows, block.Rows).T())
			expand(columns, block)
			subtractRows(c, sums, errs, weights.ColRange(p*l, p*(l+block.Rows)), columns.RowRange(0, p*block.Rows), scalar.IsDouble[T]())
		}
		for j := range x.Cols {
			sum := sums.Row(j)
			micro.AddScaled(sum, 1, errs.Row(j))
			for i := range rows {
				dst.Set(lo+i, j, scalar.FromParts[T](sum[p*i], sum[p*i+p-1]))
			}
		}
	})
}

// spread copies src to the row-major dst, where a complex number takes two columns.
func spread[T Number](dst View[float64], src View[T]) {
	for i := range src.Rows {
		row, from := dst.Row(i), src.From(i, 0).Data
		for j := range src.Cols {
			if v := from[j*src.ColStride]; scalar.IsComplex[T]() {
				row[2*j], row[2*j+1] = scalar.Real(v), scalar.Imag(v)
			} else {
				row[j] = scalar.Real(v)
			}
		}
	}
}

// expand is [spread], but follows each complex row with i times it. Then a complex product is a real one.
func expand[T Number](dst View[float64], src View[T]) {
	dst.RowStride *= scalar.Parts[T]()
	spread(dst, src)
	for i := 0; i < src.Rows && scalar.IsComplex[T](); i++ {
		row, next := dst.Row(i), dst.Data[i*dst.RowStride+dst.RowStride/2:]
		for j := 0; j < len(row); j += 2 {
			next[j], next[j+1] = -row[j+1], row[j]
		}
	}
}

// subtractRows takes weights*rows from sums, and if asked keeps the rounding errors.
func subtractRows(c *call.Call, sums, errs, weights, rows View[float64], keepErrors bool) {
	if !keepErrors {
		Mul(c, sums, -1, weights, rows, 1)
		return
	}
	for j := range sums.Rows {
		sum, err := sums.Row(j), errs.Row(j)
		for l, weight := range weights.Row(j) {
			micro.AddPrecisely(sum, err, -weight, rows.Row(l))
		}
	}
}
