package device

import "iter"

// A Block is one block of a grid. A kernel in the block form does the work of
// all its threads, as loops: the end of a loop is a barrier.
type Block struct {
	launch *launch
	id     int
	sm     int
	seat   int // distinct among the goroutines of one launch
	shared sharedMemory
}

// ID returns the block's linear index, in which X varies fastest.
func (b *Block) ID() int { return b.id }

// BlockIdx returns the block's index in the grid.
func (b *Block) BlockIdx() Dim { return b.launch.shape.Grid.point(b.id) }

// BlockDim returns the size of a block.
func (b *Block) BlockDim() Dim { return b.launch.shape.Block }

// GridDim returns the size of the grid.
func (b *Block) GridDim() Dim { return b.launch.shape.Grid }

// Size returns the number of threads in a block.
func (b *Block) Size() int { return b.launch.shape.Block.volume() }

// SM returns the index of the SM that runs the block. Two blocks may run under
// one index at once, so it grants no exclusive access.
func (b *Block) SM() int { return b.sm }

// Range returns the global IDs of the block's threads that are below n, as [lo, hi).
func (b *Block) Range(n int) (lo, hi int) {
	n = max(n, 0)
	lo = b.id * b.Size()
	return min(lo, n), min(lo+b.Size(), n)
}

// A Warp is up to [WarpSize] neighbouring threads of a block.
type Warp struct {
	Index  int // among the block's warps
	Lo, Hi int // its lanes are the block's threads [Lo, Hi)

	_ struct{}
}

// Warps yields the block's warps in order. Only the last can be short.
func (b *Block) Warps() iter.Seq[Warp] {
	return func(yield func(Warp) bool) {
		size := b.Size()
		for lo := 0; lo < size; lo += WarpSize {
			if !yield(Warp{Index: lo / WarpSize, Lo: lo, Hi: min(lo+WarpSize, size)}) {
				return
			}
		}
	}
}

func (b *Block) block() *Block { return b }
