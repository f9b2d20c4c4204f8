package device

import (
	"iter"

	"github.com/godpp/godpp/device/internal/simt"
)

// A Thread is one thread of a grid, in a kernel given to [Device.LaunchThreads].
//
// Threads of a block take turns on one core. They must wait for each other only
// through the device ([Thread.Sync], [Lanes], [Mutex], [Flag], [Thread.Yield]),
// and must hold no Go lock and no runtime.LockOSThread across such a wait.
type Thread simt.Thread

func (t *Thread) core() *simt.Thread { return (*simt.Thread)(t) }

func (t *Thread) block() *Block { return t.Block() }

// GlobalID returns the thread's linear index in the grid: the block's ID times
// the threads in a block, plus the thread's ID.
func (t *Thread) GlobalID() int { return t.core().GlobalID() }

// ID returns the thread's linear index in its block, in which X varies fastest.
func (t *Thread) ID() int { return t.core().ID() }

// ThreadIdx returns the thread's index in its block.
func (t *Thread) ThreadIdx() Dim { return Dim(t.core().Index()) }

// BlockIdx returns the block's index in the grid.
func (t *Thread) BlockIdx() Dim { return Dim(t.core().BlockIdx()) }

// BlockDim returns the size of a block.
func (t *Thread) BlockDim() Dim { return Dim(t.core().BlockDim()) }

// GridDim returns the size of the grid.
func (t *Thread) GridDim() Dim { return t.Block().GridDim() }

// GlobalIdx returns BlockIdx times BlockDim plus ThreadIdx, in each dimension.
func (t *Thread) GlobalIdx() Dim {
	block, size, thread := t.BlockIdx(), t.BlockDim(), t.ThreadIdx()
	return Dim{block.X*size.X + thread.X, block.Y*size.Y + thread.Y, block.Z*size.Z + thread.Z}
}

// GridSize returns the number of threads in the grid.
func (t *Thread) GridSize() int { return t.core().GridSize() }

// Lane returns the thread's index in its warp.
func (t *Thread) Lane() int { return t.core().Lane() }

// WarpID returns the index of the thread's warp in its block.
func (t *Thread) WarpID() int { return t.core().WarpID() }

// Block returns the thread's block.
func (t *Thread) Block() *Block { return (*Block)(t.core().Block()) }

// GridStride yields the thread's share of [0, n): GlobalID, then in steps of GridSize.
//
// It allocates nothing once inlined. Go inlines nothing into a kernel that is
// returned by a function which is itself inlined, so mark such a function go:noinline.
func (t *Thread) GridStride(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if n <= 0 {
			return
		}
		// Unsigned, so that the step past the largest int does not wrap.
		for i, step := uint(t.GlobalID()), uint(t.GridSize()); i < uint(n); i += step {
			if !yield(int(i)) {
				return
			}
		}
	}
}

// Sync waits until every thread of the block has called it or has returned. It
// is CUDA's __syncthreads, and costs one coroutine switch a thread.
func (t *Thread) Sync() { t.core().Sync() }

// SyncCount is [Thread.Sync], and returns how many threads passed true.
func (t *Thread) SyncCount(pred bool) int { return t.core().SyncCount(pred) }

// SyncAny is [Thread.Sync], and reports whether any thread passed true.
func (t *Thread) SyncAny(pred bool) bool { return t.SyncCount(pred) > 0 }

// SyncAll is [Thread.Sync], and reports whether no thread passed false.
func (t *Thread) SyncAll(pred bool) bool { return t.SyncCount(!pred) == 0 }

// SyncGrid waits until every thread of the grid has called it or has returned.
// Outside [Device.LaunchCooperative] it ends the launch with an error.
func (t *Thread) SyncGrid() { t.core().SyncGrid() }

// BlockCollective is [Thread.Sync] with an exchange of values. When all have
// arrived, one thread calls its f, with the v of each thread that has not
// returned, in order of ID. Each thread gets back what f left in its place.
// f must not wait for other threads, or keep the slice.
func BlockCollective[T any](t *Thread, v T, f func(values []T)) T {
	return simt.BlockCollective(t.core(), v, f)
}

// Yield lets the block's other threads run. It belongs in any loop that polls
// an atomic variable. The device cannot tell whether such a loop will end, so
// prefer a [Flag] or a [Mutex]; a cancelled context does stop it. The loop may
// wait for the same blocks as a Flag may.
func (t *Thread) Yield() { t.core().Yield() }
