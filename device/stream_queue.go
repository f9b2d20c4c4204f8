package device

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
)

// An entry is a task, or a step of the stream's own that runs even after a failure.
type entry struct {
	task task
	step func()
	turn *turn
	then *mark // reached once the entry counts as done, with the stream's failure
	take bool  // whether that also clears the failure
}

// A turn is a caller that waits to do its work in the stream's order.
type turn struct {
	granted *mark
	settled atomic.Bool // by the stream as it grants the turn, or by the caller as it gives up
}

// await reports whether the turn came before ctx, which may be nil, was cancelled.
func (t *turn) await(ctx context.Context) bool {
	if ctx != nil && !t.granted.wait(ctx.Done()) && t.settled.CompareAndSwap(false, true) {
		return false
	}
	return t.granted.wait(nil)
}

// push needs s.mu.
func (s *Stream) push(e entry) {
	s.pending.Add(1)
	if s.queue = append(s.queue, e); len(s.queue) == 1 {
		s.queued.Store(true)
	}
	if !s.busy {
		s.takeTurn()
		go s.serve(nil)
	}
}

// takeTurn needs s.mu.
func (s *Stream) takeTurn() {
	s.busy = true
	s.device.streams.setUnsettled(s, true)
}

// endTurn needs s.mu.
func (s *Stream) endTurn() {
	s.busy = false
	s.device.streams.setUnsettled(s, s.failed != nil)
}

// grant gives the stream to a caller, and puts back the entries that follow.
func (s *Stream) grant(t *turn, rest []entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.Concat(rest, s.queue)
	s.queued.Store(len(s.queue) > 0)
	t.granted.reach(nil)
}

// passTurn ends a caller's turn.
func (s *Stream) passTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.Add(-1)
	if len(s.queue) > 0 {
		go s.serve(nil)
	} else {
		s.endTurn()
	}
}

// serve is the stream's goroutine. It starts with a batch that another has left.
func (s *Stream) serve(batch []entry) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("stream", s.name)))
	next, returned := 0, false
	defer func() {
		if !returned { // a task has called runtime.Goexit
			s.pending.Add(-1)
			go s.serve(batch[next+1:])
		}
	}()
	for {
		for next = range batch {
			if t := batch[next].turn; t != nil && t.settled.CompareAndSwap(false, true) {
				s.grant(t, batch[next+1:])
				returned = true
				return
			}
			s.perform(&batch[next])
		}
		clear(batch)
		if batch = s.nextBatch(batch[:0]); batch == nil {
			returned = true
			return
		}
	}
}

func (s *Stream) perform(e *entry) {
	switch {
	case e.step != nil:
		e.step()
	case e.then == nil && e.turn == nil && s.failed == nil:
		attempt(func() error { return e.task.do(s) }, func(f *failure) { s.failed = f })
	}
	s.pending.Add(-1)
	if e.take {
		e.then.reach(s.takeFailure())
	} else if e.then != nil {
		e.then.reach(s.failed)
	}
}

// nextBatch trades an empty slice for the queue, or ends the turn and returns nil.
func (s *Stream) nextBatch(empty []entry) []entry {
	spinUntil(&s.queued)
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := s.queue
	if len(batch) == 0 {
		s.queue = nil
		s.endTurn()
		return nil
	}
	s.queue = empty
	s.queued.Store(false)
	return batch
}

// takeFailure needs the turn.
func (s *Stream) takeFailure() *failure {
	failed := s.failed
	s.failed = nil
	return failed
}

// settle waits for the work enqueued so far, and takes its failure.
func (s *Stream) settle() *failure {
	s.mu.Lock()
	if !s.busy {
		defer s.mu.Unlock()
		defer s.endTurn()
		return s.takeFailure()
	}
	m := newMark()
	s.push(entry{then: m, take: true})
	s.mu.Unlock()
	m.wait(nil)
	return m.failed
}

// A wait spins for some tens of microseconds, which is less than waking a core
// costs, and yields between rounds in case that core is its own.
const (
	spinRounds    = 64
	spinsPerRound = 256
)

func spinUntil(flag *atomic.Bool) bool {
	for range spinRounds {
		for range spinsPerRound {
			if flag.Load() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}

// A streamSet is a device's record of its streams.
type streamSet struct {
	made   atomic.Int64
	closed atomic.Bool

	mu        sync.Mutex
	unsettled map[*Stream]struct{} // those that are busy or hold a failure
}

func (set *streamSet) setUnsettled(s *Stream, unsettled bool) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if !unsettled {
		delete(set.unsettled, s)
		return
	}
	if set.unsettled == nil {
		set.unsettled = make(map[*Stream]struct{})
	}
	set.unsettled[s] = struct{}{}
}

func (set *streamSet) settle() (first *failure) {
	set.mu.Lock()
	streams := slices.Collect(maps.Keys(set.unsettled))
	set.mu.Unlock()
	slices.SortFunc(streams, func(a, b *Stream) int { return cmp.Compare(a.name, b.name) })
	for _, s := range streams {
		first = cmp.Or(first, s.settle())
	}
	return first
}
