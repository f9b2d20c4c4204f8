package device

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
)

// A GraphExec is an instantiated [Graph]. It never changes, so it may be
// launched from any goroutine; launches in different streams may overlap.
//
// Nodes run as soon as those before them are done, independent ones together.
// Once a node has failed, no more start.
type GraphExec struct {
	device *Device
	steps  []step
	roots  []int
	joins  int // steps that need more than one other
}

type step struct {
	task  task
	next  []int
	needs int32
	join  int // its index among the joins
}

// LaunchGraph runs a graph and returns when it is done. A node's panic is raised
// on the caller as a [*PanicError].
func (d *Device) LaunchGraph(x *GraphExec) error {
	const fn = "device.LaunchGraph"
	if err := check.First(d.checkMade(fn), x.checkFor(fn, d)); err != nil {
		return err
	}
	if d.pool.isClosed() {
		return errClosed(fn)
	}
	t := x.task(d)
	return t.do(nil)
}

// LaunchGraph enqueues [Device.LaunchGraph], for the cost of enqueueing one kernel.
func (s *Stream) LaunchGraph(x *GraphExec) error {
	const fn = "device.Stream.LaunchGraph"
	return s.enqueue(fn, x.task(s.Device()), x.checkFor(fn, s.Device()))
}

func (x *GraphExec) checkFor(fn string, d *Device) error {
	switch {
	case x == nil || x.device == nil:
		return check.Invalid(fn, "the graph is nil or was not made by Graph.Instantiate")
	case x.device != d:
		return check.Invalid(fn, "the graph belongs to another device")
	default:
		return nil
	}
}

func (x *GraphExec) task(d *Device) task {
	return task{kind: "graph", name: "graph", device: d, child: x, run: x.run}
}

// A replay is one run of a graph.
type replay struct {
	*GraphExec
	from     *Stream
	met      []atomic.Int32 // for each join
	failed   atomic.Pointer[failure]
	branches sync.WaitGroup
}

func (x *GraphExec) run(from *Stream) error {
	if len(x.roots) == 0 {
		return nil
	}
	r := &replay{GraphExec: x, from: from, met: make([]atomic.Int32, x.joins)}
	func() {
		defer r.branches.Wait()
		for _, root := range x.roots[1:] {
			r.branch(root)
		}
		r.follow(x.roots[0])
	}()
	return r.failed.Load().raise()
}

func (r *replay) branch(i int) { r.branches.Go(func() { r.follow(i) }) }

// follow runs step i, then goes on with one of the steps that this frees, and
// starts a branch for each of the others.
func (r *replay) follow(i int) {
	var w walker
	defer w.leaveSM()
	attempt(func() error {
		for i >= 0 && r.failed.Load() == nil {
			s := &r.steps[i]
			if err := w.do(&s.task, r.from); err != nil {
				return err
			}
			i = -1
			for _, next := range s.next {
				switch after := &r.steps[next]; {
				case after.needs > 1 && r.met[after.join].Add(1) < after.needs:
				case i < 0:
					i = next
				default:
					r.branch(next)
				}
			}
		}
		return nil
	}, func(f *failure) { r.failed.CompareAndSwap(nil, f) })
}

// A walker keeps its SM and its launch from one kernel to the next, which spares
// each of them the pool's lock and an allocation.
type walker struct {
	device *Device // nil while it has no SM
	seat   seat
	launch *launch // to reuse
}

func (w *walker) do(t *task, from *Stream) error {
	if t.grid == nil || t.device != w.device {
		w.leaveSM()
	}
	if t.grid == nil {
		return t.do(from)
	}
	if w.device == nil {
		var open bool
		if w.seat, open = t.device.pool.admit(nil); !open {
			return errClosed(t.grid.fn)
		}
		w.device = t.device
	}
	if w.launch == nil {
		w.launch = new(launch)
	}
	private, err := w.launch.launchAs(t.grid, w.seat.sm, from)
	if !private {
		w.launch = nil
	}
	return err
}

func (w *walker) leaveSM() {
	if w.device != nil {
		w.device.pool.retire(nil, w.seat)
		w.device = nil
	}
}
