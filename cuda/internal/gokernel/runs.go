package gokernel

import (
	"math/bits"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/op"
)

// Ends has a bit for each element, which is set if a run ends there. The last element's is taken as set.
type Ends struct {
	Bits []uint32
	Last int
}

func (e Ends) word(w int) uint32 {
	switch {
	case w >= len(e.Bits):
		return 0
	case w == e.Last/32:
		return e.Bits[w] | 1<<(e.Last%32)
	}
	return e.Bits[w]
}

// CountEnds gives each thread a word of Ends, and counts the bits of each warp.
type CountEnds struct {
	Counts []int64
	Ends   Ends
}

//godpp:compile
func (k CountEnds) run(t *device.Thread) {
	count := collective.WarpReduce(t.Warp(device.FullMask), int32(bits.OnesCount32(k.Ends.word(t.GlobalID()))), op.Sum[int32]())
	if warp := t.GlobalID() / 32; t.Lane() == 0 && warp < len(k.Counts) {
		device.Global(t, k.Counts).Set(warp, int64(count))
	}
}

// ListEnds writes 0, and then the offset after each run. Before is the exclusive sum of the counts of CountEnds.
type ListEnds[I Unit] struct {
	Offsets []I
	Before  []int64
	Ends    Ends
}

//godpp:compile
func (k ListEnds[I]) run(t *device.Thread) {
	w, offsets := t.GlobalID(), device.Global(t, k.Offsets)
	word := k.Ends.word(w)
	at, _ := collective.WarpExclusiveScan(t.Warp(device.FullMask), int32(bits.OnesCount32(word)), 1, op.Sum[int32]())
	for ; word != 0; word, at = word&(word-1), at+1 {
		offsets.Set(int(k.Before[w/32])+int(at), I(32*w+bits.TrailingZeros32(word)+1))
	}
	if w == 0 {
		offsets.Set(0, 0)
	}
}

// Lengths gives the length of each segment.
type Lengths[I Unit] struct {
	Dst     []I
	Offsets []int64
}

//godpp:compile
func (k Lengths[I]) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Dst) {
		device.Global(t, k.Dst).Set(i, I(k.Offsets[i+1]-k.Offsets[i]))
	}
}

// Segments is the load-balancing search: each block takes an equal tile of the units, however the segments' lengths vary.
type Segments struct {
	Offsets []int64 // in elements
	Firsts  []int64 // the segment in which each tile starts, and then the last that is not empty
	Units   int
	Tile    int
}

// total returns the number of units.
func (s Segments) total() int { return int(s.Offsets[len(s.Offsets)-1]) * s.Units }

// of returns the segment of each of a thread's items. It searches for all of them in step.
func (s Segments) of(t *device.Thread, mine share) (segments [Few]int) {
	first := int(s.Firsts[t.BlockIdx().X])
	for j := range Few {
		segments[j] = first
	}
	for n := int(s.Firsts[t.BlockIdx().X+1]) - first + 1; n > 1; n -= n >> 1 {
		for j := range Few {
			if middle := segments[j] + n>>1; int(s.Offsets[middle])*s.Units <= mine.at(j) {
				segments[j] = middle
			}
		}
	}
	return segments
}

// Locate fills in Firsts.
type Locate struct{ Segments Segments }

//godpp:compile
func (k Locate) run(t *device.Thread) {
	s, tile := k.Segments, t.GlobalID()
	if tile >= len(s.Firsts) {
		return
	}
	unit, segment := min(tile*s.Tile, s.total()-1), 0
	for n := len(s.Offsets) - 1; n > 1; n -= n >> 1 {
		if middle := segment + n>>1; int(s.Offsets[middle])*s.Units <= unit {
			segment = middle
		}
	}
	device.Global(t, s.Firsts).Set(tile, int64(segment))
}

// Expand fills each segment of Dst with its element of Src, or if there is no Src, with its number.
type Expand[U Unit] struct {
	Dst, Src []U
	Segments Segments
}

//godpp:compile
func (k Expand[U]) run(t *device.Thread) {
	mine := shareOf(t, len(k.Dst), Few)
	segments := k.Segments.of(t, mine)
	var x [Few]U
	for j := range Few {
		if x[j] = U(segments[j]); len(k.Src) > 0 {
			_, unit := divide(mine.at(j), k.Segments.Units)
			x[j] = k.Src[segments[j]*k.Segments.Units+unit]
		}
	}
	for j := range Few {
		if mine.has(j) {
			device.Global(t, k.Dst).Set(mine.at(j), x[j])
		}
	}
}

// CopyBatch copies each segment s from Memory[From[s]:] to Memory[To[s]:]. They have N units in all.
type CopyBatch[U Unit] struct {
	Memory   []U
	To, From []int64
	Segments Segments
	N        int
}

//godpp:compile
func (k CopyBatch[U]) run(t *device.Thread) {
	mine, memory := shareOf(t, k.N, Many), device.Global(t, k.Memory)
	s := k.Segments.Firsts[t.BlockIdx().X]
	start, end, to, from := int(k.Segments.Offsets[s]), int(k.Segments.Offsets[s+1]), int(k.To[s]), int(k.From[s])
	if end < min((t.BlockIdx().X+1)*Threads*Many, k.N) {
		for part := mine; part.has(0) && part.first < mine.at(Many); part = (share{part.at(Few), part.left - Few*Threads}) {
			k.copyMixed(t, part)
		}
		return
	}
	var x [Many]U
	for j := range Many {
		if mine.has(j) {
			x[j] = memory.At(from - start + mine.at(j))
		}
	}
	for j := range Many {
		if mine.has(j) {
			memory.Set(to-start+mine.at(j), x[j])
		}
	}
}

// copyMixed copies a few items of a tile that has more than one segment.
func (k CopyBatch[U]) copyMixed(t *device.Thread, mine share) {
	memory := device.Global(t, k.Memory)
	for j, s := range k.Segments.of(t, mine) {
		if rank := mine.at(j) - int(k.Segments.Offsets[s]); mine.has(j) {
			memory.Set(int(k.To[s])+rank, memory.At(int(k.From[s])+rank))
		}
	}
}
