package sanitize

import "github.com/godpp/godpp/device/internal/grid"

// A stamp is a point in the life of one thread of a block.
type stamp struct {
	thread int
	time   uint64
}

// A clock holds, for each thread, the time before which its accesses are known
// to have happened. It is never changed once made, so threads can share one.
type clock []uint64

// An order is the happens-before relation among the threads of a block, as
// vector clocks (Mattern, 1989). Threads take turns, so one counter gives the
// time for all, and a barrier just notes it.
type order struct {
	threads     int
	now         uint64
	lastBarrier uint64
	known       []clock       // by thread; nil while only barriers have ordered anything
	released    map[any]clock // by Mutex or Flag
}

// precedes reports whether an access at earlier happens before whatever thread does next.
func (o *order) precedes(earlier stamp, thread int) bool {
	if earlier.thread == thread || earlier.time < o.lastBarrier {
		return true
	}
	known := o.knownTo(thread)
	return known != nil && earlier.time < known[earlier.thread]
}

func (o *order) knownTo(thread int) clock {
	if o.known == nil {
		return nil
	}
	return o.known[thread]
}

func (o *order) learn(thread int, c clock) {
	if o.known == nil {
		o.known = make([]clock, o.threads)
	}
	o.known[thread] = c
}

func (o *order) merge(clocks ...clock) clock {
	merged := make(clock, o.threads)
	for _, c := range clocks {
		for thread, time := range c {
			merged[thread] = max(merged[thread], time)
		}
	}
	return merged
}

func (o *order) barrier() {
	o.now++
	o.lastBarrier = o.now
	o.released = nil // the barrier orders all that these did
}

// syncLanes orders the given lanes of the warp that starts at thread lo.
func (o *order) syncLanes(lo int, lanes uint32) {
	o.now++
	var clocks []clock
	for lane := range grid.Lanes(lanes) {
		if c := o.knownTo(lo + lane); c != nil && (clocks == nil || &c[0] != &clocks[len(clocks)-1][0]) {
			clocks = append(clocks, c)
		}
	}
	merged := o.merge(clocks...)
	for lane := range grid.Lanes(lanes) {
		merged[lo+lane] = o.now
		o.learn(lo+lane, merged)
	}
}

func (o *order) release(thread int, object any) {
	o.now++
	merged := o.merge(o.released[object], o.knownTo(thread))
	merged[thread] = o.now
	if o.released == nil {
		o.released = make(map[any]clock)
	}
	o.released[object] = merged
}

func (o *order) acquire(thread int, object any) {
	if c := o.released[object]; c != nil {
		o.learn(thread, o.merge(c, o.knownTo(thread)))
	}
}
