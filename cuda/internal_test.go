package cuda

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// ShrinkPortions makes a sort launch few tiles at a time until the test, which must not be parallel, ends.
func ShrinkPortions(t *testing.T, tiles int) {
	before := portionTiles
	portionTiles = tiles
	t.Cleanup(func() { portionTiles = before })
}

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
		least := edges[T](r[0], r[1], bins)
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

func TestSizeClassesWasteLittle(t *testing.T) {
	for bytes := 0; bytes < 1<<30; bytes += bytes/7 + 1 {
		require.GreaterOrEqual(t, sizeClass(bytes), max(bytes, 1))
		require.LessOrEqual(t, sizeClass(bytes), bytes+max(bytes/16, 512))
	}
}
