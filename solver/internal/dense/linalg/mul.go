package linalg

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// The product follows Goto and van de Geijn (2008), turned for a row-major C: a
// packed block of B stays in L2 while strips of A, six rows each, sweep over it.
// A row-major A is read where it lies, so tiles of C share nothing.
const (
	blockBytes  = 1 << 10  // of a row of the packed block, which so fills half of L2 or less
	directBytes = 32 << 10 // a block of B that lies within this much needs no packing
	tileRows    = 1032     // packing B costs about 1% at this height
	tileCols    = 512      // packing a column-major A costs about 2% at this width
	smallOrder  = 32       // up to here, choosing blocks takes longer than the product
	sliceDepth  = 4096
)

// An element's bits do not depend on how the result is cut into products, with two
// exceptions: a result of one row or column, and one within SlicedOrder both ways
// whose inner dimension is at least SlicedDepth.
const (
	SlicedOrder = 64
	SlicedDepth = 4 * sliceDepth
)

// Mul sets dst = alpha*a*b + beta*dst. If beta is zero, dst is not read.
func Mul[T Number](c *call.Call, dst View[T], alpha T, a, b View[T], beta T) {
	MulPart(c, Full, dst, alpha, a, b, beta)
}

// RankK sets one triangle of dst = alpha*a*aᵀ + beta*dst. For a*aᴴ, call [MulPart] with a.H().
func RankK[T Number](c *call.Call, part Part, dst View[T], alpha T, a View[T], beta T) {
	MulPart(c, part, dst, alpha, a, a.T(), beta)
}

// MulPart is [Mul] for a part of dst, which may be a trapezoid. The rest of dst
// is neither read nor written.
func MulPart[T Number](c *call.Call, part Part, dst View[T], alpha T, a, b View[T], beta T) {
	switch {
	case dst.Rows == 0 || dst.Cols == 0:
	case a.Cols == 0 || alpha == 0:
		Scale(part, dst, beta)
	case scalar.IsComplex[T]() && dst.conjugated:
		MulPart(c, part, dst.Conj(), scalar.Conj(alpha), a.Conj(), b.Conj(), scalar.Conj(beta))
	case part == Full && dst.ColStride == 1 && b.ColStride == 1 && dst.Cols > 1 && max(dst.Rows, dst.Cols, a.Cols) <= smallOrder &&
		!a.conjugated && !b.conjugated && scalar.Imag(alpha) == 0:
		for i := 0; i < dst.Rows; i += micro.StripRows {
			micro.Strip(min(micro.StripRows, dst.Rows-i), dst.Cols, a.Cols, alpha, a.Data[i*a.RowStride:], a.RowStride, a.ColStride,
				b.Data, b.RowStride, micro.TileCols[T](), beta, dst.Data[i*dst.RowStride:], dst.RowStride)
		}
	case part == Full && dst.Cols == 1:
		mulColumn(c, dst, alpha, a, b, beta)
	case part == Full && dst.Rows == 1:
		mulColumn(c, dst.T(), alpha, b.T(), a.T(), beta)
	case a.Cols >= SlicedDepth && max(dst.Rows, dst.Cols) <= SlicedOrder:
		mulInSlices(c, part, dst, alpha, a, b, beta)
	default:
		product[T]{dst, a, b, alpha, beta, part, 0}.run(c)
	}
}

// SubtractUpper takes a*b from the elements (i, j) of dst that have j >= i+diagonal.
func SubtractUpper[T Number](c *call.Call, diagonal int, dst, a, b View[T]) {
	if dst.conjugated {
		dst, a, b = dst.Conj(), a.Conj(), b.Conj()
	}
	if !dst.Empty() && a.Cols > 0 {
		product[T]{dst, a, b, -1, 1, Upper, diagonal}.run(c)
	}
}

// mulInSlices cuts the inner dimension of a product whose result is too small to share out.
func mulInSlices[T Number](c *call.Call, part Part, dst View[T], alpha T, a, b View[T], beta T) {
	const maxSlices = 64
	m, k := dst.Rows, a.Cols
	size := max(sliceDepth, ceilDiv(k, maxSlices))
	sums, loan := Temp[T](c, ceilDiv(k, size)*m, dst.Cols)
	defer loan.Return()
	whole := product[T]{sums, a, b, alpha, 0, part, 0}
	if c.Parallel(m, dst.Cols, k) {
		whole.slicesInParallel(c, size)
	} else {
		for lo := 0; lo < k; lo += size {
			whole.slice(c, lo, size)
		}
	}
	Scale(part, dst, beta)
	for row := range sums.Rows {
		i := row % m
		for j, hi := part.Span(i, dst.Cols); j < hi; j++ {
			dst.Set(i, j, dst.At(i, j)+sums.At(row, j))
		}
	}
}

func (p product[T]) slicesInParallel(c *call.Call, size int) {
	c.Each(p.a.Cols, size, func(c *call.Call, lo, _ int) { p.slice(c, lo, size) })
}

// slice puts the product over size inner indices from lo in its own rows of dst.
func (p product[T]) slice(c *call.Call, lo, size int) {
	m, hi := p.a.Rows, min(lo+size, p.a.Cols)
	p.dst, p.a, p.b = p.dst.Sub(lo/size*m, 0, m, p.dst.Cols), p.a.ColRange(lo, hi), p.b.RowRange(lo, hi)
	p.run(c)
}

// A product is the work for a block of the result.
type product[T Number] struct {
	dst, a, b   View[T]
	alpha, beta T
	part        Part
	diagonal    int // the column at which the diagonal crosses row 0
}

func (p product[T]) run(c *call.Call) {
	if !p.dst.IsRowMajor() {
		p = product[T]{p.dst.T(), p.b.T(), p.a.T(), p.alpha, p.beta, p.part.T(), -p.diagonal}
	}
	if c.Parallel(p.dst.Rows, p.dst.Cols, p.a.Cols) {
		p.parallel(c)
		return
	}
	for i := 0; i < p.dst.Rows; i += tileRows {
		for j := 0; j < p.dst.Cols; j += tileCols {
			p.tile(c, i, j, tileRows, tileCols)
		}
	}
}

func (p product[T]) parallel(c *call.Call) {
	m, n, line := p.dst.Rows, p.dst.Cols, micro.TileCols[T]()
	down, across := ceilDiv(m, tileRows), ceilDiv(n, tileCols)
	narrowest := 16 * line
	if !p.a.IsRowMajor() {
		narrowest *= 2
	}
	// Many tiles balance the load and large ones pack less.
	for workers := c.Workers(); down*across < 16*workers; {
		few := down*across < 2*workers
		if n/across >= 2*narrowest-line || few && n/across > m/down && n/across >= 4*line {
			across *= 2
			continue
		}
		if m/down < tileRows/2 && (!few || m/down < 4*micro.StripRows) {
			break
		}
		down *= 2
	}
	rows := ceilDiv(m, down*micro.StripRows) * micro.StripRows
	cols := ceilDiv(n, across*micro.StripCols[T]()) * micro.StripCols[T]()
	perRow := ceilDiv(n, cols)
	c.Each(ceilDiv(m, rows)*perRow, 1, func(c *call.Call, t, _ int) { p.tile(c, t/perRow*rows, t%perRow*cols, rows, cols) })
}

// tile computes up to rows×cols of the result, from (i, j).
func (p product[T]) tile(c *call.Call, i, j, rows, cols int) {
	rows, cols = min(rows, p.dst.Rows-i), min(cols, p.dst.Cols-j)
	p.diagonal += i - j
	switch p.part {
	case Upper:
		rows = min(rows, cols-p.diagonal)
	case Lower:
		cols = min(cols, rows+p.diagonal)
	}
	if rows <= 0 || cols <= 0 {
		return
	}
	p.dst = p.dst.Sub(i, j, rows, cols)
	size, line, k := raw.SizeOf[T](), micro.TileCols[T](), p.a.Cols
	step := ceilDiv(k, ceilDiv(k, micro.StripDepth()))
	width := min(blockBytes/size*micro.StripDepth()/step/micro.StripCols[T]()*micro.StripCols[T](), ceilDiv(cols, line)*line)

	packA := !p.a.IsRowMajor() && step*p.a.ColStride*size > directBytes && cols > 2*line
	packB := !p.b.IsRowMajor() || step*p.b.RowStride*size > directBytes && (rows > 24 || step > 32)
	// What the kernel cannot do at full speed is done to B once it is packed.
	factor := T(1)
	if scalar.Imag(p.alpha) != 0 {
		factor, p.alpha = p.alpha, 1
	}
	packB = packB || p.b.conjugated || factor != 1
	var spaceA, spaceB []T
	if packA {
		loan := call.Borrow[T](c, rows*PaddedStride[T](step))
		defer loan.Return()
		spaceA = loan.Data
	}
	if packB {
		loan := call.Borrow[T](c, step*width)
		defer loan.Return()
		spaceB = loan.Data
	}
	for l := 0; l < k && c.Err() == nil; l += step {
		a := p.a.Sub(i, l, rows, min(step, k-l))
		if packA {
			packed := RowMajor(rows, a.Cols, spaceA, PaddedStride[T](step))
			packed.conjugated = a.conjugated
			copyBlock(packed, a)
			a = packed
		}
		for lo := 0; lo < cols; lo += width {
			b := p.b.Sub(l, j+lo, a.Cols, min(width, cols-lo))
			tiles := tiled[T]{b.Data, b.RowStride, line}
			if packB {
				tiles = pack(spaceB, b, factor)
			}
			p.sweep(&a, tiles, lo, b.Cols)
		}
		p.beta = 1
	}
}

// tiled is a block of B as micro.Strip reads it.
type tiled[T Number] struct {
	data      []T
	row, tile int
}

// pack copies factor*b into tiles.
func pack[T Number](space []T, b View[T], factor T) tiled[T] {
	line := micro.TileCols[T]()
	if b.IsRowMajor() {
		micro.Pack(b.Rows, b.Cols, space, b.Data, b.RowStride)
	} else {
		for j := 0; j < b.Cols; j += line {
			micro.Transpose(min(line, b.Cols-j), b.Rows, space[j*b.Rows:], line, b.Data[j*b.ColStride:], b.ColStride)
		}
	}
	used := space[:ceilDiv(b.Cols, line)*line*b.Rows]
	if b.conjugated {
		micro.Conjugate(used)
	}
	if factor != 1 {
		micro.Scale(used, factor)
	}
	return tiled[T]{space, line, line * b.Rows}
}

// sweep updates n columns of the result from column first, strip by strip.
func (p *product[T]) sweep(a *View[T], b tiled[T], first, n int) {
	line, stride := micro.TileCols[T](), p.dst.RowStride
	for i := 0; i < a.Rows; i += micro.StripRows {
		rows, out := min(micro.StripRows, a.Rows-i), p.dst.Data[i*stride+first:]
		strip := func(lo, hi int, out []T, stride int) {
			if scalar.IsComplex[T]() && a.conjugated {
				micro.StripConj(rows, hi-lo, a.Cols, p.alpha, a.Data[i*a.RowStride:], a.RowStride, a.ColStride,
					b.data[lo/line*b.tile:], b.row, b.tile, p.beta, out, stride)
				return
			}
			micro.Strip(rows, hi-lo, a.Cols, p.alpha, a.Data[i*a.RowStride:], a.RowStride, a.ColStride,
				b.data[lo/line*b.tile:], b.row, b.tile, p.beta, out, stride)
		}
		if p.part == Full {
			strip(0, n, out, stride)
			continue
		}
		// The diagonal crosses the tiles in [lo, hi), which go through a buffer.
		diagonal := p.diagonal + i - first
		lo := min(max(diagonal, 0)/line*line, n)
		hi := min(ceilDiv(max(diagonal+rows, 0), line)*line, n)
		if p.part == Upper && hi < n {
			strip(hi, n, out[hi:], stride)
		} else if p.part == Lower && lo > 0 {
			strip(0, lo, out, stride)
		}
		if lo == hi {
			continue
		}
		const widest = 32
		var buffer [micro.StripRows * widest]T
		for r := range rows {
			from, to := p.part.Span(diagonal+r-lo, hi-lo)
			copy(buffer[r*widest+from:], out[r*stride+lo:][from:to])
		}
		strip(lo, hi, buffer[:], widest)
		for r := range rows {
			from, to := p.part.Span(diagonal+r-lo, hi-lo)
			copy(out[r*stride+lo:][from:to], buffer[r*widest+from:])
		}
	}
}
