// Command bfs is breadth-first search of an undirected graph, a frontier at a
// time: expand the frontier to its neighbours, and compact away those seen before.
// The file has an edge on each line, as two vertex numbers.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/examples/internal/gpudemo"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

const maxVertices = 1 << 27

func main() {
	source := flag.Int("source", -1, "the vertex to start from (default: that of the first edge)")
	demo.AddTableFlags()
	gpudemo.Main("bfs [flags] [edges.txt]", func(p policy.Policy, file string) (string, error) { return run(p, file, *source) })
}

func run(p policy.Policy, file string, source int) (string, error) {
	from, to, err := edges(p, file)
	if err != nil {
		return "", err
	}
	if source == -1 {
		source = int(from[0])
	}
	g := newGraph(p, slices.Concat(from, to), slices.Concat(to, from))
	if source < 0 || source >= len(g.offsets)-1 {
		return "", fmt.Errorf("-source is %d, but the vertices are 0 to %d", source, len(g.offsets)-2)
	}
	depth := g.search(p, int32(source))
	return demo.Checked(slices.Equal(depth, g.searchSerially(int32(source))), "%d of %d vertices are reachable from %d, within %d steps.",
		demo.Must(reduce.CountWhere(p, depth, op.GreaterOrEqual[int32](0))), len(depth), source, slices.Max(depth))
}

func edges(p policy.Policy, file string) (from, to []int32, err error) {
	if file == "" {
		from, to = make([]int32, 400_000), make([]int32, 400_000)
		return from, to, errors.Join(vector.FillUniform(p, from, 0, 200_000, 1), vector.FillUniform(p, to, 0, 200_000, 2))
	}
	table, err := demo.ReadTable(file, demo.Layout{Numbers: 2})
	if err != nil {
		return nil, nil, err
	}
	from, errFrom := table.Indices(0, maxVertices)
	to, errTo := table.Indices(1, maxVertices)
	return from, to, cmp.Or(errFrom, errTo)
}

func newGraph(p policy.Policy, from, to []int32) graph {
	demo.Check(sort.Pairs(p, from, to))
	offsets := make([]int, from[len(from)-1]+2)
	demo.Check(reduce.Bincount(p, offsets, from))
	demo.Must(scan.Exclusive(p, offsets, offsets, 0, op.Sum[int]()))
	return graph{offsets, to}
}

// search returns each vertex's distance from source, or -1. Its slices stay where p runs until it ends.
func (g graph) search(p policy.Policy, source int32) []int32 {
	depth := slices.Repeat([]int32{-1}, len(g.offsets)-1)
	depth[source] = 0
	offsets, neighbours, reached := demo.CopyFor(p, g.offsets), demo.CopyFor(p, g.neighbours), demo.Must(vector.Alloc[int32](p, len(g.neighbours)))
	s := step{graph: graph{offsets, neighbours}, frontier: demo.Must(vector.Alloc[int32](p, len(depth)))[:1], depth: demo.CopyFor(p, depth)}
	demo.Check(vector.Fill(p, s.frontier, source))
	for s.level = 1; len(s.frontier) > 0; s.level++ {
		reached = demo.Must(compact.Generate(p, reached, len(s.frontier), s.degree, s.list))
		s.frontier = demo.Must(compact.If(p, s.frontier, reached, s.claim))
	}
	demo.Check(vector.Copy(p, depth, s.depth))
	demo.Free(p, offsets)
	demo.Free(p, neighbours, reached, s.frontier, s.depth)
	return depth
}

func (g graph) searchSerially(source int32) []int32 {
	depth := slices.Repeat([]int32{-1}, len(g.offsets)-1)
	depth[source] = 0
	for queue := []int32{source}; len(queue) > 0; queue = queue[1:] {
		for _, v := range g.around(queue[0]) {
			if depth[v] < 0 {
				depth[v], queue = depth[queue[0]]+1, append(queue, v)
			}
		}
	}
	return depth
}
