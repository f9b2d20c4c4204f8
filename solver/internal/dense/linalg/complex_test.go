package linalg_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/scalar"
)

func TestComplex(t *testing.T) {
	for _, set := range isa.Supported() {
		t.Run(set.String(), func(t *testing.T) {
			defer isa.Use(set)()
			testComplexMul[complex64](t)
			testComplexMul[complex128](t)
			testComplexTriangles[complex64](t)
			testComplexTriangles[complex128](t)
		})
	}
}

// operand returns a random matrix, column-major if bit 0 of variant is set, and conjugated if bit 1 is.
func operand[T linalg.Number](seed uint64, rows, cols, variant int) linalg.View[T] {
	v := mattest.Random[T](seed, rows, cols, variant&1 != 0)
	if variant&2 != 0 {
		return v.Conj()
	}
	return v
}

func testComplexMul[T linalg.Number](t *testing.T) {
	for k, s := range mattest.Sizes([][3]int{{3, 2, 0}, {1, 1, 1}, {1, 9, 5}, {21, 1, 70}, {13, 17, 9}}, [3]int{25, 37, 35}, [3]int{70, 67, 390}, [3]int{3, 2, 17000}) {
		step := 1 + k/5*12
		for variant := k % step; variant < 64; variant += step {
			a, b, before := operand[T](1, s[0], s[2], variant), operand[T](2, s[2], s[1], variant>>2), operand[T](3, s[0], s[1], variant>>4)
			alpha, beta := []complex128{-1, 2 - 1i, 0.5i}[variant%3], []complex128{0, 1, 0.5, 1i, 1}[variant%5]
			part := []linalg.Part{linalg.Full, linalg.Lower, linalg.Full, linalg.Upper, linalg.Full}[variant%7%5]
			got := underEach(t, before, func(c *call.Call, x linalg.View[T]) {
				linalg.MulPart(c, part, x, scalar.FromComplex[T](alpha), a, b, scalar.FromComplex[T](beta))
			})
			want, ab := mattest.WideComplex(linalg.Full, before), mattest.ProductComplex(a, b)
			for i := range want.Rows {
				for j, hi := part.Span(i, want.Cols); j < hi; j++ {
					want.Set(i, j, alpha*ab.At(i, j)+beta*want.At(i, j))
				}
			}
			mattest.Small[T](t, fmt.Sprint(s, variant), mattest.Distance(want, got), float64(s[0]), s[2])
		}
	}
}

func testComplexTriangles[T linalg.Number](t *testing.T) {
	for k, s := range mattest.Sizes([][2]int{{1, 1}, {7, 1}, {19, 17}}, [2]int{129, 1}, [2]int{140, 9}) {
		for variant := 0; variant < 64; variant += 1 + k/3*12 {
			n := s[0]
			tri := linalg.Triangle[T]{View: operand[T](1, n, n, variant), Part: linalg.Part(variant>>3&2 - 1), Unit: variant&32 != 0}
			linalg.Scale(linalg.Full, tri.View, scalar.FromFloat[T](1/float64(n)))
			for i := range n {
				tri.Set(i, i, scalar.FromParts[T](2, float64(i%3)))
			}
			full := mattest.WideComplex(tri.Part, tri.View)
			for i := 0; i < n && tri.Unit; i++ {
				full.Set(i, i, 1)
			}
			b := operand[T](2, n, s[1], variant>>2)
			x := underEach(t, b, func(c *call.Call, x linalg.View[T]) { linalg.Solve(c, tri, x) })
			mattest.Rebuilds(t, b, mattest.ProductComplex(full, x))
			y := underEach(t, b, func(c *call.Call, x linalg.View[T]) { linalg.MulTriangle(c, tri, x) })
			mattest.Rebuilds(t, y, mattest.ProductComplex(full, b))
			require.Zero(t, mattest.Distance(b.H(), linalg.Clone(mattest.Begin(policy.Seq), b.H())))
		}
	}
}
