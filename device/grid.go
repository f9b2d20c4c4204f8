package device

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
)

// Launch calls kernel once for each block of the grid, and returns when all
// are done. Blocks run concurrently, and SMs take them in order, in short runs
// if the grid is large. The *Block is valid only during its call.
//
// A panic in the kernel is raised on the caller as a [*PanicError].
func (d *Device) Launch(s Shape, kernel func(*Block)) error {
	return launchNow(d.blockGrid("device.Launch", s, kernel))
}

// LaunchThreads is [Device.Launch] for a kernel in CUDA's form, which is called
// once for each thread. The *Thread is valid only during its call, and only on
// the goroutine of that call.
//
// The threads of a block take turns: each runs until it returns or has to wait.
// One that never waits costs a function call, and one that does, a coroutine.
// A wait that can never end gives an error that wraps [ErrDeadlock].
func (d *Device) LaunchThreads(s Shape, kernel func(*Thread)) error {
	return launchNow(d.threadGrid("device.LaunchThreads", s, kernel))
}

// LaunchCooperative is [Device.LaunchThreads] for a kernel that calls
// [Thread.SyncGrid]. Every block must be resident at once, so the grid may have
// no more than [Occupancy.ResidentBlocks], and an SM's blocks divide its shared memory.
func (d *Device) LaunchCooperative(s Shape, kernel func(*Thread)) error {
	return launchNow(d.cooperativeGrid("device.LaunchCooperative", s, kernel))
}

// LaunchN calls kernel once for each i in [0, n), in the shape that [Device.ShapeFor] picks.
func (d *Device) LaunchN(n int, kernel func(i int)) error {
	return launchNow(d.indexGrid("device.LaunchN", n, kernel))
}

// A grid is a checked kernel and shape, which can be launched any number of times.
type grid struct {
	fn      string // the public function, for errors
	device  *Device
	shape   Shape
	workers int           // a limit on SMs, or 0
	count   *atomic.Int64 // of launches by this name; nil unless looked up ahead

	// One of these is set.
	perBlock  func(*Block)
	perThread func(*Thread)
	perTile   func(ticket, seat int)

	cooperative bool
}

func (d *Device) newGrid(fn string, s Shape, nilKernel bool) (grid, error) {
	s, err := s.checked(fn)
	return grid{fn: fn, device: d, shape: s}, check.First(d.checkMade(fn), check.NotNil(fn, "kernel", nilKernel), err)
}

func (d *Device) blockGrid(fn string, s Shape, kernel func(*Block)) (grid, error) {
	g, err := d.newGrid(fn, s, kernel == nil)
	g.perBlock = kernel
	return g, err
}

func (d *Device) threadGrid(fn string, s Shape, kernel func(*Thread)) (grid, error) {
	g, err := d.newGrid(fn, s, kernel == nil)
	g.perThread = kernel
	return g, err
}

func (d *Device) cooperativeGrid(fn string, s Shape, kernel func(*Thread)) (grid, error) {
	g, err := d.threadGrid(fn, s, kernel)
	if err != nil {
		return g, err
	}
	g.cooperative = true
	if blocks, limit := g.shape.Grid.volume(), g.residentLimit(); blocks > limit {
		return g, check.Invalid(fn, "%d blocks of %d threads cannot be resident at once: %d SMs hold %d",
			blocks, g.shape.Block.volume(), d.config.SMs, limit)
	}
	return g, nil
}

func (d *Device) indexGrid(fn string, n int, kernel func(i int)) (grid, error) {
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "kernel", kernel == nil)); err != nil {
		return grid{}, err
	}
	return d.blockGrid(fn, d.ShapeFor(n), func(b *Block) {
		lo, hi := b.Range(n)
		for i := lo; i < hi; i++ {
			kernel(i)
		}
	})
}

func (g *grid) residentLimit() int {
	return g.device.occupancy(max(g.shape.Block.volume(), 1), 0).ResidentBlocks
}
