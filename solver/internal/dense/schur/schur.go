// Package schur solves the unsymmetric eigenproblem by way of the real Schur form
// A = Z*T*Zᵀ. Z is orthogonal. T is upper triangular but for a 2×2 block on the
// diagonal for each conjugate pair, which has equal diagonal elements.
//
// Matrices are row-major, finite and float64, and vectors are their rows: zt is Zᵀ.
// The vector of a value with a positive imaginary part takes two rows, real and
// imaginary, and that of the next value is its conjugate. Arguments are not checked.
package schur

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

type matrix = linalg.View[float64]

const (
	epsilon = 0x1p-52
	// tiny is negligible in a matrix whose largest element is near 1, whatever lies beside it.
	tiny = 0x1p-960
)

// A Form is T and, unless it is empty, Zᵀ.
type Form struct{ T, Zt matrix }

// Decompose returns the Schur form of a, which it only reads.
func Decompose(c *call.Call, a matrix) (f Form) {
	c.Team(a.Rows, a.Rows, 4*a.Rows, func(c *call.Call) {
		blocks := irreducibleBlocks(c, a)
		for i := range blocks {
			blocks[i].decompose(c, a, false, wantVectors)
		}
		if c.Err() != nil {
			return
		}
		sorted := assemble(c, a, blocks, 0)
		f = Form{sorted.T, linalg.New[float64](a.Rows, a.Rows)}
		index, _ := coordinates(blocks)
		linalg.EachBand(c, f.Zt, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				for j, v := range sorted.Zt.Row(i) {
					f.Zt.Set(i, index[j], v)
				}
			}
		})
	})
	return f
}

// A goal says how much of the Schur form is needed.
type goal int8

const (
	wantValues   goal = iota // the diagonal blocks of T
	wantTriangle             // all of T
	wantVectors              // and Z
)

// triangularize turns a, whose largest element is near 1, into T. sizes is nil, or
// the sizes of its rows and columns, which then fall.
func triangularize(c *call.Call, a matrix, sizes []float64, want goal) Form {
	f, n := Form{T: a}, a.Rows
	if want == wantVectors {
		f.Zt = linalg.NewPadded[float64](n, n)
		linalg.SetIdentity(c, f.Zt)
	}
	moved := f.separateScales(c, sizes)
	tau := hessenberg(c, a)
	if want == wantVectors && moved {
		factor.ApplyQ(c, a.From(1, 0), tau, true, f.Zt.From(1, 0))
	} else if want == wantVectors {
		factor.FormQ(c, a.From(1, 0), tau, f.Zt.From(1, 1).T())
	}
	clearReflectors(a)
	switch {
	case n == 2: // which has had no rounding errors
		f.standardize(0, 0)
		c.Report("iterate", n, n)
	case n <= tuning.largestSmall:
		f.doubleShift(c)
		c.Report("iterate", n, n)
	default:
		multishift(c, f, want != wantValues)
	}
	return f
}

// Values returns the eigenvalues, in the order of the diagonal. Of a pair, the one
// with the positive imaginary part is first.
func (f Form) Values() []complex128 {
	values := make([]complex128, f.T.Rows)
	for k := 0; k < len(values); k += f.sizeFrom(k) {
		if values[k] = f.value(k); f.sizeFrom(k) == 2 {
			values[k+1] = complex(real(values[k]), -imag(values[k]))
		}
	}
	return values
}

// FirstMalformedRow returns the first row at which T is not a Schur form, or -1.
func (f Form) FirstMalformedRow() int {
	for k := 0; k < f.T.Rows; k += f.sizeFrom(k) {
		for i := k; i < k+f.sizeFrom(k); i++ {
			if micro.MaxAbs(f.T.Row(i)[:k]) != 0 {
				return i
			}
		}
		if f.sizeFrom(k) == 2 {
			if m := f.twoByTwo(k); m.a != m.d || m.b == 0 || (m.b < 0) == (m.c < 0) {
				return k
			}
		}
	}
	return -1
}

// value returns the first eigenvalue of the block that starts at row k.
func (f Form) value(k int) complex128 {
	if f.sizeFrom(k) == 1 {
		return complex(f.T.At(k, k), 0)
	}
	return complex(f.T.At(k, k), math.Sqrt(math.Abs(f.T.At(k, k+1)))*math.Sqrt(math.Abs(f.T.At(k+1, k))))
}

// sizeFrom returns the order of the block that starts at row k.
func (f Form) sizeFrom(k int) int {
	if k+1 < f.T.Rows && f.T.At(k+1, k) != 0 {
		return 2
	}
	return 1
}

// sizeBefore returns the order of the block that ends just above row k.
func (f Form) sizeBefore(k int) int {
	if k < 2 {
		return 1
	}
	return f.sizeFrom(k - 2)
}

// magnitude is within √2 of the modulus, and cheaper.
func magnitude(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }
