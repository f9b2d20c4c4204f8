package device

import "iter"

// A Thread is one thread of a grid, in a kernel given to [Device.LaunchThreads].
//
// Threads of a block take turns on one core. They must wait for each other only
// through the device ([Thread.Sync], [Lanes], [Mutex], [Flag], [Thread.Yield]),
// and must hold no Go lock and no runtime.LockOSThread across such a wait.
type Thread struct {
	// A Thread also stands for the goroutine that carries it, which takes on
	// one id after another.
	id       int
	globalID int
	crew     *crew

	parkedIn *cell
	held     bool     // whether the crew has a record of this id
	looks    uint8    // at a Mutex or Flag since it was first held
	leads    uint32   // if not 0, the lanes for which it is to finish an operation
	waitsIn  meeting  // its latest wait
	waitsFor outside  // if that is for something outside the block
	locks    []*Mutex // that it holds
}

// GlobalID returns the thread's linear index in the grid: the block's ID times
// the threads in a block, plus the thread's ID.
func (t *Thread) GlobalID() int { return t.globalID }

// ID returns the thread's linear index in its block, in which X varies fastest.
func (t *Thread) ID() int { return t.id }

// ThreadIdx returns the thread's index in its block.
func (t *Thread) ThreadIdx() Dim { return t.BlockDim().point(t.id) }

// BlockIdx returns the block's index in the grid.
func (t *Thread) BlockIdx() Dim { return t.crew.blockIdx }

// BlockDim returns the size of a block.
func (t *Thread) BlockDim() Dim { return t.crew.block.BlockDim() }

// GridDim returns the size of the grid.
func (t *Thread) GridDim() Dim { return t.crew.block.GridDim() }

// GlobalIdx returns BlockIdx times BlockDim plus ThreadIdx, in each dimension.
func (t *Thread) GlobalIdx() Dim {
	block, size, thread := t.BlockIdx(), t.BlockDim(), t.ThreadIdx()
	return Dim{block.X*size.X + thread.X, block.Y*size.Y + thread.Y, block.Z*size.Z + thread.Z}
}

// GridSize returns the number of threads in the grid.
func (t *Thread) GridSize() int { return t.crew.gridSize }

// Lane returns the thread's index in its warp.
func (t *Thread) Lane() int { return t.id & (WarpSize - 1) }

// WarpID returns the index of the thread's warp in its block.
func (t *Thread) WarpID() int { return t.id / WarpSize }

// Block returns the thread's block.
func (t *Thread) Block() *Block { return t.crew.block }

func (t *Thread) block() *Block { return t.crew.block }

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
