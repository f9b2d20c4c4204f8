package simt

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

// A Mutex is a lock for threads of any block or launch. The zero value is unlocked.
type Mutex struct {
	holder atomic.Pointer[Thread]
}

// lockSpins is how often Lock tries a mutex that a thread on another core
// holds, before it pays for a coroutine switch.
const lockSpins = 256

// pollsPerTurn is how often a thread may find a Mutex free, or a Flag set, before
// it yields all the same. It may be in a loop that waits for another thread.
const pollsPerTurn = 64

// countPoll must begin every operation on a Mutex or Flag that a loop can poll.
func (t *Thread) countPoll() {
	t.scheduler.track(t)
	if t.polls++; t.polls == pollsPerTurn {
		t.polls = 0
		t.Yield()
	}
}

// Lock waits until t holds m.
func (m *Mutex) Lock(t *Thread) {
	s := t.scheduler
	t.countPoll()
	for spin := 0; !m.take(t); spin++ {
		if holder := m.holder.Load(); holder != nil && (holder.scheduler == s || spin >= lockSpins) {
			s.await(t, opLock, condition{mutex: m})
			break
		}
	}
	t.enter(m)
}

// TryLock reports whether it could lock m without waiting. If not, it yields.
func (m *Mutex) TryLock(t *Thread) bool {
	t.countPoll()
	if !m.take(t) {
		t.Yield()
		return false
	}
	t.enter(m)
	return true
}

// enter must follow a successful take. It ends t if the launch has failed, since
// the last holder may then have left what m guards half written.
func (t *Thread) enter(m *Mutex) {
	if t.Block().launch.scheduler.failed.Load() {
		panic(unwind{})
	}
	t.acquire(m)
}

func (m *Mutex) take(t *Thread) bool {
	if m.holder.Load() != nil || !m.holder.CompareAndSwap(nil, t) {
		return false
	}
	t.locks.add(m)
	return true
}

// Unlock releases m. If t does not hold it, the launch ends with an error.
func (m *Mutex) Unlock(t *Thread) {
	if !t.locks.remove(m) {
		t.Block().Refuse("device.Mutex.Unlock", "the thread does not hold the mutex")
	}
	m.holder.Store(nil)
	t.release(m)
}

func (t *Thread) dropLocks() {
	for _, m := range t.locks.list {
		m.holder.Store(nil)
	}
	t.locks = lockSet{}
}

func errAbandoned(t *Thread) error {
	b := t.Block()
	return fmt.Errorf("%s: %w: %s has returned with a mutex locked, so nothing can unlock it", b.launch.Fn, ErrDeadlock, b.where())
}

// A Flag is a condition that threads of one launch can wait for. The zero value is clear.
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
		t.scheduler.await(t, opFlag, condition{flag: f})
	}
	t.acquire(f)
}

// IsSet reports whether the flag is set. If it is not, t yields.
func (f *Flag) IsSet(t *Thread) bool {
	t.countPoll()
	if !f.set.Load() {
		t.Yield()
		return false
	}
	t.acquire(f)
	return true
}

// Clear clears the flag, from a kernel or from the host. No thread may be waiting for it.
func (f *Flag) Clear() { f.set.Store(false) }

// Yield lets the block's other threads run, and once a round, other blocks.
func (t *Thread) Yield() {
	s := t.scheduler
	s.track(t)
	s.stopIfAsked()
	s.poll()
	t.waitsIn = syncPoint{op: opYield}
	s.ready.push(t)
	if s.next < s.size {
		s.switchTo(t, s.spare())
	} else {
		if s.yields++; s.yields >= s.ready.len() {
			s.yields = 0
			if s.rounds++; s.rounds%stallSpins == 0 {
				s.block.launch.scheduler.helpSpinner()
			}
			runtime.Gosched()
		}
		s.handOver(t)
	}
	if s.unwinding {
		s.unwindThread(t)
	}
}

// release follows a change to a Mutex or Flag that others may wait for.
func (t *Thread) release(object any) {
	b := t.Block()
	if b.checker != nil {
		b.checker.Release(t.id, object)
	}
	b.launch.scheduler.notify()
}

func (t *Thread) acquire(object any) {
	if checker := t.Block().checker; checker != nil {
		checker.Acquire(t.id, object)
	}
}
