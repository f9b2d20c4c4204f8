package device

import (
	"iter"

	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/simt"
)

// A Block is one block of a grid. A kernel in the block form does the work of
// all its threads, as loops: the end of a loop is a barrier.
type Block simt.Block

func (b *Block) core() *simt.Block { return (*simt.Block)(b) }

// ID returns the block's linear index, in which X varies fastest.
func (b *Block) ID() int { return b.core().ID() }

// BlockIdx returns the block's index in the grid.
func (b *Block) BlockIdx() Dim { return Dim(b.core().Index()) }

// BlockDim returns the size of a block.
func (b *Block) BlockDim() Dim { return Dim(b.core().Kernel().Block) }

// GridDim returns the size of the grid.
func (b *Block) GridDim() Dim { return Dim(b.core().Kernel().Grid) }

// Size returns the number of threads in a block.
func (b *Block) Size() int { return b.core().Kernel().Block.Volume() }

// SM returns the index of the SM that runs the block. Two blocks may run under
// one index at once, so it grants no exclusive access.
func (b *Block) SM() int { return b.core().SM() }

// Device returns the device that runs the block, on which it may launch more kernels.
func (b *Block) Device() *Device { return b.core().Kernel().Device.Owner.(*Device) }

// Range returns the global IDs of the block's threads that are below n, as [lo, hi).
func (b *Block) Range(n int) (lo, hi int) {
	n, size := max(n, 0), b.Size()
	lo = b.ID() * size
	return min(lo, n), min(lo+size, n)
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

func (b *Block) checker() *sanitize.Block { return b.core().Checker() }

func (b *Block) block() *Block { return b }

// A Scope is the running part of a kernel: a [*Block] or a [*Thread].
type Scope interface {
	block() *Block
}

// Abort ends the launch, which returns an error that wraps err and names the
// kernel, block and thread. It does not return.
func Abort(s Scope, err error) {
	if err == nil {
		s.block().core().Refuse("device.Abort", "err is nil")
	}
	s.block().core().Abort(err)
}
