package ordering

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// leafSize is the number of vertices at which a greedy ordering takes over.
const leafSize = 400

// A region is a run of the order whose vertices are not ordered among themselves yet.
type region struct{ lo, hi int }

// NestedDissection orders a graph by finding a small separator, putting it
// last, and doing the same for the two sides (George 1973). The regions of one
// depth are split in parallel.
func NestedDissection(c *call.Call, g *csr.Pattern) ([]int32, error) {
	last, dense := denseRows(nil, g, denseLimit(g.Rows))
	order := make([]int32, 0, g.Rows)
	for v, isDense := range dense {
		if !isDense {
			order = append(order, int32(v))
		}
	}
	regions := []region{{0, len(order)}}
	order = append(order, last...)

	workers := make([]*dissector, c.FixWorkers())
	for len(regions) > 0 {
		halves := make([]region, 2*len(regions))
		err := c.Policy().Run(policy.Job{Name: "sparse.NestedDissection", N: len(regions), TileSize: 1}, func(t policy.Tile) {
			if workers[t.Worker] == nil {
				workers[t.Worker] = &dissector{call: c.Serial(), g: g, dense: dense, local: csr.Unset(nil, g.Rows)}
			}
			r := regions[t.Index]
			// An error here is the context's, which Run returns too.
			if left, right, err := workers[t.Worker].split(order[r.lo:r.hi]); err == nil {
				halves[2*t.Index] = region{r.lo, r.lo + left}
				halves[2*t.Index+1] = region{r.lo + left, r.lo + left + right}
			}
		})
		if err != nil {
			return nil, err
		}
		regions = slices.DeleteFunc(halves, func(r region) bool { return r.hi-r.lo < 2 })
		slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(b.hi-b.lo, a.hi-a.lo) })
	}
	return order, nil
}

// A dissector is one worker's state.
type dissector struct {
	call  call.Call
	g     *csr.Pattern
	dense []bool
	local []int32 // each vertex's number in the subgraph being built, or csr.None
	rng   rand.PCG
	arena arena
	cut   cut
}

// split rearranges the vertices as left side, right side and separator, and
// returns the sizes of the sides. If it orders them fully instead, those are 0.
func (d *dissector) split(vertices []int32) (left, right int, err error) {
	if len(vertices) <= leafSize {
		return 0, 0, d.orderLeaf(vertices)
	}
	d.rng.Seed(uint64(len(vertices)), uint64(vertices[0]))
	d.arena.reset()
	g, err := d.subgraph(vertices)
	if err != nil {
		return 0, 0, err
	}
	side, err := d.separate(g)
	if err != nil {
		return 0, 0, err
	}
	var size [3]int
	for _, s := range side {
		size[s]++
	}
	if min(size[0], size[1]) <= len(vertices)/50 { // a graph like this has no separator worth the name
		return 0, 0, d.orderLeaf(vertices)
	}
	next := [3]int{0, size[0], size[0] + size[1]}
	for k, v := range append(d.arena.take(len(vertices))[:0], vertices...) {
		vertices[next[side[k]]] = v
		next[side[k]]++
	}
	return size[0], size[1], nil
}

// subgraph returns the graph on the given vertices, with weights of 1.
func (d *dissector) subgraph(vertices []int32) (*weighted, error) {
	defer d.forget(vertices)
	edges := 0
	for k, v := range vertices {
		d.local[v] = int32(k)
		edges += len(d.g.Row(int(v)))
	}
	w := d.arena.graph(len(vertices), edges)
	at := 0
	for k, v := range vertices {
		if err := d.call.Spend(len(d.g.Row(int(v)))); err != nil {
			return nil, err
		}
		for _, u := range d.g.Row(int(v)) {
			if l := d.local[u]; l != csr.None && u != v {
				w.Idx[at], w.strength[at] = l, 1
				at++
			}
		}
		w.Ptr[k+1], w.weight[k] = at, 1
	}
	w.total = int32(len(vertices))
	return w, nil
}

func (d *dissector) forget(vertices []int32) {
	for _, v := range vertices {
		d.local[v] = csr.None
	}
}

// orderLeaf orders the vertices greedily. The separators around them take part
// as a halo, so that degrees are the true ones (Pellegrini, Roman and Amestoy 2000).
func (d *dissector) orderLeaf(vertices []int32) error {
	all := slices.Clone(vertices)
	for k, v := range vertices {
		d.local[v] = int32(k)
	}
	for _, v := range vertices {
		for _, u := range d.g.Row(int(v)) {
			if d.local[u] == csr.None && !d.dense[u] {
				d.local[u] = int32(len(all))
				all = append(all, u)
			}
		}
	}
	defer d.forget(all)
	edges := func(visit func(from, to int32)) {
		for k, v := range vertices {
			if d.call.Spend(len(d.g.Row(int(v)))) != nil {
				return
			}
			for _, u := range d.g.Row(int(v)) {
				l := d.local[u]
				if l != csr.None {
					visit(int32(k), l)
				}
				if int(l) >= len(vertices) {
					visit(l, int32(k))
				}
			}
		}
	}
	b := csr.NewBuilder(nil, len(all), len(all))
	edges(func(from, _ int32) { b.Count(from) })
	b.Start()
	edges(func(from, to int32) { b.Add(from, to) })
	leaf, err := new(b.Pattern()).Transpose(&d.call, nil) // the same, with sorted rows; it fails at once if edges was cut short
	if err != nil {
		return err
	}

	r, err := greedy(&d.call, leaf, len(vertices), make([]bool, len(all)), LeastFill)
	for k, l := range r.Order {
		vertices[k] = all[l]
	}
	return err
}
