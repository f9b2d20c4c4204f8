package dense_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/scalar"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var par = policy.Par

func view[T dense.Number](m dense.Matrix[T]) linalg.View[T] {
	return linalg.RowMajor(m.Rows, m.Cols, m.Data, max(m.Stride, 1))
}

func matrix[T dense.Number](v linalg.View[T]) dense.Matrix[T] {
	return dense.Matrix[T]{Rows: v.Rows, Cols: v.Cols, Data: v.Data, Stride: v.RowStride}
}

// fill returns a strided matrix with NaN in its gaps.
func fill[T dense.Number](rows, cols int, f func(i, j int) float64) dense.Matrix[T] {
	return matrix(mattest.Fill[T](rows, cols, false, f))
}

func random[T dense.Number](seed uint64, rows, cols int) dense.Matrix[T] {
	return matrix(mattest.Random[T](seed, rows, cols, false))
}

func randomVector[T dense.Number](seed uint64, n int) []T {
	return mattest.Random[T](seed, n, 1, true).Data
}

func clone[T dense.Number](m dense.Matrix[T]) dense.Matrix[T] { return matrix(mattest.Clone(view(m))) }

// upperOnly returns a copy with zeros below the diagonal.
func upperOnly[T dense.Number](m dense.Matrix[T]) dense.Matrix[T] {
	m = clone(m)
	linalg.Scale(linalg.Lower, view(m).From(min(1, m.Rows), 0), 0)
	return m
}

// must unwraps a result. Its panic fails the test.
func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[V any](_ V, err error) error { return err }

func bothTypes(t *testing.T, narrow, wide func(*testing.T)) {
	t.Helper()
	t.Run("float32", narrow)
	t.Run("float64", wide)
}

func requireColumn(t *testing.T, err, cause error, column int) {
	t.Helper()
	require.ErrorIs(t, err, cause)
	at, ok := errors.AsType[*solver.ColumnError](err)
	require.True(t, ok, "no column in %q", err)
	require.Equal(t, column, at.Column, "%v", err)
}

// orthonormal returns a random matrix with orthonormal columns.
func orthonormal(seed uint64, rows, cols int) linalg.View[float64] {
	q := mattest.Random[float64](seed, rows, cols, true)
	for j := range cols {
		v := mat.NewVecDense(rows, q.Col(j))
		for k := range 2 * j {
			u := mat.NewVecDense(rows, q.Col(k%j))
			v.AddScaledVec(v, -mat.Dot(u, v), u)
		}
		v.ScaleVec(1/v.Norm(2), v)
	}
	return q
}

// scaleColumns returns a*diag(by).
func scaleColumns[T dense.Float](a linalg.View[T], by []T) linalg.View[float64] {
	return mattest.Fill[float64](a.Rows, len(by), false, func(i, j int) float64 { return float64(a.At(i, j)) * float64(by[j]) })
}

// A kind is a family of matrices with known singular values.
type kind struct {
	name     string
	value    func(i, n int, eps float64) float64
	fullRank bool
}

func spread(i, n int, _ float64) float64 { return 1 - 0.9*float64(i)/float64(n) }

func kinds[T dense.Float]() []kind {
	tiny := scalar.Tiny[T]() / scalar.Epsilon[T]()
	return []kind{
		{"spread", spread, true},
		{"graded", func(i, n int, eps float64) float64 { return math.Pow(eps, 0.5*float64(i)/float64(n)) }, true},
		{"steep", func(i, n int, eps float64) float64 { return math.Pow(eps, 3*float64(i)/float64(n)) }, false},
		{"clustered", func(i, n int, eps float64) float64 { return 1/float64(1+3*i/n) - float64(i)*eps/4 }, true},
		{"deficient", func(i, n int, _ float64) float64 { return float64(1 - 2*i/n) }, false},
		{"zero", func(int, int, float64) float64 { return 0 }, false},
		{"tiny", func(i, n int, _ float64) float64 { return tiny * spread(i, n, 0) }, true},
		{"huge", func(i, n int, _ float64) float64 { return spread(i, n, 0) / tiny }, true},
	}
}

// A sample is a matrix and its singular values, or if it is symmetric, its eigenvalues.
type sample[T dense.Float] struct {
	a        dense.Matrix[T]
	values   []float64
	fullRank bool
}

type symmetry int

const (
	general symmetry = iota
	definite
	indefinite
)

// eachSample tries every kind on the small shapes, and two in turn on each large one.
func eachSample[T dense.Float](t *testing.T, s symmetry, shapes [][2]int, f func(*testing.T, sample[T])) {
	t.Helper()
	for turn, shape := range shapes {
		m, n := shape[0], shape[1]
		k := min(m, n)
		u, v := orthonormal(1, m, k), orthonormal(2, n, k)
		if s != general {
			v = u
		}
		for index, kind := range kinds[T]() {
			if k > 70 && index > 0 && index != 1+turn%7 {
				continue
			}
			values := make([]float64, k)
			for i := range values {
				if values[i] = kind.value(i, k, scalar.Epsilon[T]()); s == indefinite && i%2 == 1 {
					values[i] = -values[i]
				}
			}
			whole := mattest.Product(scaleColumns(u, values), v.T())
			a := fill[T](m, n, func(i, j int) float64 {
				if s != general {
					return whole.At(min(i, j), max(i, j))
				}
				return whole.At(i, j)
			})
			t.Run(fmt.Sprintf("%s/%dx%d", kind.name, m, n), func(t *testing.T) {
				before := slices.Clone(a.Data)
				f(t, sample[T]{a, values, kind.fullRank})
				mattest.SameBits(t, before, a.Data)
			})
		}
	}
}

// squares lists orders around the edges of the leaves, vectors, strips and panels.
func squares() (shapes [][2]int) {
	for _, n := range mattest.Sizes([]int{0, 1, 2, 3, 9}, 6, 7, 8, 15, 16, 17, 23, 24, 25, 33, 63, 64, 65, 127, 128, 129, 193) {
		shapes = append(shapes, [2]int{n, n})
	}
	return shapes
}

func rectangles() [][2]int {
	return append(squares(), mattest.Sizes([][2]int{{0, 3}, {3, 0}, {1, 5}, {5, 1}, {11, 4}, {4, 11}, {10, 9}},
		[2]int{49, 48}, [2]int{31, 97}, [2]int{260, 33}, [2]int{65, 200}, [2]int{150, 130})...)
}

// requireSolves requires x to have the residual of a stable solve.
func requireSolves[T dense.Float](t *testing.T, a dense.Matrix[T], x, b linalg.View[T]) {
	t.Helper()
	mattest.Small[T](t, "solve", mattest.Distance(mattest.Product(view(a), x), b), mattest.Norm(view(a))*mattest.Norm(x), a.Rows)
}

// rightSides returns columns in the range of a.
func rightSides[T dense.Float](a dense.Matrix[T], cols int) dense.Matrix[T] {
	return fill[T](a.Rows, cols, mattest.Product(view(a), view(random[T](5, a.Cols, cols))).At)
}

func firstColumn[T dense.Float](m dense.Matrix[T]) []T {
	return mattest.Fill[T](m.Rows, 1, true, func(i, _ int) float64 { return float64(m.At(i, 0)) }).Data
}
