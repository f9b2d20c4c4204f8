package vector

import (
	"runtime"
	"sync/atomic"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/devmem"
	"github.com/godpp/godpp/internal/exec/scratch"
)

// PageSize is the number of bytes of a [Managed] vector that migrate together.
const PageSize = devmem.PageSize

// A Place is where pages can reside: the host, or a device. The zero value is [Host].
type Place struct {
	device   *device.Device
	onDevice bool
}

// Host is the place where a [Managed] vector starts. It has no limit.
var Host Place

// On returns the place of a device.
func On(d *device.Device) Place { return Place{d, true} }

// memory returns nil for the host.
func (p Place) memory(fn string) (*devmem.Memory, error) {
	m := devmem.Of(p.device)
	if p.onDevice && m == nil {
		return nil, check.Invalid(fn, "the device is nil or was not made by device.New")
	}
	return m, nil
}

// An Access says what will be done with a range.
type Access uint8

// The kinds of access.
const (
	Read Access = iota
	ReadWrite
)

// A Managed is unified memory, like the result of cudaMallocManaged: one vector
// for the host and every device, which may be larger than any of them. Its pages
// migrate to where a range is acquired, and are evicted, least recently used
// first, when a device needs the room.
//
// The elements are real, and so is the count against each device's limit. The
// migration is modelled: there is one copy in host memory, which never moves, and
// [Managed.Stats] and the profiler show what a GPU would have moved.
//
// Its methods may be called from any goroutine, and cost a step for each page of
// their range. They order no access to the elements.
type Managed[T any] struct {
	data  atomic.Pointer[[]T] // nil once freed
	pages *devmem.Table
}

// NewManaged returns n zeros, resident on the host.
func NewManaged[T any](n int) (*Managed[T], error) {
	if err := check.Allocatable[T]("vector.NewManaged", "n", n); err != nil {
		return nil, err
	}
	data := make([]T, n)
	scratch.AdviseHugePages(data)
	m := &Managed[T]{pages: devmem.NewTable(byteOffset[T](n))}
	m.data.Store(&data)
	runtime.AddCleanup(m, (*devmem.Table).Free, m.pages)
	return m, nil
}

func byteOffset[T any](i int) int64 { return int64(i) * int64(raw.SizeOf[T]()) }

// Len returns the number of elements, which is 0 once m is freed.
func (m *Managed[T]) Len() int {
	if m == nil {
		return 0
	}
	if data := m.data.Load(); data != nil {
		return len(*data)
	}
	return 0
}

// A View is an acquired range of a [Managed] vector.
type View[T any] struct {
	// Data is the elements of the range, valid until Release.
	Data []T

	owner *Managed[T] // which must outlive the hold
	hold  *devmem.Hold
}

// Release lets the range's pages migrate again. Releasing twice is harmless.
func (v View[T]) Release() {
	if v.hold != nil {
		v.hold.Release()
		runtime.KeepAlive(v.owner)
	}
}

// Acquire brings the elements [lo, hi) to a place, with a fault for each page
// that is missing, and holds them there until the view is released. A page that
// is held elsewhere, or is in its preferred place, stays and is accessed remotely.
//
// If the range cannot fit beside what is allocated or held on the device, nothing
// moves and the error wraps [device.ErrOutOfMemory].
func (m *Managed[T]) Acquire(at Place, lo, hi int, access Access) (View[T], error) {
	const fn = "vector.Managed.Acquire"
	if access > ReadWrite {
		return View[T]{}, check.Invalid(fn, "access is %d, not Read or ReadWrite", access)
	}
	var hold *devmem.Hold
	data, err := m.onRange(fn, at, lo, hi, func(place *devmem.Memory, lo, hi int64) (err error) {
		hold, err = m.pages.Acquire(fn, place, lo, hi, access == ReadWrite)
		return err
	})
	if err != nil {
		return View[T]{}, err
	}
	return View[T]{Data: data, owner: m, hold: hold}, nil
}

// Prefetch brings [lo, hi) to a place without faults, even from its preferred
// place, and does not hold it. It fails as Acquire does.
func (m *Managed[T]) Prefetch(to Place, lo, hi int) error {
	const fn = "vector.Managed.Prefetch"
	_, err := m.onRange(fn, to, lo, hi, func(place *devmem.Memory, lo, hi int64) error {
		return m.pages.Prefetch(fn, place, lo, hi)
	})
	return err
}

// SetReadMostly says whether the pages of [lo, hi) are copied, and not moved, to
// each place that reads them. A write drops the other copies.
func (m *Managed[T]) SetReadMostly(lo, hi int, on bool) error {
	const fn = "vector.Managed.SetReadMostly"
	_, err := m.onRange(fn, Host, lo, hi, func(_ *devmem.Memory, lo, hi int64) error {
		return m.pages.SetReadMostly(fn, lo, hi, on)
	})
	return err
}

// SetPreferred makes the pages of [lo, hi) stay in a place once they have come
// to it, and be the last to be evicted from it. It moves nothing.
func (m *Managed[T]) SetPreferred(at Place, lo, hi int) error {
	return m.setPreferred("vector.Managed.SetPreferred", at, lo, hi, true)
}

// UnsetPreferred undoes [Managed.SetPreferred].
func (m *Managed[T]) UnsetPreferred(lo, hi int) error {
	return m.setPreferred("vector.Managed.UnsetPreferred", Host, lo, hi, false)
}

func (m *Managed[T]) setPreferred(fn string, at Place, lo, hi int, on bool) error {
	_, err := m.onRange(fn, at, lo, hi, func(place *devmem.Memory, lo, hi int64) error {
		return m.pages.SetPreferred(fn, place, lo, hi, on)
	})
	return err
}

// onRange checks a place and a range, calls f with the range in bytes, and returns its elements.
func (m *Managed[T]) onRange(fn string, at Place, lo, hi int, f func(place *devmem.Memory, lo, hi int64) error) ([]T, error) {
	if m == nil || m.pages == nil {
		return nil, check.Invalid(fn, "the vector is nil or was not made by vector.NewManaged")
	}
	defer runtime.KeepAlive(m)
	data := m.data.Load()
	if data == nil {
		return nil, check.Invalid(fn, "the vector is freed")
	}
	if lo < 0 || lo > hi || hi > len(*data) {
		return nil, check.Invalid(fn, "the range is [%d, %d), outside [0, %d)", lo, hi, len(*data))
	}
	place, err := at.memory(fn)
	if err != nil {
		return nil, err
	}
	return (*data)[lo:hi:hi], f(place, byteOffset[T](lo), byteOffset[T](hi))
}

// Resident returns how many of the vector's bytes are in a place, in constant time.
func (m *Managed[T]) Resident(at Place) int64 {
	place, err := at.memory("")
	if err != nil || m == nil || m.pages == nil {
		return 0
	}
	defer runtime.KeepAlive(m)
	return m.pages.Resident(place)
}

// ManagedStats counts what has happened to a [Managed] vector.
type ManagedStats struct {
	Faults         int64 // pages that Acquire brought
	Prefetches     int64 // pages that Prefetch brought
	Evictions      int64 // pages that left a device to make room
	RemoteAccesses int64 // pages that were wanted in one place but stayed in another
	BytesToDevice  int64 // from the host or from another device
	BytesToHost    int64

	_ struct{}
}

// Stats returns the counts so far.
func (m *Managed[T]) Stats() ManagedStats {
	if m == nil || m.pages == nil {
		return ManagedStats{}
	}
	s := m.pages.Stats()
	return ManagedStats{
		Faults: s.Faults, Prefetches: s.Prefetches, Evictions: s.Evictions, RemoteAccesses: s.RemoteAccesses,
		BytesToDevice: s.BytesToDevice, BytesToHost: s.BytesToHost,
	}
}

// Free gives the vector's pages back to their devices, as collecting it as
// garbage also does. Freeing twice is harmless.
func (m *Managed[T]) Free() {
	if m != nil && m.data.Swap(nil) != nil {
		m.pages.Free()
	}
}
