package cuda

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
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
	uploads, downloads []operand // for the next inPieces
	usesResident       bool
	usesStock          bool // of the queue's zeros

	// These are set by bind.
	regions  []region
	watched  []*function // that can panic
	written  []operand   // host slices in receivers, to copy back
	panicked *device.PanicError
}

func (c *call) run(f func(*call)) error {
	defer c.finish()
	if c.require(c.ctx.Err()) {
		f(c)
		c.settle()
	}
	return c.err
}

// finish gives back what the call holds. It runs however the call ends, and its work may still be queued.
func (c *call) finish() {
	for _, o := range c.held {
		if c.drained {
			o.forget(c.queue)
		}
		o.calls.Done()
	}
	if c.capture != nil {
		c.capture.add(c)
		return
	}
	busyOn := c.queue
	if c.drained {
		busyOn = nil
	}
	for _, b := range c.scratch {
		c.memory.put(b, busyOn)
	}
}

// require records the first of errs, and reports whether the call can go on.
func (c *call) require(errs ...error) bool {
	c.err = cmp.Or(c.err, cmp.Or(errs...))
	return c.err == nil
}

func (c *call) check(result driver.Result) bool { return c.require(named(c.fn, c.api.Err(result))) }

// queued checks the result of a driver call that queues work.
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

// wait waits for the queue to be empty, unless the call has failed or is cancelled first.
func (c *call) wait() {
	if !c.notCapturing("waits for the GPU") || c.drained {
		return
	}
	// The driver's own wait cannot be interrupted. It spins too, so polling is no slower.
	const spinFor, pause = 20 * time.Millisecond, time.Millisecond
	for done, start := c.ctx.Done(), time.Now(); done != nil && c.api.StreamQuery(c.queue.handle) == driver.ErrorNotReady; {
		select {
		case <-done:
			c.require(c.ctx.Err())
			return
		default:
		}
		if time.Since(start) > spinFor {
			time.Sleep(pause)
		}
	}
	c.drain()
}

// drain waits for the queue to be empty, even if the call has failed or is cancelled.
func (c *call) drain() {
	if !c.drained {
		result := c.api.StreamSynchronize(c.queue.handle)
		c.drained = result == 0
		c.check(result)
		c.checkPanics()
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

// resultOf runs work, which writes one element on the card, and returns that.
func (c *call) resultOf(e backend.Elem, work func(dst operand)) []byte {
	result := make([]byte, e.Size)
	if e.Size > faultsOffset {
		dst := c.scratchFor(e, 1)
		work(dst)
		c.transfer(host(result), dst)
	} else {
		work(operand{Array: backend.Array{Elem: e, Len: 1}, ptr: c.resultPtr()})
		c.wait()
		copy(result, c.queue.result.bytes)
	}
	return result
}

// read waits, and returns a scalar from the card. Any bytes past the first 8 are left in the result page.
func (c *call) read(from driver.Ptr, bytes int) uint64 {
	if c.notCapturing("waits for the GPU") {
		c.queued(c.api.CopyToHost(c.queue.result.bytes, from, uint64(bytes), c.queue.handle))
	}
	return c.result() & allOnes(min(bytes, 8))
}

func allOnes(bytes int) uint64 { return ^uint64(0) >> (64 - 8*bytes) }

func signBit(bytes int) uint64 { return 1 << (8*bytes - 1) }

// borrow returns scratch memory for the rest of the call.
func (c *call) borrow(bytes int) driver.Ptr {
	if c.err != nil {
		return 0
	}
	take := c.memory.takeScratch
	if c.capture != nil {
		take = c.capture.take
	}
	b, err := take(bytes, c.queue)
	if !c.require(named(c.fn, err)) {
		return 0
	}
	c.scratch = append(c.scratch, b)
	c.drained = false
	return b.ptr
}

// scratchFor borrows n elements.
func (c *call) scratchFor(e backend.Elem, n int) operand {
	return operand{Array: backend.Array{Elem: e, Len: n}, ptr: c.borrow(n * e.Size)}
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
