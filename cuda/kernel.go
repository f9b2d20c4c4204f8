package cuda

import (
	"context"
	"fmt"
	"math"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/rtc"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// A Kernel is a user's CUDA kernel. It can be launched until its GPU is closed.
type Kernel struct {
	gpu    *GPU
	name   string
	module module
	params []int // their sizes, or nil if the driver cannot tell
}

// Compile compiles CUDA C++17, and returns its extern "C" __global__ function of the given name.
//
// It needs NVRTC, and without that its error wraps [ErrNoLibrary]. For a mistake in the
// source the error wraps policy.ErrInvalid, and holds the compiler's log. Machine code
// is cached in $GODPP_CUDA_CACHE, or else in godpp/cuda under [os.UserCacheDir].
// A source that includes a file is compiled at every call, so it sees edits to the file.
func (g *GPU) Compile(source, name string) (*Kernel, error) {
	const fn = "cuda.GPU.Compile"
	k := &Kernel{gpu: g, name: name}
	err := g.do(context.Background(), fn, func(c *call) {
		userCode.announce()
		k.module = c.compile(rtc.Program{Source: source, Flags: []string{"--std=c++17"}}, name)
		if c.err == nil && g.api.FuncGetParamInfo != nil {
			k.params = []int{}
			for offset, size := uint64(0), uint64(0); g.api.FuncGetParamInfo(k.module.kernel, uint64(len(k.params)), &offset, &size) == 0; {
				k.params = append(k.params, int(size))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

// A Shape is the geometry of a launch. A zero Y or Z means 1, and a grid with X = 0 does nothing.
type Shape struct {
	Grid, Block device.Dim
	SharedBytes int // of dynamic shared memory, which with the static must fit in [Properties.MaxSharedBytes]

	_ struct{}
}

// An Arg is an argument of a kernel: a *[Vector], which it gets as a pointer, or a [Value].
type Arg interface {
	// pass returns the bytes of the parameter.
	pass(c *call, name string) []byte
}

func (v *Vector[T]) pass(c *call, name string) []byte { return scalar(uint64(v.use(c, name).ptr)) }

type value backend.Array

// Value passes x, which has no pointers, to a kernel. Go's int is long long there.
func Value[T any](x T) Arg { return value(backend.Of([]T{x})) }

func (v value) pass(c *call, name string) []byte {
	if len(v.Bytes) == 0 {
		c.require(backend.Unsupported(c.fn, "%s is a %v, which has pointers or no size: use a Vector or numbers", name, v.Type))
	}
	return v.Bytes
}

// Launch queues k on s. Drivers since CUDA 12.4 let it check the number and sizes
// of the arguments. If the kernel faults, a later call reports [ErrFault].
func (k *Kernel) Launch(s *Stream, shape Shape, args ...Arg) error {
	return s.do("cuda.Kernel.Launch", func(c *call) {
		if k == nil || k.gpu != c.GPU {
			c.require(check.Invalid(c.fn, "the kernel is nil, or belongs to another GPU"))
			return
		}
		params, grid, block := k.bind(c, args), c.extents("Grid", shape.Grid), c.extents("Block", shape.Block)
		if shape.SharedBytes < 0 || shape.SharedBytes > math.MaxInt32 {
			c.require(check.Invalid(c.fn, "SharedBytes is %d", shape.SharedBytes))
		}
		if !c.hold("the kernel", k.module.owner) || grid[0] == 0 {
			return
		}
		result := c.api.LaunchKernel(k.module.kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], uint32(shape.SharedBytes), c.queue.handle, params, nil)
		if result == driver.ErrorInvalidValue || result == driver.ErrorLaunchOutOfResources {
			c.require(check.Invalid(c.fn, "the card cannot run %s with a grid of %v, a block of %v and %d shared bytes", k.name, grid, block, shape.SharedBytes))
		}
		c.queued(result)
	})
}

func (k *Kernel) bind(c *call, args []Arg) []*byte {
	if k.params != nil && len(args) != len(k.params) {
		c.require(check.Invalid(c.fn, "%s takes %d arguments, but was given %d", k.name, len(k.params), len(args)))
	}
	params := make([]*byte, len(args))
	for i, arg := range args {
		name := fmt.Sprintf("args[%d]", i)
		if !c.require(check.NotNil(c.fn, name, arg == nil)) {
			break
		}
		bytes := arg.pass(c, name)
		if k.params != nil && len(bytes) != k.params[i] {
			c.require(check.Invalid(c.fn, "%s has %d bytes, but that parameter of %s has %d", name, len(bytes), k.name, k.params[i]))
		}
		if c.err == nil {
			params[i] = &bytes[0]
		}
	}
	return params
}

func (c *call) extents(name string, d device.Dim) [3]uint32 {
	if min(d.X, d.Y, d.Z) < 0 || max(d.X, d.Y, d.Z) > math.MaxInt32 {
		c.require(check.Invalid(c.fn, "%s is %v, outside [0, 2^31)", name, d))
	}
	return [3]uint32{uint32(d.X), uint32(max(d.Y, 1)), uint32(max(d.Z, 1))}
}
