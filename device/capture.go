package device

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
)

// A capture turns the work of one or more streams into a graph.
type capture struct {
	origin *Stream
	ended  atomic.Bool

	mu    sync.Mutex // taken after a stream's
	graph *Graph
	tails map[*Stream][]*Node // what each stream's next node follows
}

// BeginCapture makes the stream record work, and not run it, until
// [Stream.EndCapture]. Another stream joins the capture by waiting for an event
// recorded in it. Meanwhile a call that would wait for either returns an error,
// and leaves the capture as it was.
func (s *Stream) BeginCapture() error {
	const fn = "device.Stream.BeginCapture"
	return s.whileOpen(fn, func() error {
		if s.capturing() != nil {
			return check.Invalid(fn, "%v is capturing already", s)
		}
		s.capture = &capture{origin: s, graph: s.device.NewGraph(), tails: map[*Stream][]*Node{s: nil}}
		return nil
	})
}

// EndCapture ends the capture that s began, and returns its graph. s must have
// waited for the work of every stream that joined.
func (s *Stream) EndCapture() (g *Graph, err error) {
	const fn = "device.Stream.EndCapture"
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
	s.capture, c.tails[s] = c, slices.Concat(c.tails[s], m.nodes)
	return nil
}

// add reports whether the capture took t, which it does until it has ended.
func (c *capture) add(s *Stream, t task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended.Load() {
		return false
	}
	c.tails[s] = []*Node{c.graph.add("", t, nil, c.tails[s])}
	return true
}

func (c *capture) tailOf(s *Stream) []*Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tails[s]
}

func (c *capture) abandon() { c.ended.Store(true) }

func (c *capture) end(fn string) (*Graph, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended.Store(true)
	// Edges lead from earlier nodes to later ones, so one pass finds all that the origin follows.
	nodes := c.graph.nodes
	joined := make([]bool, len(nodes))
	for _, n := range c.tails[c.origin] {
		joined[n.index] = true
	}
	for _, n := range slices.Backward(nodes) {
		if !joined[n.index] {
			return nil, check.Invalid(fn, "%v has not waited for %v, which another stream added to the capture", c.origin, n)
		}
		for _, before := range n.after {
			joined[before.index] = true
		}
	}
	return c.graph, nil
}
