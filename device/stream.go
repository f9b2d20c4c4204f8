package device

import (
	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/device/internal/stream"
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
	core   stream.Stream
}

// NewStream returns a stream on d. It need not be closed.
func (d *Device) NewStream() (*Stream, error) {
	const fn = "device.NewStream"
	if err := d.checkMade(fn); err != nil {
		return nil, err
	}
	if d.streams.Closed() {
		return nil, simt.Closed(fn)
	}
	s := &Stream{device: d}
	d.streams.Init(&s.core)
	s.handle = sched.NewHandle(streamExecutor{executor{d, s.String()}, &s.core})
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
func (s *Stream) String() string {
	if s == nil {
		return profile.HostTrack
	}
	return s.core.String()
}

// Launch enqueues [Device.Launch].
func (s *Stream) Launch(shape Shape, kernel func(*Block)) error {
	const fn = "device.Stream.Launch"
	t, err := kernelTask(s.Device().blockKernel(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchThreads enqueues [Device.LaunchThreads].
func (s *Stream) LaunchThreads(shape Shape, kernel func(*Thread)) error {
	const fn = "device.Stream.LaunchThreads"
	t, err := kernelTask(s.Device().threadKernel(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchCooperative enqueues [Device.LaunchCooperative].
func (s *Stream) LaunchCooperative(shape Shape, kernel func(*Thread)) error {
	const fn = "device.Stream.LaunchCooperative"
	t, err := kernelTask(s.Device().cooperativeKernel(fn, shape, kernel))
	return s.enqueue(fn, t, err)
}

// LaunchN enqueues [Device.LaunchN].
func (s *Stream) LaunchN(n int, kernel func(i int)) error {
	const fn = "device.Stream.LaunchN"
	t, err := kernelTask(s.Device().indexKernel(fn, n, kernel))
	return s.enqueue(fn, t, err)
}

// Call enqueues a host function. The name, which may be empty, is for profiles and graphs.
func (s *Stream) Call(name string, f func() error) error {
	const fn = "device.Stream.Call"
	t, err := s.Device().hostTask(fn, name, f)
	return s.enqueue(fn, t, err)
}

// LaunchGraph enqueues [Device.LaunchGraph], for the cost of enqueueing one kernel.
func (s *Stream) LaunchGraph(x *GraphExec) error {
	const fn = "device.Stream.LaunchGraph"
	return s.enqueue(fn, s.Device().graphTask(x), x.checkFor(fn, s.Device()))
}

// Done reports whether all the work enqueued so far has ended.
func (s *Stream) Done() bool { return s == nil || s.core.Done() }

// Synchronize waits for the work enqueued so far. It returns the first error
// since the last synchronisation, or raises that panic as a [*PanicError].
func (s *Stream) Synchronize() error {
	const fn = "device.Stream.Synchronize"
	if err := s.checkMade(fn); err != nil {
		return err
	}
	return raise(s.core.Synchronize(fn))
}

// Close refuses new work, and then is [Stream.Synchronize]. It discards a
// capture that the stream began, but not one that it joined. Closing twice is harmless.
func (s *Stream) Close() error {
	if err := s.checkMade("device.Stream.Close"); err != nil {
		return err
	}
	return raise(s.core.Close())
}

// BeginCapture makes the stream record work, and not run it, until
// [Stream.EndCapture]. Another stream joins the capture by waiting for an event
// recorded in it. Meanwhile a call that would wait for either returns an error,
// and leaves the capture as it was.
func (s *Stream) BeginCapture() error {
	const fn = "device.Stream.BeginCapture"
	if err := s.checkMade(fn); err != nil {
		return err
	}
	return s.core.BeginCapture(fn)
}

// EndCapture ends the capture that s began, and returns its graph. s must have
// waited for the work of every stream that joined.
func (s *Stream) EndCapture() (g *Graph, err error) {
	const fn = "device.Stream.EndCapture"
	if err := s.checkMade(fn); err != nil {
		return nil, err
	}
	captured, err := s.core.EndCapture(fn)
	if err != nil {
		return nil, err
	}
	return &Graph{s.device, captured}, nil
}

func (s *Stream) checkMade(fn string) error {
	if s.Device() == nil {
		return check.Invalid(fn, "the stream is nil or was not made by Device.NewStream")
	}
	return nil
}

// enqueue adds t to the stream or to its capture, unless making t gave an error.
func (s *Stream) enqueue(fn string, t graph.Task, made error) error {
	if err := s.checkMade(fn); err != nil {
		return err
	}
	return s.core.Enqueue(fn, t, made)
}

// Synchronize is [Stream.Synchronize] for each of the device's streams. If
// several have failed, it surfaces the failure of one.
func (d *Device) Synchronize() error {
	const fn = "device.Synchronize"
	if err := d.checkMade(fn); err != nil {
		return err
	}
	if d.streams.Closed() {
		return simt.Closed(fn)
	}
	return raise(d.streams.Synchronize())
}
