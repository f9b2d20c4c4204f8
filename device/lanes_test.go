package device_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func TestShuffles(t *testing.T) {
	for _, width := range []int{1, 2, 8, 32} {
		for _, k := range []int{0, 1, 5, 8, 31, 40} {
			got := perThread(t, 2, 64, func(th *device.Thread) [4]int {
				tile, v := th.Tile(width), th.GlobalID()
				return [4]int{device.Shuffle(tile, v, k), device.ShuffleUp(tile, v, k), device.ShuffleDown(tile, v, k), device.ShuffleXor(tile, v, k)}
			})
			require.Equal(t, table(128, func(i int) [4]int {
				rank := i % width
				from := func(r int) int {
					if r < 0 || r >= width {
						return i
					}
					return i - rank + r
				}
				xor := i
				if lane := i % 32; lane^k < lane-rank+width { // in this tile or an earlier one
					xor = i ^ k
				}
				return [4]int{from(k % width), from(rank - k), from(rank + k), xor}
			}), got)
		}
	}
}

func TestShuffleXorReadsAnEarlierTile(t *testing.T) {
	d, got := sanitized(t), make([]int, 32)
	require.NoError(t, d.LaunchThreads(line(1, 32), func(th *device.Thread) {
		tile := th.Warp(device.FullMask).Tile(16).Tile(8)
		if tile.Index() == 0 { // a shuffle within one tile does not involve the others
			device.ShuffleXor(tile, -1, 1)
		}
		got[th.ID()] = device.ShuffleXor(tile, th.ID(), 8)
	}))
	require.Equal(t, 1, got[9])
	require.Equal(t, table(32, func(i int) int { return i &^ 8 }), got)
	require.Empty(t, d.Findings())

	mixed := perThread(t, 1, 16, func(th *device.Thread) int { return device.ShuffleXor(th.Tile(8), th.ID(), []int{1, 8}[th.ID()%2]) })
	require.Equal(t, table(16, func(i int) int { return []int{i + 1, i &^ 8}[i%2] }), mixed)
}

func TestShuffleXorWithATileThatTakesNoPart(t *testing.T) {
	got := make([]int, 16)
	kernel := func(th *device.Thread) {
		if th.ID() >= 8 {
			got[th.ID()] = device.ShuffleXor(th.Tile(8), th.ID(), 8)
		}
		th.Sync()
	}
	require.NoError(t, withSMs(t, 1).LaunchThreads(line(1, 16), kernel))
	require.Equal(t, []int{8, 9, 10, 11, 12, 13, 14, 15}, got[8:])
	require.ErrorContains(t, sanitized(t).LaunchThreads(line(1, 16), kernel), "which takes no part")
}

func TestShuffleAnyTypeAndSource(t *testing.T) {
	got := perThread(t, 1, 32, func(th *device.Thread) string {
		return device.Shuffle(th.Warp(device.FullMask), strconv.Itoa(th.ID()), 31-th.Lane())
	})
	require.Equal(t, table(32, func(i int) string { return strconv.Itoa(31 - i) }), got)
}

func TestShuffleFromAnAbsentLaneGivesOwnValue(t *testing.T) {
	got := perThread(t, 1, 5, func(th *device.Thread) int {
		if th.ID() == 2 {
			return -1
		}
		return device.ShuffleDown(th.Warp(device.FullMask), th.ID(), 1)
	})
	require.Equal(t, []int{1, 1, -1, 4, 4}, got)
}

func TestVotes(t *testing.T) {
	type votes struct {
		ballot, inTile       uint32
		any, none, all, some bool
	}
	got := perThread(t, 1, 40, func(th *device.Thread) votes {
		w := th.Warp(device.FullMask)
		return votes{w.Ballot(th.ID()%4 == 1), th.Tile(8).Ballot(th.ID()%8 > 5), w.Any(th.Lane() == 3), w.Any(false), w.All(true), w.All(th.Lane() != 2)}
	})
	want := slices.Concat(
		slices.Repeat([]votes{{0x22222222, 0xc0, true, false, true, false}}, 32),
		slices.Repeat([]votes{{0x22, 0xc0, true, false, true, false}}, 8))
	require.Equal(t, want, got)
}

func TestDivergentBranchesMeetSeparately(t *testing.T) {
	got := perThread(t, 2, 64, func(th *device.Thread) int {
		odd, v := th.Lane()%2 == 1, th.Lane()
		mask := th.Warp(device.FullMask).Ballot(odd)
		if odd {
			v = device.Shuffle(th.Warp(mask), v, 7)
		} else {
			for flip := 2; flip < 32; flip *= 2 {
				v += device.ShuffleXor(th.Warp(^mask), v, flip)
			}
		}
		return v + 1000*device.ShuffleXor(th.Warp(device.FullMask), v, 1)
	})
	require.Equal(t, slices.Repeat([]int{7240, 240007}, 64), got)
}

func TestMatch(t *testing.T) {
	type matches struct {
		thirds, nan uint32
		same, mixed bool
	}
	got := perThread(t, 1, 16, func(th *device.Thread) matches {
		tile := th.Tile(8)
		return matches{device.MatchAny(tile, tile.Rank()%3), device.MatchAny(tile, math.NaN()), device.MatchAll(tile, tile.Index()), device.MatchAll(tile, tile.Rank() == 0)}
	})
	require.Equal(t, table(16, func(i int) matches {
		return matches{[]uint32{0b01001001, 0b10010010, 0b00100100}[i%8%3], 0xff, true, false}
	}), got)
}

// matches returns what MatchAny gives to lanes that pass the given values.
func matches[T comparable](t *testing.T, values ...T) []uint32 {
	t.Helper()
	return perThread(t, 1, len(values), func(th *device.Thread) uint32 {
		return device.MatchAny(th.Warp(device.FullMask), values[th.ID()])
	})
}

func TestMatchComparesFloatsByTheirBits(t *testing.T) {
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	quiet, signalling := math.Float32frombits(0x7fc00001), math.Float32frombits(0x7f800001)
	firstTwo := []uint32{0b11, 0b11, 0b100, 0b1000, 0b10000}
	require.Equal(t, firstTwo, matches(t, nan, nan, -nan, 0, minusZero))
	require.Equal(t, firstTwo, matches(t, quiet, quiet, signalling, 0, float32(minusZero)))
	require.Equal(t, firstTwo, matches[any](t, complex(1, nan), complex(1, nan), nil, 0.0, minusZero))

	type record struct {
		flag bool
		x    [2]float32
		name string
	}
	x := [2]float32{1, quiet}
	require.Equal(t, firstTwo, matches(t,
		record{true, x, "12"}, record{true, x, strconv.Itoa(123)[:2]}, record{true, x, "13"}, record{false, x, "12"}, record{true, [2]float32{1, signalling}, "12"}))

	require.Equal(t, []uint32{0b01, 0b01}, perThread(t, 1, 2, func(th *device.Thread) (same uint32) {
		for i, v := range []float64{nan, []float64{0, minusZero}[th.ID()]} {
			if device.MatchAll(th.Warp(device.FullMask), v) {
				same |= 1 << i
			}
		}
		return same
	}))
}

func TestWarpCollectiveSeesTheMaskedLanesInOrder(t *testing.T) {
	got := perThread(t, 1, 6, func(th *device.Thread) int {
		const mask = 0b101101
		if mask>>th.Lane()&1 == 0 {
			return -1
		}
		return device.WarpCollective(th.Warp(mask), th.ID(), slices.Reverse[[]int])
	})
	require.Equal(t, []int{5, -1, 3, 2, -1, 0}, got)
}

func TestLanesRefuseMisuse(t *testing.T) {
	d := withSMs(t, 1)
	for words, kernel := range map[string]func(*device.Thread){
		"own lane, 4, at lanes_test.go:": func(th *device.Thread) { th.Warp(0xf).Sync() },
		"size is 3":                      func(th *device.Thread) { th.Tile(3) },
		"size is 0":                      func(th *device.Thread) { th.Tile(0) },
		"size is 16":                     func(th *device.Thread) { th.Tile(8).Tile(16) },
	} {
		requireInvalid(t, d.LaunchThreads(line(1, 32), kernel), words)
	}
}
