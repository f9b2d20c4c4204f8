package device

import (
	"fmt"
	"iter"

	"github.com/godpp/godpp/internal/base/check"
)

// A Block is one block of a grid. A kernel in the block form does the work of
// all its threads, as loops: the end of a loop is a barrier.
type Block struct {
	launch   *launch
	id       int
	batchEnd int // its goroutine is to run the blocks up to this one
	sm       *sm
	shared   sharedMemory

	crew    *crew    // nil in the block form
	stint   *stint   // nil unless a profiler is on
	checker *checker // nil unless the sanitizer is on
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
func (b *Block) SM() int { return b.sm.index }

// Device returns the device that runs the block, on which it may launch more kernels.
func (b *Block) Device() *Device { return b.launch.device }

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

// A Scope is the running part of a kernel: a [*Block] or a [*Thread].
type Scope interface {
	block() *Block
}

// Abort ends the launch, which returns an error that wraps err and names the
// kernel, block and thread. It does not return.
func Abort(s Scope, err error) {
	b := s.block()
	if err == nil {
		b.refuse("device.Abort", "err is nil")
	}
	panic(launchError{fmt.Errorf("%s: %w", b.where(), err)})
}

// refuse ends the launch because its kernel has misused fn.
func (b *Block) refuse(fn, format string, args ...any) {
	panic(launchError{check.Invalid(fn, "%s: %s", b.where(), fmt.Sprintf(format, args...))})
}

func (b *Block) where() string {
	return place(b.launch.shape.Name, b.BlockIdx(), b.runningThread())
}

// runningThread returns the index of the thread whose turn it is, or nil in the block form.
func (b *Block) runningThread() *Dim {
	if b.crew == nil {
		return nil
	}
	return new(b.crew.running.ThreadIdx())
}

func place(kernel string, block Dim, thread *Dim) string {
	text := fmt.Sprintf("kernel %q, block %v", kernel, block)
	if thread != nil {
		text += fmt.Sprintf(", thread %v", *thread)
	}
	return text
}
