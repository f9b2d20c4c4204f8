package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import "sync/atomic"

type graph struct {
	offsets    []int // into neighbours, for each vertex
	neighbours []int32
}

func (g graph) around(v int32) []int32 { return g.neighbours[g.offsets[v]:g.offsets[v+1]] }

// A step takes the search from one frontier to the next.
type step struct {
	graph           graph
	frontier, depth []int32
	level           int32
}

//godpp:compile
func (s step) degree(i int) int { return len(s.graph.around(s.frontier[i])) }

//godpp:compile
func (s step) list(i int, out []int32) { copy(out, s.graph.around(s.frontier[i])) }

// claim reports whether v is new. Of several edges to a new vertex, only one wins the swap.
//
//godpp:compile
func (s step) claim(v int32) bool { return atomic.CompareAndSwapInt32(&s.depth[v], -1, s.level) }
