package device

import (
	"io"

	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
)

// A Graph is work and the order it needs, to be instantiated once and launched
// many times. Build it from one goroutine, or take it from [Stream.EndCapture].
//
// A method that adds a node runs it after the nodes that it is given. The first
// bad argument is reported by [Graph.Instantiate].
type Graph struct {
	device *Device
	core   *graph.Graph // nil in the zero value, until it is first used
}

func (g *Graph) built() *graph.Graph {
	if g.core == nil {
		g.core = new(graph.Graph)
	}
	return g.core
}

// A Node is one piece of work in a [Graph].
type Node graph.Node

// String returns the node's index, kind and name.
func (n *Node) String() string { return (*graph.Node)(n).String() }

// NewGraph returns an empty graph whose kernels run on d.
func (d *Device) NewGraph() *Graph { return &Graph{d, new(graph.Graph)} }

// Nodes returns the graph's nodes in the order in which they were added.
func (g *Graph) Nodes() []*Node {
	var nodes []*Node
	for n := range g.built().Tasks() {
		nodes = append(nodes, (*Node)(n))
	}
	return nodes
}

// AddKernel adds a [Device.Launch].
func (g *Graph) AddKernel(s Shape, kernel func(*Block), after ...*Node) *Node {
	const fn = "device.Graph.AddKernel"
	t, err := kernelTask(g.device.blockKernel(fn, s, kernel))
	return g.add(fn, t, err, after)
}

// AddThreadKernel adds a [Device.LaunchThreads].
func (g *Graph) AddThreadKernel(s Shape, kernel func(*Thread), after ...*Node) *Node {
	const fn = "device.Graph.AddThreadKernel"
	t, err := kernelTask(g.device.threadKernel(fn, s, kernel))
	return g.add(fn, t, err, after)
}

// AddCooperativeKernel adds a [Device.LaunchCooperative].
func (g *Graph) AddCooperativeKernel(s Shape, kernel func(*Thread), after ...*Node) *Node {
	const fn = "device.Graph.AddCooperativeKernel"
	t, err := kernelTask(g.device.cooperativeKernel(fn, s, kernel))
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
	return g.add("device.Graph.AddChild", g.device.graphTask(exec), err, after)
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
func (g *Graph) AddEdge(from, to *Node) {
	g.built().AddEdge("device.Graph.AddEdge", (*graph.Node)(from), (*graph.Node)(to))
}

func (g *Graph) add(fn string, t graph.Task, made error, after []*Node) *Node {
	core := g.built()
	core.Fail(made)
	n := core.Add(t, nil)
	for _, before := range after {
		core.AddEdge(fn, (*graph.Node)(before), n)
	}
	return (*Node)(n)
}

// WriteDOT draws the graph in Graphviz's language, with each child graph as a
// cluster. It draws a graph that cannot be instantiated too. A name is drawn as
// it reads, with a Go escape for each control character but a line break. Where
// many nodes follow many others, their edges may pass through a point.
func (g *Graph) WriteDOT(w io.Writer) error {
	_, err := io.WriteString(w, g.built().DOT())
	return err
}

// Instantiate checks the graph and prepares it for launching, in time linear in
// its size. Later changes to g do not affect the result.
func (g *Graph) Instantiate() (*GraphExec, error) {
	const fn = "device.Graph.Instantiate"
	if g == nil || g.device == nil {
		return nil, check.Invalid(fn, "the graph is nil or was not made by Device.NewGraph")
	}
	if err := g.device.checkMade(fn); err != nil {
		return nil, err
	}
	exec, err := g.core.Instantiate(fn)
	if err != nil {
		return nil, err
	}
	return &GraphExec{g.device, exec}, nil
}

// A GraphExec is an instantiated [Graph]. It never changes, so it may be
// launched from any goroutine; launches in different streams may overlap.
//
// Nodes run as soon as those before them are done, independent ones together.
// Once a node has failed, no more start.
type GraphExec struct {
	device *Device
	core   *graph.Exec
}

// LaunchGraph runs a graph and returns when it is done. A node's panic is raised
// on the caller as a [*PanicError].
func (d *Device) LaunchGraph(x *GraphExec) error {
	const fn = "device.LaunchGraph"
	if err := check.First(d.checkMade(fn), x.checkFor(fn, d)); err != nil {
		return err
	}
	if d.core.Pool.Closed() {
		return simt.Closed(fn)
	}
	t := d.graphTask(x)
	return raise(t.Run(profile.HostTrack))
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
