package subspace

import (
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

type matrix = linalg.View[float64]

// A Mass is a positive semidefinite matrix M whose diagonal entries are near 1, or zero.
type Mass struct {
	*csr.Matrix[float64]
	Massless []int32 // the rows of zeros
}

// Mul sets each row of dst to M times that of src.
func (m *Mass) Mul(c *call.Call, dst, src linalg.View[float64]) {
	const tile = 2048
	c.Split(m.Rows, tile, (1+len(m.Val)/m.Rows)*src.Rows*call.ElementWork, func(lo, hi int) {
		for k := range src.Rows {
			y, x := dst.Row(k), src.Row(k)
			for i := lo; i < hi; i++ {
				y[i] = csr.Dot(m.Matrix, i, x)
			}
		}
	})
}

// A basis spans a block Krylov space. Its rows are orthonormal in the inner product of the mass.
type basis struct {
	call *call.Call
	rng  *rand.Rand
	mass *Mass // nil for the identity

	vectors   matrix
	size, end int    // the rows that have been applied, and those in use
	h         matrix // row i expands the image of row i in the rows in use
	// images holds those of the applied rows if keepsImages is set, and otherwise those of the last block.
	images      matrix
	keepsImages bool
	spare       matrix // for products with the mass

	length     float64 // the Euclidean norm that rows can reach with no part in the mass's null space
	unpurified int     // steps since that part was removed
}

func (b *basis) grow(rows, images, n int) {
	enlarge := func(m *matrix, rows, cols int) {
		larger := linalg.New[float64](rows, cols)
		if !m.Empty() {
			linalg.Copy(b.call, larger.Sub(0, 0, m.Rows, m.Cols), *m)
		}
		*m = larger
	}
	enlarge(&b.vectors, rows, n)
	enlarge(&b.images, images, n)
	enlarge(&b.h, rows, rows)
}

func (b *basis) product(x, y matrix) matrix {
	z := linalg.New[float64](x.Rows, y.Cols)
	linalg.Mul(b.call, z, 1, x, y, 0)
	return z
}

// weighed returns the mass times each row of x, which holds until the next call.
func (b *basis) weighed(x matrix) matrix {
	if b.mass == nil {
		return x
	}
	if b.spare.Rows < x.Rows {
		b.spare = linalg.New[float64](x.Rows, x.Cols)
	}
	b.mass.Mul(b.call, b.spare, x)
	return b.spare.RowRange(0, x.Rows)
}

// A pass over the basis cuts its columns into at most maxBands bands, which run concurrently.
// Within one it takes a strip at a time, which stays in the cache for all the rows of a block.
const maxBands, strip = 32, 512

func (b *basis) bandWidth() int { return max(b.vectors.Cols/(maxBands*strip)+1, 4) * strip }

// eachStrip calls f on each strip of each of count rows, each of which meets so many others.
func (b *basis) eachStrip(count, others int, f func(band, row, lo, hi int)) {
	n, width := b.vectors.Cols, b.bandWidth()
	band := func(c *call.Call, from, to int) {
		for lo := from; lo < to; lo += strip {
			hi := min(lo+strip, to)
			for row := 0; row < count && c.Spend((hi-lo)*others/8) == nil; row++ {
				f(from/width, row, lo, hi)
			}
		}
	}
	if n > width && b.call.Parallel(n, others, count*call.ElementWork/2) {
		b.call.Each(n, width, band)
		return
	}
	for from := 0; from < n; from += width {
		band(b.call, from, min(from+width, n))
	}
}

// overlaps returns the inner products of the rows of x with rows [first, last) of the basis.
func (b *basis) overlaps(x matrix, first, last int) matrix {
	x, rows := b.weighed(x), b.vectors.RowRange(first, last)
	sums := linalg.New[float64](((x.Cols-1)/b.bandWidth()+1)*x.Rows, rows.Rows)
	b.eachStrip(x.Rows, rows.Rows, func(band, i, lo, hi int) {
		micro.DotRows(sums.Row(band*x.Rows+i), 1, rows.Data[lo:], rows.RowStride, x.Row(i)[lo:hi])
	})
	for i := x.Rows; i < sums.Rows; i++ {
		micro.AddScaled(sums.Row(i%x.Rows), 1, sums.Row(i))
	}
	return sums.RowRange(0, x.Rows)
}

// substitute finds the rows from b.end on, given that each now holds a combination of the rows from first to itself.
func (b *basis) substitute(weights matrix, first int) {
	rows := b.vectors.RowRange(first, b.vectors.Rows)
	b.eachStrip(weights.Rows, weights.Cols, func(_, i, lo, hi int) {
		own := b.end - first + i
		v := rows.Row(own)[lo:hi]
		if own > 0 {
			micro.AddRows(v, -1, rows.Data[lo:], rows.RowStride, weights.Row(i)[:own])
		}
		micro.Scale(v, 1/weights.At(i, own))
	})
}

// load copies as many images as fit into the rows from first on, and returns their number.
func (b *basis) load(images matrix, first int) int {
	count := min(images.Rows, b.vectors.Rows-first)
	b.eachStrip(count, 8, func(_, i, lo, hi int) { copy(b.vectors.Row(first + i)[lo:hi], images.Row(i)[lo:hi]) })
	for i := range count {
		b.dropMassless(b.vectors.Row(first + i))
	}
	return count
}

func (b *basis) dropMassless(v []float64) {
	if b.mass != nil {
		for _, i := range b.mass.Massless {
			v[i] = 0
		}
	}
}

// extend takes the images of the last block, and makes the next block from them.
func (b *basis) extend(images matrix) {
	h := b.h.RowRange(b.size, b.end)
	count, end := b.load(images, b.end), b.end
	if count < images.Rows || !b.admitBlock(h) {
		b.admit(count)
		linalg.Copy(b.call, h.ColRange(0, b.end), b.overlaps(images, 0, b.end))
	}
	b.size = end
}

// admitBlock makes the rows from b.end on orthonormal, all at once, and expands what they were in h. If they are
// nearly dependent, it only keeps their span and returns false. Each pass is Gram-Schmidt and Cholesky QR with one set of inner products.
func (b *basis) admitBlock(h matrix) bool {
	const maxPasses = 4
	count := h.Rows
	block, triangle := b.vectors.RowRange(b.end, b.end+count), linalg.New[float64](count, count)
	for i := range count {
		norm := micro.Norm(block.Row(i))
		if norm == 0 || b.call.Spend(block.Cols) != nil {
			return false
		}
		micro.Divide(block.Row(i), norm)
		triangle.Set(i, i, norm)
	}
	// If the matrix is near to symmetric, a pass over the last two blocks leaves so little that one over all is enough.
	first := max(b.end-2*count, 0)
	for pass := range maxPasses {
		weights, old := b.overlaps(block, first, b.end+count), b.end-first
		left, ok := factorOverlaps(weights)
		if !ok {
			return false
		}
		b.substitute(weights, first)
		linalg.Mul(b.call, h.ColRange(first, b.end), 1, triangle, weights.ColRange(0, old), 1)
		triangle = b.product(triangle, weights.ColRange(old, old+count))
		if first = 0; pass > 0 && left > 0.5 {
			linalg.Copy(b.call, h.ColRange(b.end, b.end+count), triangle)
			b.end += count
			return true
		}
	}
	return false
}

// factorOverlaps turns the inner products of a block with orthonormal rows, and then with itself, into its
// rows of the Cholesky factor. It returns the least share of a row's square that is left on the diagonal.
func factorOverlaps(w matrix) (left float64, ok bool) {
	const leastPivot = 1e-10
	old, left := w.Cols-w.Rows, 1.0
	for i := range w.Rows {
		row := w.Row(i)
		for j := range i {
			row[old+j] = (row[old+j] - micro.Dot(row[:old+j], w.Row(j))) / w.At(j, old+j)
		}
		pivot := row[old+i] - micro.Dot(row[:old+i], row)
		if !(pivot > leastPivot) {
			return 0, false
		}
		left, row[old+i] = min(left, pivot/row[old+i]), math.Sqrt(pivot)
		clear(row[old+i+1:])
	}
	return left, true
}

// admit makes count rows from b.end on orthonormal, one at a time. A random row replaces
// one that lies in the span of the others. It stops if they span all that has mass.
func (b *basis) admit(count int) {
	const tries = 3
	for range count {
		v := b.vectors.Row(b.end)
		for try := 0; !b.orthonormalize(); try++ {
			if try == tries || b.call.Err() != nil {
				return
			}
			for j := range v {
				v[j] = b.rng.Float64() - 0.5
			}
			b.dropMassless(v)
		}
		b.end++
	}
}

// orthonormalize works on row b.end, and reports whether that was outside the span of those before it.
func (b *basis) orthonormalize() bool {
	const leastMass = 1e-12
	v := b.vectors.RowRange(b.end, b.end+1)
	for range 3 {
		norm := micro.Norm(v.Row(0))
		if norm == 0 {
			return false
		}
		micro.Divide(v.Row(0), norm)
		weights := b.overlaps(v, 0, b.end+1)
		w := weights.Row(0)
		before := w[b.end]
		if !(before > leastMass) {
			return false
		}
		after := before - micro.Dot(w[:b.end], w)
		w[b.end] = math.Sqrt(max(after, before/2))
		if b.substitute(weights, 0); after > before/2 { // so little cancelled that the result is orthogonal
			return true
		}
	}
	return false
}
