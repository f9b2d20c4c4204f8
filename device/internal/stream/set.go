package stream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/fault"
)

// A Set is the streams of one device. The zero value is empty.
type Set struct {
	made   atomic.Int64
	closed atomic.Bool

	mu     sync.Mutex
	active map[*Stream]struct{} // those that are busy or hold a fault; the others can be collected
}

// Init makes the zero Stream s one of the set.
func (set *Set) Init(s *Stream) {
	s.set, s.name = set, fmt.Sprintf("stream %d", set.made.Add(1))
}

// Close makes every stream refuse new work.
func (set *Set) Close() { set.closed.Store(true) }

// Closed reports whether Close has been called.
func (set *Set) Closed() bool { return set.closed.Load() }

func (set *Set) setActive(s *Stream, active bool) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if !active {
		delete(set.active, s)
		return
	}
	if set.active == nil {
		set.active = make(map[*Stream]struct{})
	}
	set.active[s] = struct{}{}
}

// Synchronize waits for every stream, takes their faults, and returns one.
func (set *Set) Synchronize() (first *fault.Fault) {
	set.mu.Lock()
	streams := slices.Collect(maps.Keys(set.active))
	set.mu.Unlock()
	slices.SortFunc(streams, func(a, b *Stream) int { return cmp.Compare(a.name, b.name) })
	for _, s := range streams {
		first = cmp.Or(first, s.drain())
	}
	return first
}
