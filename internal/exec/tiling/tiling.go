// Package tiling chooses how work is cut into tiles. Sizes depend on lengths
// and types alone, never on the machine, because they fix how floating-point
// operations are grouped.
package tiling

import "github.com/godpp/godpp/internal/base/raw"

const (
	// defaultSize keeps a tile's input and output in L2. It cannot grow much: a
	// float32 scan rounds once for each 8 elements of a tile, and 12288/8
	// roundings of 2^-24 are just under the promised 1e-4.
	defaultSize = 12288

	// TilesPerWorker is how many tiles of built-in work take as long as waking a core.
	TilesPerWorker = 6

	// callbackTiles is the least number of tiles for work of unknown cost.
	callbackTiles = 128
)

var size = defaultSize

// Size returns the number of elements in a tile of small elements.
func Size() int { return size }

// SizeFor returns the number of elements in a tile of T.
func SizeFor[T any]() int {
	return max(size/max(raw.SizeOf[T]()/8, 1), 1)
}

// CallbackSize returns the tile size for n elements that each cost a call of
// unknown length, so that even a few of them are spread over every core.
func CallbackSize[T any](n int) int {
	return min(max(n/callbackTiles, 1), SizeFor[T]())
}

// MinPerWorker returns how many elements of built-in work justify a worker.
func MinPerWorker() int { return TilesPerWorker * size }

// Count returns how many tiles of the given size cover n elements.
func Count(n, tileSize int) int {
	if n == 0 {
		return 0
	}
	return (n-1)/tileSize + 1
}

// Streams reports whether an output of n elements is too large to be worth
// keeping in cache, which is from 12 MiB up.
func Streams[T any](n int) bool {
	return n/1024*raw.SizeOf[T]() >= size
}

// Shrink sets the tile size so that tests cross many tiles with small inputs.
// No algorithm may be running when it or its result is called.
func Shrink(tileSize int) (restore func()) {
	previous := size
	size = tileSize
	return func() { size = previous }
}
