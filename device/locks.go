package device

import "github.com/godpp/godpp/device/internal/simt"

// A Mutex is a lock for threads, of one warp or of different blocks and
// launches. While a thread waits for it, the others of its block run. The zero
// value is unlocked; it may live in shared memory, and must not be copied.
//
// A thread that returns with a Mutex locked ends its launch with [ErrDeadlock].
// The locks of a launch that fails are released, but not to its own threads.
type Mutex struct{ core simt.Mutex }

// Lock waits until t holds m.
func (m *Mutex) Lock(t *Thread) { m.core.Lock(t.core()) }

// TryLock reports whether it could lock m without waiting. If not, it yields.
func (m *Mutex) TryLock(t *Thread) bool { return m.core.TryLock(t.core()) }

// Unlock releases m. If t does not hold it, the launch ends with an error.
func (m *Mutex) Unlock(t *Thread) { m.core.Unlock(t.core()) }

// A Flag lets a thread wait for another of the same launch, even one of its own
// warp. It may always wait for an earlier block, and for a later one if the whole
// grid can be resident (see [Occupancy]). The zero value is clear; it may live in
// shared memory, and must not be copied.
type Flag struct{ core simt.Flag }

// Set sets the flag. What t wrote before is visible to those that wait for it.
func (f *Flag) Set(t *Thread) { f.core.Set(t.core()) }

// Wait returns once the flag is set. If no thread of the launch is left to set
// it, the launch ends with [ErrDeadlock].
func (f *Flag) Wait(t *Thread) { f.core.Wait(t.core()) }

// IsSet reports whether the flag is set. If it is not, t yields.
func (f *Flag) IsSet(t *Thread) bool { return f.core.IsSet(t.core()) }

// Clear clears the flag, from a kernel or from the host. No thread may be waiting for it.
func (f *Flag) Clear() { f.core.Clear() }
