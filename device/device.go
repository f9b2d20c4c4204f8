// Package device is a virtual GPU. Its streaming multiprocessors (SMs) are
// pooled goroutines, and a kernel is a Go function that runs once for each
// block of a grid, or once for each thread.
//
// Most programs use it only through policy.Device, under which every algorithm
// runs as launches on [Default]. For a kernel of your own it has CUDA's model:
//
//   - kernels: [Device.Launch], [Device.LaunchThreads], [Shared], [Constant], [AtomicAdd]
//   - warps and waiting: [Lanes], [Shuffle], [Mutex], [Flag], [Thread.SyncGrid]
//   - asynchronous work: [Stream], [Event], [Graph]
//   - memory: [Alloc], [AllocCached], [CopyPeer]
//   - tools: [StartProfiler], [Device.Occupancy], [Config.Sanitize]
//
// Its sub-packages add collectives, float16 and warp matrix multiplication.
package device

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/device/internal/stream"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/devmem"
	"github.com/godpp/godpp/internal/exec/sched"
)

// Limits that every device shares.
const (
	WarpSize           = 32   // lanes in a warp
	MaxThreadsPerBlock = 1024 // threads in a block
	MaxSMs             = 4096 // SMs in a device
)

const (
	defaultSharedMemory = 256 << 10
	defaultWatchdog     = 10 * time.Second
)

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
	// Watchdog is how long a launch may stand still for a [Mutex] that another
	// launch holds, before that counts as a deadlock. With zero it is 10 s.
	// Every other deadlock is found exactly, with no timeout.
	Watchdog time.Duration
	// Sanitize checks each use of an [Array] and each warp mask. A launch with a
	// bug runs to its end, then returns an error that wraps [ErrSanitizer].
	// [Device.Findings] lists those bugs, and advice on access patterns.
	Sanitize bool

	_ struct{}
}

type handle = sched.Handle

// A Device runs kernels. Its methods may be called from any goroutine, kernels
// included. An idle device has no goroutines.
type Device struct {
	handle

	config      Config // with no zero field
	core        simt.Device
	streams     stream.Set
	memory      devmem.Memory
	cache       cache
	bytesCopied atomic.Int64
	peerBytes   atomic.Int64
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
	case c.Watchdog < 0:
		return nil, check.Invalid(fn, "Watchdog is %v, which is negative", c.Watchdog)
	}
	return newDevice(c), nil
}

func newDevice(c Config) *Device {
	d := new(Device)
	d.core.FollowHost = c.SMs == 0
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
	if c.Watchdog == 0 {
		c.Watchdog = defaultWatchdog
	}
	d.config = c
	d.handle = sched.NewHandle(executor{d, profile.HostTrack})
	d.memory.Init(c.MemoryLimit, memoryOwner{d})
	d.core.Owner, d.core.SMs, d.core.SharedMemory, d.core.Watchdog = d, c.SMs, c.SharedMemoryPerBlock, c.Watchdog
	d.core.Pool.Init(c.SMs)
	if c.Sanitize {
		d.core.Sanitizer = new(sanitize.Device)
	}
	return d
}

var defaultDevice = sync.OnceValue(func() *Device { return newDevice(Config{}) })

// Default returns the device behind policy.Device. It is sized from the host.
func Default() *Device { return defaultDevice() }

// Close refuses new work, and waits for what is queued or running and for the
// SMs to stop. Like [Device.Synchronize], it surfaces what has failed in streams.
//
// Work on a device must not close it. Closing twice is harmless; the default
// device, which the whole program shares, cannot be closed.
func (d *Device) Close() error {
	const fn = "device.Close"
	if err := d.checkMade(fn); err != nil {
		return err
	}
	if d == Default() {
		return check.Invalid(fn, "the default device cannot be closed")
	}
	d.streams.Close()
	failed := d.streams.Synchronize()
	d.core.Pool.Close()
	d.cache.close(&d.memory)
	return raise(failed)
}

func (d *Device) checkMade(fn string) error {
	if d == nil || d.config.SMs == 0 {
		return check.Invalid(fn, "the device is nil or was not made by device.New")
	}
	return nil
}

// coreOrNil is for a call that reports a nil device only after it has made its work.
func (d *Device) coreOrNil() *simt.Device {
	if d == nil {
		return nil
	}
	return &d.core
}
