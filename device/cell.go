package device

import "iter"

// A cell always holds one parked goroutine, and swap trades places with it.
//
// It is an iter.Pull whose next and yield are called in turn, by whichever
// goroutine comes. So one thread hands over to another in a single switch,
// where going through a scheduler would take two.
type cell struct {
	next     func() (struct{}, bool)
	yield    func(struct{}) bool
	yieldDue bool
	ended    bool
}

// newCell returns a cell that holds a new goroutine, about to call body. When
// body ends, so does the cell, and the goroutine that it then holds goes on.
func newCell(body func()) *cell {
	c := new(cell)
	c.next, _ = iter.Pull(func(yield func(struct{}) bool) {
		defer func() { c.ended = true }()
		c.yield = yield
		body()
	})
	return c
}

func (c *cell) swap() {
	c.yieldDue = !c.yieldDue
	if c.yieldDue {
		c.next()
	} else {
		c.yield(struct{}{})
	}
}
