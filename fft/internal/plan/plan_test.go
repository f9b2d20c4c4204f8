package plan

import (
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func forgetTables() {
	cache.Lock()
	defer cache.Unlock()
	cache.entries = nil
}

func shrinkTiles(t *testing.T) {
	cached, tile, worker, shared := cachedBytes, tileNumbers, workerNumbers, sharedNumbers
	cachedBytes, tileNumbers, workerNumbers, sharedNumbers = 512, 32, 32, 1500
	forgetTables()
	t.Cleanup(forgetTables)
	t.Cleanup(func() { cachedBytes, tileNumbers, workerNumbers, sharedNumbers = cached, tile, worker, shared })
}

func noise[F Float](n int) []F {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	return testkit.Make(n, func(int) F { return F(random.NormFloat64()) })
}

// A pair is an unevaluated sum, which has twice the digits of a float64.
type pair struct{ high, low float64 }

func (s *pair) addProduct(x float64, y pair) {
	product := float64(x * y.high)
	sum := s.high + product
	carried := sum - s.high
	s.low += (s.high - (sum - carried)) + (product - carried) + math.FMA(x, y.high, -product) + x*y.low
	s.high = sum
}

// exactRoots returns the cosines and sines of -2πk/n, from a Taylor series in 200 bits.
func exactRoots(n int) (cos, sin []pair) {
	number := func() *big.Float { return new(big.Float).SetPrec(200) }
	angle, _ := number().SetString("-6.283185307179586476925286766559005768394338798750211641949889184615")
	angle.Quo(angle, big.NewFloat(float64(n)))
	step, term := [2]*big.Float{number(), number()}, number().SetInt64(1)
	for i := range 120 {
		step[i%2].Add(step[i%2], term)
		term.Mul(term, angle).Quo(term, big.NewFloat(float64((i+1)*(1-i%2*2))))
	}
	toPair := func(x *big.Float) (p pair) {
		p.high, _ = x.Float64()
		p.low, _ = number().Sub(x, big.NewFloat(p.high)).Float64()
		return p
	}
	for re, im := number().SetInt64(1), number(); len(cos) < n; {
		cos, sin = append(cos, toPair(re)), append(sin, toPair(im))
		re, im = number().Sub(number().Mul(re, step[0]), number().Mul(im, step[1])), number().Add(number().Mul(re, step[1]), number().Mul(im, step[0]))
	}
	return cos, sin
}

// requireAccurate compares up to about 100 frequencies with the definition, in twice the precision.
func requireAccurate[F Float](t *testing.T, cos, sin []pair, sign float64, got, src []F) {
	n, epsilon := len(cos), map[int]float64{4: 0x1p-23, 8: 0x1p-52}[raw.SizeOf[F]()]
	var difference, norm float64
	for k := 0; k < n; k += 1 + n/50&^1 {
		var re, im pair
		for j, at := 0, 0; j < n; j, at = j+1, (at+k)%n {
			x, y := float64(src[2*j]), float64(src[2*j+1])
			re.addProduct(x, cos[at])
			re.addProduct(-sign*y, sin[at])
			im.addProduct(sign*x, sin[at])
			im.addProduct(y, cos[at])
		}
		for part, want := range [2]pair{re, im} {
			norm += want.high * want.high
			want.addProduct(-float64(got[2*k+part]), pair{high: math.Pow(float64(n), (1-sign)/2)})
			difference += (want.high + want.low) * (want.high + want.low)
		}
	}
	require.LessOrEqual(t, math.Sqrt(difference/norm), 2*epsilon*math.Log2(float64(n)), "%T, n = %d, sign %v, %v", got, n, sign, isa.Active())
}

func checkLength[F Float](t *testing.T, cos, sin []pair) {
	src := noise[F](2 * len(cos))
	for _, sign := range []float64{1, -1} {
		const guard = 32
		guarded := make([]F, len(src)+2*guard)
		got := guarded[guard:][:len(src):len(src)]
		require.NoError(t, Transform(policy.Par, Request{Count: 1, Inverse: sign < 0}, got, src, []int{len(cos)}))
		requireAccurate(t, cos, sin, sign, got, src)
		require.Equal(t, make([]F, 2*guard), slices.Concat(guarded[:guard], guarded[guard+len(src):]))
	}
}

func TestEveryKernelIsAccurate(t *testing.T) {
	lengths := []int{256, 17 * 19, 480, 512, 625, 729, 1000, 1001, 1024, 61 * 32, 2048, 2053}
	last := 40
	if !testing.Short() {
		lengths, last = append(lengths, 4096, 47*47*3, 10007, 1<<15, 3<<14), 140
	}
	for n := 1; n <= last; n++ {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		cos, sin := exactRoots(n)
		for _, set := range append(isa.Supported(), isa.Portable) {
			restore := isa.Use(set)
			checkLength[float32](t, cos, sin)
			checkLength[float64](t, cos, sin)
			restore()
		}
	}
}

// byDefinition transforms one axis at a time, with the plain sum.
func byDefinition(x []complex128, shape []int) []complex128 {
	stride := 1
	for _, n := range slices.Backward(shape) {
		roots := testkit.Make(n, func(k int) complex128 {
			sin, cos := math.Sincos(-2 * math.Pi * float64(k) / float64(n))
			return complex(cos, sin)
		})
		x = testkit.Make(len(x), func(i int) (sum complex128) {
			k := i / stride % n
			for j := range n {
				sum += x[i+(j-k)*stride] * roots[j*k%n]
			}
			return sum
		})
		stride *= n
	}
	return x
}

func requireNear[F Float](t *testing.T, want []float64, got []F, what ...any) {
	require.Len(t, got, len(want))
	tolerance := map[int]float64{4: 1e-5, 8: 1e-13}[raw.SizeOf[F]()] * max(slices.Max(want), -slices.Min(want))
	for i, x := range got {
		if !(math.Abs(want[i]-float64(x)) <= tolerance) {
			require.Fail(t, "wrong result", "%T, %v: float %d is %v, not %v", got, what, i, x, want[i])
		}
	}
}

func convert[F Float](xs []float64) []F {
	return testkit.Make(len(xs), func(i int) F { return F(xs[i]) })
}

// checkShape transforms two arrays there and back, with the same bits under every policy.
func checkShape[F Float](t *testing.T, isReal bool, shape []int, signal, spectrum []float64) {
	for _, inverse := range []bool{false, true} {
		r, src, want := Request{Count: 2, Real: isReal, Inverse: inverse}, convert[F](signal), spectrum
		if inverse {
			src, want = convert[F](spectrum), signal
		}
		first, given := make([]F, len(want)), slices.Clone(src)
		require.NoError(t, Transform(policy.Seq, r, first, src, shape))
		requireNear(t, want, first, shape, r)
		require.Equal(t, given, src)
		for _, p := range []policy.Policy{policy.Par.WithWorkers(3), policy.Device} {
			got, from := make([]F, len(want)), src
			if !isReal {
				got = slices.Clone(src)
				from = got
			}
			require.NoError(t, Transform(p, r, got, from, shape))
			testkit.Identical(t, first, got)
		}
	}
}

func TestShapes(t *testing.T) {
	shrinkTiles(t)
	for _, shape := range [][]int{
		{1}, {2}, {3}, {4}, {6}, {67}, {134}, {255}, {600}, {1, 1}, {1, 9}, {9, 1}, {16, 31}, {7, 50}, {67, 19}, {49, 16}, {3, 10, 25}, {2, 3, 1, 4, 5},
	} {
		last, size := shape[len(shape)-1], 1
		for _, n := range shape {
			size *= n
		}
		floats := noise[float64](4 * size)
		spectrum := raw.Slice[float64](byDefinition(raw.Slice[complex128](floats), shape))
		checkShape[float32](t, false, shape, floats, spectrum)
		checkShape[float64](t, false, shape, floats, spectrum)

		var halves []complex128
		for row := range slices.Chunk(byDefinition(testkit.Make(2*size, func(i int) complex128 { return complex(floats[i], 0) }), shape), last) {
			halves = append(halves, row[:last/2+1]...)
		}
		checkShape[float32](t, true, shape, floats[:2*size], raw.Slice[float64](halves))
		checkShape[float64](t, true, shape, floats[:2*size], raw.Slice[float64](halves))
	}
}

func TestConvolutions(t *testing.T) {
	shrinkTiles(t)
	for _, lengths := range [][2]int{{1, 1}, {100, 8}, {3, 70}, {9, 9}, {200, 333}, {3000, 9}, {40, 2009}, {2500, 300}} {
		for parts := 1; parts <= 2; parts++ {
			a, b := noise[float64](parts*lengths[0]), noise[float64](parts*lengths[1] + 1)[1:]
			want := make([]float64, len(a)+len(b)-parts)
			for i, x := range a {
				for j, y := range b {
					if parts == 2 && i%2 == 1 && j%2 == 1 {
						want[i+j-2] -= x * y
					} else {
						want[i+j] += x * y
					}
				}
			}
			got, again := noise[float64](len(want)), noise[float64](len(want))
			require.NoError(t, Convolve(policy.Seq, "", parts == 1, got, a, b))
			requireNear(t, want, got, lengths, parts)
			require.NoError(t, Convolve(policy.Par.WithWorkers(3), "", parts == 1, again, a, b))
			testkit.Identical(t, got, again)
		}
	}
}

func TestStopsAtEveryLookAtTheContext(t *testing.T) {
	shrinkTiles(t)
	src := noise[float64](67 * 34)
	testkit.Interrupt(t, 40, func(p policy.Policy) ([]float64, error) {
		forgetTables()
		dst := make([]float64, 67*36)
		return dst, Transform(p, Request{Count: 1, Real: true}, dst, src, []int{67, 34})
	})
}

func cachedTables() int {
	cache.Lock()
	defer cache.Unlock()
	return len(cache.entries)
}

type tableOf int

func (t tableOf) bytes() int { return int(t) }

func TestCacheIsBoundedAndLetsGo(t *testing.T) {
	for n := range 2 * cacheTables {
		keep(key{n: -n}, tableOf(1))
	}
	require.LessOrEqual(t, cachedTables(), cacheTables)
	for n := range 5 {
		keep(key{n: -n}, tableOf(cacheBytes/2+1))
	}
	require.LessOrEqual(t, cachedTables(), 2)
	for collections := 0; cachedTables() > 0; collections++ {
		require.Less(t, collections, 1000)
		runtime.GC()
	}
}

func TestFastLength(t *testing.T) {
	next := 0
	for n := 1000; n > -2; n-- {
		rest := n
		for _, factor := range []int{2, 3, 5} {
			for rest > 0 && rest%factor == 0 {
				rest /= factor
			}
		}
		if rest == 1 && n%2 == 0 {
			next = n
		}
		require.Equal(t, next, FastLength(n))
	}
	require.Equal(t, math.MaxInt, FastLength(math.MaxInt))
}
