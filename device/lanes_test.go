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
		for _, k := range []int{0, 1, 5, 31, 40} {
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
				return [4]int{from(k % width), from(rank - k), from(rank + k), from(rank ^ k)}
			}), got)
		}
	}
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
		return matches{[]uint32{0b01001001, 0b10010010, 0b00100100}[i%8%3], 1 << (i % 8), true, false}
	}), got)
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
