package device

import (
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/internal/base/check"
)

// An Event marks a point in a stream, which the host and other streams, of any
// device, can wait for and time. Recording it again moves the mark, and does not
// affect earlier waits. The zero value has not been recorded, and counts as done.
type Event struct {
	mark atomic.Pointer[mark]
}

// A mark is one point in a stream.
type mark struct {
	reached atomic.Bool
	done    chan struct{}
	when    time.Time
	failed  *failure // of the stream, at that point

	capture *capture // if the point is in one; then it is never reached
	nodes   []*Node  // that precede the point
}

func newMark() *mark { return &mark{done: make(chan struct{})} }

func (m *mark) reach(failed *failure) {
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
func (s *Stream) Record(e *Event) error {
	const fn = "device.Stream.Record"
	return s.whileOpen(fn, func() error {
		if err := check.NotNil(fn, "the event", e == nil); err != nil {
			return err
		}
		if c := s.capturing(); c != nil {
			e.mark.Store(&mark{capture: c, nodes: c.tailOf(s)})
			return nil
		}
		m := newMark()
		e.mark.Store(m)
		s.push(entry{then: m})
		return nil
	})
}

// Wait makes the stream's later work wait for e, and returns at once. If e's
// stream had failed by then, so does this one. If e was recorded in a capture,
// the stream joins that capture.
func (s *Stream) Wait(e *Event) error {
	const fn = "device.Stream.Wait"
	return s.whileOpen(fn, func() error {
		if err := check.NotNil(fn, "the event", e == nil); err != nil {
			return err
		}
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

// Done reports whether the stream has reached the event.
func (e *Event) Done() bool {
	m := e.mark.Load()
	return m == nil || m.reached.Load()
}

// Synchronize waits for the event. If its stream had failed by then, it
// surfaces that failure, which also stays in the stream.
func (e *Event) Synchronize() error {
	const fn = "device.Event.Synchronize"
	if e != nil && e.mark.Load() == nil {
		return nil
	}
	m, err := e.await(fn)
	if err != nil {
		return err
	}
	return m.failed.raise()
}

// Since waits for both events, and returns the time from start to e.
func (e *Event) Since(start *Event) (time.Duration, error) {
	const fn = "device.Event.Since"
	from, err := start.await(fn)
	if err != nil {
		return 0, err
	}
	to, err := e.await(fn)
	if err != nil {
		return 0, err
	}
	return to.when.Sub(from.when), check.First(from.failed.raise(), to.failed.raise())
}

func (e *Event) await(fn string) (*mark, error) {
	if e == nil {
		return nil, check.Invalid(fn, "an event is nil")
	}
	m := e.mark.Load()
	switch {
	case m == nil:
		return nil, check.Invalid(fn, "an event has not been recorded")
	case m.capture != nil:
		return nil, check.Invalid(fn, "an event was recorded in a capture, so it never happens")
	}
	m.wait(nil)
	return m, nil
}
