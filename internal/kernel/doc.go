// Package kernel holds the loops that run inside one tile. Where there is
// assembly, a portable twin gives the same bits.
//
// Assembly cannot be preempted, so callers pass one tile at a time, and it has
// no write barriers, so it is never given pointers.
package kernel

//go:generate go run -C ../gen ./loops -out ../kernel/loops.go
//go:generate go run -C ../gen ./primitives -pkg kernel -out ../kernel/vectors_amd64.s -stubs ../kernel/vectors_amd64.go
