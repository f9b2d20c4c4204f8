package linalg

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A Triangle is one triangle of a square view. The other is never read.
type Triangle[T Number] struct {
	View[T]
	Part Part // Lower or Upper
	Unit bool // the diagonal is taken as ones, and not read
}

// Upper returns the upper triangle of v.
func (v View[T]) Upper() Triangle[T] { return Triangle[T]{v, Upper, false} }

// Lower returns the lower triangle of v.
func (v View[T]) Lower() Triangle[T] { return Triangle[T]{v, Lower, false} }

// UnitLower returns the lower triangle of v with ones for its diagonal.
func (v View[T]) UnitLower() Triangle[T] { return Triangle[T]{v, Lower, true} }

// T returns the transpose of t.
func (t Triangle[T]) T() Triangle[T] { return Triangle[T]{t.View.T(), t.Part.T(), t.Unit} }

// H returns the conjugate transpose of t.
func (t Triangle[T]) H() Triangle[T] { return Triangle[T]{t.View.H(), t.Part.T(), t.Unit} }

// split cuts t and b in two. The rows of b1 depend on no others, and those of
// b2 depend on them through link.
func (t Triangle[T]) split(b View[T]) (t1, t2 Triangle[T], link, b1, b2 View[T]) {
	n := t.Rows
	h := ceilDiv(n/2, 16) * 16
	t1, t2, b1, b2 = t, t, b.RowRange(0, h), b.RowRange(h, n)
	t1.View, t2.View = t.Sub(0, 0, h, h), t.From(h, h)
	if t.Part == Lower {
		return t1, t2, t.Sub(h, 0, n-h, h), b1, b2
	}
	return t2, t1, t.Sub(0, h, h, n-h), b2, b1
}

// leafOrder is the largest triangle that is not split, and leafCols the columns taken at once.
const leafOrder, leafCols = 128, 128

// Solve overwrites b with t⁻¹*b. For b*t⁻¹, pass the transposes of both.
func Solve[T Number](c *call.Call, t Triangle[T], b View[T]) { solve(c, t, b, divide) }

// SolveByReciprocals is [Solve], and faster, for a t that is not Unit and whose diagonal has
// reciprocals in range. It rounds once more.
func SolveByReciprocals[T Number](c *call.Call, t Triangle[T], b View[T]) {
	solve(c, t, b, reciprocate)
}

// An operation is what a leaf does with the diagonal.
type operation int8

const (
	divide operation = iota
	reciprocate
	multiply
)

func solve[T Number](c *call.Call, t Triangle[T], b View[T], op operation) {
	switch {
	case b.Empty() || c.Err() != nil:
	case t.Rows > leafOrder:
		t1, t2, link, b1, b2 := t.split(b)
		solve(c, t1, b1, op)
		Mul(c, b2, -1, link, b1, 1)
		solve(c, t2, b2, op)
	case b.Cols == 1 && b.RowStride == 1 && t.conjugated != b.conjugated:
		micro.Conjugate(b.Col(0))
		solveVector(t, b.Col(0))
		micro.Conjugate(b.Col(0))
	case b.Cols == 1 && b.RowStride == 1:
		solveVector(t, b.Col(0))
	default:
		eachLeaf(c, t, b, op)
	}
}

// MulTriangle overwrites b with t*b. For b*t, pass the transposes of both.
func MulTriangle[T Number](c *call.Call, t Triangle[T], b View[T]) {
	switch {
	case b.Empty() || c.Err() != nil:
	case t.Rows > leafOrder:
		t1, t2, link, b1, b2 := t.split(b)
		MulTriangle(c, t2, b2)
		Mul(c, b2, 1, link, b1, 1)
		MulTriangle(c, t1, b1)
	default:
		eachLeaf(c, t, b, multiply)
	}
}

func eachLeaf[T Number](c *call.Call, t Triangle[T], b View[T], op operation) {
	const narrowest = leafCols / 4
	if b.Cols > narrowest && c.Parallel(t.Rows, t.Rows, b.Cols) {
		c.Each(b.Cols, min(ceilDiv(b.Cols, narrowest*c.Workers())*narrowest, leafCols), func(c *call.Call, lo, hi int) { leaf(c, t, b.ColRange(lo, hi), op) })
		return
	}
	for lo := 0; lo < b.Cols && c.Err() == nil; lo += leafCols {
		leaf(c, t, b.ColRange(lo, min(lo+leafCols, b.Cols)), op)
	}
}

// leaf solves or multiplies in a compact row-major copy of b, a strip of rows at a time.
func leaf[T Number](c *call.Call, t Triangle[T], b View[T], op operation) {
	if t.conjugated { // the same equation with both sides conjugated
		t.View, b = t.Conj(), b.Conj()
	}
	x, n := b, t.Rows
	if !b.IsRowMajor() || b.conjugated || b.RowStride > 2*leafCols && n > 8 {
		temp, loan := Temp[T](c, n, b.Cols)
		defer loan.Return()
		copyBlock(temp, b)
		defer copyBlock(b, temp)
		x = temp
	}
	// update sets rows [lo, hi) of x to beta times themselves, plus alpha times t times rows [from, to).
	update := func(lo, hi, from, to int, alpha, beta T) {
		if from < to {
			micro.Strip(hi-lo, x.Cols, to-from, alpha, t.Data[lo*t.RowStride+from*t.ColStride:], t.RowStride, t.ColStride,
				x.Data[from*x.RowStride:], x.RowStride, micro.TileCols[T](), beta, x.Data[lo*x.RowStride:], x.RowStride)
		}
	}
	// combine updates rows [lo, hi) from those of [first, last) on which they depend.
	combine := func(lo, hi, first, last int, alpha, beta T) {
		if t.Part == Lower {
			update(lo, hi, first, lo, alpha, beta)
		} else {
			update(lo, hi, hi, last, alpha, beta)
		}
	}
	downward := (t.Part == Lower) != (op == multiply)
	for done := 0; done < n; done += micro.StripRows {
		lo, hi := done, min(done+micro.StripRows, n)
		if !downward {
			lo, hi = n-hi, n-lo
		}
		if op != multiply {
			combine(lo, hi, 0, n, -1, 1)
		}
		for r := range hi - lo {
			i := lo + r
			if !downward {
				i = hi - 1 - r
			}
			switch {
			case op == multiply:
				if !t.Unit {
					micro.Scale(x.Row(i), t.At(i, i))
				}
				combine(i, i+1, lo, hi, 1, 1)
			case op == reciprocate && r > 0:
				reciprocal := 1 / t.At(i, i)
				combine(i, i+1, lo, hi, -reciprocal, reciprocal)
			case op == reciprocate:
				micro.Scale(x.Row(i), 1/t.At(i, i))
			default:
				if combine(i, i+1, lo, hi, -1, 1); !t.Unit {
					micro.Divide(x.Row(i), t.At(i, i))
				}
			}
		}
		if op == multiply {
			combine(lo, hi, 0, n, 1, 1)
		}
	}
}

func solveVector[T Number](t Triangle[T], x []T) {
	n := len(x)
	for step := range n {
		i, known, unknown := step, [2]int{0, step}, [2]int{step + 1, n}
		if t.Part == Upper {
			i = n - 1 - step
			known, unknown = [2]int{i + 1, n}, [2]int{0, i}
		}
		if t.IsRowMajor() {
			x[i] -= micro.Dot(x[known[0]:known[1]], t.Data[i*t.RowStride+known[0]:])
		}
		if !t.Unit {
			x[i] /= t.At(i, i)
		}
		if !t.IsRowMajor() {
			micro.AddScaled(x[unknown[0]:unknown[1]], -x[i], t.Data[i*t.ColStride+unknown[0]:])
		}
	}
}
