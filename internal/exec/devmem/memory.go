// Package devmem keeps the books of a virtual device's memory: how many bytes
// are in use, and on which devices the pages of managed memory reside. It holds
// no data.
package devmem

import (
	"container/list"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/godpp/godpp/internal/exec/sched"
)

// ErrOutOfMemory is wrapped by the error for a request past a device's limit.
var ErrOutOfMemory = errors.New("out of device memory")

// An Owner is the device behind a Memory.
type Owner interface {
	// Closed reports whether the device is closed.
	Closed() bool
	// TrimCache releases the memory that waits for reuse.
	TrimCache()
	// Migrated notes pages that have moved to or from the device.
	Migrated(what string, bytes int64)
}

// A Holder is a sched.Executor that has a Memory.
type Holder interface{ Memory() *Memory }

// Of returns the memory of a device, or nil if t is not one.
func Of(t sched.Target) *Memory {
	if holder, ok := sched.ExecutorOf(t).(Holder); ok {
		return holder.Memory()
	}
	return nil
}

// A Memory counts the bytes in use on one device.
type Memory struct {
	owner Owner
	limit int64
	used  atomic.Int64

	// Guarded by paging.
	evictable      [2]list.List // of *replica, least recently used first; [1] has those that prefer this device
	evictableBytes int64
}

// Init must be called first.
func (m *Memory) Init(limit int64, owner Owner) { m.limit, m.owner = limit, owner }

// Used returns the bytes in use.
func (m *Memory) Used() int64 { return m.used.Load() }

// Reserve counts n elements of the given size. To make room it empties the
// cache, then evicts managed pages. fn names the public function.
func (m *Memory) Reserve(fn string, n, size int64) error {
	if m.tryReserve(n, size) {
		return nil
	}
	paging.Lock()
	defer paging.Unlock()
	var moves traffic
	defer moves.report()
	if !m.makeRoom(n, size, &moves) {
		return fmt.Errorf("%s: %w: %d elements of %d bytes are asked for, and %d of %d bytes are in use",
			fn, ErrOutOfMemory, n, size, m.Used(), m.limit)
	}
	return nil
}

// Release takes back what Reserve counted.
func (m *Memory) Release(bytes int64) { m.used.Add(-bytes) }

func (m *Memory) tryReserve(n, size int64) bool {
	for {
		used := m.used.Load()
		if size > 0 && n > (m.limit-used)/size {
			return false
		}
		if m.used.CompareAndSwap(used, used+n*size) {
			return true
		}
	}
}

// makeRoom is tryReserve with eviction. It evicts nothing for a request that cannot fit.
func (m *Memory) makeRoom(n, size int64, moves *traffic) bool {
	if m.tryReserve(n, size) {
		return true
	}
	m.owner.TrimCache()
	for !m.tryReserve(n, size) {
		victim := m.evictable[0].Front()
		if victim == nil {
			victim = m.evictable[1].Front()
		}
		if victim == nil || n > (m.limit-m.Used()+m.evictableBytes)/size {
			return false
		}
		r, _ := victim.Value.(*replica)
		r.evict(moves)
	}
	return true
}
