package sched

import "sync/atomic"

// What a tile has published.
const (
	pending uint32 = iota
	hasAggregate
	hasPrefix
	broken
)

// A Slot holds what one tile has published. It must start as the zero value.
type Slot[S any] struct {
	status    atomic.Uint32
	aggregate S // of this tile alone
	prefix    S // of every tile up to and including this one
}

// A Chain passes a running state from tile to tile by decoupled look-back
// (Merrill and Garland, 2016). It folds strictly from the left, so the result
// does not depend on which tiles had published when.
type Chain[S any] struct {
	first S
	join  func(prefix, aggregate S) S
	slots []Slot[S]
	gate  Gate
}

// brokenChain is the panic that unwinds a tile whose predecessor has failed.
type brokenChain struct{}

// NewChain returns a chain with one slot a tile, in which first precedes tile 0.
func NewChain[S any](slots []Slot[S], first S, join func(prefix, aggregate S) S) *Chain[S] {
	return &Chain[S]{first: first, join: join, slots: slots}
}

// Peek returns the state that precedes a tile, if it is known already.
func (c *Chain[S]) Peek(tile int) (prefix S, known bool) {
	if tile == 0 {
		return c.first, true
	}
	if c.slots[tile-1].status.Load() != hasPrefix {
		return prefix, false
	}
	return c.slots[tile-1].prefix, true
}

// LookBack publishes a tile's aggregate and returns the state that precedes
// the tile. When it returns, every earlier tile has published too.
func (c *Chain[S]) LookBack(tile int, aggregate S) S {
	c.slots[tile].aggregate = aggregate
	c.announce(tile, hasAggregate)

	start := tile
	for start > 0 && c.await(start-1) != hasPrefix {
		start--
	}
	prefix, _ := c.Peek(start)
	for i := start; i < tile; i++ {
		prefix = c.join(prefix, c.slots[i].aggregate)
	}
	c.Publish(tile, c.join(prefix, aggregate))
	return prefix
}

// Publish sets the state that follows a tile.
func (c *Chain[S]) Publish(tile int, prefix S) {
	c.slots[tile].prefix = prefix
	c.announce(tile, hasPrefix)
}

// Published reports whether the state that follows a tile is set.
func (c *Chain[S]) Published(tile int) bool {
	return c.slots[tile].status.Load() == hasPrefix
}

// Leave must be called when a tile ends, however it ends. If the tile has not
// published, the tiles that wait for it are unwound.
func (c *Chain[S]) Leave(tile int) {
	if !c.Published(tile) {
		c.announce(tile, broken)
	}
}

func (c *Chain[S]) announce(tile int, status uint32) {
	c.slots[tile].status.Store(status)
	c.gate.Wake()
}

func (c *Chain[S]) await(tile int) uint32 {
	status := &c.slots[tile].status
	c.gate.Await(func() bool { return status.Load() != pending })
	seen := status.Load()
	if seen == broken {
		panic(brokenChain{})
	}
	return seen
}
