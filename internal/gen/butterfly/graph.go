package main

import "math"

type opcode int

const (
	load      opcode = iota // a vector from memory
	broadcast               // one float from memory, in every lane
	constant
	store
	add
	subtract
	multiply
	multiplyAdd      // args[2] + args[0]·args[1]
	multiplySubtract // args[2] - args[0]·args[1]
	shuffle
)

// A pattern is a shuffle of two vectors. Each has a twin, which takes the lanes that it leaves.
type pattern int

const (
	unzip       pattern = iota // in each 128 bits: the even lanes of the first, then those of the second
	zip                        // the reverse of unzip
	unzipBlocks                // unzip, on whole blocks of 128 bits
)

// A place is an address: so many floats into a row of one of the routine's arrays, or a float parameter.
type place struct {
	array       string
	row, offset int
}

// A node is one instruction, and its result.
type node struct {
	op      opcode
	args    []*node
	at      place
	value   float64
	pattern pattern
	twin    bool
}

// A graph is straight code on vectors, in the order in which it runs.
type graph struct {
	lanes, lanesInBlock int
	nodes               []*node
	broadcasts          map[place]*node
}

func newGraph(lanes, lanesInBlock int) *graph {
	return &graph{lanes: lanes, lanesInBlock: lanesInBlock, broadcasts: map[place]*node{}}
}

func (g *graph) append(n node) *node {
	g.nodes = append(g.nodes, &n)
	return &n
}

func (g *graph) apply(op opcode, args ...*node) *node { return g.append(node{op: op, args: args}) }

func (g *graph) broadcast(at place) *node {
	if g.broadcasts[at] == nil {
		g.broadcasts[at] = g.append(node{op: broadcast, at: at})
	}
	return g.broadcasts[at]
}

func (g *graph) constant(x float64) *node {
	x = math.Abs(x)
	for _, n := range g.nodes { // the same cosine may have come from another angle
		if n.op == constant && nearlyEqual(n.value, x) {
			return n
		}
	}
	return g.append(node{op: constant, value: x})
}

func nearlyEqual(x, y float64) bool { return math.Abs(x-y) < 1e-14 }

func (g *graph) shuffle(p pattern, a, b *node) (first, twin *node) {
	if g.lanes == 1 {
		return a, b
	}
	args := []*node{a, b}
	return g.append(node{op: shuffle, args: args, pattern: p}), g.append(node{op: shuffle, args: args, pattern: p, twin: true})
}

// A term is a node times a constant that has not been applied yet. Sums apply it in a fused
// multiply-add, so most of a butterfly's own factors cost nothing (Linzer and Feig, 1993).
type term struct {
	*node
	factor float64
}

func (t term) times(x float64) term { return term{t.node, t.factor * x} }

func (g *graph) sum(a, b term) term {
	distanceFromOne := func(t term) float64 { return math.Abs(math.Log(math.Abs(t.factor))) }
	switch {
	case nearlyEqual(b.factor, 0):
		return a
	case nearlyEqual(a.factor, 0):
		return b
	case nearlyEqual(a.factor, b.factor):
		return term{g.apply(add, a.node, b.node), a.factor}
	case nearlyEqual(a.factor, -b.factor) && a.factor > 0:
		return term{g.apply(subtract, a.node, b.node), a.factor}
	case nearlyEqual(a.factor, -b.factor), distanceFromOne(b) < distanceFromOne(a):
		return g.sum(b, a)
	}
	ratio, op := b.factor/a.factor, multiplyAdd
	if ratio < 0 {
		op = multiplySubtract
	}
	return term{g.apply(op, b.node, g.constant(ratio), a.node), a.factor}
}

// A number is a vector of complex numbers, with its two parts apart.
type number struct{ re, im term }

func numberOf(re, im *node) number { return number{term{re, 1}, term{im, 1}} }

func (z number) times(x float64) number { return number{z.re.times(x), z.im.times(x)} }
func (z number) timesI() number         { return number{z.im.times(-1), z.re} }

func (z number) parts() (re, im *node) {
	if !nearlyEqual(z.re.factor, 1) || !nearlyEqual(z.im.factor, 1) {
		panic("a factor was never applied")
	}
	return z.re.node, z.im.node
}

func (g *graph) plus(a, b number) number  { return number{g.sum(a.re, b.re), g.sum(a.im, b.im)} }
func (g *graph) minus(a, b number) number { return g.plus(a, b.times(-1)) }

func (g *graph) product(a, b number) number {
	aRe, aIm := a.parts()
	bRe, bIm := b.parts()
	return numberOf(
		g.apply(multiplySubtract, aIm, bIm, g.apply(multiply, aRe, bRe)),
		g.apply(multiplyAdd, aRe, bIm, g.apply(multiply, aIm, bRe)))
}

func (at place) plus(floats int) place { return place{at.array, at.row, at.offset + floats} }

func (g *graph) load(at place) number {
	return numberOf(g.append(node{op: load, at: at}), g.append(node{op: load, at: at.plus(g.lanes)}))
}

func (g *graph) store(at place, z number) {
	re, im := z.parts()
	g.append(node{op: store, args: []*node{re}, at: at})
	g.append(node{op: store, args: []*node{im}, at: at.plus(g.lanes)})
}

func (g *graph) loadInterleaved(at place) number {
	a, b := g.load(at).parts()
	return numberOf(g.shuffle(unzip, a, b))
}

func (g *graph) storeInterleaved(at place, z number) {
	re, im := z.parts()
	g.store(at, numberOf(g.shuffle(zip, re, im)))
}

// columnOf returns which of the numbers that loadInterleaved reads ends up in a lane.
func (g *graph) columnOf(lane int) int {
	half := max(g.lanesInBlock/2, 1)
	return lane/g.lanesInBlock*half + lane%half + lane/half%2*(g.lanes/2)
}

// broadcastNumber reads element i of an array of interleaved numbers.
func (g *graph) broadcastNumber(array string, i int) number {
	return numberOf(g.broadcast(place{array, 0, 2 * i}), g.broadcast(place{array, 0, 2*i + 1}))
}
