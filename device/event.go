package device

import (
	"time"

	"github.com/godpp/godpp/device/internal/stream"
	"github.com/godpp/godpp/internal/base/check"
)

// An Event marks a point in a stream, which the host and other streams, of any
// device, can wait for and time. Recording it again moves the mark, and does not
// affect earlier waits. The zero value has not been recorded, and counts as done.
type Event struct{ core stream.Event }

// Record sets e to the point after the work enqueued so far.
func (s *Stream) Record(e *Event) error {
	const fn = "device.Stream.Record"
	if err := check.First(s.checkMade(fn), check.NotNil(fn, "the event", e == nil)); err != nil {
		return err
	}
	return s.core.Record(fn, &e.core)
}

// Wait makes the stream's later work wait for e, and returns at once. If e's
// stream had failed by then, so does this one. If e was recorded in a capture,
// the stream joins that capture.
func (s *Stream) Wait(e *Event) error {
	const fn = "device.Stream.Wait"
	if err := check.First(s.checkMade(fn), check.NotNil(fn, "the event", e == nil)); err != nil {
		return err
	}
	return s.core.Wait(fn, &e.core)
}

// Done reports whether the stream has reached the event.
func (e *Event) Done() bool { return e.core.Done() }

// Synchronize waits for the event. If its stream had failed by then, it
// surfaces that failure, which also stays in the stream.
func (e *Event) Synchronize() error {
	const fn = "device.Event.Synchronize"
	if err := check.NotNil(fn, "an event", e == nil); err != nil || !e.core.Recorded() {
		return err
	}
	_, failed := e.core.Await(fn)
	return raise(failed)
}

// Since waits for both events, and returns the time from start to e.
func (e *Event) Since(start *Event) (time.Duration, error) {
	const fn = "device.Event.Since"
	if err := check.NotNil(fn, "an event", e == nil || start == nil); err != nil {
		return 0, err
	}
	from, startFailed := start.core.Await(fn)
	if from.IsZero() {
		return 0, raise(startFailed)
	}
	to, failed := e.core.Await(fn)
	if to.IsZero() {
		return 0, raise(failed)
	}
	return to.Sub(from), check.First(raise(startFailed), raise(failed))
}
