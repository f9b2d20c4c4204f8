package cuda

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// A keepsake is memory that stays on a card between calls, though no user frees it: factors, or a sparse pattern.
// It ends when the Go value that it belongs to is garbage, and gives way when the card is full or is closed.
type keepsake struct {
	bytes    int
	isCopy   bool        // of something on the host, so that it can just be dropped
	isWanted func() bool // false once the collector has found its value to be garbage

	mu    sync.Mutex
	gpu   *GPU // nil unless it is on a card, which cannot finish closing while mu is held
	block *block
	host  []byte // its contents, once it has left the card
	users int    // calls, which end their work before they release it
	freed bool
}

// A keeper knows a GPU's keepsakes. The collector cannot see their size, so the keeper
// starts it whenever they have doubled, as the collector itself does with the heap.
type keeper struct {
	mu           sync.Mutex
	all          map[*keepsake]bool
	bytes, limit int64
	patterns     map[patternKey]*pattern
}

func (r *keeper) note(k *keepsake, onCard bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !onCard {
		delete(r.all, k)
		r.bytes -= int64(k.bytes)
		return
	}
	if r.all == nil {
		r.all = map[*keepsake]bool{}
	}
	r.all[k] = true
	r.bytes += int64(k.bytes)
}

func (r *keeper) list() []*keepsake {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.all))
}

// collect frees the keepsakes that are garbage, and reports whether there were any keepsakes.
func (r *keeper) collect() bool {
	all := r.list()
	if len(all) > 0 {
		runtime.GC()
	}
	for _, k := range all {
		if !k.isWanted() {
			k.Free()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limit = 2 * r.bytes
	return len(all) > 0
}

// pace collects if the keepsakes have outgrown both their limit and a small share of the card.
func (r *keeper) pace(g *GPU) {
	r.mu.Lock()
	due := r.bytes > max(r.limit, g.properties.Memory/32)
	r.mu.Unlock()
	if due {
		r.collect()
	}
}

// evict moves the keepsakes that no call is using to the host. Unless patient, it also skips those that are locked.
func (r *keeper) evict(g *GPU, patient bool) {
	for _, k := range r.list() {
		if patient {
			k.mu.Lock()
		} else if !k.mu.TryLock() {
			continue
		}
		if k.gpu == g && k.users == 0 {
			if host := make([]byte, k.bytes*int(flag(!k.isCopy))); k.isCopy || k.download(host) == nil {
				k.host = host
			}
			k.leave() // a download fails only after a fault, when the contents are lost anyway
		}
		k.mu.Unlock()
	}
}

// takeMakingRoom calls take, and again if the card is full: without the garbage, and then without any keepsake.
func (g *GPU) takeMakingRoom(bytes int, take func() (*block, error)) (*block, error) {
	b, err := take()
	if isFull(err) && int64(bytes) <= g.properties.Memory && g.kept.collect() {
		if b, err = take(); isFull(err) {
			g.kept.evict(g, false)
			b, err = take()
		}
	}
	return b, err
}

// These three need k.mu.

func (k *keepsake) download(dst []byte) error {
	g := k.gpu
	return g.withContext("cuda", func() error {
		const stream = 0 // the driver's own, which none of the library's waits for
		return g.api.Err(cmp.Or(g.api.CopyToHost(dst, k.block.ptr, uint64(len(dst)), stream), g.api.StreamSynchronize(stream)))
	})
}

func (k *keepsake) leave() {
	if k.gpu != nil {
		k.gpu.kept.note(k, false)
		k.gpu.memory.put(k.block, nil)
		k.gpu, k.block = nil, nil
	}
}

// enter gives k memory on the call's card, with unspecified contents.
func (k *keepsake) enter(c *call) bool {
	if c.err != nil {
		return false
	}
	c.kept.pace(c.GPU)
	b, err := c.memory.take(k.bytes, c.queue)
	if c.require(named(c.fn, err)) {
		k.gpu, k.block = c.GPU, b
		c.kept.note(k, true)
	}
	return err == nil
}

func (k *keepsake) Free() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.freed, k.host = true, nil; k.users == 0 {
		k.leave()
	}
}

func (k *keepsake) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.users--; k.users == 0 && k.freed {
		k.leave()
	}
}

// A keptMatrix is a backend.Kept. Its keepsake lasts as long as it does.
type keptMatrix struct {
	*keepsake
	rows, cols int
}

func (c *denseCall[T]) Keep(rows, cols int) (backend.Matrix, backend.Kept) {
	m := &keptMatrix{&keepsake{bytes: rows * cols * raw.SizeOf[T]()}, rows, cols}
	alive := weak.Make(m)
	m.isWanted = func() bool { return alive.Value() != nil }
	runtime.AddCleanup(m, (*keepsake).Free, m.keepsake)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.enter(c.call)
	return c.holdKept(m), m
}

// holdKept uses a matrix that is locked and, unless the call has failed, on its card.
func (c *denseCall[T]) holdKept(m *keptMatrix) backend.Matrix {
	if c.err != nil {
		return c.at(0, m.rows, m.cols)
	}
	m.users++
	c.inUse = append(c.inUse, m)
	return c.at(m.block.ptr, m.rows, m.cols)
}

func (c *denseCall[T]) Open(kept backend.Kept) backend.Matrix {
	m := kept.(*keptMatrix)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gpu == c.GPU || c.err != nil {
		return c.holdKept(m)
	}
	contents := m.host
	if contents == nil {
		contents = make([]byte, m.bytes)
		c.require(named(c.fn, m.read(contents)))
	}
	if m.gpu != nil { // another card goes on keeping it
		return c.at(c.send(backend.Of(contents)), m.rows, m.cols)
	}
	if m.enter(c.call) {
		c.transfer(operand{ptr: m.block.ptr}, host(contents))
		if c.drain(); c.err != nil {
			m.leave()
		} else {
			m.host = nil
		}
	}
	return c.holdKept(m)
}

func (m *keptMatrix) Read(dst backend.Array) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.read(dst.Bytes)
}

func (m *keptMatrix) read(dst []byte) error {
	switch {
	case m.bytes == 0:
	case m.gpu != nil:
		return m.download(dst)
	case m.host == nil:
		return errLost
	}
	copy(dst, m.host)
	return nil
}

var errLost = check.Invalid("cuda", "the factors were lost with the GPU that held them")

func isFull(err error) bool { return errors.Is(err, ErrOutOfMemory) }
