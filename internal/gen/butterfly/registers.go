package main

import "slices"

// A machine emits the instructions of a graph, on numbered vector registers.
type machine interface {
	// compute emits n. Where n is a multiply-add, to is one of args.
	compute(n *node, args []int, to int)
	copy(from, to int)
	spill(register, slot int)
	reload(slot, register int)
}

// An allocator gives each node a register. When none is free it takes the one whose
// next use is the farthest (Belady, 1966). Constants and broadcasts are read again, not spilled.
type allocator struct {
	machine
	holders []*node         // of each register
	uses    map[*node][]int // the nodes that have yet to read it
	slots   []*node         // of the spill area
}

func isUniform(n *node) bool { return n.op == constant || n.op == broadcast }

// emitGraph returns how many vectors of spill area it used.
func emitGraph(m machine, g *graph, registers int) (slots int) {
	a := allocator{machine: m, holders: make([]*node, registers), uses: map[*node][]int{}}
	for i, n := range g.nodes {
		for _, arg := range n.args {
			a.uses[arg] = append(a.uses[arg], i)
		}
	}
	for _, n := range g.nodes {
		if !isUniform(n) {
			a.emit(n)
		}
	}
	return len(a.slots)
}

func (a *allocator) isDead(n *node) bool { return len(a.uses[n]) == 0 }

func (a *allocator) emit(n *node) {
	var args []int
	for _, arg := range n.args {
		args = append(args, a.fetch(arg, args))
	}
	for _, arg := range n.args {
		a.uses[arg] = a.uses[arg][1:]
	}
	if n.op == store {
		a.compute(n, args, -1)
		return
	}
	var to int
	if dead := slices.IndexFunc(n.args, a.isDead); dead >= 0 {
		to = args[dead]
	} else if to = a.vacate(args); len(args) == 3 {
		a.copy(args[2], to)
		args[2] = to
	}
	a.holders[to] = n
	a.compute(n, args, to)
}

// fetch brings n into a register, other than those in use.
func (a *allocator) fetch(n *node, inUse []int) int {
	r := slices.Index(a.holders, n)
	if r >= 0 {
		return r
	}
	r = a.vacate(inUse)
	if a.holders[r] = n; isUniform(n) {
		a.compute(n, nil, r)
	} else {
		a.reload(slices.Index(a.slots, n), r)
	}
	return r
}

func (a *allocator) vacate(inUse []int) int {
	best, farthest := -1, -1
	for r, n := range a.holders {
		switch {
		case slices.Contains(inUse, r):
		case a.isDead(n):
			return r
		case a.uses[n][0] > farthest:
			best, farthest = r, a.uses[n][0]
		}
	}
	if n := a.holders[best]; !isUniform(n) && !slices.Contains(a.slots, n) {
		slot := slices.IndexFunc(a.slots, a.isDead)
		if slot < 0 {
			slot, a.slots = len(a.slots), append(a.slots, nil)
		}
		a.slots[slot] = n
		a.spill(best, slot)
	}
	return best
}
