package gokernel

import (
	"math"

	"github.com/godpp/godpp/device"
)

// FindOffsets sets Offsets[g] to the number of elements of Sorted that are below g.
type FindOffsets struct {
	Offsets []int64
	Sorted  []uint32
}

//godpp:compile
func (k FindOffsets) run(t *device.Thread) {
	if group := t.GlobalID(); group < len(k.Offsets) {
		lo, hi := 0, len(k.Sorted)
		for lo < hi {
			if middle := (lo + hi) >> 1; int(k.Sorted[middle]) < group {
				lo = middle + 1
			} else {
				hi = middle
			}
		}
		device.Global(t, k.Offsets).Set(group, int64(lo))
	}
}

// MomentTile is the number of rows that a warp of SumTiles takes.
const MomentTile = 1024

// A Cell has a sum of terms as Sum+Residue. For a variance the terms are the squares of what Distances sums.
type Cell struct{ Sum, Residue, Distances float64 }

func (c Cell) plus(other Cell) Cell {
	sum := c.Sum + other.Sum
	rounded := sum - c.Sum
	lost := (c.Sum - (sum - rounded)) + (other.Sum - rounded)
	return Cell{sum, c.Residue + (other.Residue + lost), c.Distances + other.Distances}
}

// across returns the sum of the cells of so many neighbouring lanes to the first of them. The whole warp calls it.
func (c Cell) across(t *device.Thread, lanes int) Cell {
	w := t.Warp(device.FullMask)
	for step := 1; step < lanes; step *= 2 {
		c = c.plus(Cell{device.ShuffleXor(w, c.Sum, step), device.ShuffleXor(w, c.Residue, step), device.ShuffleXor(w, c.Distances, step)})
	}
	return c
}

// Terms are what a mean sums, or with Centers, a variance. They are multiplied by Scale. Values are in the order of their groups.
type Terms struct {
	Values  Numbers
	Centers []float64 // of the groups
	Scale   float64
}

func (x Terms) at(row, group int) Cell {
	high, low := x.Values.parts(row)
	if len(x.Centers) == 0 {
		return Cell{float64(high * x.Scale), low, 0} // only floats overflow, so low needs no scale
	}
	distance := float64((high - x.Centers[group] + low) * x.Scale)
	return Cell{float64(distance * distance), 0, distance}
}

// SumTiles has a warp for each tile of rows, and sums those that lie within one group.
type SumTiles struct {
	Tiles  []Cell
	Groups []uint32 // of the rows
	Terms  Terms
}

//godpp:compile
func (k SumTiles) run(t *device.Thread) {
	tile := t.GlobalID() / 32
	lo, hi := tile*MomentTile, (tile+1)*MomentTile
	if tile >= len(k.Tiles) || k.Groups[lo] != k.Groups[hi-1] {
		return
	}
	var sum Cell
	for row := lo + t.Lane(); row < hi; row += 32 {
		sum = sum.plus(k.Terms.at(row, int(k.Groups[lo])))
	}
	if sum = sum.across(t, 32); t.Lane() == 0 {
		device.Global(t, k.Tiles).Set(tile, sum)
	}
}

// Moments gives each group Lanes threads, a power of two up to 32, for its whole Tiles and its other rows.
// With a Scale of 1, a group that overflows gets NaN, and sets Overflowed. With another, it writes only where Dst is NaN.
type Moments struct {
	Dst        []float64
	Overflowed []uint32
	Tiles      []Cell
	Offsets    []int64
	Terms      Terms
	Lanes      int
}

//godpp:compile
func (k Moments) run(t *device.Thread) {
	group, lane := divide(t.GlobalID(), k.Lanes)
	lo, hi := int(k.Offsets[min(group, len(k.Dst))]), int(k.Offsets[min(group+1, len(k.Dst))])
	firstTile := (lo + MomentTile - 1) / MomentTile
	tiles := max(hi/MomentTile-firstTile, 0)
	var sum Cell
	for tile := lane; tile < tiles; tile += k.Lanes {
		sum = sum.plus(k.Tiles[firstTile+tile])
	}
	for rest := lo + lane; rest < hi-tiles*MomentTile; rest += k.Lanes {
		row := rest
		if rest >= firstTile*MomentTile {
			row += tiles * MomentTile
		}
		sum = sum.plus(k.Terms.at(row, group))
	}
	if sum = sum.across(t, k.Lanes); lane != 0 || group >= len(k.Dst) {
		return
	}
	dst := device.Global(t, k.Dst)
	x, overflowed := k.finish(sum, group, float64(hi-lo))
	if k.Terms.Scale == 1 && overflowed {
		x = math.NaN()
		device.AtomicOr(device.Global(t, k.Overflowed).Addr(0), 1)
	}
	if k.Terms.Scale == 1 || math.IsNaN(dst.At(group)) {
		dst.Set(group, x)
	}
}

func (k Moments) finish(c Cell, group int, count float64) (x float64, overflowed bool) {
	isMean, scale := len(k.Terms.Centers) == 0, k.Terms.Scale
	overflowed = !(math.Abs(c.Sum+c.Residue) <= math.MaxFloat64)
	switch {
	case isMean && overflowed:
		return c.Sum, true
	case isMean:
		mean := c.Sum / count
		return (mean + (math.FMA(-mean, count, c.Sum)+c.Residue)/count) / scale, false
	case count < 2 || !(math.Abs(k.Terms.Centers[group]) <= math.MaxFloat64):
		return math.NaN(), false
	case overflowed:
		return math.Inf(1), true
	default: // the distances take out what the mean's rounding put in, which can be nearly all of the sum
		shift := c.Distances / count
		rest := math.FMA(-shift, count, c.Distances)
		squares := math.FMA(-shift, c.Distances, c.Sum) + math.FMA(-shift, rest, c.Residue)
		return max(squares, 0) / (count - 1) / (scale * scale), false
	}
}
