package ordering

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
)

// Where a vertex lies. No edge joins left to right.
const (
	left = iota
	right
	between
)

const (
	maxPasses = 12
	// A pass ends after this many moves without a better cut, or three times the separator's length if that is less.
	maxIdleMoves = 300
	// No side may grow past this share of the graph.
	maxSideShare = 0.65
)

// A cut improves a vertex separator by the method of Fiduccia and Mattheyses,
// as Ashcraft and Liu (1994) carried it over to vertices: a separator vertex
// moves to one side, and pulls its neighbours on the other into the separator.
type cut struct {
	g         *weighted
	side      []int32
	size      [3]int32
	separator []int32
	queue     gainQueue
	log       []change
}

type change struct{ vertex, from int32 }

// cost is the separator's weight, with a penalty for unequal sides.
func (c *cut) cost() float64 {
	l, r := float64(c.size[left]), float64(c.size[right])
	skew := (l - r) / (l + r + 1)
	return (float64(c.size[between]) + 0.5) * (1 + skew*skew)
}

// improve changes side in place.
func (c *cut) improve(work *call.Call, g *weighted, side []int32) error {
	c.g, c.side, c.size, c.separator = g, side, [3]int32{}, c.separator[:0]
	for v, s := range side {
		c.size[s] += g.weight[v]
		if s == between {
			c.separator = append(c.separator, int32(v))
		}
	}
	c.queue.fit(g.Rows)
	to := int32(left)
	if c.size[right] < c.size[left] {
		to = right
	}
	for pass, failures := 0, 0; pass < maxPasses && failures < 2; pass++ {
		if failures++; c.pass(work, to) {
			failures = 0
		}
		to = left + right - to
	}
	return work.Spend(g.Rows)
}

// pass moves separator vertices to one side, best gain first and uphill too,
// then goes back to the best cut that it saw. It reports whether that is a new one.
// A cancelled call ends it early.
func (c *cut) pass(work *call.Call, to int32) bool {
	g, side, from := c.g, c.side, left+right-to
	for _, v := range c.separator {
		if work.Spend(len(g.Row(int(v)))) != nil {
			break
		}
		gain := g.weight[v]
		for _, u := range g.Row(int(v)) {
			if side[u] == from {
				gain -= g.weight[u]
			}
		}
		c.queue.push(v, gain)
	}
	c.log = c.log[:0]
	best, keep := c.cost(), 0
	patience := min(3*len(c.separator), maxIdleMoves)
	limit := int32(maxSideShare * float64(g.total))
	for idle := 0; len(c.queue.heap) > 0 && idle < patience; idle++ {
		v := c.queue.pop()
		if c.size[to]+g.weight[v] > limit || work.Spend(len(g.Row(int(v)))) != nil {
			break
		}
		c.move(v, to)
		for _, u := range g.Row(int(v)) {
			if side[u] == from {
				c.pull(u, from)
			}
		}
		if cost := c.cost(); cost < best {
			best, keep, idle = cost, len(c.log), -1
		}
	}
	c.queue.clear()
	for _, undo := range slices.Backward(c.log[keep:]) {
		c.place(undo.vertex, undo.from)
	}
	for _, done := range c.log[:keep] {
		if done.from == from {
			c.separator = append(c.separator, done.vertex)
		}
	}
	c.separator = slices.DeleteFunc(c.separator, func(v int32) bool { return side[v] != between })
	return keep > 0
}

// pull brings u into the separator, which its neighbours there then need not pay for.
func (c *cut) pull(u, from int32) {
	c.move(u, between)
	g := c.g
	gain := g.weight[u]
	for _, w := range g.Row(int(u)) {
		switch c.side[w] {
		case from:
			gain -= g.weight[w]
		case between:
			c.queue.raise(w, g.weight[u])
		}
	}
	c.queue.push(u, gain)
}

func (c *cut) move(v, to int32) {
	c.log = append(c.log, change{v, c.side[v]})
	c.place(v, to)
}

func (c *cut) place(v, to int32) {
	c.size[c.side[v]] -= c.g.weight[v]
	c.size[to] += c.g.weight[v]
	c.side[v] = to
}

// A gainQueue is a binary heap of vertices. The greatest gain comes first, and
// of equal gains the one that changed last, which keeps a run of moves together.
type gainQueue struct {
	heap  []queued
	place []int32 // of each queued vertex in heap
	clock uint32
}

type queued struct {
	key    int64 // the gain, then the clock
	vertex int32
}

func (q *gainQueue) fit(n int) {
	if len(q.place) < n {
		q.place = make([]int32, max(n, 2*len(q.place)))
	}
}

func (q *gainQueue) clear() { q.heap, q.clock = q.heap[:0], 0 }

func (q *gainQueue) push(v, gain int32) {
	q.heap = append(q.heap, queued{})
	q.rise(len(q.heap)-1, v, gain)
}

func (q *gainQueue) raise(v, by int32) {
	at := int(q.place[v])
	q.rise(at, v, int32(q.heap[at].key>>32)+by)
}

func (q *gainQueue) rise(at int, v, gain int32) {
	q.clock++
	item := queued{int64(gain)<<32 | int64(q.clock), v}
	for at > 0 && q.heap[(at-1)/2].key < item.key {
		q.set(at, q.heap[(at-1)/2])
		at = (at - 1) / 2
	}
	q.set(at, item)
}

func (q *gainQueue) pop() int32 {
	n := len(q.heap) - 1
	top, item := q.heap[0].vertex, q.heap[n]
	at := 0
	for child := 1; child < n; child = 2*at + 1 {
		if child+1 < n && q.heap[child+1].key > q.heap[child].key {
			child++
		}
		if q.heap[child].key <= item.key {
			break
		}
		q.set(at, q.heap[child])
		at = child
	}
	q.set(at, item)
	q.heap = q.heap[:n]
	return top
}

func (q *gainQueue) set(at int, item queued) { q.heap[at], q.place[item.vertex] = item, int32(at) }
