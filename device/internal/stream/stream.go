// Package stream runs tasks one after another while their caller goes on, and
// orders streams by events. A stream that is capturing adds its tasks to a
// graph instead.
//
// At most one goroutine has a stream's turn: the stream's own, which exists only
// while there is work, or a caller of [Stream.InTurn]. Wherever a method takes
// fn, that names the public function for errors.
package stream

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
)

// A Stream is a queue of tasks. After one fails, the rest are skipped until a caller takes the fault.
type Stream struct {
	set  *Set
	name string

	mu      sync.Mutex
	queue   []entry
	busy    bool // whether a goroutine has the turn
	closed  bool
	capture *capture
	queued  atomic.Bool  // whether queue has entries, for a goroutine that spins
	pending atomic.Int64 // entries that are not done

	// Guarded by the turn.
	failed *fault.Fault
	paused []entry // taken from the queue, and to be done after a caller's turn
}

// String returns the stream's name, which is its track in a profile.
func (s *Stream) String() string { return s.name }

// Done reports whether all the work enqueued so far has ended.
func (s *Stream) Done() bool { return s.pending.Load() == 0 }

// Enqueue adds t to the stream or to its capture, unless making t gave an error.
func (s *Stream) Enqueue(fn string, t graph.Task, made error) error {
	return s.whileOpen(fn, func() error {
		if made != nil {
			return made
		}
		if c := s.capturing(); c == nil || !c.add(s, t) {
			s.push(entry{task: t})
		}
		return nil
	})
}

// AddStep enqueues a function that runs even after a fault, and must not fail.
// It adds nothing to a stream that is closed or capturing.
func (s *Stream) AddStep(step func()) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if added = s.checkBlocking("") == nil; added {
		s.push(entry{step: step})
	}
	return added
}

// Synchronize waits for the work enqueued so far, and takes its fault.
func (s *Stream) Synchronize(fn string) *fault.Fault {
	s.mu.Lock()
	err := s.checkBlocking(fn)
	s.mu.Unlock()
	if err != nil {
		return fault.Of(err)
	}
	return s.drain()
}

// Close refuses new work, discards a capture that the stream began, and synchronises.
func (s *Stream) Close() *fault.Fault {
	s.mu.Lock()
	s.closed = true
	if c := s.capturing(); c != nil && c.origin == s {
		c.ended.Store(true)
	}
	s.mu.Unlock()
	return s.drain()
}

// InTurn calls f on the calling goroutine when the stream's turn comes, unless
// ctx, which may be nil, is cancelled first. It takes an earlier fault, and
// returns that in place of calling f.
func (s *Stream) InTurn(ctx context.Context, fn string, f func() *fault.Fault) *fault.Fault {
	var waiting *turn
	var cancel <-chan struct{}
	err := s.whileOpen(fn, func() error {
		if err := s.checkBlocking(fn); err != nil {
			return err
		}
		if s.busy {
			if ctx != nil {
				cancel = ctx.Done() // first, or a panic in it would leave a turn that nobody passes on
			}
			waiting = &turn{granted: newMark()}
			s.push(entry{turn: waiting})
		} else {
			s.takeTurn()
			s.pending.Add(1)
		}
		return nil
	})
	if err != nil {
		return fault.Of(err)
	}
	if waiting != nil && !waiting.await(cancel) {
		return fault.Of(ctx.Err())
	}
	defer s.passTurn()
	if failed := s.takeFault(); failed != nil {
		return failed
	}
	return f()
}

// checkOpen needs s.mu.
func (s *Stream) checkOpen(fn string) error {
	switch {
	case s.closed:
		return check.Invalid(fn, "%v is closed", s)
	case s.set.Closed():
		return simt.Closed(fn)
	default:
		return nil
	}
}

// checkBlocking returns the error for a call that would wait for the stream. It needs s.mu.
func (s *Stream) checkBlocking(fn string) error {
	if s.capturing() != nil {
		return check.Invalid(fn, "%v is capturing, so a call cannot wait for it; enqueue the work instead, an algorithm with policy.Enqueue", s)
	}
	return s.checkOpen(fn)
}

// whileOpen calls f under s.mu, unless the stream cannot take work.
func (s *Stream) whileOpen(fn string, f func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(fn); err != nil {
		return err
	}
	return f()
}
