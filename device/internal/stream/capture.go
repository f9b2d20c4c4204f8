package stream

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/internal/base/check"
)

// A capture turns the work of one or more streams into a graph.
type capture struct {
	origin *Stream
	ended  atomic.Bool

	mu    sync.Mutex // taken after a stream's
	graph *graph.Graph
	tails map[*Stream][]*graph.Node // what each stream's next node follows
}

// maxMarkNodes is the most nodes that a mark lists. Any more are replaced by one
// join, so that each Record and Wait adds a bounded number of edges to the graph.
const maxMarkNodes = 32

// BeginCapture makes the stream add its tasks to a new graph, and not run them.
func (s *Stream) BeginCapture(fn string) error {
	return s.whileOpen(fn, func() error {
		if s.capturing() != nil {
			return check.Invalid(fn, "%v is capturing already", s)
		}
		s.capture = &capture{origin: s, graph: new(graph.Graph), tails: make(map[*Stream][]*graph.Node)}
		return nil
	})
}

// EndCapture ends the capture that s began, and returns its graph. s must have
// waited for the work of every stream that joined.
func (s *Stream) EndCapture(fn string) (g *graph.Graph, err error) {
	err = s.whileOpen(fn, func() error {
		c := s.capturing()
		switch {
		case c == nil:
			return check.Invalid(fn, "%v is not capturing", s)
		case c.origin != s:
			return check.Invalid(fn, "the capture began in %v, not in %v", c.origin, s)
		}
		s.capture = nil
		g, err = c.end(fn)
		return err
	})
	return g, err
}

// capturing returns the stream's capture or nil. It needs s.mu.
func (s *Stream) capturing() *capture {
	if s.capture != nil && s.capture.ended.Load() {
		s.capture = nil
	}
	return s.capture
}

// waitInCapture needs s.mu.
func (s *Stream) waitInCapture(fn string, m *mark) error {
	c := m.capture
	if own := s.capturing(); own != nil && own != c {
		return check.Invalid(fn, "%v is capturing, and the event was recorded outside that capture", s)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended.Load() {
		return check.Invalid(fn, "the event was recorded in a capture that has ended")
	}
	s.capture, c.tails[s] = c, append(c.tails[s], m.nodes...)
	return nil
}

// add reports whether the capture took t, which it does until it has ended.
func (c *capture) add(s *Stream, t graph.Task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended.Load() {
		return false
	}
	c.tails[s] = []*graph.Node{c.graph.Add(t, c.tails[s])}
	return true
}

// record returns a mark of the point that s has reached.
func (c *capture) record(s *Stream) *mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended.Load() { // the graph is the user's now
		return &mark{capture: c}
	}
	tail := graph.Distinct(c.tails[s])
	if len(tail) > maxMarkNodes {
		tail = []*graph.Node{c.graph.Join(tail)}
	}
	c.tails[s] = tail
	return &mark{capture: c, nodes: slices.Clone(tail)}
}

func (c *capture) end(fn string) (*graph.Graph, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended.Store(true)
	if n := c.graph.Unreached(c.tails[c.origin]); n != nil {
		return nil, check.Invalid(fn, "%v has not waited for %v, which another stream added to the capture", c.origin, n)
	}
	return c.graph, nil
}
