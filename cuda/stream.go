package cuda

import (
	"context"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// A queue is a stream of the driver's. It is reused, and lasts until the GPU is closed.
type queue struct {
	handle driver.Handle
	result *pinnedBuffer // where a kernel leaves a scalar for the host
	zeros  zeroStock
}

func (g *GPU) newQueue() (*queue, error) {
	result, err := g.pin(pageBytes)
	if err != nil {
		return nil, err
	}
	q := &queue{result: result}
	if err := g.api.Err(g.api.StreamCreate(&q.handle, driver.StreamNonBlocking)); err != nil {
		g.unpin(result)
		return nil, err
	}
	return q, nil
}

// A Stream runs work in the order that it was queued, alongside other streams.
// A kernel's fault surfaces as [ErrFault] in a later call. A call under
// policy.On(stream) runs after the queued work, and waits.
//
// Work on two streams that shares a vector must be ordered, by an [Event] or by Synchronize.
type Stream struct {
	target
	gpu *GPU

	turn    semaphore  // held for a whole call
	queue   *queue     // nil once closed
	capture *recording // nil unless capturing
}

func (g *GPU) streamOn(q *queue) *Stream {
	s := &Stream{gpu: g, turn: make(semaphore, 1), queue: q}
	s.target = sched.NewHandle(executor{g, s})
	return s
}

// NewStream returns a stream, which should be closed.
func (g *GPU) NewStream() (s *Stream, err error) {
	const fn = "cuda.GPU.NewStream"
	err = g.enter(fn, func() error {
		q, err := g.queues.take(g.newQueue)
		if err == nil {
			s = g.streamOn(q)
		}
		return named(fn, err)
	})
	return s, err
}

// GPU returns the card that s runs on.
func (s *Stream) GPU() *GPU { return s.gpu }

// Synchronize waits for the work that has been queued.
func (s *Stream) Synchronize() error { return s.do("cuda.Stream.Synchronize", (*call).wait) }

// Close waits for the work that has been queued, and ends s. Closing twice is harmless.
func (s *Stream) Close() error {
	if s == nil || s.gpu == nil {
		return nil
	}
	const fn = "cuda.Stream.Close"
	s.turn.lock()
	defer s.turn.release()
	switch {
	case s == s.gpu.stream || s.capture != nil:
		return check.Invalid(fn, "the stream belongs to the GPU or to a capture, and ends with it")
	case s.queue == nil:
		return nil
	}
	q := s.queue
	s.queue = nil
	defer s.gpu.queues.put(q)
	return s.gpu.cleanUp(fn, func() error { return s.gpu.api.Err(s.gpu.api.StreamSynchronize(q.handle)) })
}

// do makes one call on s.
func (s *Stream) do(fn string, f func(*call)) error { return s.doContext(context.Background(), fn, f) }

func (s *Stream) doContext(ctx context.Context, fn string, f func(*call)) error {
	if s == nil || s.gpu == nil {
		return check.Invalid(fn, "the stream is nil, or was not made by a GPU")
	}
	if err := s.turn.acquire(ctx); err != nil {
		return err
	}
	defer s.turn.release()
	if s.queue == nil {
		return check.Invalid(fn, "the stream is closed")
	}
	return s.gpu.enter(fn, func() error {
		return (&call{fn: fn, ctx: ctx, GPU: s.gpu, queue: s.queue, capture: s.capture}).run(f)
	})
}

// do makes one call, which must wait, on a queue of its own.
func (g *GPU) do(ctx context.Context, fn string, f func(*call)) error {
	return g.enter(fn, func() error {
		q, err := g.queues.take(g.newQueue)
		if err != nil {
			return named(fn, err)
		}
		defer g.queues.put(q)
		return (&call{fn: fn, ctx: ctx, GPU: g, queue: q}).run(f)
	})
}
