package cuda

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/check"
)

// A recording is what the calls of a capture leave behind.
type recording struct {
	memory  *allocator
	held    map[*owner]bool
	scratch map[int][]*block // by size
	err     error
}

// take returns scratch for a captured call. The calls will run one after another, so they share blocks.
func (r *recording) take(bytes int, q *queue) (*block, error) {
	size := sizeClass(bytes)
	if blocks := r.scratch[size]; len(blocks) > 0 {
		r.scratch[size] = blocks[1:]
		return blocks[0], nil
	}
	return r.memory.take(bytes, q)
}

// add takes over what a call that has ended was using.
func (r *recording) add(c *call) {
	for _, o := range c.held {
		r.held[o] = true
	}
	for _, b := range c.scratch {
		r.scratch[b.bytes] = append(r.scratch[b.bytes], b)
	}
	r.err = cmp.Or(r.err, c.err)
}

// A Graph is recorded work that is replayed with a single launch. It keeps its
// scratch memory until it is closed, and works on the vectors' present contents.
type Graph struct {
	owner *owner
	held  []*owner

	mu   sync.Mutex // the driver requires that calls on one graph are serialized
	exec driver.Handle
}

// Capture returns the work that f queues on the stream that it is given, without
// running it. A function that waits cannot be captured. If any call on that stream
// fails, so does Capture. f must not close g.
func (g *GPU) Capture(f func(*Stream) error) (graph *Graph, err error) {
	const fn = "cuda.GPU.Capture"
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return nil, err
	}
	// f runs without the context, and so on no particular thread. A relaxed capture may end on any.
	err = g.whileOpen(fn, func() (err error) {
		s, err := g.beginCapture(fn)
		if err != nil {
			return err
		}
		wanted := false
		defer func() { // also if f panics
			var failure error
			graph, failure = g.endCapture(fn, s, wanted)
			err = cmp.Or(err, failure)
		}()
		err = f(s)
		wanted = err == nil
		return err
	})
	return graph, err
}

func (g *GPU) beginCapture(fn string) (s *Stream, err error) {
	err = g.withContext(fn, func() error {
		// Captures have queues of their own, since waiting for a queue would spoil its capture.
		q, err := g.captures.take(g.newQueue)
		if err != nil {
			return named(fn, err)
		}
		if result := g.api.BeginCapture(q.handle, driver.CaptureRelaxed); result != 0 {
			g.captures.put(q)
			return named(fn, g.api.Err(result))
		}
		s = g.streamOn(q)
		s.capture = &recording{memory: &g.memory, held: map[*owner]bool{}, scratch: map[int][]*block{}}
		return nil
	})
	return s, err
}

// endCapture closes s. It makes a graph if one is wanted and no call has failed, and otherwise frees the scratch.
func (g *GPU) endCapture(fn string, s *Stream, wanted bool) (graph *Graph, err error) {
	s.turn.lock()
	defer s.turn.release()
	q, r := s.queue, s.capture
	s.queue, s.capture = nil, nil
	scratch := slices.Concat(slices.Collect(maps.Values(r.scratch))...)
	freeScratch := func() {
		for _, b := range scratch {
			g.memory.put(b, nil)
		}
	}
	err = g.withContext(fn, func() error {
		defer g.captures.put(q)
		var recorded, exec driver.Handle
		if result := g.api.EndCapture(q.handle, &recorded); result != 0 {
			return named(fn, g.api.Err(result))
		}
		defer g.api.GraphDestroy(recorded)
		if !wanted || r.err != nil {
			return nil
		}
		if result := retryAfterTrim(g, func() driver.Result { return g.api.GraphInstantiate(&exec, recorded, 0) }); result != 0 {
			return named(fn, g.api.Err(result))
		}
		release := func() { g.api.GraphExecDestroy(exec); freeScratch() }
		graph = &Graph{owner: g.own(release), held: slices.Collect(maps.Keys(r.held)), exec: exec}
		return nil
	})
	if graph == nil {
		freeScratch()
	}
	return graph, cmp.Or(r.err, err)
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
			g.mu.Lock()
			defer g.mu.Unlock()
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
