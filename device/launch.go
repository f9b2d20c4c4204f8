package device

import (
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// Launch calls kernel once for each block of the grid, and returns when all
// are done. Blocks run concurrently, and SMs take them in order, in short runs
// if the grid is large. The *Block is valid only during its call.
//
// A panic in the kernel is raised on the caller as a [*PanicError].
func (d *Device) Launch(s Shape, kernel func(*Block)) error {
	return launchNow(d.blockKernel("device.Launch", s, kernel))
}

// LaunchThreads is [Device.Launch] for a kernel in CUDA's form, which is called
// once for each thread. The *Thread is valid only during its call, and only on
// the goroutine of that call.
//
// The threads of a block take turns: each runs until it returns or has to wait.
// One that never waits costs a function call, and one that does, a coroutine.
// A wait that can never end gives an error that wraps [ErrDeadlock].
func (d *Device) LaunchThreads(s Shape, kernel func(*Thread)) error {
	return launchNow(d.threadKernel("device.LaunchThreads", s, kernel))
}

// LaunchCooperative is [Device.LaunchThreads] for a kernel that calls
// [Thread.SyncGrid]. Every block must be resident at once, so the grid may have
// no more than [Occupancy.ResidentBlocks], and an SM's blocks divide its shared memory.
func (d *Device) LaunchCooperative(s Shape, kernel func(*Thread)) error {
	return launchNow(d.cooperativeKernel("device.LaunchCooperative", s, kernel))
}

// LaunchN calls kernel once for each i in [0, n), in the shape that [Device.ShapeFor] picks.
func (d *Device) LaunchN(n int, kernel func(i int)) error {
	return launchNow(d.indexKernel("device.LaunchN", n, kernel))
}

func launchNow(k simt.Kernel, err error) error {
	if err != nil {
		return err
	}
	return raise(k.Launch(profile.HostTrack))
}

func (d *Device) newKernel(fn string, s Shape, nilKernel bool) (simt.Kernel, error) {
	s, err := s.checked(fn)
	k := simt.Kernel{Fn: fn, Device: d.coreOrNil(), Name: s.Name, Grid: grid.Dim(s.Grid), Block: grid.Dim(s.Block), Context: s.Context}
	return k, check.First(d.checkMade(fn), check.NotNil(fn, "kernel", nilKernel), err)
}

// Block and Thread are defined as simt's types, so a function of one is called
// exactly as a function of the other. A closure to convert the argument would
// double the cost of a thread that never waits.

func (d *Device) blockKernel(fn string, s Shape, kernel func(*Block)) (simt.Kernel, error) {
	k, err := d.newKernel(fn, s, kernel == nil)
	k.PerBlock = *raw.Pointer[func(*simt.Block)](&kernel)
	return k, err
}

func (d *Device) threadKernel(fn string, s Shape, kernel func(*Thread)) (simt.Kernel, error) {
	k, err := d.newKernel(fn, s, kernel == nil)
	if err == nil {
		k.PerThread = *raw.Pointer[func(*simt.Thread)](&kernel)
		k.MaxResident = d.occupancy(max(k.Block.Volume(), 1), 0).ResidentBlocks
	}
	return k, err
}

func (d *Device) cooperativeKernel(fn string, s Shape, kernel func(*Thread)) (simt.Kernel, error) {
	k, err := d.threadKernel(fn, s, kernel)
	if k.Cooperative = true; err == nil && k.Grid.Volume() > k.MaxResident {
		err = check.Invalid(fn, "%d blocks of %d threads cannot be resident at once: %d SMs hold %d",
			k.Grid.Volume(), k.Block.Volume(), d.config.SMs, k.MaxResident)
	}
	return k, err
}

func (d *Device) indexKernel(fn string, n int, kernel func(i int)) (simt.Kernel, error) {
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "kernel", kernel == nil)); err != nil {
		return simt.Kernel{}, err
	}
	return d.blockKernel(fn, d.ShapeFor(n), func(b *Block) {
		lo, hi := b.Range(n)
		for i := lo; i < hi; i++ {
			kernel(i)
		}
	})
}
