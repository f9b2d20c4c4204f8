package stream

import (
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/internal/base/check"
)

// An Event is a movable mark. The zero value has not been recorded.
type Event struct {
	mark atomic.Pointer[mark]
}

// A mark is one point in a stream.
type mark struct {
	reached atomic.Bool
	done    chan struct{}
	when    time.Time
	failed  *fault.Fault // of the stream, at that point

	capture *capture      // if the point is in one; then it is never reached
	nodes   []*graph.Node // of the capture, which the point follows
}

func newMark() *mark { return &mark{done: make(chan struct{})} }

func (m *mark) reach(failed *fault.Fault) {
	m.when, m.failed = time.Now(), failed
	m.reached.Store(true)
	close(m.done)
}

// wait reports whether the mark is reached before cancel, which may be nil, is closed.
func (m *mark) wait(cancel <-chan struct{}) bool {
	if spinUntil(&m.reached) {
		return true
	}
	select {
	case <-m.done:
		return true
	case <-cancel:
		return false
	}
}

// Record sets e to the point after the work enqueued so far.
func (s *Stream) Record(fn string, e *Event) error {
	return s.whileOpen(fn, func() error {
		if c := s.capturing(); c != nil {
			e.mark.Store(c.record(s))
			return nil
		}
		m := newMark()
		e.mark.Store(m)
		s.push(entry{mark: m})
		return nil
	})
}

// Wait makes the stream's later work wait for e, and inherit its fault or its capture.
func (s *Stream) Wait(fn string, e *Event) error {
	return s.whileOpen(fn, func() error {
		switch m := e.mark.Load(); {
		case m == nil:
		case m.capture != nil || s.capturing() != nil:
			return s.waitInCapture(fn, m)
		default:
			s.push(entry{step: func() {
				if m.wait(nil); s.failed == nil {
					s.failed = m.failed
				}
			}})
		}
		return nil
	})
}

// Recorded reports whether e has ever been recorded.
func (e *Event) Recorded() bool { return e.mark.Load() != nil }

// Done reports whether the stream has reached the event.
func (e *Event) Done() bool {
	m := e.mark.Load()
	return m == nil || m.reached.Load()
}

// Await waits for e, and returns when its stream reached it, and with what fault.
// The time is zero if there is nothing to wait for, and the fault then says why.
func (e *Event) Await(fn string) (time.Time, *fault.Fault) {
	m := e.mark.Load()
	switch {
	case m == nil:
		return time.Time{}, fault.Of(check.Invalid(fn, "an event has not been recorded"))
	case m.capture != nil:
		return time.Time{}, fault.Of(check.Invalid(fn, "an event was recorded in a capture, so it never happens"))
	}
	m.wait(nil)
	return m.when, m.failed
}
