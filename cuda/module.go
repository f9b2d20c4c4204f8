package cuda

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/cuda/internal/rtc"
	"github.com/godpp/godpp/internal/base/check"
)

// A module is code on the card, with the one kernel in it that is used. It is
// unloaded once no cache, Kernel or Graph refers to it, and its launches are done.
type module struct {
	owner  *owner
	kernel driver.Handle
}

// maxModules bounds the cache of a program that keeps making new expressions. It is well above the number of built-in kernels.
const maxModules = 512

// A moduleCache holds the most recently used modules.
type moduleCache struct {
	mu      sync.Mutex
	entries map[moduleKey]*moduleEntry
	clock   uint64            // counts lookups
	sources map[string]string // each to itself
}

type moduleKey struct {
	kernel    string
	code      string // a source or a hash of machine code, or empty for a built-in kernel
	inLibrary bool   // the source is compiled with the library's headers and flags
}

type moduleEntry struct {
	load     func() (*module, error)
	lastUsed uint64
}

// get returns the module for key. Concurrent callers share one call of load, and a failure is not kept.
func (m *moduleCache) get(key moduleKey, load func() (*module, error)) (*module, error) {
	entry := m.entry(key, load)
	loaded, err := entry.load()
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.entries[key] == entry {
			delete(m.entries, key)
		}
	}
	return loaded, err
}

func (m *moduleCache) entry(key moduleKey, load func() (*module, error)) *moduleEntry {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[key]
	if entry == nil {
		if m.entries == nil {
			m.entries = map[moduleKey]*moduleEntry{}
		}
		if len(m.entries) == maxModules {
			m.evictOldest()
		}
		entry = &moduleEntry{load: sync.OnceValues(load)}
		m.entries[key] = entry
	}
	m.clock++
	entry.lastUsed = m.clock
	return entry
}

// intern returns source as a string, which it need not allocate if it has seen that lately.
func (m *moduleCache) intern(source []byte) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	known, found := m.sources[string(source)]
	if !found {
		if m.sources == nil || len(m.sources) == maxModules {
			m.sources = map[string]string{}
		}
		known = string(source)
		m.sources[known] = known
	}
	return known
}

func (m *moduleCache) has(key moduleKey) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries[key] != nil
}

func (m *moduleCache) evictOldest() {
	oldest, lastUsed := moduleKey{}, m.clock
	for key, entry := range m.entries {
		if entry.lastUsed <= lastUsed {
			oldest, lastUsed = key, entry.lastUsed
		}
	}
	delete(m.entries, oldest)
}

func (m *moduleCache) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries, m.sources = nil, nil
}

// module returns the cached module for key, or that of the image that code returns, and
// holds it for the call. If the call has failed, it returns the zero module.
func (c *call) module(key moduleKey, code func() ([]byte, error)) module {
	if c.err != nil {
		return module{}
	}
	g := c.GPU
	m, err := g.modules.get(key, func() (*module, error) {
		image, err := code()
		if err != nil {
			return nil, err
		}
		return g.loadModule(image, key.kernel)
	})
	if !c.require(named(c.fn, err)) || !c.hold("the kernel", m.owner) {
		return module{}
	}
	return *m
}

// kernel returns a built-in kernel.
func (c *call) kernel(name string) driver.Handle {
	return c.module(moduleKey{kernel: name}, func() ([]byte, error) {
		ptx, found := kernels.PTX(name)
		if !found {
			return nil, fmt.Errorf("the kernel %s is not in the embedded PTX", name)
		}
		return []byte(ptx + "\x00"), nil
	}).kernel
}

// compile returns the module for a kernel with a user's code in it.
func (c *call) compile(p rtc.Program, name string) module {
	capability := 10*c.properties.Major + c.properties.Minor
	key, code := moduleKey{name, p.Source, p.Headers != nil}, func() ([]byte, error) {
		var version int32
		c.api.DriverGetVersion(&version)
		return rtc.Compile(loadNVRTC, p, rtc.Target{Capability: capability, Driver: int(version)})
	}
	// A file may have been edited, so then only the code identifies the module, and the source is never a key.
	if c.err == nil && !c.modules.has(key) && p.ReadsFiles() {
		image, err := code()
		c.require(named(c.fn, err))
		key.code, code = fmt.Sprintf("%x", sha256.Sum256(image)), func() ([]byte, error) { return image, nil }
	}
	return c.module(key, code)
}

func (g *GPU) loadModule(image []byte, name string) (*module, error) {
	var handle, kernel driver.Handle
	result := retryAfterTrim(g, func() driver.Result { return g.api.ModuleLoadData(&handle, image) })
	if result != 0 {
		return nil, named("loading the kernel "+name, g.api.Err(result))
	}
	if result = g.api.ModuleGetFunction(&kernel, handle, name); result == 0 {
		result = g.allowAllSharedMemory(kernel)
	}
	if result == 0 {
		return &module{g.own(func() { g.api.ModuleUnload(handle) }), kernel}, nil
	}
	g.api.ModuleUnload(handle)
	if result == driver.ErrorNotFound {
		return nil, fmt.Errorf(`%w: the source has no extern "C" __global__ function named %q`, check.ErrInvalid, name)
	}
	return nil, named("loading the kernel "+name, g.api.Err(result))
}

// allowAllSharedMemory raises a kernel's limit on dynamic shared memory to all that its static
// shared memory leaves. The limit belongs to the kernel, so no launch may set it for itself.
func (g *GPU) allowAllSharedMemory(kernel driver.Handle) driver.Result {
	var static int32
	result := g.api.FuncGetAttribute(&static, driver.FuncStaticShared, kernel)
	return cmp.Or(result, g.api.FuncSetAttribute(kernel, driver.FuncMaxDynamicShared, int32(g.properties.MaxSharedBytes)-static))
}
