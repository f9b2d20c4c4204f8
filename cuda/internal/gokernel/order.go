package gokernel

import "github.com/godpp/godpp/device"

// An Order maps the bits of numbers to keys that compare as cmp.Compare does, so a NaN is 0.
type Order[U Unit] struct {
	Sign     U // the sign bit, or 0 for unsigned integers
	Infinity U // its bits, or 0 for integers
	ZeroGap  U // 1 puts -0 below +0
}

// Key returns the key of x.
func (o Order[U]) Key(x U) U {
	if o.Infinity == 0 {
		return x ^ o.Sign
	}
	magnitude := x &^ o.Sign
	key := ^o.Infinity + magnitude
	if x != magnitude {
		key = ^o.Infinity - o.ZeroGap - magnitude
	}
	if magnitude > o.Infinity {
		key = 0
	}
	return key
}

// Bits undoes Key.
func (o Order[U]) Bits(key U) U {
	switch zero := ^o.Infinity; {
	case o.Infinity == 0:
		return key ^ o.Sign
	case key == 0:
		return ^o.Sign
	case key >= zero:
		return key - zero
	default:
		return (zero - o.ZeroGap - key) | o.Sign
	}
}

// A Winner is the least key of some elements, and the first position that has it. For the greatest, the key's bits are inverted.
type Winner struct{ Key, At uint64 }

// Extremes finds each block's least and greatest element. A thread notes only which tile
// had its best, and the few threads that hold the block's best then look there again.
type Extremes[U Unit] struct {
	Winners [][2]Winner
	Src     []U
	Order   Order[U]
}

//godpp:compile
func (k Extremes[U]) run(t *device.Thread) {
	least, greatest, leastTile, greatestTile := ^U(0), U(0), t.BlockIdx().X, t.BlockIdx().X
	for tile := t.BlockIdx().X; tile*Threads*Many < len(k.Src); tile += len(k.Winners) {
		mine, low, high := shareIn(t, tile, len(k.Src), Many), least, greatest
		var x [Many]U
		for j := range Many {
			if mine.has(j) {
				x[j] = k.Src[mine.at(j)]
			}
		}
		for j := range Many {
			if key := k.Order.Key(x[j]); mine.has(j) {
				low, high = min(low, key), max(high, key)
			}
		}
		if low < least {
			least, leastTile = low, tile
		}
		if high > greatest {
			greatest, greatestTile = high, tile
		}
	}
	if both := [2]Winner{k.winner(t, least, 0, leastTile), k.winner(t, greatest, ^U(0), greatestTile)}; t.ID() == 0 {
		device.Global(t, k.Winners).Set(t.BlockIdx().X, both)
	}
}

func (k Extremes[U]) winner(t *device.Thread, key, invert U, tile int) Winner {
	best, at := blockMin(t, uint64(key^invert)), uint64(None)
	if mine := shareIn(t, tile, len(k.Src), Many); uint64(key^invert) == best {
		var x [Many]U
		for j := range Many {
			if mine.has(j) {
				x[j] = k.Src[mine.at(j)]
			}
		}
		for j := Many - 1; j >= 0; j-- {
			if mine.has(j) && k.Order.Key(x[j]) == key {
				at = uint64(mine.at(j))
			}
		}
	}
	return Winner{best, blockMin(t, at)}
}

// Final has one block for the least of the winners of Extremes, and one for the greatest.
type Final struct {
	Dst     []Winner
	Winners [][2]Winner
}

//godpp:compile
func (k Final) run(t *device.Thread) {
	best := Winner{None, None}
	for i := t.ID(); i < len(k.Winners); i += Threads {
		if w := k.Winners[i][t.BlockIdx().X]; w.Key < best.Key || w.Key == best.Key && w.At < best.At {
			best = w
		}
	}
	key := blockMin(t, best.Key)
	if key != best.Key {
		best.At = None
	}
	if at := blockMin(t, best.At); t.ID() == 0 {
		device.Global(t, k.Dst).Set(t.BlockIdx().X, Winner{key, at})
	}
}

// SharedBins is the most bins that a block of Histogram keeps in shared memory.
const SharedBins = 2048

// Histogram adds Src to Counts. Edges has the key at which each bin starts, and is filled up to
// a power of two with the greatest key. The last bin ends at End. A block sees fewer than 2^32 elements.
type Histogram[U Unit] struct {
	Counts     []uint64
	Src, Edges []U
	End        U
	Order      Order[U]
}

//godpp:compile
func (k Histogram[U]) run(t *device.Thread) {
	edges, counts := device.Shared[U](t, 0, SharedBins), device.Shared[uint32](t, 1, SharedBins)
	if len(k.Edges) > SharedBins {
		countBins[U, uint64, int](t, k, device.Global(t, k.Edges), device.Global(t, k.Counts))
		return
	}
	for bin := t.ID(); bin < len(k.Edges); bin += Threads {
		edges.Set(bin, k.Edges[bin])
		counts.Set(bin, 0)
	}
	t.Sync()
	countBins[U, uint32, int32](t, k, edges, counts)
	t.Sync()
	for bin := t.ID(); bin < len(k.Counts); bin += Threads {
		if count := counts.At(bin); count > 0 {
			device.AtomicAdd(device.Global(t, k.Counts).Addr(bin), uint64(count))
		}
	}
}

// countBins searches for all of a thread's items in step.
func countBins[U Unit, C uint32 | uint64, I int32 | int](t *device.Thread, k Histogram[U], edges device.Array[U], counts device.Array[C]) {
	start := edges.At(0)
	for tile := t.BlockIdx().X; tile*Threads*Some < len(k.Src); tile += t.GridDim().X {
		mine := shareIn(t, tile, len(k.Src), Some)
		var keys [Some]U
		var bins [Some]I
		for j := range Some {
			if mine.has(j) {
				keys[j] = k.Src[mine.at(j)]
			}
		}
		for j := range Some {
			keys[j] = k.Order.Key(keys[j])
		}
		for step := I(len(k.Edges) >> 1); step > 0; step >>= 1 {
			for j := range Some {
				if edges.At(int(bins[j]+step)) <= keys[j] {
					bins[j] += step
				}
			}
		}
		for j := range Some {
			if mine.has(j) && start <= keys[j] && keys[j] < k.End {
				device.AtomicAdd(counts.Addr(int(bins[j])), 1)
			}
		}
	}
}
