// Package device is a virtual GPU. Its streaming multiprocessors (SMs) are
// pooled goroutines, and a kernel is a Go function that runs once for each
// block of a grid.
//
// Most programs use it only through policy.Device, under which every algorithm
// runs as launches on [Default].
package device

import (
	"math"
	"runtime"
	"sync"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/sched"
)

// Limits that every device shares.
const (
	WarpSize           = 32   // lanes in a warp
	MaxThreadsPerBlock = 1024 // threads in a block
	MaxSMs             = 4096 // SMs in a device
)

const defaultSharedMemory = 256 << 10

// Config describes a device. A zero field is sized from the host.
type Config struct {
	// SMs is the number of multiprocessors. With zero there is one for each
	// core, and no more than GOMAXPROCS of them work on a launch.
	SMs int
	// MemoryLimit is the most bytes that may be allocated on the device. With
	// zero it is the host's memory on Linux, and unlimited elsewhere.
	MemoryLimit int64
	// SharedMemoryPerBlock is the most bytes that a block may take through
	// [Shared]. With zero it is 256 KiB, which fits the host's L2 cache.
	SharedMemoryPerBlock int

	_ struct{}
}

type handle = sched.Handle

// A Device runs kernels. Its methods may be called from any goroutine, kernels
// included. An idle device has no goroutines.
type Device struct {
	handle

	config     Config // with no zero field
	followHost bool   // whether GOMAXPROCS limits a launch
	pool       pool
	memory     memory
}

// New returns a device.
func New(c Config) (*Device, error) {
	const fn = "device.New"
	switch {
	case c.SMs < 0 || c.SMs > MaxSMs:
		return nil, check.Invalid(fn, "SMs is %d, outside 0 to %d", c.SMs, MaxSMs)
	case c.MemoryLimit < 0:
		return nil, check.Invalid(fn, "MemoryLimit is %d, which is negative", c.MemoryLimit)
	case c.SharedMemoryPerBlock < 0:
		return nil, check.NotNegative(fn, "SharedMemoryPerBlock", c.SharedMemoryPerBlock)
	}
	return newDevice(c), nil
}

func newDevice(c Config) *Device {
	d := &Device{followHost: c.SMs == 0}
	if c.SMs == 0 {
		c.SMs = max(runtime.NumCPU(), runtime.GOMAXPROCS(0))
	}
	if c.MemoryLimit == 0 {
		c.MemoryLimit = math.MaxInt64
		if bytes, known := hostMemory(); known {
			c.MemoryLimit = bytes
		}
	}
	if c.SharedMemoryPerBlock == 0 {
		c.SharedMemoryPerBlock = defaultSharedMemory
	}
	d.config = c
	d.handle = sched.NewHandle(executor{d})
	d.pool.init(c.SMs)
	return d
}

var defaultDevice = sync.OnceValue(func() *Device { return newDevice(Config{}) })

// Default returns the device behind policy.Device. It is sized from the host.
func Default() *Device { return defaultDevice() }

// Close refuses new work, then waits for running launches and for the SMs to
// stop. A kernel must not close its own device. Closing twice is harmless; the
// default device, which the whole program shares, cannot be closed.
func (d *Device) Close() error {
	const fn = "device.Close"
	if err := d.checkMade(fn); err != nil {
		return err
	}
	if d == Default() {
		return check.Invalid(fn, "the default device cannot be closed")
	}
	d.pool.close()
	return nil
}

func (d *Device) checkMade(fn string) error {
	if d == nil || d.config.SMs == 0 {
		return check.Invalid(fn, "the device is nil or was not made by device.New")
	}
	return nil
}

func errClosed(fn string) error {
	return check.Invalid(fn, "the device is closed")
}

// width returns how many SMs may work on one launch, given a call's limit or 0.
func (d *Device) width(limit int) int {
	switch {
	case limit > 0:
		return min(limit, d.config.SMs)
	case d.followHost:
		return min(runtime.GOMAXPROCS(0), d.config.SMs)
	default:
		return d.config.SMs
	}
}
