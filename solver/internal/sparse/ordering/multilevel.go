package ordering

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const (
	coarsestSize = 80 // vertices at which coarsening stops
	seedTrials   = 5  // separators grown on the coarsest graph
	// A large graph is coarsened to 1/retryShrink of its size once, and from
	// there on retries times, since the early choices decide a separator's shape.
	retryFrom   = 4000
	retryShrink = 24
	retries     = 3
)

// A weighted graph stands for a finer one: a vertex for weight vertices of
// that, and an edge for strength edges.
type weighted struct {
	csr.Pattern
	strength []int32
	weight   []int32
	total    int32
}

// An arena lends memory that lasts until the next reset.
type arena struct {
	narrow []int32
	wide   []int
}

func (a *arena) reset() { a.narrow, a.wide = a.narrow[:0], a.wide[:0] }

// take returns n elements with unspecified contents.
func (a *arena) take(n int) []int32 { return carve(&a.narrow, n) }

func carve[T any](store *[]T, n int) []T {
	if cap(*store)-len(*store) < n {
		*store = make([]T, 0, 2*cap(*store)+n)
	}
	used := len(*store)
	*store = (*store)[:used+n]
	return (*store)[used : used+n : used+n]
}

func (a *arena) graph(n, edges int) *weighted {
	ptr := carve(&a.wide, n+1)
	ptr[0] = 0
	return &weighted{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: ptr, Idx: a.take(edges)}, strength: a.take(edges), weight: a.take(n)}
}

func (d *dissector) random(n int) int { return int(d.rng.Uint64() >> 32 * uint64(n) >> 32) }

// separate returns the side of each vertex, by the multilevel scheme of
// Hendrickson and Rothberg (1998) and Karypis and Kumar (1998).
//
// A level of a breadth-first search across g competes with that. On regular
// meshes it finds the diagonal cuts, which are smaller, and which coarsening hides.
func (d *dissector) separate(g *weighted) ([]int32, error) {
	anywhere := func(g *weighted) ([]int32, error) { return d.grow(g, int32(d.random(g.Rows))) }
	fromRim := func(g *weighted) ([]int32, error) {
		rim, err := d.farthest(g, int32(d.random(g.Rows)))
		if err != nil {
			return nil, err
		}
		return d.grow(g, rim)
	}
	grown := func(g *weighted) ([]int32, error) {
		return d.best(g, slices.Repeat([]separatorFunc{anywhere}, seedTrials)...)
	}
	once := func(g *weighted) ([]int32, error) { return d.multilevel(g, coarsestSize, grown) }
	retried := func(g *weighted) ([]int32, error) { return d.best(g, slices.Repeat([]separatorFunc{once}, retries)...) }
	if g.Rows < retryFrom {
		return d.best(g, once, fromRim)
	}
	return d.best(g, func(g *weighted) ([]int32, error) { return d.multilevel(g, g.Rows/retryShrink, retried) }, fromRim)
}

// A separatorFunc returns the sides of g's vertices, and leaves their weights in d.cut.
type separatorFunc func(g *weighted) ([]int32, error)

func (d *dissector) best(g *weighted, trials ...separatorFunc) (side []int32, err error) {
	var least float64
	var sizes [3]int32
	for _, try := range trials {
		s, err := try(g)
		if err != nil {
			return nil, err
		}
		if cost := d.cut.cost(); side == nil || cost < least {
			side, least, sizes = s, cost, d.cut.size
		}
	}
	d.cut.size = sizes
	return side, nil
}

// multilevel coarsens g to about the given size, separates that with bottom,
// and improves the separator at each level on the way back.
func (d *dissector) multilevel(g *weighted, size int, bottom separatorFunc) ([]int32, error) {
	if g.Rows <= size {
		return bottom(g)
	}
	coarse, image, err := d.coarsen(g)
	if err != nil {
		return nil, err
	}
	if coarse.Rows > g.Rows-g.Rows/10 {
		size = coarse.Rows // matching has stalled
	}
	coarseSide, err := d.multilevel(coarse, size, bottom)
	if err != nil {
		return nil, err
	}
	side := image
	for v, c := range image {
		side[v] = coarseSide[c]
	}
	return side, d.cut.improve(&d.call, g, side)
}

// shuffleWindow is how far a vertex moves in the order of matching. A full
// shuffle gives separators no better, and misses the cache at every step.
const shuffleWindow = 4096

// coarsen joins each vertex to the free neighbour with the strongest edge, and
// returns the smaller graph and each vertex's image in it.
func (d *dissector) coarsen(g *weighted) (*weighted, []int32, error) {
	n := g.Rows
	mate, image := d.arena.take(n), d.arena.take(n)
	visit := image
	for v := range n {
		lo := v &^ (shuffleWindow - 1)
		other := lo + d.random(v-lo+1)
		visit[v] = visit[other]
		visit[other], mate[v] = int32(v), csr.None
	}
	heaviest := max(3*(g.total/(2*coarsestSize)), 2)
	lonely := int32(csr.None) // a vertex without neighbours, waiting for another
	for _, v := range visit {
		if mate[v] != csr.None {
			continue
		}
		best, strongest, room := v, int32(0), heaviest-g.weight[v]
		row, strength := g.Row(int(v)), g.strength[g.Ptr[v]:g.Ptr[v+1]]
		if err := d.call.Spend(len(row)); err != nil {
			return nil, nil, err
		}
		for k, u := range row {
			if strength[k] > strongest && mate[u] == csr.None && g.weight[u] <= room {
				best, strongest = u, strength[k]
			}
		}
		if len(row) == 0 {
			if lonely != csr.None && g.weight[lonely] <= room {
				best, lonely = lonely, csr.None
			} else {
				lonely = v
			}
		}
		mate[v], mate[best] = best, v
	}
	count := int32(0)
	for v, u := range mate {
		if int(u) >= v {
			image[v], image[u] = count, count
			count++
		}
	}
	coarse, err := d.contract(g, mate, image, int(count))
	return coarse, image, err
}

func (d *dissector) contract(g *weighted, mate, image []int32, n int) (*weighted, error) {
	coarse := d.arena.graph(n, g.Ptr[g.Rows])
	coarse.total = g.total
	slot := carve(&d.arena.wide, n) // one past the position of the latest edge to each vertex
	clear(slot)
	idx, strength := coarse.Idx, coarse.strength
	at := 0
	for v, u := range mate {
		if int(u) < v {
			continue
		}
		c, start := image[v], at
		coarse.weight[c] = 0
		for fine := v; ; fine = int(u) {
			coarse.weight[c] += g.weight[fine]
			fineStrength := g.strength[g.Ptr[fine]:g.Ptr[fine+1]]
			for k, w := range g.Row(fine) {
				if to := image[w]; slot[to] > start {
					strength[slot[to]-1] += fineStrength[k]
				} else if to != c {
					idx[at], strength[at] = to, fineStrength[k]
					at++
					slot[to] = at
				}
			}
			if fine == int(u) {
				break
			}
		}
		coarse.Ptr[c+1] = at
		if err := d.call.Spend(at - start); err != nil {
			return nil, err
		}
	}
	return coarse, nil
}

// farthest returns the last vertex that a breadth-first search from start reaches.
func (d *dissector) farthest(g *weighted, start int32) (int32, error) {
	seen, queue := d.arena.take(g.Rows), d.arena.take(g.Rows)[:1]
	clear(seen)
	seen[start], queue[0] = 1, start
	for head := 0; head < len(queue); head++ {
		row := g.Row(int(queue[head]))
		if err := d.call.Spend(len(row)); err != nil {
			return 0, err
		}
		for _, u := range row {
			if seen[u] == 0 {
				seen[u], queue = 1, append(queue, u)
			}
		}
	}
	return queue[len(queue)-1], nil
}

// grow searches breadth first from the seed until it has covered about
// half of g. The frontier is the separator.
func (d *dissector) grow(g *weighted, seed int32) ([]int32, error) {
	side, queue := d.arena.take(g.Rows), d.arena.take(g.Rows)[:0]
	for v := range side {
		side[v] = right
	}
	size := [3]int32{right: g.total}
	reach := func(v int32) {
		side[v], queue = between, append(queue, v)
		size[right] -= g.weight[v]
	}
	for head := 0; size[left] < size[right]; head++ {
		if head == len(queue) { // the component is used up
			for side[seed] != right {
				seed = (seed + 1) % int32(g.Rows)
			}
			reach(seed)
		}
		v := queue[head]
		side[v] = left
		size[left] += g.weight[v]
		if err := d.call.Spend(len(g.Row(int(v)))); err != nil {
			return nil, err
		}
		for _, u := range g.Row(int(v)) {
			if side[u] == right {
				reach(u)
			}
		}
	}
	return side, d.cut.improve(&d.call, g, side)
}
