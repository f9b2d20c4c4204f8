package simt

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/sm"
	"github.com/godpp/godpp/internal/base/check"
)

// A Device is what launches need of a device.
type Device struct {
	Owner any // the public device, for a kernel that asks for it

	SMs          int
	FollowHost   bool // whether GOMAXPROCS limits a launch
	SharedMemory int  // bytes for a block
	Watchdog     time.Duration

	Pool      sm.Pool
	Profiler  atomic.Pointer[profile.Source] // nil unless a profiler is on
	Sanitizer *sanitize.Device               // nil unless the sanitizer is on
}

// Width returns how many SMs may work on one launch, given a call's limit or 0.
func (d *Device) Width(limit int) int {
	switch {
	case limit > 0:
		return min(limit, d.SMs)
	case d.FollowHost:
		return min(runtime.GOMAXPROCS(0), d.SMs)
	default:
		return d.SMs
	}
}

// Closed returns the error of the public function fn for a closed device.
func Closed(fn string) error { return check.Invalid(fn, "the device is closed") }

// A Kernel is a checked function and shape, which can be launched any number of times.
type Kernel struct {
	Fn          string // the public function, for errors
	Device      *Device
	Name        string
	Grid, Block grid.Dim
	Context     context.Context // may be nil

	// One of these is set.
	PerBlock  func(*Block)
	PerThread func(*Thread)
	PerTile   func(tile, worker int) // of an algorithm

	MaxSMs      int  // a limit on the SMs, or 0
	MaxResident int  // with PerThread, the most blocks that may be running or waiting at once
	Cooperative bool // whether it may use the grid's barrier

	count *atomic.Int64 // of launches by this name, once it is prepared
}

// Launch runs k, and returns when every block has ended. track is where a profile shows it.
func (k *Kernel) Launch(track string) *fault.Fault {
	l := new(launch)
	l.init(k, track)
	lease, open := k.Device.Pool.Acquire(k.Name, &l.request)
	if !open {
		return fault.Of(Closed(k.Fn))
	}
	defer k.Device.Pool.Release(lease, &l.request)
	return l.lead(lease.SM)
}

// Prepared returns a copy of k for a [Launcher].
func (k *Kernel) Prepared() *Kernel {
	prepared := *k
	prepared.count = k.Device.Pool.Counter(k.Name)
	return &prepared
}

// A Launcher runs prepared kernels one after another. It keeps its SM and its
// memory from one to the next, which spares each the pool's lock and an
// allocation. The zero value is ready for use.
type Launcher struct {
	device *Device // nil while it has no SM
	lease  sm.Lease
	spare  *launch
}

// Launch is [Kernel.Launch].
func (r *Launcher) Launch(k *Kernel, track string) *fault.Fault {
	pool := &k.Device.Pool
	if k.Device != r.device {
		r.Release()
		var open bool
		if r.lease, open = pool.Acquire("", nil); !open {
			return fault.Of(Closed(k.Fn))
		}
		r.device = k.Device
	}
	if r.spare == nil {
		r.spare = new(launch)
	}
	l := r.spare
	l.init(k, track)
	k.count.Add(1)
	if l.request.Wanted > 0 || l.scheduler != nil || l.checker != nil {
		r.spare = nil // another goroutine may see l, even after it has ended
	}
	if l.request.Wanted > 0 {
		pool.Invite(&l.request)
		defer pool.Withdraw(&l.request)
	}
	return l.lead(r.lease.SM)
}

// Release gives back the launcher's SM, if it has one.
func (r *Launcher) Release() {
	if r.device != nil {
		r.device.Pool.Release(r.lease, nil)
		r.device = nil
	}
}
