package device

import (
	"runtime"
	"slices"
	"time"
)

const (
	// stallSpins is how often a block yields its core before it sleeps.
	stallSpins = 32
	// stallTick is how often a sleeping block looks for what sends no signal:
	// a cancelled context, the end of another block, or another launch's unlock.
	stallTick = time.Millisecond
)

// outside is something that a thread of any block can bring about. One field is set.
type outside struct {
	mutex *Mutex
	flag  *Flag
	round int64 // of the grid's barrier, counted from 1
}

func (o outside) possible(r *residents) bool {
	switch {
	case o.mutex != nil:
		return o.mutex.holder.Load() == nil
	case o.flag != nil:
		return o.flag.set.Load()
	default:
		return r.rounds.Load() >= o.round
	}
}

// await parks t until o has happened, and t has the mutex if o is one.
func (c *crew) await(t *Thread, op operation, o outside) {
	c.hold(t)
	t.waitsIn, t.waitsFor = meeting{op: op}, o
	c.polling = append(c.polling, t)
	c.park(t)
}

// poll makes ready the threads whose wait for something outside is over.
func (c *crew) poll() {
	c.polling = slices.DeleteFunc(c.polling, func(t *Thread) bool {
		o := t.waitsFor
		over := o.possible(c.block.launch.residents) && (o.mutex == nil || o.mutex.take(t))
		if over {
			c.ready.push(t)
		}
		return over
	})
}

// stall is where a block's goroutine goes when all its threads wait. It returns
// when one is ready, if only to be unwound.
func (c *crew) stall() {
	r := c.block.launch.residents
	for spin := 0; ; spin++ {
		c.poll()
		switch {
		case c.ready.len() > 0:
			return
		case r.stopped():
			c.unwindBlock()
		case c.waitsForItself():
			c.deadlock = newDeadlock(c, nil)
			c.unwindBlock()
		case spin < stallSpins && !r.shortHanded():
			runtime.Gosched()
			continue
		default:
			if c.deadlock = r.sleep(c); c.deadlock == nil {
				continue
			}
			c.unwindBlock()
		}
		return
	}
}

// waitsForItself reports whether nothing outside the block could end its stall.
func (c *crew) waitsForItself() bool {
	return !slices.ContainsFunc(c.polling, func(t *Thread) bool {
		if t.waitsFor.mutex == nil {
			return true
		}
		holder := t.waitsFor.mutex.holder.Load()
		return holder == nil || holder.crew != c
	})
}
