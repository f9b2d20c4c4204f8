package ordering

import (
	"math"
	"math/bits"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

// A quotient graph (George and Liu 1989) stands for a partly eliminated matrix
// in no more space than the original: each clique that elimination has made is
// one element, a list of variables. Degrees are the upper bounds of Amestoy,
// Davis and Duff (1996).
//
// Elements are numbered as they are made, and lists only shrink or gain the newest
// element at their end. So a variable's links stay sorted, and two variables
// that have become indistinguishable have equal lists.
type quotient struct {
	vars    []variable
	links   []int32 // each variable's neighbouring variables, then its elements
	elems   []element
	members []int32 // each element's variables, some of which may be gone
	queue   rankQueue
	twins   []twinSlot // room for a hash table of one element's variables

	eligible  int32 // variables from here on are a halo: they count in degrees but are never eliminated
	remaining int32 // the total weight not yet eliminated
	rule      Rule
}

type variable struct {
	start              int   // in links
	neighbours, length int32 // how many of its links are variables, and how many there are
	weight             int32 // how many original variables it stands for
	newest             int32 // the last element that it joined, or gone
	degree             int32
	follower           int32 // the next in a ring of variables that are eliminated together
}

// gone marks a variable that was eliminated or merged. It is above every element,
// so one comparison finds the variables that are neither gone nor in the newest.
const gone = math.MaxInt32

type element struct {
	start   int // in members
	length  int32
	weight  int32 // of its variables
	outside int32 // the part of weight that is not in element visitor
	visitor int32
	parent  int32 // the element that absorbed it, or csr.None while it lives
	pivot   int32 // csr.None for an element that was there from the start
}

type twinSlot struct {
	hash     uint32
	variable int32 // plus one, or 0 in an empty slot
}

// newQuotient returns a graph with room for n variables, none of them entered yet.
func newQuotient(t *call.Scratch, rule Rule, n, eligible, firstElements, links int) quotient {
	return quotient{
		vars: call.Take[variable](t, n), links: call.Take[int32](t, links)[:0],
		elems: call.Take[element](t, firstElements+eligible)[:0], members: call.Take[int32](t, links+2*n)[:0],
		queue: newRankQueue(t, n, fillSteps*min(n, 512)+n+1), twins: call.Take[twinSlot](t, maxTwinSlots(n)),
		eligible: int32(eligible), rule: rule,
	}
}

// enter adds variable v, whose links were appended from start on.
func (q *quotient) enter(v int32, start int, neighbours, degree int32) {
	x := &q.vars[v]
	x.start, x.neighbours, x.length = start, neighbours, int32(len(q.links)-start)
	x.weight, x.newest, x.degree, x.follower = 1, csr.None, degree, v
	if q.remaining++; v < q.eligible {
		q.queue.add(v, degree)
	} else {
		q.queue.exclude(v)
	}
}

// eliminateAll returns the entered variables outside the halo in a fill-reducing
// order, and bounds on the factor's size.
func (q *quotient) eliminateAll(c *call.Call) (r Result, err error) {
	for pivot := q.queue.first(); pivot != csr.None; pivot = q.queue.first() {
		before := q.remaining
		e := q.formElement(pivot)
		steps := q.relinkMembers(e)
		q.rankMembers(e)
		width := int64(before - q.remaining)
		entries := width*int64(q.elems[e].weight) + width*(width-1)/2
		r.Entries, r.Flops = r.Entries+entries, r.Flops+float64(entries)*(float64(q.elems[e].weight)+2*float64(width)/3)
		if err := c.Spend(steps); err != nil {
			return r, err
		}
	}
	r.Order = q.order(c)
	return r, nil
}

func (q *quotient) membersOf(e int32) []int32 {
	el := &q.elems[e]
	return q.members[el.start : el.start+int(el.length)]
}

func (q *quotient) linksOf(x *variable) []int32 { return q.links[x.start : x.start+int(x.length)] }

// formElement eliminates the pivot. All that it is linked to makes a new element.
func (q *quotient) formElement(pivot int32) int32 {
	if cap(q.members)-len(q.members) < int(q.remaining) {
		q.compact()
	}
	e, start, x := int32(len(q.elems)), len(q.members), &q.vars[pivot]
	q.queue.remove(pivot)
	q.remaining -= x.weight
	x.newest = gone

	links, weight := q.linksOf(x), int32(0)
	for _, old := range links[x.neighbours:] {
		weight += q.join(e, q.membersOf(old))
	}
	if x.neighbours > 0 {
		weight += q.join(e, links[:x.neighbours])
	}
	for _, old := range links[x.neighbours:] {
		q.elems[old].outside, q.elems[old].parent = 0, e
	}
	q.elems = q.elems[:e+1]
	el := &q.elems[e]
	el.start, el.length, el.weight = start, int32(len(q.members)-start), weight
	el.visitor, el.parent, el.pivot = csr.None, csr.None, pivot
	return e
}

// join adds to element e those of the variables that it lacks, and returns their
// weight. That weight is no longer outside e for the other elements that hold them.
func (q *quotient) join(e int32, variables []int32) (weight int32) {
	for _, v := range variables {
		x := raw.At(q.vars, uint(v))
		if x.newest >= e {
			continue
		}
		x.newest = e
		weight += x.weight
		count := len(q.members)
		q.members = q.members[:count+1]
		q.members[count] = v
		for at, end := x.start+int(x.neighbours), x.start+int(x.length); at < end; at++ {
			el := raw.At(q.elems, uint(*raw.At(q.links, uint(at))))
			outside, whole := el.outside, el.weight
			if el.visitor != e {
				outside = whole
			}
			el.visitor, el.outside = e, outside-x.weight
		}
	}
	return weight
}

// compact drops the lists of absorbed elements.
func (q *quotient) compact() {
	kept := q.members[:0]
	for e := range q.elems {
		if el := &q.elems[e]; el.parent == csr.None {
			list := q.membersOf(int32(e))
			el.start = len(kept)
			kept = append(kept, list...)
		}
	}
	q.members = kept
}

// maxTwinSlots is the size of a hash table that so many variables leave at least half empty.
func maxTwinSlots(variables int) int { return 2 << bits.Len(uint(variables)) }

// relinkMembers links each variable of e to it in place of the links that it
// covers, and merges those that are then alike. It returns the links that are left.
func (q *quotient) relinkMembers(e int32) (steps int) {
	members := q.membersOf(e)
	table := q.twins[:maxTwinSlots(len(members))]
	clear(table)
	for _, v := range members {
		x := raw.At(q.vars, uint(v))
		q.queue.remove(v)
		hash := q.relink(x, e)
		steps += int(x.length)
		if v >= q.eligible {
			continue
		}
		if x.length == 1 { // nothing but e: it goes with the pivot, at no cost in fill
			q.remaining -= x.weight
			q.elems[e].weight -= x.weight
			x.retire(&q.vars[q.elems[e].pivot])
			continue
		}
		for at := uint(hash * 0x9e3779b1 >> 8); ; at++ {
			slot := raw.At(table, at&uint(len(table)-1))
			if slot.variable == 0 {
				slot.hash, slot.variable = hash, v+1
				break
			}
			if slot.hash == hash && q.mergeTwin(x, &q.vars[slot.variable-1]) {
				break
			}
		}
	}
	return steps
}

// relink does that for one variable, bounds its degree outside e, and returns a hash of its links.
func (q *quotient) relink(x *variable, e int32) (hash uint32) {
	links := q.links
	at, kept, degree := uint(x.start), uint(x.start), int64(0)
	for end := at + uint(x.neighbours); at < end; at++ {
		u := *raw.At(links, at)
		if y := raw.At(q.vars, uint(u)); y.newest < e {
			*raw.At(links, kept) = u
			kept, degree, hash = kept+1, degree+int64(y.weight), hash*33+uint32(u)
		}
	}
	x.neighbours = int32(kept - uint(x.start))
	for end := uint(x.start) + uint(x.length); at < end; at++ {
		other := *raw.At(links, at)
		if el := raw.At(q.elems, uint(other)); el.outside > 0 {
			*raw.At(links, kept) = other
			kept, degree, hash = kept+1, degree+int64(el.outside), hash*33+uint32(other)
		} else {
			el.parent = e
		}
	}
	links[kept] = e // there is room, since the link that led here, to the pivot or one of its elements, is gone
	x.length, x.degree = int32(kept-uint(x.start))+1, int32(min(int64(x.degree), degree))
	return hash
}

// mergeTwin makes x a part of leader if their links are the same.
func (q *quotient) mergeTwin(x, leader *variable) bool {
	if x.neighbours != leader.neighbours || !slices.Equal(q.linksOf(x), q.linksOf(leader)) {
		return false
	}
	leader.weight += x.weight
	x.retire(leader)
	return true
}

// retire takes x out of the graph, to be eliminated with leader.
func (x *variable) retire(leader *variable) {
	x.newest, x.follower, leader.follower = gone, leader.follower, x.follower
}

// rankMembers adds e's own share to the degrees of its variables, and returns them to the queue.
func (q *quotient) rankMembers(e int32) {
	el, members, kept := &q.elems[e], q.membersOf(e), 0
	for _, v := range members {
		x := raw.At(q.vars, uint(v))
		if x.newest == gone {
			continue
		}
		members[kept] = v
		kept++
		inside := el.weight - x.weight
		x.degree = int32(min(int64(x.degree)+int64(inside), int64(q.remaining-x.weight)))
		if v < q.eligible {
			q.queue.add(v, q.rule.rank(x, inside))
		}
	}
	q.members, el.length = q.members[:el.start+kept], int32(kept)
}

// fillSteps is the number of ranks to a unit of the root of the fill. A variable
// that no element has touched is ranked by its plain degree, so those go early:
// that spreads the first pivots evenly, and on meshes saves 10-15% of the entries.
const fillSteps = 8

// rank judges a variable that has the given weight of neighbours in its newest element.
func (r Rule) rank(x *variable, inside int32) int32 {
	const harmless = 3 // a degree that cannot add more edges than it removes
	if r == LeastDegree || x.degree <= harmless {
		return x.degree
	}
	// Rothberg and Eisenstat (1998): the pairs inside the element are joined already.
	d, c := int64(x.degree), int64(inside)
	return int32(min(int64(fillSteps*math.Sqrt(float64((d-c)*(d+c-1))/float64(x.weight))), csr.MaxDim))
}

// order lists the pivots with each subtree of elements together, which keeps
// the fill and makes a factorization's memory accesses local.
func (q *quotient) order(c *call.Call) []int32 {
	t := c.Scratch()
	defer t.Release()
	parent := call.Take[int32](t, len(q.elems))
	for e := range q.elems {
		parent[e] = q.elems[e].parent
	}
	order := make([]int32, 0, q.eligible)
	for _, e := range etree.Postorder(t, parent) {
		if pivot := q.elems[e].pivot; pivot != csr.None {
			order = append(order, pivot)
			for v := q.vars[pivot].follower; v != pivot; v = q.vars[v].follower {
				order = append(order, v)
			}
		}
	}
	return order
}
