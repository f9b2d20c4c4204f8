package micro

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// twins runs a kernel in assembly and in Go on the same three buffers, and
// compares all of them, so a stray store shows. The buffers hold small integers,
// for which arithmetic is exact in any order.
func twins[T Float](t *testing.T, name string, tolerance float64, kernel func(x, y, z []T)) {
	t.Helper()
	const size = 2500
	random, portable := rand.New(rand.NewPCG(1, 2)), make([]T, 3*size)
	for i := range portable {
		portable[i] = T(random.IntN(19) - 9)
	}
	assembly := slices.Clone(portable)
	kernel(assembly[1:size], assembly[size+3:2*size], assembly[2*size+2:])
	defer isa.Use(isa.Portable)()
	kernel(portable[1:size], portable[size+3:2*size], portable[2*size+2:])
	for i, want := range portable {
		if !(math.Abs(float64(want-assembly[i])) <= tolerance) { // so that a NaN fails
			require.Failf(t, name, "element %d is %v, not %v", i, assembly[i], want)
		}
	}
}

func TestAssemblyMatchesGo(t *testing.T) {
	if isa.Active() == isa.Portable {
		t.Skip("this build or processor has no assembly")
	}
	for _, set := range isa.Supported() {
		t.Run(set.String(), func(t *testing.T) {
			defer isa.Use(set)()
			t.Run("float32", testTwins[float32])
			t.Run("float64", testTwins[float64])
			for n := range 40 {
				twins(t, "precise sums", 0, func(x, y, z []float64) {
					Divide(z[:n], 7)
					AddPrecisely(x[:n], y, 0.1, z)
					clear(y[:n])
					AddPrecisely(x[:n], y, -0.3, z)
				})
			}
		})
	}
}

func testTwins[T Float](t *testing.T) {
	const stride = 139
	w := TileCols[T]()
	for n := 1; n < stride; n += 1 + n/70*10 {
		twins(t, "elementwise", 0, func(x, y, z []T) {
			Scale(x[:n], 3)
			Swap(x[:n], y)
			z[0] = AddAbs(y, x[:n])
			Divide(y[:n], 7)
			x[n/2], x[n-1] = T(math.NaN()), -T(n)
			z[1], x[n/2] = MaxAbs(x[:n]), 0
		})
		twins(t, "pairwise", 0, func(x, y, z []T) {
			Shift(y[:n], 0.5)
			ScaleEach(z[:n], y)
			DivideEach(x[:n], y)
			for i := range n {
				y[i] = 3 + T(int(1)<<(i%3))
			}
			x[n], x[n+1] = PoleSums(z[:n], y, 3)
		})
		for rows := 1; rows <= 9; rows++ {
			twins(t, "rows", 0, func(x, y, z []T) {
				DotRows(z[:rows], 2, x, stride, y[:n])
				AddRows(z[20:20+n], 2, x, stride, y[:rows])
				DotAddRows(z[200:200+rows], z[300:], x, stride, y[:n], y[100:])
			})
			twins(t, "copies", 0, func(x, y, z []T) {
				Pack(rows, n, y, x, stride)
				Transpose(rows, n, z, 11, x, stride)
			})
			twins(t, "strip", 0, func(x, y, z []T) {
				k := 1 + (n+rows)%11
				Strip(min(rows, StripRows), n, k, 2, x, stride, 1, y, stride, w, T(n%3), z, stride)
				Strip(min(rows, StripRows), n, k, -1, x, 1, 7, y, w, k*w, 1, z[500:], stride)
			})
		}
	}
	for variant := range 36 {
		e, n := Elimination(variant%3), 1+variant/3
		m := n
		if e == QR {
			m += n % 3
		}
		twins(t, "lanes", 1e5*scalar.Epsilon[T](), func(x, y, z []T) {
			lanes := Lanes[T]()
			for i := range m {
				large := n - 1 - i%n
				if e != LU {
					large = i % n
				}
				x[(i*n+large)*lanes] += 100
				x[i*n*lanes+1] = 0
			}
			for i := 0; i < n && e == Cholesky; i++ {
				for j := range i {
					x[(i*n+j)*lanes] = x[(j*n+i)*lanes] * T(n%2)
				}
			}
			x[2], y[3] = T(math.Inf(1)), T(math.NaN())
			z[0] = T(SolveLanes(e, m, n, x, y, y[1000:], x, 1e-6) & 15)
			require.Equal(t, T(1), z[0])
			for i := range n {
				z[1+i], z[100+i] = y[i*lanes], y[1000+i*lanes]
			}
			clear(x[:m*n*lanes])
			clear(y)
		})
	}
}

func TestMirrorsSeesEveryElement(t *testing.T) {
	testMirrors[float32](t)
	testMirrors[float64](t)
	testMirrors[complex64](t)
}

func testMirrors[T Number](t *testing.T) {
	const rows, cols, stride = 35, 10, 37
	a, b := make([]T, rows*stride), make([]T, cols*stride)
	for k := range rows * cols {
		v := scalar.FromParts[T](float64(k), 1)
		a[k/cols*stride+k%cols], b[k%cols*stride+k/cols] = v, scalar.Conj(v)
	}
	require.True(t, Mirrors(rows, cols, a, b, stride))
	for k := range a {
		a[k]++
		require.Equal(t, k%stride >= cols, Mirrors(rows, cols, a, b, stride), k)
		a[k]--
	}
}
