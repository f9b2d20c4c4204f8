package linalg_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

// underEach runs f on a copy of x under every policy, and returns the one result.
func underEach[T linalg.Number](t *testing.T, x linalg.View[T], f func(*call.Call, linalg.View[T])) (result linalg.View[T]) {
	t.Helper()
	for i, p := range mattest.Policies() {
		c, got := mattest.Begin(p), mattest.Clone(x)
		f(c, got)
		require.NoError(t, c.Err())
		if i == 0 {
			result = got
		}
		mattest.SameBits(t, result.Data, got.Data)
	}
	return result
}

func TestMul(t *testing.T) {
	t.Run("float32", testMul[float32])
	t.Run("float64", testMul[float64])
}

func testMul[T linalg.Float](t *testing.T) {
	shapes := mattest.Sizes([][3]int{{0, 3, 2}, {3, 2, 0}, {1, 1, 1}, {1, 9, 5}, {9, 1, 5}, {5, 7, 1}, {6, 8, 4}, {13, 17, 9}, {25, 33, 35}},
		[3]int{140, 131, 257}, [3]int{1033, 37, 70}, [3]int{20, 513, 260}, [3]int{1100, 1, 600}, [3]int{13, 11, 17000})
	for _, s := range shapes {
		m, n, k := s[0], s[1], s[2]
		for layout := range 8 {
			a, b := mattest.Random[T](1, m, k, layout&1 != 0), mattest.Random[T](2, k, n, layout&2 != 0)
			ab := mattest.Product(a, b)
			for part := linalg.Lower; part <= linalg.Upper; part++ {
				beta, before := T((layout+int(part)+1)%3)/2, mattest.Random[T](3, m, n, layout&4 != 0)
				if beta == 0 {
					linalg.Scale(part, before, T(math.NaN()))
				}
				got := underEach(t, before, func(c *call.Call, x linalg.View[T]) { linalg.MulPart(c, part, x, -2, a, b, beta) })
				worst := 0.0
				for i := range m {
					for j, hi := part.Span(i, n); j < hi; j++ {
						want := -2 * ab.At(i, j)
						if beta != 0 {
							want += float64(beta * before.At(i, j))
						}
						worst = max(worst, math.Abs(want-float64(got.At(i, j))))
						got.Set(i, j, before.At(i, j))
					}
				}
				mattest.Small[T](t, fmt.Sprint(s, layout, part), worst, 1, k)
				mattest.SameBits(t, before.Data, got.Data)
			}
		}
	}
}

func TestTriangles(t *testing.T) {
	t.Run("float32", testTriangles[float32])
	t.Run("float64", testTriangles[float64])
}

func testTriangles[T linalg.Float](t *testing.T) {
	for _, s := range mattest.Sizes([][2]int{{0, 1}, {1, 1}, {6, 3}, {7, 1}, {19, 17}}, [2]int{129, 1}, [2]int{200, 260}) {
		for variant := range 16 {
			n := s[0]
			tri := linalg.Triangle[T]{View: mattest.Random[T](1, n, n, variant&1 != 0), Part: linalg.Part(variant&2 - 1), Unit: variant&4 != 0}
			linalg.Scale(linalg.Full, tri.View, 1/T(n+1))
			full := mattest.Wide(tri.Part, tri.View)
			linalg.Scale(tri.Part.T(), tri.View, T(math.NaN()))
			for i := range n {
				if full.Set(i, i, 1); !tri.Unit {
					full.Set(i, i, float64(2+i%3))
					tri.Set(i, i, T(2+i%3))
				}
			}
			b := mattest.Random[T](2, n, s[1], variant&8 != 0)
			x := underEach(t, b, func(c *call.Call, x linalg.View[T]) { linalg.Solve(c, tri, x) })
			mattest.Rebuilds(t, b, mattest.Product(full, x))
			y := underEach(t, b, func(c *call.Call, x linalg.View[T]) { linalg.MulTriangle(c, tri, x) })
			mattest.Rebuilds(t, y, mattest.Product(full, b))
		}
	}
}

func TestSmallWorkAllocatesNothing(t *testing.T) {
	p := policy.Seq.WithScratch(new(policy.Scratch))
	a, x := mattest.Random[float64](1, 70, 70, true), mattest.Random[float64](2, 70, 70, false)
	require.Zero(t, testing.AllocsPerRun(3, func() {
		c, _ := call.Begin(p, "test") // a nil c would panic
		linalg.RankK(c, linalg.Upper, x, 1, a, 0)
		linalg.Solve(c, a.Upper(), x.T())
		linalg.Mul(c, x.ColRange(0, 1), 1, a, a.ColRange(0, 1), 0)
	}))
}
