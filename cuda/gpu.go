// Package cuda runs algorithms on an NVIDIA GPU. It needs no cgo and no toolkit,
// only the driver, on linux/amd64. Elsewhere it builds, and [Open] fails.
//
// Importing it makes a program link dynamically, even without cgo. The build tag
// nocuda gives a static program again, in which Open fails.
//
// Under policy.On(gpu) the ordinary packages run there. They copy host slices to the
// card and back, and use those from vector.Alloc in place, which is many times faster.
// Callbacks must be compiled by cmd/godppgen. What cannot run gives an error that
// wraps errors.ErrUnsupported: nothing falls back to the CPU.
//
// The functions here have the same contracts, but work on a [Vector]. Each queues its
// work on a [Stream] and returns at once, unless it says that it waits. Everything is
// safe to use from many goroutines.
//
// Built-in work on numbers of 32 or 64 bits needs only the driver, and the rest may need
// NVRTC. Float results have the same bits on every run, though not always the CPU's.
package cuda

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/internal/exec/sched"
)

var (
	// ErrNoGPU is wrapped by the error for no driver or no card, or one that is too old.
	ErrNoGPU = driver.ErrNoGPU
	// ErrNoLibrary is wrapped by the error for a missing or unusable NVRTC, cuBLAS or cuSOLVER.
	ErrNoLibrary = driver.ErrNoLibrary
	// ErrOutOfMemory is wrapped by the error for a full card. It is the same value as [device.ErrOutOfMemory].
	ErrOutOfMemory = device.ErrOutOfMemory
	// ErrFault is wrapped by the error for a kernel that has faulted, as by reading an illegal
	// address. That spoils CUDA for the whole process, which must be restarted to use a GPU again.
	ErrFault = driver.ErrFault
)

// Properties describes a card.
type Properties struct {
	Ordinal        int // for [Open]
	Name           string
	Major, Minor   int // the compute capability
	SMs            int
	MaxSharedBytes int   // of static and dynamic shared memory together, for one block
	Memory         int64 // in bytes

	_ struct{}
}

// List returns the cards that the driver sees. With no driver its error wraps [ErrNoGPU].
func List() ([]Properties, error) {
	_, cards, err := list()
	return cards, named("cuda.List", err)
}

func list() (*driver.API, []Properties, error) {
	api, err := driver.Load()
	if err != nil {
		return nil, nil, err
	}
	var count int32
	result := api.DeviceGetCount(&count)
	cards := make([]Properties, count)
	for i := range cards {
		var dev, major, minor, sms, shared int32
		var memory uint64
		name := make([]byte, 256)
		result = cmp.Or(result, api.DeviceGet(&dev, int32(i)))
		result = cmp.Or(result, api.DeviceGetName(name, int32(len(name)), dev), api.DeviceTotalMem(&memory, dev),
			api.DeviceAttribute(&major, driver.AttributeMajor, dev), api.DeviceAttribute(&minor, driver.AttributeMinor, dev),
			api.DeviceAttribute(&sms, driver.AttributeMultiprocessors, dev), api.DeviceAttribute(&shared, driver.AttributeMaxShared, dev))
		name, _, _ = bytes.Cut(name, []byte{0})
		cards[i] = Properties{Ordinal: i, Name: string(name), Major: int(major), Minor: int(minor), SMs: int(sms), MaxSharedBytes: int(shared), Memory: int64(memory)}
	}
	if result != 0 {
		return nil, nil, api.Err(result)
	}
	return api, cards, nil
}

// target makes the type that embeds it a policy.Target.
type target = sched.Handle

// A GPU is an open card. Calls under policy.On(gpu) run independently of each
// other and of every [Stream].
type GPU struct {
	target
	api        *driver.API
	context    driver.Handle
	properties Properties
	stream     *Stream

	mu     sync.Mutex
	closed bool
	active sync.WaitGroup // calls and captures that Close must wait for
	pinned map[*pinnedBuffer]bool

	queues, captures pool[queue]
	copiers          pool[copier]
	copying          semaphore // limits the copiers in use
	memory           allocator
	modules          moduleCache
	libraries        libraries
	kept             keeper
}

// opened holds every open GPU, so that the collector cannot free pinned memory that the driver still uses.
var opened sync.Map

// Open opens the card with the given ordinal, from 0, in a CUDA context of its
// own. That takes some tenths of a second, so keep the result. Where there is no
// driver, no such card, or one below compute capability 7.5, the error wraps [ErrNoGPU].
func Open(ordinal int) (*GPU, error) {
	const fn = "cuda.Open"
	if err := check.NotNegative(fn, "ordinal", ordinal); err != nil {
		return nil, err
	}
	api, cards, err := list()
	if err != nil {
		return nil, named(fn, err)
	}
	if ordinal >= len(cards) {
		return nil, fmt.Errorf("%s: %w: ordinal is %d, and the number of cards is %d", fn, ErrNoGPU, ordinal, len(cards))
	}
	return open(fn, api, cards[ordinal])
}

func open(fn string, api *driver.API, card Properties) (_ *GPU, err error) {
	if 10*card.Major+card.Minor < 75 {
		return nil, fmt.Errorf("%s: %w: the %s has compute capability %d.%d, and 7.5 is needed", fn, ErrNoGPU, card.Name, card.Major, card.Minor)
	}

	g := &GPU{api: api, properties: card, pinned: map[*pinnedBuffer]bool{}, copying: make(semaphore, maxCopiers)}
	g.memory.gpu, g.libraries.lock = g, make(semaphore, 1)
	g.target = sched.NewHandle(executor{gpu: g})
	if err := g.createContext(); err != nil {
		return nil, named(fn, err)
	}
	opened.Store(g, true)
	if g.stream, err = g.NewStream(); err != nil {
		return nil, cmp.Or(err, g.Close())
	}
	return g, nil
}

func (g *GPU) createContext() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var dev int32
	if result := g.api.DeviceGet(&dev, int32(g.properties.Ordinal)); result != 0 {
		return g.api.Err(result)
	}
	if result := g.api.CtxCreate(&g.context, 0, dev); result != 0 {
		return g.api.Err(result)
	}
	return g.api.Err(g.api.CtxPop(new(driver.Handle)))
}

// Properties describes the card.
func (g *GPU) Properties() Properties { return g.properties }

// Stream returns a stream that lives as long as g, for programs that need only one.
func (g *GPU) Stream() *Stream { return g.stream }

// Close waits for g's work, and frees all that was made on it. Dense factors move to the host. Closing twice is harmless.
func (g *GPU) Close() error {
	if g == nil || g.api == nil {
		return nil
	}
	g.mu.Lock()
	again := g.closed
	g.closed = true
	g.mu.Unlock()
	if again {
		return nil
	}
	g.active.Wait()
	g.kept.collect()
	g.kept.evict(g, true)
	const fn = "cuda.GPU.Close"
	err := g.withContext(fn, func() error {
		result := g.api.CtxSynchronize()
		g.libraries.close()
		for p := range g.pinned {
			g.api.HostUnregister(p.bytes)
		}
		return named(fn, g.api.Err(result))
	})
	err = cmp.Or(err, named(fn, g.api.Err(g.api.CtxDestroy(g.context))))
	for p := range g.pinned { // even if the context was lost: collecting a Pinner that is in use is fatal
		p.pinner.Unpin()
	}
	clear(g.pinned)
	resident.FreeIf(func(o any) bool { own, is := o.(*owner); return is && own.gpu == g })
	g.copiers.clear()
	g.modules.clear()
	opened.Delete(g)
	return err
}

// enter runs f with g's context, unless g is closed.
func (g *GPU) enter(fn string, f func() error) error {
	return g.whileOpen(fn, func() error { return g.withContext(fn, f) })
}

// whileOpen runs f unless g is closed, and makes Close wait for it.
func (g *GPU) whileOpen(fn string, f func() error) error {
	if g == nil || g.api == nil {
		return check.Invalid(fn, "the GPU is nil, or was not made by Open")
	}
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return check.Invalid(fn, "the GPU is closed")
	}
	g.active.Add(1)
	g.mu.Unlock()
	defer g.active.Done()
	return f()
}

// withContext locks the goroutine to its thread, since a context belongs to a thread. So f must
// not call a user's function, in which resuming an iterator from iter.Pull would be a fatal error.
func (g *GPU) withContext(fn string, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if result := g.api.CtxPush(g.context); result != 0 {
		return named(fn, g.api.Err(result))
	}
	defer g.api.CtxPop(new(driver.Handle))
	return f()
}

// named puts a public function's name before an error, if there is one.
func named(fn string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fn, err)
}
