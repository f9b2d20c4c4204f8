package cuda

import (
	"cmp"
	"context"
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// LaunchThreads is [device.Device.LaunchThreads] on the card, for a function or method
// that is marked with //godpp:compile. For any other, the error wraps errors.ErrUnsupported.
//
// It waits for the kernel. Resident slices in the receiver are used in place. The others are
// copied to the card, and back if the kernel can write them and has not failed. A panic in
// a thread ends that thread, and is then raised on the caller as a [*device.PanicError].
// s.Context can stop the call, but not a kernel that has started.
//
// The kernel is compiled at its first launch with each size of block, as by [GPU.Compile].
func (g *GPU) LaunchThreads(s device.Shape, kernel func(*device.Thread)) error {
	return executor{gpu: g}.launchThreads("cuda.GPU.LaunchThreads", s, kernel)
}

// LaunchThreads is [GPU.LaunchThreads] after the work that has been queued. It waits, so it cannot be captured.
func (s *Stream) LaunchThreads(shape device.Shape, kernel func(*device.Thread)) error {
	// A nil stream must not mean a queue of the call's own.
	return executor{stream: cmp.Or(s, new(Stream))}.launchThreads("cuda.Stream.LaunchThreads", shape, kernel)
}

func (e executor) launchThreads(fn string, s device.Shape, kernel func(*device.Thread)) error {
	if err := check.First(check.NotNil(fn, "kernel", kernel == nil), checkShape(fn, s)); err != nil {
		return err
	}
	return session{e, cmp.Or(s.Context, context.Background()), fn}.run(func(c *call) {
		grid, block := c.extents("Grid", s.Grid), c.extents("Block", s.Block)
		f := c.bind([]backend.Func{backend.FuncOf("kernel", kernel)})[0]
		if c.err != nil || grid[0] == 0 {
			return
		}
		p := c.newProgram()
		p.prelude = fmt.Sprintf("#define GO_BLOCK %d, %d, %d\n#include \"go1_device.cuh\"", block[0], block[1], block[2])
		p.compile("go::device::blockSize", fmt.Sprintf("const auto kernel = %s;\ngo::device::run<%d>(kernel.function, kernel.first);", p.function(f), f.SharedBytes))
		if c.err != nil {
			return
		}
		result := c.api.LaunchKernel(p.kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], uint32(f.SharedBytes), c.queue.handle, p.params(0, 0), nil)
		if result == driver.ErrorInvalidValue {
			c.require(check.Invalid(fn, "%s needs more than the card's %d bytes of shared memory: its arrays take %d", f.name, c.properties.MaxSharedBytes, f.SharedBytes))
		}
		c.queued(result)
		if c.wait(); c.panicked != nil {
			c.panicked.Kernel = cmp.Or(s.Name, "kernel")
		}
	})
}

// checkShape refuses what no card can launch. Negative sizes are left to extents.
func checkShape(fn string, s device.Shape) error {
	const most, mostBlockZ, mostGridYZ = device.MaxThreadsPerBlock, 64, 1<<16 - 1
	switch b := s.Block; {
	case b.X == 0 && s.Grid.X > 0:
		return check.Invalid(fn, "Block is %v, which has no threads", b)
	case b.X > most/max(b.Y, 1)/max(b.Z, 1):
		return check.Invalid(fn, "Block is %v, which is more than %d threads", b, most)
	case b.Z > mostBlockZ:
		return check.Invalid(fn, "Block is %v, but a card's Z is at most %d", b, mostBlockZ)
	case max(s.Grid.Y, s.Grid.Z) > mostGridYZ:
		return check.Invalid(fn, "Grid is %v, but a card's Y and Z are at most %d", s.Grid, mostGridYZ)
	}
	return nil
}
