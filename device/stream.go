package device

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// A Stream runs work on a device one piece after another, while the caller goes
// on. Different streams run concurrently. Its methods may be called from any
// goroutine, but work in a stream must not wait for that stream.
//
// A method that enqueues returns only the errors of its arguments. When a piece
// of work fails, later ones are skipped until [Stream.Synchronize] surfaces the
// failure; then the stream is usable again. An idle stream has no goroutine.
type Stream struct {
	handle

	device *Device
	name   string

	mu      sync.Mutex
	queue   []entry
	busy    bool // whether a goroutine has the stream's turn
	closed  bool
	capture *capture
	queued  atomic.Bool  // whether queue has entries, for a goroutine that spins
	pending atomic.Int64 // entries that are not done

	failed *failure // guarded by the turn
}

// NewStream returns a stream on d. It need not be closed.
func (d *Device) NewStream() (*Stream, error) {
	const fn = "device.NewStream"
	if err := d.checkMade(fn); err != nil {
		return nil, err
	}
	if d.streams.closed.Load() {
		return nil, errClosed(fn)
	}
	s := &Stream{device: d, name: fmt.Sprintf("stream %d", d.streams.made.Add(1))}
	s.handle = sched.NewHandle(streamExecutor{executor{d, s}})
	return s, nil
}

// Device returns the stream's device, or nil if the stream was not made by [Device.NewStream].
func (s *Stream) Device() *Device {
	if s == nil {
		return nil
	}
	return s.device
}

// String returns the stream's name in profiles, such as "stream 1".
func (s *Stream) String() string { return s.track() }

func (s *Stream) track() string {
	if s == nil {
		return "host"
	}
	return s.name
}

// Launch enqueues [Device.Launch].
func (s *Stream) Launch(shape Shape, kernel func(*Block)) error {
	const fn = "device.Stream.Launch"
	t, err := kernelTask(s.Device().blockGrid(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchThreads enqueues [Device.LaunchThreads].
func (s *Stream) LaunchThreads(shape Shape, kernel func(*Thread)) error {
	const fn = "device.Stream.LaunchThreads"
	t, err := kernelTask(s.Device().threadGrid(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchCooperative enqueues [Device.LaunchCooperative].
func (s *Stream) LaunchCooperative(shape Shape, kernel func(*Thread)) error {
	const fn = "device.Stream.LaunchCooperative"
	t, err := kernelTask(s.Device().cooperativeGrid(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchN enqueues [Device.LaunchN].
func (s *Stream) LaunchN(n int, kernel func(i int)) error {
	const fn = "device.Stream.LaunchN"
	t, err := kernelTask(s.Device().indexGrid(fn, n, kernel))
	return s.enqueue(fn, t, err)
}

// Call enqueues a host function. The name, which may be empty, is for profiles and graphs.
func (s *Stream) Call(name string, f func() error) error {
	const fn = "device.Stream.Call"
	t, err := s.Device().hostTask(fn, name, f)
	return s.enqueue(fn, t, err)
}

// Done reports whether all the work enqueued so far has ended.
func (s *Stream) Done() bool { return s == nil || s.pending.Load() == 0 }

// Synchronize waits for the work enqueued so far. It returns the first error
// since the last synchronisation, or raises that panic as a [*PanicError].
func (s *Stream) Synchronize() error {
	const fn = "device.Stream.Synchronize"
	if err := s.checkMade(fn); err != nil {
		return err
	}
	s.mu.Lock()
	err := s.checkBlocking(fn)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.settle().raise()
}

// Close refuses new work, and then is [Stream.Synchronize]. It discards a
// capture that the stream began, but not one that it joined. Closing twice is harmless.
func (s *Stream) Close() error {
	const fn = "device.Stream.Close"
	if err := s.checkMade(fn); err != nil {
		return err
	}
	s.mu.Lock()
	s.closed = true
	if c := s.capturing(); c != nil && c.origin == s {
		c.abandon()
	}
	s.mu.Unlock()
	return s.settle().raise()
}

func (s *Stream) checkMade(fn string) error {
	if s.Device() == nil {
		return check.Invalid(fn, "the stream is nil or was not made by Device.NewStream")
	}
	return nil
}

// checkOpen needs s.mu.
func (s *Stream) checkOpen(fn string) error {
	switch {
	case s.closed:
		return check.Invalid(fn, "%v is closed", s)
	case s.device.streams.closed.Load():
		return errClosed(fn)
	default:
		return nil
	}
}

// checkBlocking needs s.mu.
func (s *Stream) checkBlocking(fn string) error {
	if s.capturing() != nil {
		return check.Invalid(fn, "%v is capturing, so a call cannot wait for it; enqueue the work instead, an algorithm with policy.Enqueue", s)
	}
	return s.checkOpen(fn)
}

// whileOpen calls f under s.mu, unless the stream cannot take work.
func (s *Stream) whileOpen(fn string, f func() error) error {
	if err := s.checkMade(fn); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(fn); err != nil {
		return err
	}
	return f()
}

// enqueue adds t to the stream or to its capture, unless making t gave an error.
func (s *Stream) enqueue(fn string, t task, made error) error {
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

// inTurn calls f on the calling goroutine when the stream's turn comes. It is a
// synchronisation: an earlier failure surfaces in place of f.
func (s *Stream) inTurn(ctx context.Context, fn string, f func() error) error {
	var waiting *turn
	err := s.whileOpen(fn, func() error {
		if err := s.checkBlocking(fn); err != nil {
			return err
		}
		if s.busy {
			waiting = &turn{granted: newMark()}
			s.push(entry{turn: waiting})
		} else {
			s.takeTurn()
			s.pending.Add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if waiting != nil && !waiting.await(ctx) {
		return ctx.Err()
	}
	defer s.passTurn()
	if failed := s.takeFailure(); failed != nil {
		return failed.raise()
	}
	return f()
}

// Synchronize is [Stream.Synchronize] for each of the device's streams. If
// several have failed, it surfaces the failure of one.
func (d *Device) Synchronize() error {
	const fn = "device.Synchronize"
	if err := d.checkMade(fn); err != nil {
		return err
	}
	if d.streams.closed.Load() {
		return errClosed(fn)
	}
	return d.streams.settle().raise()
}
