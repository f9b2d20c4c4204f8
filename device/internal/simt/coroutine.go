package simt

import "iter"

// A coroutine always holds one parked goroutine, and swap trades places with it.
//
// It is an iter.Pull whose next and yield are called in turn, by whichever
// goroutine comes. So one thread hands over to another in a single switch,
// where going through a scheduling goroutine would take two.
type coroutine struct {
	next     func() (struct{}, bool)
	yield    func(struct{}) bool
	yieldDue bool
	ended    bool
}

// newCoroutine returns a coroutine that holds a new goroutine, about to call body. When
// body ends, so does the coroutine, and the goroutine that it then holds goes on.
func newCoroutine(body func()) *coroutine {
	c := new(coroutine)
	c.next, _ = iter.Pull(func(yield func(struct{}) bool) {
		defer func() { c.ended = true }()
		c.yield = yield
		body()
	})
	return c
}

func (c *coroutine) swap() {
	c.yieldDue = !c.yieldDue
	if c.yieldDue {
		c.next()
	} else {
		c.yield(struct{}{})
	}
}
