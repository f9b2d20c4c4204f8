package cuda

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// ShrinkPortions makes a sort launch few tiles at a time until the test, which must not be parallel, ends.
func ShrinkPortions(t *testing.T, tiles int) {
	replace(t, &portionTiles, tiles)
}

// ClaimUnknownCapability makes g compile for a compute capability that NVRTC does not know.
func ClaimUnknownCapability(g *GPU) { g.properties.Major, g.properties.Minor = 7, 9 }

// ForgetModules empties g's cache of kernels.
func ForgetModules(g *GPU) { g.modules.clear() }

func TestEdgesBinAsTheCPUDoes(t *testing.T) {
	checkEdges[int32](t)
	checkEdges[uint32](t)
	checkEdges[int64](t)
	checkEdges[uint64](t)
	checkEdges[float32](t)
	checkEdges[float64](t)
}

func checkEdges[T op.Real](t *testing.T) {
	const bins = 7
	for _, r := range [][2]float64{{0, 12}, {-0.3, 0.7}, {-1e19, 2e19}, {-math.MaxFloat64, math.MaxFloat64}, {1e30, 1e31}, {0, 1e-320}} {
		least := edges[T](t.Context(), r[0], r[1], bins)
		src := testkit.Awkward[T](testkit.NewSource(1), 50)
		for _, edge := range least {
			src = append(src, edge, edge-1, T(math.Nextafter(float64(edge), 0)), T(math.Nextafter32(float32(edge), 0)))
		}
		want, got := make([]int, bins), make([]int, bins)
		require.NoError(t, reduce.Histogram(policy.Seq, want, src, r[0], r[1]))
		for _, x := range src {
			passed := 0
			for passed < len(least) && least[passed] <= x {
				passed++
			}
			if 0 < passed && passed <= bins {
				got[passed-1]++
			}
		}
		require.Equal(t, want, got, "%T on %v", T(0), r)
	}
}

func TestQuickEdgesAreExact(t *testing.T) {
	checkQuickEdges[int32](t)
	checkQuickEdges[uint64](t)
	checkQuickEdges[float32](t)
	checkQuickEdges[float64](t)
}

func checkQuickEdges[T op.Real](t *testing.T) {
	source, settled := testkit.NewSource(1), 0
	for range 300 {
		scale, bins := math.Ldexp(testkit.Pick(source, 1, 0.1, 3), source.IntN(120)-60), 1+source.IntN(40)
		lo := scale * float64(source.IntN(200)-100)
		hi := lo + scale*float64(1+source.IntN(100))
		exactly := exactEdges[T](lo, hi, bins)
		for k := range bins + 1 {
			if got, sure := quickEdge[T](lo, hi, float64(k), float64(bins)); sure {
				if want, exists := exactly(k); !exists || got != want {
					t.Fatalf("edge %d of %d on [%v, %v) is %v, want %T %[6]v", k, bins, lo, hi, got, want)
				}
				settled++
			}
		}
	}
	require.Greater(t, settled, 1000)
}

func TestSizeClassesWasteLittle(t *testing.T) {
	for bytes := 0; bytes < 1<<30; bytes += bytes/7 + 1 {
		require.GreaterOrEqual(t, sizeClass(bytes), max(bytes, 1))
		require.LessOrEqual(t, sizeClass(bytes), bytes+max(bytes/16, 512))
	}
}

func TestSplitRowsBoundsEveryRow(t *testing.T) {
	lengths := make([]int, 100_000)
	lengths[5], lengths[6], lengths[99_999] = 70_000, 1, 129
	offsets := []int{0}
	for _, n := range lengths {
		offsets = append(offsets, offsets[len(offsets)-1]+n)
	}
	sums := slices.Repeat([]int{1}, offsets[len(lengths)])
	for _, level := range splitRows(offsets) {
		next := make([]int, len(level)-1)
		for i := range next {
			require.LessOrEqual(t, level[i+1]-level[i], 128<<logLanesFor(len(next), len(sums)))
			for _, x := range sums[level[i]:level[i+1]] {
				next[i] += x
			}
		}
		sums = next
	}
	require.Equal(t, lengths, sums)
}
