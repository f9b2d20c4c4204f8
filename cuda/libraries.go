package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
)

// Tests replace these.
var (
	loadNVRTC  = driver.LoadNVRTC
	loadBLAS   = driver.LoadBLAS
	loadSolver = driver.LoadSolver

	loadSparseSolver = driver.LoadSparseSolver
)

// libraries holds a GPU's handles to cuBLAS and cuSOLVER. They are slow to make
// and serve one stream at a time, so calls take turns.
type libraries struct {
	lock         semaphore
	blas, solver driver.Handle
	destroy      []func()
}

func (l *libraries) close() {
	for _, destroy := range l.destroy {
		destroy()
	}
}

// status records the error for a library's status, and reports whether the call can go on.
func (c *call) status(library string, allocFailed, s driver.Status) bool {
	c.drained = false
	switch s {
	case 0:
		return c.err == nil
	case allocFailed:
		return c.require(fmt.Errorf("%s: %s: %w", c.fn, library, ErrOutOfMemory))
	default:
		c.drain() // a library hides a fault behind a status of its own, and this reports it
		if free, low := c.isLowOnMemory(); low {
			return c.require(fmt.Errorf("%s: %s failed with status %d, and only %d bytes are free: %w", c.fn, library, s, free, ErrOutOfMemory))
		}
		return c.require(fmt.Errorf("%s: %s failed with status %d", c.fn, library, s))
	}
}

// isLowOnMemory reports whether the card may lack room for a library's handle or its kernels. The libraries have no status for that.
func (g *GPU) isLowOnMemory() (free uint64, low bool) {
	const needed = 128 << 20
	var total uint64
	result := g.api.MemGetInfo(&free, &total)
	return free, result == 0 && free < min(needed, total)
}

func (c *call) blasOK(s driver.Status) bool { return c.status("cuBLAS", driver.BLASAllocFailed, s) }

func (c *call) solverOK(s driver.Status) bool {
	return c.status("cuSOLVER", driver.SolverAllocFailed, s)
}

// blas returns cuBLAS for floats of the given size, on the call's queue. Check the call before using it.
func (c *call) blas(size int) (*driver.BLAS, driver.Handle) {
	both, err := loadBLAS()
	if !c.require(named(c.fn, err)) {
		return nil, 0
	}
	lib, l := both.For(size), &c.libraries
	if l.blas == 0 && c.blasOK(retryAfterTrim(c.GPU, func() driver.Status { return lib.Create(&l.blas) })) {
		l.destroy = append(l.destroy, func() { lib.Destroy(l.blas) })
	}
	if c.err == nil {
		c.blasOK(lib.SetStream(l.blas, c.queue.handle))
	}
	return lib, l.blas
}

// solver returns cuSOLVER, on the call's queue. Check the call before using it.
func (c *call) solver() (*driver.Solver, driver.Handle) {
	lib, err := loadSolver()
	if !c.require(named(c.fn, err)) {
		return nil, 0
	}
	l := &c.libraries
	if l.solver == 0 && c.solverOK(retryAfterTrim(c.GPU, func() driver.Status { return lib.Create(&l.solver) })) {
		l.destroy = append(l.destroy, func() { lib.Destroy(l.solver) })
	}
	if c.err == nil {
		c.solverOK(lib.SetStream(l.solver, c.queue.handle))
	}
	return lib, l.solver
}

// withLibraries makes one call that has the handles to itself.
func (b session) withLibraries(f func(*call)) error {
	return b.run(func(c *call) {
		if c.require(c.libraries.lock.acquire(c.ctx)) {
			defer c.libraries.lock.release()
			defer c.drain() // however f ends, the handles' work must be done before another stream gets them
			f(c)
		}
	})
}
