package device

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
)

// A Mutex is a lock for threads, of one warp or of different blocks and
// launches. While a thread waits for it, the others of its block run. The zero
// value is unlocked; it may live in shared memory, and must not be copied.
//
// A thread that returns with a Mutex locked ends its launch with [ErrDeadlock].
// The locks of a launch that fails are released, but not to its own threads.
type Mutex struct {
	holder atomic.Pointer[Thread]
}

// lockSpins is how often Lock looks at a mutex that a thread on another core
// holds, before it pays for a coroutine switch.
const lockSpins = 256

// looksPerTurn is how often a thread may find a Mutex free, or a Flag set, before
// it yields all the same. It may be in a loop that waits for another thread.
const looksPerTurn = 64

// look must begin every operation on a Mutex or Flag that a loop can poll.
func (t *Thread) look() {
	t.crew.hold(t)
	if t.looks++; t.looks == looksPerTurn {
		t.looks = 0
		t.Yield()
	}
}

// Lock waits until t holds m.
func (m *Mutex) Lock(t *Thread) {
	c := t.crew
	t.look()
	for spin := 0; !m.take(t); spin++ {
		if holder := m.holder.Load(); holder != nil && (holder.crew == c || spin >= lockSpins) {
			c.await(t, opLock, outside{mutex: m})
			break
		}
	}
	t.enter(m)
}

// TryLock reports whether it could lock m without waiting. If not, it yields.
func (m *Mutex) TryLock(t *Thread) bool {
	t.look()
	if !m.take(t) {
		t.Yield()
		return false
	}
	t.enter(m)
	return true
}

// enter follows a take. It ends t if the launch has failed, since m may then have been dropped, not unlocked.
func (t *Thread) enter(m *Mutex) {
	if t.crew.block.launch.residents.failed.Load() {
		panic(unwind{})
	}
	t.acquire(m)
}

func (m *Mutex) take(t *Thread) bool {
	if m.holder.Load() != nil || !m.holder.CompareAndSwap(nil, t) {
		return false
	}
	t.locks = append(t.locks, m)
	return true
}

// Unlock releases m. If t does not hold it, the launch ends with an error.
func (m *Mutex) Unlock(t *Thread) {
	i := slices.Index(t.locks, m)
	if i < 0 {
		t.block().refuse("device.Mutex.Unlock", "the thread does not hold the mutex")
	}
	t.locks = slices.Delete(t.locks, i, i+1)
	m.holder.Store(nil)
	t.release(m)
}

func (t *Thread) dropLocks() {
	for _, m := range t.locks {
		m.holder.Store(nil)
	}
	t.locks = nil
}

func errAbandoned(t *Thread) error {
	b := t.block()
	return fmt.Errorf("%s: %w: %s has returned with a mutex locked, so nothing can unlock it", b.launch.fn, ErrDeadlock, b.where())
}

// A Flag lets a thread wait for another of the same launch, even one of its own
// warp. It may always wait for an earlier block, and for a later one if the whole
// grid can be resident (see [Occupancy]). The zero value is clear; it may live in
// shared memory, and must not be copied.
type Flag struct {
	set atomic.Bool
}

// Set sets the flag. What t wrote before is visible to those that wait for it.
func (f *Flag) Set(t *Thread) {
	f.set.Store(true)
	t.release(f)
}

// Wait returns once the flag is set. If no thread of the launch is left to set
// it, the launch ends with [ErrDeadlock].
func (f *Flag) Wait(t *Thread) {
	if !f.set.Load() {
		t.crew.await(t, opFlag, outside{flag: f})
	}
	t.acquire(f)
}

// IsSet reports whether the flag is set. If it is not, t yields.
func (f *Flag) IsSet(t *Thread) bool {
	t.look()
	if !f.set.Load() {
		t.Yield()
		return false
	}
	t.acquire(f)
	return true
}

// Clear clears the flag, from a kernel or from the host. No thread may be waiting for it.
func (f *Flag) Clear() { f.set.Store(false) }

// Yield lets the block's other threads run. It belongs in any loop that polls
// an atomic variable. The device cannot tell whether such a loop will end, so
// prefer a [Flag] or a [Mutex]; a cancelled context does stop it. The loop may
// wait for the same blocks as a Flag may.
func (t *Thread) Yield() {
	c := t.crew
	c.hold(t)
	c.stopIfAsked()
	c.poll()
	t.waitsIn = meeting{op: opYield}
	c.ready.push(t)
	if c.next < c.size {
		c.switchTo(t, c.spare())
	} else {
		if c.yields++; c.yields >= c.ready.len() { // once a round, let other blocks have the core
			c.yields = 0
			if c.rounds++; c.rounds%stallSpins == 0 {
				c.block.launch.residents.recruitForPoller()
			}
			runtime.Gosched()
		}
		c.handOver(t)
	}
	if c.unwinding {
		c.unwindThread(t)
	}
}

// release follows a change to a Mutex or Flag that others may wait for.
func (t *Thread) release(object any) {
	b := t.block()
	if b.checker != nil {
		b.checker.order.release(t.id, object)
	}
	b.launch.residents.wakeAll()
}

func (t *Thread) acquire(object any) {
	if checker := t.block().checker; checker != nil {
		checker.order.acquire(t.id, object)
	}
}
