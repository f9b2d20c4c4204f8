package linalg

import (
	"sync"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// transposeBlock keeps the lines and pages on both sides of a transposition in cache.
const transposeBlock = 64

// Copy copies src to dst, which has the same shape and either layout.
func Copy[T Number](c *call.Call, dst, src View[T]) {
	if dst.Cols > dst.Rows {
		dst, src = dst.T(), src.T()
	}
	if dst.Rows > transposeBlock && c.Parallel(dst.Rows, dst.Cols, 2*call.ElementWork) {
		copyInParallel(c, dst, src)
	} else {
		copyBlock(dst, src)
	}
}

func copyInParallel[T Number](c *call.Call, dst, src View[T]) {
	tile := transposeBlock * ceilDiv(2*transposeBlock, dst.Cols)
	if !dst.IsRowMajor() && !src.IsRowMajor() {
		tile = max(tile, 1024)
	}
	c.Each(dst.Rows, tile, func(_ *call.Call, lo, hi int) { copyBlock(dst.RowRange(lo, hi), src.RowRange(lo, hi)) })
}

func copyBlock[T Number](dst, src View[T]) {
	if dst.Empty() {
		return
	}
	if scalar.IsComplex[T]() && dst.conjugated != src.conjugated {
		copyBlock(dst, src.Conj())
		Conjugate(Full, dst)
		return
	}
	if !src.IsRowMajor() || src.Cols == 1 && src.RowStride == 1 {
		dst, src = dst.T(), src.T()
	}
	if dst.IsRowMajor() {
		dst, src = dst.FlatLike(src), src.FlatLike(dst)
		for i := range src.Rows {
			copy(dst.Row(i), src.Row(i))
		}
		return
	}
	for i := 0; i < src.Rows; i += transposeBlock {
		for j := 0; j < src.Cols; j += transposeBlock {
			micro.Transpose(min(transposeBlock, src.Rows-i), min(transposeBlock, src.Cols-j),
				dst.Data[i+j*dst.ColStride:], dst.ColStride, src.Data[i*src.RowStride+j:], src.RowStride)
		}
	}
}

// CopyPart copies a part of src to dst, and leaves the rest of dst alone.
func CopyPart[T Number](part Part, dst, src View[T]) {
	if !src.IsRowMajor() {
		part, dst, src = part.T(), dst.T(), src.T()
	}
	for i := range src.Rows {
		lo, hi := part.Span(i, src.Cols)
		if dst.IsRowMajor() {
			copy(dst.Row(i)[lo:hi], src.Row(i)[lo:hi])
			continue
		}
		for j := lo; j < hi; j++ {
			dst.Set(i, j, src.At(i, j))
		}
	}
	if dst.conjugated != src.conjugated {
		Conjugate(part, dst)
	}
}

// Conjugate replaces the elements of a part of a by their conjugates.
func Conjugate[T Number](part Part, a View[T]) {
	if !a.IsRowMajor() || a.Cols == 1 && a.RowStride == 1 {
		part, a = part.T(), a.T()
	}
	for i := 0; i < a.Rows && scalar.IsComplex[T](); i++ {
		lo, hi := part.Span(i, a.Cols)
		micro.Conjugate(a.Row(i)[lo:hi])
	}
}

// Scale multiplies a part of a by alpha. A zero alpha clears NaNs too.
func Scale[T Number](part Part, a View[T], alpha T) {
	if alpha == 1 {
		return
	}
	if a.conjugated {
		alpha = scalar.Conj(alpha)
	}
	if !a.IsRowMajor() || a.Cols == 1 && a.RowStride == 1 {
		part, a = part.T(), a.T()
	}
	for i := range a.Rows {
		if lo, hi := part.Span(i, a.Cols); alpha == 0 {
			clear(a.Row(i)[lo:hi])
		} else {
			micro.Scale(a.Row(i)[lo:hi], alpha)
		}
	}
}

// BandRows returns how many rows of the given length make a tile of a pass over a matrix.
func BandRows(cols int) int { return ceilDiv(1<<15, max(cols, 1)) }

// EachBand calls f on bands of the rows of a, concurrently if a pass over them is
// worth it. The bands depend on the shape alone. It allocates.
func EachBand[T Number](c *call.Call, a View[T], f func(lo, hi int)) {
	c.Split(a.Rows, BandRows(a.Cols), a.Cols*call.ElementWork, f)
}

// SetIdentity puts ones on the diagonal of a, and zeros elsewhere. It allocates.
func SetIdentity[T Number](c *call.Call, a View[T]) {
	if !a.IsRowMajor() {
		a = a.T()
	}
	EachBand(c, a, func(lo, hi int) {
		Scale(Full, a.RowRange(lo, hi), 0)
		for i := lo; i < min(hi, a.Cols); i++ {
			a.Set(i, i, 1)
		}
	})
}

// Normalize multiplies a part of the row-major a by the power of two that brings
// its largest magnitude near 1, and returns that power. It allocates.
func Normalize[T Number](c *call.Call, part Part, a View[T]) T {
	var (
		mu      sync.Mutex
		largest float64
	)
	row := func(i int) []T {
		lo, hi := part.Span(i, a.Cols)
		return a.Row(i)[lo:hi]
	}
	EachBand(c, a, func(lo, hi int) {
		own := 0.0
		for i := lo; i < hi; i++ {
			own = max(own, scalar.Real(micro.MaxAbs(row(i))))
		}
		mu.Lock()
		defer mu.Unlock()
		largest = max(largest, own)
	})
	scale := scalar.UnitScale(scalar.FromFloat[T](largest))
	EachBand(c, a, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			micro.Scale(row(i), scale)
		}
	})
	return scale
}

// Clone returns a row-major copy of a.
func Clone[T Number](c *call.Call, a View[T]) View[T] {
	clone := New[T](a.Rows, a.Cols)
	Copy(c, clone, a)
	return clone
}
