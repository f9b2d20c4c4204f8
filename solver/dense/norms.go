package dense

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A normPass is one pass over a matrix that sums the magnitudes in each column.
// That gives its norm, and shows whether it is finite.
type normPass[T Number] struct {
	src       linalg.View[T] // row-major
	part      linalg.Part    // Upper for a symmetric matrix
	dst       linalg.View[T] // if not empty, receives a copy of that part; it may be src
	rowScales []T            // if not nil, each row of dst is scaled to a largest magnitude near 1, by this much
	rowSums   []T            // if not nil, receives the sum of the magnitudes in each row
}

// check runs the pass, and fails the call unless src, the argument called name, is
// finite, and symmetric if it should be. It returns the square root of the 1-norm,
// which cannot overflow.
func (s normPass[T]) check(c *call.Call, name string, sums []T) (rootNorm float64) {
	lower := s.run(c, sums)
	finite := allFinite(sums)
	if !finite {
		failIfNotFinite(c, name, s.part, s.src)
	}
	if s.part != linalg.Full {
		requireRealDiagonal(c, name, s.src)
	}
	if lower == notZero|notMirror {
		symmetrize(c, name, s.dst, s.src)
	}
	if finite || c.Err() != nil {
		return math.Sqrt(scalar.Real(micro.MaxAbs(sums)))
	}
	const rootShrink = 0x1p-32
	shrunk := copyOf(s.part, s.src).view()
	linalg.Scale(s.part, shrunk, rootShrink*rootShrink)
	return normPass[T]{src: shrunk, part: s.part}.check(c, name, make([]T, len(sums))) / rootShrink
}

// run sets sums. For a symmetric matrix it also says what the lower triangle holds.
func (s normPass[T]) run(c *call.Call, sums []T) (lower lowerTriangle) {
	const maxBands, minRows = 32, 64
	if clear(sums); s.src.Empty() {
		return 0
	}
	height := (s.src.Rows + maxBands*minRows - 1) / (maxBands * minRows) * minRows
	partial, loan := linalg.Temp[T](c, (s.src.Rows+height-1)/height, s.src.Cols)
	defer loan.Return()
	if c.Parallel(s.src.Rows, s.src.Cols, call.ElementWork) {
		lower = s.inParallel(c, partial, height)
	} else {
		for band := 0; band < partial.Rows && c.Err() == nil; band++ {
			lower |= s.band(partial.Row(band), band*height, height)
		}
	}
	for band := range partial.Rows {
		micro.AddScaled(sums, 1, partial.Row(band))
	}
	return lower
}

func (s normPass[T]) inParallel(c *call.Call, partial linalg.View[T], height int) lowerTriangle {
	var lower atomic.Uint32
	c.Each(partial.Rows, 1, func(_ *call.Call, band, _ int) {
		lower.Or(uint32(s.band(partial.Row(band), band*height, height)))
	})
	return lowerTriangle(lower.Load())
}

func (s normPass[T]) band(sums []T, top, height int) lowerTriangle {
	clear(sums)
	bottom := min(top+height, s.src.Rows)
	if s.src.Cols <= 8 && s.part == linalg.Full && s.rowScales == nil && !scalar.IsComplex[T]() {
		s.narrowBand(sums, top, bottom)
		return 0
	}
	copying := !s.dst.Empty() && &s.dst.Data[0] != &s.src.Data[0]
	for i := top; i < bottom; i++ {
		lo, hi := s.part.Span(i, s.src.Cols)
		row := s.src.Data[i*s.src.RowStride:][lo:hi]
		if copying {
			own := s.dst.Data[i*s.dst.RowStride:][lo:hi]
			copy(own, row)
			row = own
		}
		if s.rowScales != nil {
			s.rowScales[i] = scalar.UnitScale(micro.MaxAbs(row))
			micro.Scale(row, s.rowScales[i])
		}
		if total := micro.AddAbs(sums[lo:], row); s.part != linalg.Full {
			sums[i] += total - scalar.FromFloat[T](math.Abs(scalar.Real(row[0])))
		} else if s.rowSums != nil {
			s.rowSums[i] = total
		}
	}
	if s.part == linalg.Full {
		return 0
	}
	return compareTriangles(s.src, top, bottom)
}

// narrowBand is band for real rows that are too short to pay for a call each.
func (s normPass[T]) narrowBand(sums []T, top, bottom int) {
	copying := !s.dst.Empty()
	for i := top; i < bottom; i++ {
		var total T
		for j, v := range s.src.Data[i*s.src.RowStride:][:len(sums)] {
			size := scalar.FromFloat[T](math.Abs(scalar.Real(v)))
			total += size
			if sums[j] += size; copying {
				s.dst.Data[i*s.dst.RowStride+j] = v
			}
		}
		if s.rowSums != nil {
			s.rowSums[i] = total
		}
	}
}
