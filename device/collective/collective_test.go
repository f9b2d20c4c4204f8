package collective_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func oneBlock(threads int) device.Shape {
	return device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: threads}}
}

func perThread[T any](t *testing.T, threads int, kernel func(*device.Thread) T) []T {
	t.Helper()
	out := make([]T, threads)
	require.NoError(t, device.Default().LaunchThreads(oneBlock(threads), func(th *device.Thread) { out[th.ID()] = kernel(th) }))
	return out
}

func inBlock(t *testing.T, kernel func(*device.Block)) {
	t.Helper()
	require.NoError(t, device.Default().Launch(oneBlock(1), kernel))
}

var concat = op.Func("identity", func(a, b string) string { return a + b })

func TestReduceAndScanKeepOperandOrder(t *testing.T) {
	for _, n := range []int{1, 31, 33, 100} {
		words := testkit.Make(n, func(i int) string { return fmt.Sprint(i, " ") })
		want := func(width int) [][4]string {
			return testkit.Make(n, func(i int) [4]string {
				lo := i / width * width
				all := strings.Join(words[lo:min(lo+width, n)], "")
				return [4]string{all, strings.Join(words[lo:i+1], ""), ">" + strings.Join(words[lo:i], ""), ">" + all}
			})
		}
		require.Equal(t, want(n), perThread(t, n, func(th *device.Thread) [4]string {
			v := words[th.ID()]
			prefix, total := collective.BlockExclusiveScan(th, v, ">", concat)
			return [4]string{collective.BlockReduce(th, v, concat), collective.BlockInclusiveScan(th, v, concat), prefix, total}
		}))
		for _, width := range []int{4, 32} {
			require.Equal(t, want(width), perThread(t, n, func(th *device.Thread) [4]string {
				tile, v := th.Tile(width), words[th.ID()]
				prefix, total := collective.WarpExclusiveScan(tile, v, ">", concat)
				return [4]string{collective.WarpReduce(tile, v, concat), collective.WarpInclusiveScan(tile, v, concat), prefix, total}
			}))
		}
	}
}

func TestBlockFormAtAnyLength(t *testing.T) {
	for _, n := range []int{0, 1, 9, 30_000} {
		inclusive, exclusive := slices.Repeat([]int32{1}, n), slices.Repeat([]int32{1}, n)
		var sum, total int32
		inBlock(t, func(b *device.Block) {
			sum = collective.Reduce(b, inclusive, op.Sum[int32]())
			collective.InclusiveScan(b, inclusive, op.Sum[int32]())
			total = collective.ExclusiveScan(b, exclusive, 5, op.Sum[int32]())
		})
		require.Equal(t, []int32{int32(n), int32(n + 5)}, []int32{sum, total})
		testkit.Identical(t, testkit.Make(n, func(i int) int32 { return int32(i + 1) }), inclusive)
		testkit.Identical(t, testkit.Make(n, func(i int) int32 { return int32(i + 5) }), exclusive)
	}
}

func TestBothFormsGiveTheSameBits(t *testing.T) {
	values, sum := testkit.Numbers[float32](testkit.NewSource(1), 200), op.Sum[float32]()
	scanned, reduced := slices.Clone(values), make([]float32, 200)
	require.NoError(t, device.Default().Launch(oneBlock(200), func(b *device.Block) {
		collective.InclusiveScan(b, scanned, sum)
		for w := range b.Warps() {
			copy(reduced[w.Lo:w.Hi], slices.Repeat([]float32{collective.Reduce(b, values[w.Lo:w.Hi], sum)}, 32))
		}
	}))
	testkit.Same(t, scanned, perThread(t, 200, func(th *device.Thread) float32 { return collective.BlockInclusiveScan(th, values[th.ID()], sum) }))
	testkit.Same(t, reduced, perThread(t, 200, func(th *device.Thread) float32 {
		return collective.WarpReduce(th.Warp(device.FullMask), values[th.ID()], sum)
	}))
}

func TestSortsAreStable(t *testing.T) {
	const n = 64
	keys := testkit.Small[float64](testkit.NewSource(2), n, 5)
	keys[40], keys[3] = math.NaN(), math.Copysign(0, -1)
	order := func(width int) (ids []int) {
		for part := range slices.Chunk(testkit.Make(n, func(i int) int { return i }), width) {
			slices.SortStableFunc(part, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
			ids = append(ids, part...)
		}
		return ids
	}
	require.Equal(t, order(n), perThread(t, n, func(th *device.Thread) int {
		key, id := collective.BlockSortPairs(th, keys[th.ID()], th.ID())
		assert.Zero(t, cmp.Compare(key, collective.BlockSort(th, keys[th.ID()])))
		return id
	}))
	require.Equal(t, order(32), perThread(t, n, func(th *device.Thread) int {
		warp := th.Warp(device.FullMask)
		key, id := collective.WarpSortPairs(warp, keys[th.ID()], th.ID())
		assert.Zero(t, cmp.Compare(key, collective.WarpSort(warp, keys[th.ID()])))
		return id
	}))
	sorted, ids := slices.Clone(keys), order(1)
	inBlock(t, func(b *device.Block) { collective.SortPairs(b, sorted, ids) })
	require.Equal(t, order(n), ids)
	testkit.Identical(t, testkit.Make(n, func(i int) float64 { return keys[ids[i]] }), sorted)
}

func TestHistograms(t *testing.T) {
	got := perThread(t, 40, func(th *device.Thread) [2][3]int32 {
		counts := device.Shared[int32](th, 0, 9).Slice()
		block, warp := counts[:3], counts[3+3*th.WarpID():][:3]
		collective.BlockHistogram(th, block, 0)
		collective.BlockHistogram(th, block, th.ID()%5-1)
		collective.WarpHistogram(th.Warp(device.FullMask), warp, uint8(th.Lane()/6))
		return [2][3]int32{[3]int32(block), [3]int32(warp)}
	})
	require.Equal(t, [2][3]int32{{8, 8, 8}, {6, 6, 6}}, got[0])
	require.Equal(t, [2][3]int32{{8, 8, 8}, {6, 2, 0}}, got[39])
}

func TestBadArgumentsEndTheLaunch(t *testing.T) {
	for words, kernel := range map[string]func(*device.Thread){
		"collective.Reduce":  func(th *device.Thread) { collective.BlockReduce(th, 1, op.Op[int]{}) },
		"len(keys) is 2":     func(th *device.Thread) { collective.SortPairs(th, []int{1, 2}, []int{1}) },
		"too narrow for 200": func(th *device.Thread) { collective.BlockHistogram(th, make([]int8, 1), 0) },
	} {
		testkit.Invalid(t, device.Default().LaunchThreads(oneBlock(200), kernel), words, "block (0, 0, 0)")
	}
}

func ExampleBlockExclusiveScan() {
	lengths := []int{3, 1, 7, 0, 4, 1, 6, 3}
	offsets := make([]int, len(lengths))
	shape := device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: len(lengths)}}
	err := device.Default().LaunchThreads(shape, func(t *device.Thread) {
		offsets[t.ID()], _ = collective.BlockExclusiveScan(t, lengths[t.ID()], 0, op.Sum[int]())
	})
	fmt.Println(offsets, err)
	// Output: [0 3 4 11 11 15 16 22] <nil>
}
