package cuda

import (
	"context"
	"time"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/check"
)

// An Event marks a point in a stream, to wait for or to time.
type Event struct {
	owner  *owner
	handle driver.Handle
}

// NewEvent returns an event that counts as done until it is recorded.
func (g *GPU) NewEvent() (*Event, error) {
	const fn = "cuda.GPU.NewEvent"
	var handle driver.Handle
	if err := g.enter(fn, func() error { return named(fn, g.api.Err(g.api.EventCreate(&handle, 0))) }); err != nil {
		return nil, err
	}
	return &Event{g.own(func() { g.api.EventDestroy(handle) }), handle}, nil
}

func (e *Event) resource() *owner {
	if e == nil {
		return nil
	}
	return e.owner
}

// Record sets e to the present end of s.
func (s *Stream) Record(e *Event) error {
	return s.do("cuda.Stream.Record", func(c *call) {
		if c.notCapturing("uses an event") && c.hold("the event", e.resource()) {
			c.check(c.api.EventRecord(e.handle, c.queue.handle))
		}
	})
}

// Wait holds back later work on s until the point that e now marks. The caller does not wait.
func (s *Stream) Wait(e *Event) error {
	return s.do("cuda.Stream.Wait", func(c *call) {
		if c.notCapturing("uses an event") && c.hold("the event", e.resource()) {
			c.check(c.api.StreamWaitEvent(c.queue.handle, e.handle, 0))
		}
	})
}

func (e *Event) do(fn string, f func(*call)) error {
	if e.resource() == nil {
		return errGone(fn, "the event")
	}
	return e.owner.gpu.do(context.Background(), fn, func(c *call) {
		if c.hold("the event", e.owner) {
			f(c)
		}
	})
}

// Synchronize waits until the stream has reached e.
func (e *Event) Synchronize() error {
	return e.do("cuda.Event.Synchronize", func(c *call) { c.check(c.api.EventSynchronize(e.handle)) })
}

// Done reports whether the stream has reached e.
func (e *Event) Done() (done bool, err error) {
	err = e.do("cuda.Event.Done", func(c *call) {
		result := c.api.EventQuery(e.handle)
		done = result != driver.ErrorNotReady && c.check(result)
	})
	return done, err
}

// Since waits for both events, which have been recorded, and returns the card's time from start to e.
func (e *Event) Since(start *Event) (time.Duration, error) {
	var ms float32
	err := e.do("cuda.Event.Since", func(c *call) {
		if c.hold("start", start.resource()) && c.check(c.api.EventSynchronize(start.handle)) && c.check(c.api.EventSynchronize(e.handle)) {
			result := c.api.EventElapsedTime(&ms, start.handle, e.handle)
			if result == driver.ErrorInvalidHandle {
				c.require(check.Invalid(c.fn, "an event has not been recorded"))
			}
			c.check(result)
		}
	})
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}

// Close frees e, as the garbage collector otherwise would. Closing twice is harmless.
func (e *Event) Close() error { return e.resource().free("cuda.Event.Close") }
