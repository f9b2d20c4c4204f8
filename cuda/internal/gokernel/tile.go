package gokernel

import "github.com/godpp/godpp/device"

// Threads is the size of every block.
const Threads = 256

// A thread takes a few items of its block's tile, Threads apart, and loads them all before it uses
// any. One load at a time is too few to keep memory busy, and a kernel that only reads needs most.
const (
	Few  = 4
	Some = 8
	Many = 16
)

const warps = Threads / 32

// None is the position of what has not been found.
const None = 1<<64 - 1

type (
	// A Unit is a piece of an element of any type, or the bits of a number. Integers wrap, so it serves signed ones too.
	Unit interface {
		uint8 | uint16 | uint32 | uint64
	}
	// A Float is a real floating-point number.
	Float interface{ float32 | float64 }
	// A Real is an integer or a Float.
	Real interface {
		Unit | Float | int8 | int16 | int32 | int64
	}
	// A Complex is a pair of floats.
	Complex interface{ complex64 | complex128 }
	// A Number is any of those.
	Number interface{ Real | Complex }
)

// A share is a thread's items in one tile.
type share struct {
	first int
	left  int32 // from first to the end of the tile or the data
}

// shareOf returns the thread's share of its block's tile of n elements.
func shareOf(t *device.Thread, n, items int) share { return shareIn(t, t.BlockIdx().X, n, items) }

func shareIn(t *device.Thread, tile, n, items int) share {
	first := tile*Threads*items + t.ID()
	return share{first, int32(min(n-first, Threads*items))}
}

// has reports whether item j exists, and at returns its index.
func (s share) has(j int) bool { return int32(j*Threads) < s.left }
func (s share) at(j int) int   { return s.first + j*Threads }

// divide is the quotient and remainder, with no division in the usual case of one unit to an element.
func divide(n, by int) (quotient, remainder int) {
	if by == 1 {
		return n, 0
	}
	quotient = int(uint(n) / uint(by))
	return quotient, n - quotient*by
}

// blockSum returns the sum of every thread's x, grouped in the same way on every run.
func blockSum[T Number](t *device.Thread, x T) T {
	sums := device.Shared[T](t, 0, warps)
	for level := range 5 {
		x += device.ShuffleXor(t.Warp(device.FullMask), x, 1<<level)
	}
	if t.Lane() == 0 {
		sums.Set(t.WarpID(), x)
	}
	t.Sync()
	x = sums.At(0)
	for w := 1; w < warps; w++ {
		x += sums.At(w)
	}
	return x
}

// blockMin returns the least of every thread's x.
func blockMin(t *device.Thread, x uint64) uint64 {
	least := device.Shared[uint64](t, 0, warps)
	for level := range 5 {
		x = min(x, device.ShuffleXor(t.Warp(device.FullMask), x, 1<<level))
	}
	if t.Lane() == 0 {
		least.Set(t.WarpID(), x)
	}
	t.Sync()
	for w := range warps {
		x = min(x, least.At(w))
	}
	t.Sync() // before the next call writes
	return x
}

// A Search holds one number: the least position that any block has found, or None.
type Search []uint64

// isOver reports whether something has been found before the block's tile.
func (s Search) isOver(t *device.Thread, mine share) bool {
	return t.SyncAny(t.ID() == 0 && device.AtomicLoad(&s[0]) < uint64(mine.first))
}

// report takes each thread's first find, or None.
func (s Search) report(t *device.Thread, found uint64) {
	if !t.SyncAny(found != None) {
		return
	}
	if found = blockMin(t, found); t.ID() == 0 {
		device.AtomicMin(&s[0], found)
	}
}
