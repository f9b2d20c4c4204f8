package ordering

import (
	"math"

	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/etree"
)

// A quotient graph (George and Liu 1989) stands for a partly eliminated matrix
// in no more space than the original: each clique that elimination has made is
// one element, a list of variables. Degrees are the upper bounds of Amestoy,
// Davis and Duff (1996).
type quotient struct {
	vars    []variable
	links   []int32   // each variable's elements, then its neighbouring variables
	elems   []element // in order of creation
	members []int32   // each element's variables; merged ones linger with weight 0

	eligible  int32 // variables from here on are a halo: they count in degrees but are never eliminated
	remaining int32 // the total weight not yet eliminated
	leastFill bool  // rank variables by estimated fill, not by degree

	buckets []int32 // for each rank, the variable that was given it last
	lowest  int32   // no bucket below it is in use
	hashed  []int32 // for each hash, a variable of the newest element
	follow  []int32 // rings of the variables that are eliminated together
	seen    []int   // for comparing two variables' lists: variables, then elements
	tick    int
}

type variable struct {
	start         int   // in links
	elems, length int32 // how many of its links are elements, and how many there are
	weight        int32 // how many original variables it stands for; 0 once merged or eliminated
	newest        int32 // the last element that it joined
	degree        int32
	rank          int32 // its bucket, or its hash while it is out of the buckets
	prev, next    int32
}

type element struct {
	start   int // in members
	length  int32
	weight  int32 // of its variables
	outside int32 // the part of weight that is not in element visitor
	visitor int32
	parent  int32 // the element that absorbed it, or csr.None while it lives
	pivot   int32 // csr.None for an element that was there from the start
}

// withQuotient calls f with an empty graph of n variables, in borrowed memory.
func withQuotient(p policy.Policy, n, eligible, firstElements, links int, f func(q *quotient)) {
	elements, buckets := firstElements+eligible, fillSteps*min(n, 512)+n+1
	vars, elems := policy.Borrow[variable](p, n), policy.Borrow[element](p, elements)
	indices, seen := policy.Borrow[int32](p, 2*links+4*n+buckets), policy.Borrow[int](p, n+elements)
	defer vars.Return()
	defer elems.Return()
	defer indices.Return()
	defer seen.Return()
	clear(vars.Data)
	clear(seen.Data)
	a := arena{narrow: indices.Data[:0]}
	q := &quotient{
		vars: vars.Data, elems: elems.Data[:0], seen: seen.Data, eligible: int32(eligible),
		links: a.take(links)[:0], members: a.take(links + 2*n)[:0], buckets: a.take(buckets), hashed: a.take(n), follow: a.take(n),
	}
	for v := range q.follow {
		q.follow[v], q.hashed[v] = int32(v), csr.None
	}
	for rank := range q.buckets {
		q.buckets[rank] = csr.None
	}
	f(q)
}

// activate enters variable v, whose links were appended from start on.
func (q *quotient) activate(v int32, start int, elems, degree int32) {
	q.vars[v] = variable{start: start, elems: elems, length: int32(len(q.links) - start), weight: 1, newest: csr.None, degree: degree}
	q.remaining++
	q.enqueue(v, degree)
}

func (q *quotient) enqueue(v, rank int32) {
	if v >= q.eligible {
		return
	}
	x := &q.vars[v]
	x.rank, x.prev, x.next = rank, csr.None, q.buckets[rank]
	if x.next != csr.None {
		q.vars[x.next].prev = v
	}
	q.buckets[rank] = v
	q.lowest = min(q.lowest, rank)
}

func (q *quotient) dequeue(v int32) {
	if v >= q.eligible {
		return
	}
	x := &q.vars[v]
	if x.prev == csr.None {
		q.buckets[x.rank] = x.next
	} else {
		q.vars[x.prev].next = x.next
	}
	if x.next != csr.None {
		q.vars[x.next].prev = x.prev
	}
}

// eliminateAll returns the active variables outside the halo in a fill-reducing
// order, and a bound on the entries below the factor's diagonal.
func (q *quotient) eliminateAll(p policy.Policy) (order []int32, entries int64, err error) {
	poll := csr.NewPoller(p)
	for {
		for int(q.lowest) < len(q.buckets) && q.buckets[q.lowest] == csr.None {
			q.lowest++
		}
		if int(q.lowest) == len(q.buckets) {
			return q.order(), entries, nil
		}
		before := q.remaining
		e := q.formElement(q.buckets[q.lowest])
		q.measureOverlaps(e)
		steps := q.updateLinks(e)
		q.mergeTwins(e)
		q.rerank(e)
		width := int64(before - q.remaining)
		entries += width*int64(q.elems[e].weight) + width*(width-1)/2
		if err := poll.Spend(steps); err != nil {
			return nil, 0, err
		}
	}
}

func (q *quotient) membersOf(e int32) []int32 {
	el := &q.elems[e]
	return q.members[el.start : el.start+int(el.length)]
}

func (q *quotient) linksOf(x *variable) []int32 { return q.links[x.start : x.start+int(x.length)] }

// formElement eliminates the pivot. Its neighbours make a new element, which absorbs the pivot's own.
func (q *quotient) formElement(pivot int32) int32 {
	if cap(q.members)-len(q.members) < int(q.remaining) {
		q.compact()
	}
	e, start := int32(len(q.elems)), len(q.members)
	x := &q.vars[pivot]
	q.dequeue(pivot)
	q.remaining -= x.weight
	x.weight = 0

	links := q.linksOf(x)
	weight := int32(0)
	for _, old := range links[:x.elems] {
		if q.elems[old].parent == csr.None {
			weight += q.join(e, q.membersOf(old))
			q.elems[old].parent = e
		}
	}
	weight += q.join(e, links[x.elems:])
	q.elems = append(q.elems, element{
		start: start, length: int32(len(q.members) - start), weight: weight,
		visitor: csr.None, parent: csr.None, pivot: pivot,
	})
	return e
}

// join adds to element e those of the variables that it lacks, and returns their weight.
func (q *quotient) join(e int32, variables []int32) (weight int32) {
	vars, members := q.vars, q.members
	for _, v := range variables {
		if x := raw.At(vars, uint(v)); x.weight > 0 && x.newest != e {
			x.newest = e
			weight += x.weight
			members = append(members, v)
			q.dequeue(v)
		}
	}
	q.members = q.members[:len(members)]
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

// measureOverlaps sets outside for every element that shares a variable with e.
func (q *quotient) measureOverlaps(e int32) {
	vars, elems, links := q.vars, q.elems, q.links
	for _, v := range q.membersOf(e) {
		x := &vars[v]
		weight := x.weight
		for _, other := range links[x.start : x.start+int(x.elems)] {
			el := raw.At(elems, uint(other))
			outside := el.outside
			if el.visitor != e {
				outside = el.weight
			}
			el.visitor, el.outside = e, outside-weight
		}
	}
}

// updateLinks links each variable of e to it, drops the links that e covers,
// and bounds the variable's degree outside e. It returns the links visited.
func (q *quotient) updateLinks(e int32) (steps int) {
	vars, elems := q.vars, q.elems
	for _, v := range q.membersOf(e) {
		x := &vars[v]
		links := q.linksOf(x)
		steps += len(links)
		kept, degree, hash := 0, int64(0), uint32(0)
		for _, other := range links[:x.elems] {
			el := raw.At(elems, uint(other))
			if el.parent != csr.None {
				continue
			}
			if el.outside == 0 {
				el.parent = e
				continue
			}
			degree += int64(el.outside)
			hash += uint32(other)
			links[kept] = other
			kept++
		}
		keptElems := kept
		for _, u := range links[x.elems:] {
			if y := raw.At(vars, uint(u)); y.weight > 0 && y.newest != e {
				degree += int64(y.weight)
				hash += uint32(u)
				links[kept] = u
				kept++
			}
		}
		if kept == 0 && v < q.eligible { // nothing but e: it goes with the pivot, at no cost in fill
			q.remaining -= x.weight
			elems[e].weight -= x.weight
			x.weight = 0
			q.tie(elems[e].pivot, v)
			continue
		}
		// There is room, since the link that led here, to the pivot or an absorbed element, is gone.
		links[kept], links[keptElems] = links[keptElems], e
		x.elems, x.length = int32(keptElems+1), int32(kept+1)
		x.degree = int32(min(int64(x.degree), degree))
		if v < q.eligible {
			x.rank = int32(uint64(hash*0x9e3779b1) * uint64(len(vars)) >> 32)
			x.next, q.hashed[x.rank] = q.hashed[x.rank], v
		}
	}
	return steps
}

// tie joins the rings of two variables.
func (q *quotient) tie(u, v int32) { q.follow[u], q.follow[v] = q.follow[v], q.follow[u] }

// mergeTwins makes one variable of those in e that have the same links.
func (q *quotient) mergeTwins(e int32) {
	vars := q.vars
	for _, member := range q.membersOf(e) {
		if vars[member].weight == 0 || member >= q.eligible {
			continue
		}
		head := &q.hashed[vars[member].rank]
		v := *head
		*head = csr.None
		for ; v != csr.None; v = vars[v].next {
			x, marked := &vars[v], false
			for link := &x.next; *link != csr.None; {
				u := *link
				y := &vars[u]
				if y.length == x.length && y.elems == x.elems {
					if !marked {
						q.markLinks(x)
						marked = true
					}
					if q.linksAreMarked(y) {
						x.weight, y.weight = x.weight+y.weight, 0
						q.tie(v, u)
						*link = y.next
						continue
					}
				}
				link = &y.next
			}
		}
	}
}

func (q *quotient) markLinks(x *variable) {
	q.tick++
	links, seenElems := q.linksOf(x), q.seen[len(q.vars):]
	for _, e := range links[:x.elems-1] {
		seenElems[e] = q.tick
	}
	for _, v := range links[x.elems:] {
		q.seen[v] = q.tick
	}
}

func (q *quotient) linksAreMarked(x *variable) bool {
	links, seenElems := q.linksOf(x), q.seen[len(q.vars):]
	for _, e := range links[:x.elems-1] {
		if seenElems[e] != q.tick {
			return false
		}
	}
	for _, v := range links[x.elems:] {
		if q.seen[v] != q.tick {
			return false
		}
	}
	return true
}

// rerank finishes the degrees of e's variables, and returns them to the buckets.
func (q *quotient) rerank(e int32) {
	el := &q.elems[e]
	kept := q.members[:el.start]
	for _, v := range q.membersOf(e) {
		x := &q.vars[v]
		if x.weight == 0 {
			continue
		}
		kept = append(kept, v)
		inside := el.weight - x.weight
		x.degree = int32(min(int64(x.degree)+int64(inside), int64(q.remaining-x.weight)))
		q.enqueue(v, q.rankOf(x, inside))
	}
	q.members = q.members[:len(kept)]
	el.length = int32(len(kept) - el.start)
}

// fillSteps is the number of buckets to a unit of the root of the fill. A variable
// that no element has touched is ranked by its plain degree, so those go early:
// that spreads the first pivots evenly, and on meshes saves 10-15% of the entries.
const fillSteps = 8

// rankOf returns the bucket of a variable that has the given weight of neighbours in its newest element.
func (q *quotient) rankOf(x *variable, inside int32) int32 {
	const harmless = 3 // a degree that cannot add more edges than it removes
	if !q.leastFill || x.degree <= harmless {
		return x.degree
	}
	// Rothberg and Eisenstat (1998): the pairs inside the element are joined already.
	d, c := float64(x.degree), float64(inside)
	return int32(min(fillSteps*math.Sqrt((d*(d-1)-c*(c-1))/float64(x.weight)), float64(len(q.buckets)-1)))
}

// order lists the pivots with each subtree of elements together, which keeps
// the fill and makes a factorization's memory accesses local.
func (q *quotient) order() []int32 {
	parent := make([]int32, len(q.elems))
	for e := range q.elems {
		parent[e] = q.elems[e].parent
	}
	order := make([]int32, 0, q.eligible)
	for _, e := range etree.Postorder(parent) {
		if pivot := q.elems[e].pivot; pivot != csr.None {
			order = append(order, pivot)
			for v := q.follow[pivot]; v != pivot; v = q.follow[v] {
				order = append(order, v)
			}
		}
	}
	return order
}
