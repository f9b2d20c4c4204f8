package cuda

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// A call is one public function's work on a queue. It keeps the first error, and
// its methods do nothing after that, so an algorithm need not check each step.
type call struct {
	*GPU
	fn      string
	ctx     context.Context
	queue   *queue
	capture *recording
	err     error

	drained            bool // nothing has been queued since the last wait
	held               []*owner
	scratch            []*block
	uploads, downloads []operand // for the next sweep
}

func (c *call) run(f func(*call)) error {
	defer c.finish()
	if c.require(c.ctx.Err()) {
		f(c)
	}
	return c.err
}

func (c *call) finish() {
	for _, o := range c.held {
		if c.drained {
			o.forget(c.queue)
		}
		o.calls.Done()
	}
	if r := c.capture; r != nil {
		r.held, r.scratch, r.err = append(r.held, c.held...), append(r.scratch, c.scratch...), cmp.Or(r.err, c.err)
		return
	}
	busyOn := c.queue
	if c.drained {
		busyOn = nil
	}
	for _, b := range c.scratch {
		c.memory.put(c.api, b, busyOn)
	}
}

// require records the first of errs, and reports whether the call can go on.
func (c *call) require(errs ...error) bool {
	c.err = cmp.Or(c.err, cmp.Or(errs...))
	return c.err == nil
}

func (c *call) check(result driver.Result) bool { return c.require(named(c.fn, c.api.Err(result))) }

func (c *call) queued(result driver.Result) {
	c.drained = false
	c.check(result)
}

func (c *call) notCapturing(because string) bool {
	if c.capture != nil {
		c.require(check.Invalid(c.fn, "it %s, so it cannot be captured in a graph", because))
	}
	return c.err == nil
}

func (c *call) wait() {
	if c.notCapturing("waits for the GPU") && !c.drained {
		c.drained = c.check(c.api.StreamSynchronize(c.queue.handle))
	}
}

// resultPtr is where a kernel writes the scalar that result returns.
func (c *call) resultPtr() driver.Ptr { return c.queue.result.ptr }

func (c *call) result() uint64 {
	if c.wait(); c.err != nil {
		return 0
	}
	return raw.Slice[uint64](c.queue.result.bytes)[0]
}

// read waits, and returns a scalar of up to 8 bytes from the card.
func (c *call) read(from driver.Ptr, bytes int) uint64 {
	if c.notCapturing("waits for the GPU") {
		c.queued(c.api.CopyToHost(c.queue.result.bytes, from, uint64(bytes), c.queue.handle))
	}
	return c.result() & allOnes(bytes)
}

func allOnes(bytes int) uint64 { return ^uint64(0) >> (64 - 8*bytes) }

func signBit(bytes int) uint64 { return 1 << (8*bytes - 1) }

// borrow returns scratch memory for the rest of the call.
func (c *call) borrow(bytes int) driver.Ptr {
	if c.err != nil {
		return 0
	}
	b, err := c.memory.take(c.api, bytes, c.queue)
	if !c.require(named(c.fn, err)) {
		return 0
	}
	c.scratch = append(c.scratch, b)
	c.drained = false
	return b.ptr
}

func (c *call) zeros(bytes int) driver.Ptr {
	p := c.borrow(bytes)
	c.set(p, 0, bytes)
	return p
}

func (c *call) set(dst driver.Ptr, value byte, bytes int) {
	if c.err == nil && bytes > 0 {
		c.queued(c.api.Memset(dst, value, uint64(bytes), c.queue.handle))
	}
}

func (c *call) copy(dst, src driver.Ptr, bytes int) {
	if c.err == nil && bytes > 0 {
		c.queued(c.api.CopyOnDevice(dst, src, uint64(bytes), c.queue.handle))
	}
}

// function returns the kernel that load makes, once for each key. A failure is not kept.
func (c *call) function(key string, load func() (driver.Handle, error)) driver.Handle {
	if c.err != nil {
		return 0
	}
	once, known := c.functions.Load(key)
	if !known {
		once, _ = c.functions.LoadOrStore(key, sync.OnceValues(load))
	}
	f, err := once.(func() (driver.Handle, error))()
	if !c.require(named(c.fn, err)) {
		c.functions.Delete(key)
	}
	return f
}

// kernel returns a built-in kernel.
func (c *call) kernel(name string) driver.Handle {
	return c.function(name, func() (driver.Handle, error) {
		ptx, found := kernels.PTX(name)
		if !found {
			return 0, fmt.Errorf("the kernel %s is not in the embedded PTX", name)
		}
		return c.loadKernel([]byte(ptx+"\x00"), name)
	})
}

func (g *GPU) loadKernel(image []byte, name string) (f driver.Handle, err error) {
	var module driver.Handle
	result := withRoom(g, func() driver.Result { return g.api.ModuleLoadData(&module, image) })
	if result == 0 {
		result = g.api.ModuleGetFunction(&f, module, name)
	}
	if result == driver.ErrorNotFound {
		return 0, fmt.Errorf(`%w: the source has no extern "C" __global__ function named %q`, check.ErrInvalid, name)
	}
	return f, named("loading the kernel "+name, g.api.Err(result))
}

// A word is a kernel's argument. The driver reads as many of its low bytes as the parameter has.
type word = driver.Ptr

func flag(b bool) word {
	if b {
		return 1
	}
	return 0
}

func (c *call) launch(f driver.Handle, blocks int, args ...word) {
	c.launchShared(f, blocks, kernels.Threads, 0, args...)
}

func (c *call) launchShared(f driver.Handle, blocks, threads, sharedBytes int, args ...word) {
	if c.err != nil || blocks == 0 {
		return
	}
	params := make([]*byte, len(args))
	for i := range args {
		params[i] = raw.Pointer[byte](&args[i])
	}
	c.queued(c.api.LaunchKernel(f, uint32(blocks), 1, 1, uint32(threads), 1, 1, uint32(sharedBytes), c.queue.handle, params, nil))
}

// blocksFor returns the grid of a kernel that strides over n elements.
func (g *GPU) blocksFor(n int) int { return min(ceilDiv(n, kernels.Threads), 16*g.properties.SMs) }

// batchesIn returns the grid of a kernel that calls tabulate in base.cuh.
func batchesIn(n int) int { return min(ceilDiv(n, 4*kernels.Threads), math.MaxInt32) }

func ceilDiv(n, d int) int { return (n + d - 1) / d }
