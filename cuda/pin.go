package cuda

import (
	"fmt"
	"runtime"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
)

const pageBytes = 4096

// A pinnedBuffer is Go memory that the card can reach. Being Go's, it stays safe to touch after it is unpinned.
type pinnedBuffer struct {
	bytes  []byte
	ptr    driver.Ptr
	pinner runtime.Pinner
}

func (g *GPU) pin(bytes int) (*pinnedBuffer, error) {
	// The driver locks whole pages, and refuses to lock one twice.
	size := (max(bytes, 1) + pageBytes - 1) &^ (pageBytes - 1)
	memory := make([]byte, size+pageBytes)
	scratch.AdviseHugePages(memory)
	p := &pinnedBuffer{bytes: memory[-raw.Address(memory)%pageBytes:][:size]}
	if result := g.api.HostRegister(p.bytes, uint64(size), driver.RegisterDeviceMap); result != 0 {
		return nil, fmt.Errorf("pinning %d bytes of host memory: %w", size, g.api.Err(result))
	}
	p.pinner.Pin(&memory[0])
	g.mu.Lock()
	g.pinned[p] = true
	g.mu.Unlock()
	if err := g.api.Err(g.api.HostDevicePointer(&p.ptr, p.bytes, 0)); err != nil {
		g.unpin(p)
		return nil, err
	}
	return p, nil
}

func (g *GPU) unpin(p *pinnedBuffer) {
	g.api.HostUnregister(p.bytes)
	p.pinner.Unpin()
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.pinned, p)
}
