package simt

// A barrier is the threads that wait for their whole block.
type barrier struct {
	arrived []*Thread
	point   syncPoint // of the first to arrive
	mixed   bool      // whether another came for something else; then it never opens
}

// Sync waits until every thread of the block has called it or has returned.
func (t *Thread) Sync() {
	if s := t.scheduler; s.arrive(t, syncPoint{op: opSync}) {
		s.openBarrier(t)
	}
}

// SyncCount is Sync, and returns how many threads passed true.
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

// SyncGrid is Sync, in which one thread then waits for the other blocks.
func (t *Thread) SyncGrid() {
	s := t.scheduler
	l := s.block.launch
	if !l.Cooperative {
		s.block.Refuse("device.Thread.SyncGrid", "the launch is not cooperative; use LaunchCooperative")
	}
	if s.arrive(t, syncPoint{op: opSyncGrid}) {
		s.await(t, opSyncGrid, condition{round: l.scheduler.arrive()})
		s.openBarrier(t)
	}
}

// BlockCollective is Sync, in which one thread calls f on every thread's v.
func BlockCollective[T any](t *Thread, v T, f func(values []T)) T {
	return blockOperation(t, opBlockCollective, v, f)
}

func blockOperation[T any](t *Thread, op operation, v T, f func(values []T)) T {
	s := t.scheduler
	e, index := exchangeOf[T](s)
	e.slots[t.id] = v
	if !s.arrive(t, syncPoint{op: op, exchange: index}) {
		return e.slots[t.id]
	}
	if s.tracked == s.size {
		f(e.slots[:s.size:s.size])
	} else {
		values := e.spare[:0:s.tracked]
		for id, u := range s.threads {
			if u != nil {
				values = append(values, e.slots[id])
			}
		}
		f(values)
		for id, u := range s.threads {
			if u != nil {
				e.slots[id], values = values[0], values[1:]
			}
		}
	}
	s.openBarrier(t)
	return e.slots[t.id]
}

// arrive waits at the barrier. It tells one thread to lead, that is, to open
// the barrier for the rest.
func (s *blockScheduler) arrive(t *Thread, p syncPoint) (leads bool) {
	s.track(t)
	b := &s.barrier
	if len(b.arrived) == 0 {
		b.point = p
	} else if p != b.point {
		b.mixed = true
	}
	t.waitsIn, b.arrived = p, append(b.arrived, t)
	if s.barrierFull() {
		return true
	}
	s.park(t)
	leads, t.leads = t.leads != 0, 0
	return leads
}

func (s *blockScheduler) barrierFull() bool {
	return len(s.barrier.arrived) == s.tracked && s.next == s.size && !s.barrier.mixed
}

// completeBarrier picks a leader if the barrier was waiting only for a thread that has returned.
func (s *blockScheduler) completeBarrier() {
	if s.tracked > 0 && s.barrierFull() {
		leader := s.barrier.arrived[0]
		leader.leads = 1
		s.ready.push(leader)
	}
}

func (s *blockScheduler) openBarrier(leader *Thread) {
	for _, t := range s.barrier.arrived {
		if t != leader {
			s.ready.push(t)
		}
	}
	s.barrier.arrived = s.barrier.arrived[:0]
	if checker := s.block.checker; checker != nil {
		checker.Barrier()
	}
	s.stopIfAsked()
}
