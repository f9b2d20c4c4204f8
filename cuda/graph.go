package cuda

import (
	"cmp"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/check"
)

// A recording is what the calls of a capture leave behind.
type recording struct {
	held    []*owner
	scratch []*block
	err     error
}

// A Graph is recorded work that is replayed with a single launch. It keeps its
// scratch memory until it is closed, and works on the vectors' present contents.
type Graph struct {
	owner *owner
	exec  driver.Handle
	held  []*owner
}

// Capture returns the work that f queues on the stream that it is given, without
// running it. A function that waits cannot be captured. If any call on that stream
// fails, so does Capture.
func (g *GPU) Capture(f func(*Stream) error) (graph *Graph, err error) {
	const fn = "cuda.GPU.Capture"
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return nil, err
	}
	err = g.enter(fn, func() error {
		// Captures have queues of their own, since waiting for a queue would spoil its capture.
		q, err := g.captures.take(g.newQueue)
		if err != nil {
			return named(fn, err)
		}
		defer g.captures.put(q)
		graph, err = g.record(fn, q, f)
		return err
	})
	return graph, err
}

func (g *GPU) record(fn string, q *queue, f func(*Stream) error) (graph *Graph, err error) {
	if result := g.api.BeginCapture(q.handle, driver.CaptureRelaxed); result != 0 {
		return nil, named(fn, g.api.Err(result))
	}
	s, r, returned := g.streamOn(q), new(recording), false
	s.capture = r
	defer func() { // also if f panics
		s.mu.Lock()
		defer s.mu.Unlock()
		s.queue, s.capture = nil, nil
		var recorded, exec driver.Handle
		result := g.api.EndCapture(q.handle, &recorded)
		if result == 0 {
			defer g.api.GraphDestroy(recorded)
			result = g.api.GraphInstantiate(&exec, recorded, 0)
		}
		scratch := r.scratch
		release := func() {
			if exec != 0 {
				g.api.GraphExecDestroy(exec)
			}
			for _, b := range scratch {
				g.memory.put(g.api, b, nil)
			}
		}
		if err = cmp.Or(err, r.err, named(fn, g.api.Err(result))); err != nil || !returned {
			release()
			return
		}
		graph = &Graph{g.own(release), exec, r.held}
	}()
	err, returned = f(s), true
	return nil, err
}

// Launch queues the graph's work on s. It is an error if a vector that the work
// uses has been freed. Launches of one graph never run at once.
func (g *Graph) Launch(s *Stream) error {
	if g == nil {
		g = new(Graph)
	}
	return s.do("cuda.Graph.Launch", func(c *call) {
		for _, o := range g.held {
			c.hold("memory that the graph uses", o)
		}
		if c.notCapturing("launches a graph") && c.hold("the graph", g.owner) {
			c.queued(c.api.GraphLaunch(g.exec, c.queue.handle))
		}
	})
}

// Close waits for g's launches and frees it. Closing twice is harmless.
func (g *Graph) Close() error {
	if g == nil {
		return nil
	}
	return g.owner.free("cuda.Graph.Close")
}
