package simt

import (
	"runtime"
	"slices"
)

// stallSpins is how often a stalled block yields its core before it sleeps.
const stallSpins = 32

// A condition is what a thread waits for when a thread of another block may be
// the one to end the wait: a mutex to be free, a flag to be set, or a round of
// the grid's barrier to complete. Exactly one field is set.
//
// That other thread runs on another goroutine and cannot touch this block's
// scheduler, so the scheduler polls the conditions of its own threads.
type condition struct {
	mutex *Mutex
	flag  *Flag
	round int64 // counted from 1
}

func (c condition) holds(g *gridScheduler) bool {
	switch {
	case c.mutex != nil:
		return c.mutex.holder.Load() == nil
	case c.flag != nil:
		return c.flag.set.Load()
	default:
		return g.rounds.Load() >= c.round
	}
}

// await parks t until c holds. If c is a mutex, t has locked it on return.
func (s *blockScheduler) await(t *Thread, op operation, c condition) {
	s.track(t)
	t.waitsIn, t.waitsFor = syncPoint{op: op}, c
	s.polling = append(s.polling, t)
	s.park(t)
}

// poll makes ready the threads whose conditions hold.
func (s *blockScheduler) poll() {
	s.polling = slices.DeleteFunc(s.polling, func(t *Thread) bool {
		c := t.waitsFor
		over := c.holds(s.block.launch.scheduler) && (c.mutex == nil || c.mutex.take(t))
		if over {
			s.ready.push(t)
		}
		return over
	})
}

// canContinue reports whether poll might make a thread ready.
func (s *blockScheduler) canContinue() bool {
	return slices.ContainsFunc(s.polling, func(t *Thread) bool { return t.waitsFor.holds(s.block.launch.scheduler) })
}

// stall is called when every thread of the block is waiting, and returns when
// one is ready. It polls for a while, and then sleeps. If the launch has stopped
// or is in deadlock, it makes all the threads ready so that they can be unwound.
func (s *blockScheduler) stall() {
	// The user's context may panic, and there may be no thread on this stack to take the blame.
	defer func() {
		if value := recover(); value != nil {
			s.fault = s.block.faultOf(value)
			s.unwindBlock()
		}
	}()
	g := s.block.launch.scheduler
	for spin := 0; ; spin++ {
		s.poll()
		switch {
		case s.ready.len() > 0:
			return
		case g.stopped():
			s.unwindBlock()
		case s.waitsForItself():
			if !s.completeShufflesAcross() {
				s.deadlock = newDeadlock(s, nil)
				s.unwindBlock()
			}
		case spin < stallSpins && !g.needsWorkers():
			runtime.Gosched()
			continue
		default:
			if s.deadlock = g.sleep(s); s.deadlock == nil {
				continue
			}
			s.unwindBlock()
		}
		return
	}
}

// waitsForItself reports whether no other block could end the stall: every
// thread is at a barrier, in a warp operation, or after a mutex that this block holds.
func (s *blockScheduler) waitsForItself() bool {
	return !slices.ContainsFunc(s.polling, func(t *Thread) bool {
		if t.waitsFor.mutex == nil {
			return true
		}
		holder := t.waitsFor.mutex.holder.Load()
		return holder == nil || holder.scheduler != s
	})
}
