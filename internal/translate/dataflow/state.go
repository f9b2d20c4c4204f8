package dataflow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/translate/source"
)

// A lowering is a function that is being run on symbols.
type lowering struct {
	*Loop
	*frame
	now  *state // nil in code that cannot be reached
	form Form
	pkg  *types.Package // where paths are evaluated

	cells   []*cell
	outside map[string]place // what guards protect, by path
	stored  bool
	steps   int
}

// A frame is one call.
type frame struct {
	*source.Func
	depth     int
	variables map[types.Object]place
	results   []place
	returns   []*state
	targets   []*target
	reads     map[*cell]leaf // by the present statement
}

// A state is what the cells hold for the elements that take one path through the function.
type state struct {
	path   []*Node // the conditions that lead here
	leaves []leaf  // by cell, or nil for its initial one
}

func (s *state) get(c *cell) leaf {
	if c.id < len(s.leaves) && s.leaves[c.id] != nil {
		return s.leaves[c.id]
	}
	return c.initial
}

func (s *state) set(c *cell, x leaf) {
	s.leaves = append(s.leaves, make([]leaf, max(0, c.id+1-len(s.leaves)))...)
	s.leaves[c.id] = x
}

func (l *lowering) refuse(at ast.Node, format string, args ...any) {
	panic(refused{l.Refuse(at, format, args...)})
}

// step counts work, so that no function takes long to refuse.
func (l *lowering) step(at ast.Node) {
	if l.steps++; l.steps > maxSteps || len(l.nodes) > 10*maxSteps {
		l.refuse(at, "a body that is too long once its loops are unrolled")
	}
}

// annotate gives a note to those of the nodes from first on that have none.
func (l *lowering) annotate(first int, note string) {
	const longest = 72
	if note = strings.Join(strings.Fields(note), " "); len(note) > longest {
		note = strings.ToValidUTF8(note[:longest], "") + "..."
	}
	for _, n := range l.nodes[first:] {
		if n.Note == "" {
			n.Note = note
		}
	}
}

func (l *lowering) all(conditions []*Node) *Node {
	all := l.truth(true)
	for _, c := range conditions {
		all = l.Binary(And, all, c)
	}
	return all
}

// stopIf records that the function panics here if c holds.
func (l *lowering) stopIf(c *Node) {
	if !c.Is(0) {
		l.Stop = l.Binary(Or, l.Stop, l.Binary(And, l.all(l.now.path), c))
	}
}

// branch goes on where c holds, and returns the state where it does not.
func (l *lowering) branch(c *Node) (otherwise *state) {
	switch {
	case c.Is(0):
		otherwise, l.now = l.now, nil
	case c.Op != Const:
		otherwise = &state{append(slices.Clip(l.now.path), l.Not(c)), slices.Clone(l.now.leaves)}
		l.now.path = append(slices.Clip(l.now.path), c)
	}
	return otherwise
}

// join goes on from where some states meet. Those that parted last are merged
// first, so that each pair differs in as few conditions as it can.
func (l *lowering) join(states ...*state) {
	states = slices.DeleteFunc(states, func(s *state) bool { return s == nil })
	for len(states) > 1 {
		best := 0
		for i := range len(states) - 1 {
			if shared(states[i], states[i+1]) >= shared(states[best], states[best+1]) {
				best = i
			}
		}
		states = slices.Replace(states, best, best+2, l.merge(states[best], states[best+1]))
	}
	if l.now = nil; len(states) == 1 {
		l.now = states[0]
	}
}

// shared returns how many conditions two paths start with.
func shared(a, b *state) (n int) {
	for n < min(len(a.path), len(b.path)) && a.path[n] == b.path[n] {
		n++
	}
	return n
}

func (l *lowering) merge(a, b *state) *state {
	n := shared(a, b)
	inA, inB := l.all(a.path[n:]), l.all(b.path[n:])
	merged := &state{slices.Clip(a.path[:n]), make([]leaf, max(len(a.leaves), len(b.leaves)))}
	if either := l.Binary(Or, inA, inB); either != l.truth(true) {
		merged.path = append(merged.path, either)
	}
	for id := range merged.leaves {
		x, y := a.get(l.cells[id]), b.get(l.cells[id])
		numberX, isX := x.(*Node)
		numberY, isY := y.(*Node)
		switch {
		case x == y || y == nil:
			merged.leaves[id] = x
		case x == nil:
			merged.leaves[id] = y
		case isX && isY:
			merged.leaves[id] = l.Select(inA, numberX, numberY)
		default:
			merged.leaves[id] = unknown("a slice or pointer that depends on a condition")
		}
	}
	return merged
}
