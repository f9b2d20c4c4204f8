package subspace

import (
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// restart shrinks the applied rows to the invariant subspace of the projection that the orthonormal rows of q span.
func (b *basis) restart(q matrix) {
	fresh := b.end - b.size
	all := linalg.New[float64](q.Rows+fresh, b.end)
	linalg.Copy(b.call, all.Sub(0, 0, q.Rows, b.size), q)
	linalg.SetIdentity(b.call, all.From(q.Rows, b.size))
	b.rotate(all, q.Rows)
}

// rotate replaces the rows in use by the combinations in q. The first size of those are of
// applied rows alone, and have their images in the span of the new rows.
func (b *basis) rotate(q matrix, size int) {
	const width = 1 << 13 // of the columns that are rotated at a time, in place
	n, applied := b.vectors.Cols, q.Sub(0, 0, size, b.size)
	rotated := linalg.New[float64](q.Rows, min(width, n))
	combine := func(q, m matrix) {
		for lo := 0; lo < n; lo += width {
			part := rotated.Sub(0, 0, q.Rows, min(width, n-lo))
			linalg.Mul(b.call, part, 1, q, m.Sub(0, lo, q.Cols, part.Cols), 0)
			linalg.Copy(b.call, m.Sub(0, lo, q.Rows, part.Cols), part)
		}
	}
	if combine(q, b.vectors); b.keepsImages {
		combine(applied, b.images)
	}
	h := b.product(applied, b.h.Sub(0, 0, b.size, b.end))
	clear(b.h.Data)
	linalg.Mul(b.call, b.h.Sub(0, 0, size, q.Rows), 1, h, q.T(), 0)
	b.size, b.end = size, q.Rows
}

// purify removes the parts of the rows in the null space of the mass, once the steps have magnified those
// from rounding errors enough to lengthen the rows. No image has such a part, so the basis shrinks by a
// block, to the span of the images (Meerbergen and Spence 1997).
func (b *basis) purify() {
	const maxGrowth, fewSteps = 16, 4
	fresh := b.end - b.size
	if b.mass == nil || fresh == 0 || b.size < fresh {
		return
	}
	if b.unpurified++; b.length > 0 {
		if b.longestFresh() <= maxGrowth*b.length {
			return
		}
		if b.unpurified <= fewSteps { // too few for rounding errors to grow, so the rows may be long by nature
			b.length *= 2
		}
		b.unpurified = 0
		excluded := linalg.New[float64](2*fresh, b.end)
		linalg.Copy(b.call, excluded.RowRange(0, fresh), b.completed(b.h.Sub(0, 0, b.size, b.end)).RowRange(b.size, b.end))
		linalg.SetIdentity(b.call, excluded.From(fresh, b.size))
		q, kept, size := b.completed(excluded), linalg.New[float64](b.size, b.end), b.size-fresh
		linalg.Copy(b.call, kept.RowRange(0, size), q.RowRange(2*fresh, b.end))
		linalg.Copy(b.call, kept.RowRange(size, b.size), q.RowRange(fresh, 2*fresh))
		b.rotate(kept, size)
	}
	b.length = max(b.length, b.longestFresh())
}

func (b *basis) longestFresh() (length float64) {
	for i := b.size; i < b.end; i++ {
		length = max(length, micro.Norm(b.vectors.Row(i)))
	}
	return length
}

// completed returns an orthogonal matrix whose first rows span those of m.
func (b *basis) completed(m matrix) matrix {
	quiet := b.call.Quiet()
	reflectors, tau, q := linalg.Clone(&quiet, m), make([]float64, m.Rows), linalg.New[float64](m.Cols, m.Cols)
	factor.QR(&quiet, reflectors.T(), tau)
	factor.FormQ(&quiet, reflectors.T(), tau, q.T())
	b.call.Fail(quiet.Err())
	return q
}
