package device

// A barrier is the threads that wait for their whole block.
type barrier struct {
	arrived []*Thread
	meeting meeting // of the first to arrive
	mixed   bool    // whether another came for something else
}

// Sync waits until every thread of the block has called it or has returned. It
// is CUDA's __syncthreads, and costs one coroutine switch a thread.
func (t *Thread) Sync() {
	if c := t.crew; c.arrive(t, meeting{op: opSync}) {
		c.openBarrier(t)
	}
}

// SyncCount is [Thread.Sync], and returns how many threads passed true.
func (t *Thread) SyncCount(pred bool) int {
	vote := 0
	if pred {
		vote = 1
	}
	return blockOperation(t, opSyncCount, vote, func(votes []int) {
		total := 0
		for _, v := range votes {
			total += v
		}
		for i := range votes {
			votes[i] = total
		}
	})
}

// SyncAny is [Thread.Sync], and reports whether any thread passed true.
func (t *Thread) SyncAny(pred bool) bool { return t.SyncCount(pred) > 0 }

// SyncAll is [Thread.Sync], and reports whether no thread passed false.
func (t *Thread) SyncAll(pred bool) bool { return t.SyncCount(!pred) == 0 }

// SyncGrid waits until every thread of the grid has called it or has returned.
// Outside [Device.LaunchCooperative] it ends the launch with an error.
func (t *Thread) SyncGrid() {
	c := t.crew
	l := c.block.launch
	if !l.cooperative {
		c.block.refuse("device.Thread.SyncGrid", "the launch is not cooperative; use LaunchCooperative")
	}
	if c.arrive(t, meeting{op: opSyncGrid}) {
		c.await(t, opSyncGrid, outside{round: l.residents.arriveAtGrid()})
		c.openBarrier(t)
	}
}

// BlockCollective is [Thread.Sync] with an exchange of values. When all have
// arrived, one thread calls its f, with the v of each thread that has not
// returned, in order of ID. Each thread gets back what f left in its place.
// f must not wait for other threads, or keep the slice.
func BlockCollective[T any](t *Thread, v T, f func(values []T)) T {
	return blockOperation(t, opBlockCollective, v, f)
}

func blockOperation[T any](t *Thread, op operation, v T, f func(values []T)) T {
	c := t.crew
	s, index := storeOf[T](c)
	s.slots[t.id] = v
	if !c.arrive(t, meeting{op: op, store: index}) {
		return s.slots[t.id]
	}
	if c.held == c.size {
		f(s.slots[:c.size:c.size])
	} else {
		values := s.packed[:0:c.held]
		for id, u := range c.threads {
			if u != nil {
				values = append(values, s.slots[id])
			}
		}
		f(values)
		for id, u := range c.threads {
			if u != nil {
				s.slots[id], values = values[0], values[1:]
			}
		}
	}
	c.openBarrier(t)
	return s.slots[t.id]
}

// arrive waits at the barrier. It tells one thread to lead, that is, to open
// the barrier for the rest.
func (c *crew) arrive(t *Thread, m meeting) (leads bool) {
	c.hold(t)
	b := &c.barrier
	if len(b.arrived) == 0 {
		b.meeting = m
	} else if m != b.meeting {
		b.mixed = true
	}
	t.waitsIn, b.arrived = m, append(b.arrived, t)
	if c.barrierFull() {
		return true
	}
	c.park(t)
	leads, t.leads = t.leads != 0, 0
	return leads
}

func (c *crew) barrierFull() bool {
	return len(c.barrier.arrived) == c.held && c.next == c.size && !c.barrier.mixed
}

// completeBarrier picks a leader if the barrier was waiting only for a thread that has returned.
func (c *crew) completeBarrier() {
	if c.held > 0 && c.barrierFull() {
		leader := c.barrier.arrived[0]
		leader.leads = FullMask
		c.ready.push(leader)
	}
}

func (c *crew) openBarrier(leader *Thread) {
	for _, t := range c.barrier.arrived {
		if t != leader {
			c.ready.push(t)
		}
	}
	c.barrier.arrived = c.barrier.arrived[:0]
	if checker := c.block.checker; checker != nil {
		checker.passBarrier()
	}
	c.stopIfAsked()
}

// stopIfAsked unwinds the running thread's block if the launch is cancelled or has failed.
func (c *crew) stopIfAsked() {
	if c.block.launch.residents.stopped() {
		panic(unwind{})
	}
}
