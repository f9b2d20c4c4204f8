// Package graph is tasks and the order that they need: building a graph,
// checking it, running it with independent branches together, and drawing it.
package graph

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/check"
)

// A Graph is a graph that is being built. It keeps the first error in doing so.
// The zero value is empty.
type Graph struct {
	nodes []*Node // with the joins, in the order in which they were added
	tasks int     // nodes that are not joins
	err   error
}

// A Node is a task, or a join. Package device defines its Node as this one, so
// it must have no exported fields.
//
// A join does no work, and users never see it. It stands for all the nodes that
// it follows, so that m nodes can follow n others with m + n edges.
type Node struct {
	graph  *Graph
	index  int // in graph.nodes
	number int // among the tasks, or among the joins
	task   Task
	isJoin bool
	after  []*Node
}

func (n *Node) String() string {
	return fmt.Sprintf("node %d (%s %q)", n.number, n.task.Kind, n.task.Name)
}

// Tasks yields the nodes that are not joins, in the order in which they were added.
func (g *Graph) Tasks() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, n := range g.nodes {
			if !n.isJoin && !yield(n) {
				return
			}
		}
	}
}

// Fail makes Instantiate return err, unless err is nil or there is an earlier error.
func (g *Graph) Fail(err error) { g.err = cmp.Or(g.err, err) }

// Add adds a task that runs after the given nodes of g. It keeps the slice.
func (g *Graph) Add(t Task, after []*Node) *Node {
	g.tasks++
	return g.append(&Node{number: g.tasks - 1, task: t, after: after})
}

// Join adds a join of the given nodes of g. It keeps the slice.
func (g *Graph) Join(after []*Node) *Node {
	return g.append(&Node{number: len(g.nodes) - g.tasks, isJoin: true, after: after})
}

func (g *Graph) append(n *Node) *Node {
	n.graph, n.index = g, len(g.nodes)
	g.nodes = append(g.nodes, n)
	return n
}

// AddEdge makes the node to run after the node from. fn names the public function.
func (g *Graph) AddEdge(fn string, from, to *Node) {
	if from == nil || to == nil || from.graph != g || to.graph != g {
		g.Fail(check.Invalid(fn, "a node is nil or belongs to another graph"))
		return
	}
	to.after = append(to.after, from)
}

// Distinct sorts nodes, and returns them without repeats.
func Distinct(nodes []*Node) []*Node {
	slices.SortFunc(nodes, func(a, b *Node) int { return a.index - b.index })
	return slices.Compact(nodes)
}

// Unreached returns a task that is neither among last nor before one of them, or
// nil. Every edge must lead from an earlier node to a later one.
func (g *Graph) Unreached(last []*Node) *Node {
	reached := make([]bool, len(g.nodes))
	for _, n := range last {
		reached[n.index] = true
	}
	for _, n := range slices.Backward(g.nodes) {
		if reached[n.index] {
			for _, before := range n.after {
				reached[before.index] = true
			}
		} else if !n.isJoin {
			return n
		}
	}
	return nil
}

// Instantiate checks the graph and prepares it for running, in time linear in its size.
func (g *Graph) Instantiate(fn string) (*Exec, error) {
	if g.err != nil {
		return nil, g.err
	}
	x := g.plan()
	if cycle := g.cycle(x); cycle != "" {
		return nil, check.Invalid(fn, "the graph has a cycle: %s", cycle)
	}
	for i := range x.steps {
		if t := &x.steps[i].task; t.Kernel != nil {
			t.Kernel = t.Kernel.Prepared()
		}
	}
	return x, nil
}

// plan turns the edges around, and drops those that repeat.
func (g *Graph) plan() *Exec {
	x := &Exec{steps: make([]step, len(g.nodes))}
	for i, n := range g.nodes {
		s := &x.steps[i]
		s.task, s.isJoin, s.number = n.task, n.isJoin, n.number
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
			s.counter = x.counters
			x.counters++
		}
	}
	return x
}

// cycle describes one cycle, or returns "" if there is none.
func (g *Graph) cycle(x *Exec) string {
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
		if n.isJoin {
			continue
		}
		walk = append(walk, n.String())
		if at, seen := seenAt[n]; seen {
			slices.Reverse(walk[at:])
			return strings.Join(walk[at:], " -> ")
		}
		seenAt[n] = len(walk) - 1
	}
}
