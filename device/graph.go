package device

import (
	"fmt"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/check"
)

// A Graph is work and the order it needs, to be instantiated once and launched
// many times. Build it from one goroutine, or take it from [Stream.EndCapture].
//
// A method that adds a node runs it after the nodes that it is given. The first
// bad argument is reported by [Graph.Instantiate].
type Graph struct {
	device *Device
	nodes  []*Node
	err    error
}

// A Node is one piece of work in a [Graph].
type Node struct {
	graph *Graph
	index int
	task  task
	after []*Node
}

// String returns the node's index, kind and name.
func (n *Node) String() string {
	return fmt.Sprintf("node %d (%s %q)", n.index, n.task.kind, n.task.name)
}

// NewGraph returns an empty graph whose kernels run on d.
func (d *Device) NewGraph() *Graph { return &Graph{device: d} }

// Nodes returns the graph's nodes in the order in which they were added.
func (g *Graph) Nodes() []*Node { return slices.Clone(g.nodes) }

// AddKernel adds a [Device.Launch].
func (g *Graph) AddKernel(s Shape, kernel func(*Block), after ...*Node) *Node {
	const fn = "device.Graph.AddKernel"
	t, err := kernelTask(g.device.blockGrid(fn, s, kernel))
	return g.add(fn, t, err, after)
}

// AddThreadKernel adds a [Device.LaunchThreads].
func (g *Graph) AddThreadKernel(s Shape, kernel func(*Thread), after ...*Node) *Node {
	const fn = "device.Graph.AddThreadKernel"
	t, err := kernelTask(g.device.threadGrid(fn, s, kernel))
	return g.add(fn, t, err, after)
}

// AddCooperativeKernel adds a [Device.LaunchCooperative].
func (g *Graph) AddCooperativeKernel(s Shape, kernel func(*Thread), after ...*Node) *Node {
	const fn = "device.Graph.AddCooperativeKernel"
	t, err := kernelTask(g.device.cooperativeGrid(fn, s, kernel))
	return g.add(fn, t, err, after)
}

// AddCall adds a host function. The name may be empty.
func (g *Graph) AddCall(name string, f func() error, after ...*Node) *Node {
	const fn = "device.Graph.AddCall"
	t, err := g.device.hostTask(fn, name, f)
	return g.add(fn, t, err, after)
}

// AddChild adds child, as it is now, as one node.
func (g *Graph) AddChild(child *Graph, after ...*Node) *Node {
	exec, err := child.Instantiate()
	return g.add("device.Graph.AddChild", exec.task(g.device), err, after)
}

// AddCopy adds a copy of src to dst, which are equally long and do not overlap.
func AddCopy[T any](g *Graph, dst, src []T, after ...*Node) *Node {
	const fn = "device.AddCopy"
	t, err := copyTask(fn, g.device, dst, src)
	return g.add(fn, t, err, after)
}

// AddFill adds setting every element of dst to v.
func AddFill[T any](g *Graph, dst []T, v T, after ...*Node) *Node {
	return g.add("device.AddFill", fillTask(g.device, dst, v), nil, after)
}

// AddEdge makes the node to run after the node from.
func (g *Graph) AddEdge(from, to *Node) { g.addEdge("device.Graph.AddEdge", from, to) }

func (g *Graph) add(fn string, t task, made error, after []*Node) *Node {
	g.err = check.First(g.err, made)
	n := &Node{graph: g, index: len(g.nodes), task: t}
	g.nodes = append(g.nodes, n)
	for _, before := range after {
		g.addEdge(fn, before, n)
	}
	return n
}

func (g *Graph) addEdge(fn string, from, to *Node) {
	if from == nil || to == nil || from.graph != g || to.graph != g {
		g.err = check.First(g.err, check.Invalid(fn, "a node is nil or belongs to another graph"))
		return
	}
	to.after = append(to.after, from)
}

// Instantiate checks the graph and prepares it for launching, in time linear in
// its size. Later changes to g do not affect the result.
func (g *Graph) Instantiate() (*GraphExec, error) {
	const fn = "device.Graph.Instantiate"
	if g == nil || g.device == nil {
		return nil, check.Invalid(fn, "the graph is nil or was not made by Device.NewGraph")
	}
	if err := check.First(g.device.checkMade(fn), g.err); err != nil {
		return nil, err
	}
	x := g.plan()
	if cycle := g.cycle(x); cycle != "" {
		return nil, check.Invalid(fn, "the graph has a cycle: %s", cycle)
	}
	for i := range x.steps {
		if t := &x.steps[i].task; t.grid != nil {
			t.grid = new(*t.grid)
			t.grid.count = t.device.pool.counter(t.name)
		}
	}
	return x, nil
}

// plan turns the edges around, and drops those that repeat.
func (g *Graph) plan() *GraphExec {
	x := &GraphExec{device: g.device, steps: make([]step, len(g.nodes))}
	for i, n := range g.nodes {
		s := &x.steps[i]
		s.task = n.task
		for _, before := range n.after {
			if next := &x.steps[before.index].next; len(*next) == 0 || (*next)[len(*next)-1] != i {
				*next = append(*next, i)
				s.needs++
			}
		}
		switch {
		case s.needs == 0:
			x.roots = append(x.roots, i)
		case s.needs > 1:
			s.join = x.joins
			x.joins++
		}
	}
	return x
}

// cycle describes one cycle, or returns "" if there is none.
func (g *Graph) cycle(x *GraphExec) string {
	met := make([]int32, len(x.steps))
	blocked := func(n *Node) bool { return met[n.index] < x.steps[n.index].needs }
	for free := slices.Clone(x.roots); len(free) > 0; free = free[1:] {
		for _, next := range x.steps[free[0]].next {
			if met[next]++; !blocked(g.nodes[next]) {
				free = append(free, next)
			}
		}
	}
	first := slices.IndexFunc(g.nodes, blocked)
	if first < 0 {
		return ""
	}
	// Each blocked node follows another, so a walk backwards comes round.
	var walk []string
	seenAt := make(map[*Node]int)
	for n := g.nodes[first]; ; n = n.after[slices.IndexFunc(n.after, blocked)] {
		walk = append(walk, n.String())
		if at, seen := seenAt[n]; seen {
			slices.Reverse(walk[at:])
			return strings.Join(walk[at:], " -> ")
		}
		seenAt[n] = len(walk) - 1
	}
}
