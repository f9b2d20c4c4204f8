package stream

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/graph"
)

// An entry is one of four things: a task; a step of the stream's own, which runs
// even after a fault; a caller that waits for its turn; or a mark.
type entry struct {
	task graph.Task
	step func()
	turn *turn
	mark *mark // reached with the stream's fault
	take bool  // whether reaching the mark also clears the fault
}

// A turn is a caller that waits to do its work in the stream's order.
type turn struct {
	granted *mark
	decided atomic.Bool // by the stream as it grants the turn, or by the caller as it gives up
}

// await reports whether the turn came before cancel, which may be nil, was closed.
func (t *turn) await(cancel <-chan struct{}) bool {
	if !t.granted.wait(cancel) && t.decided.CompareAndSwap(false, true) {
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
	s.set.setActive(s, true)
}

// endTurn needs s.mu.
func (s *Stream) endTurn() {
	s.busy = false
	s.set.setActive(s, s.failed != nil)
}

// passTurn ends a caller's turn.
func (s *Stream) passTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending.Add(-1)
	batch := s.paused
	s.paused = nil
	if len(batch) > 0 || len(s.queue) > 0 {
		go s.serve(batch)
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
			if t := batch[next].turn; t != nil && t.decided.CompareAndSwap(false, true) {
				s.paused = batch[next+1:]
				t.granted.reach(nil)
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
	case e.mark == nil && e.turn == nil && s.failed == nil:
		fault.Attempt(func() *fault.Fault { return e.task.Run(s.name) }, func(f *fault.Fault) { s.failed = f })
	}
	s.pending.Add(-1)
	if e.take {
		e.mark.reach(s.takeFault())
	} else if e.mark != nil {
		e.mark.reach(s.failed)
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

// takeFault needs the turn.
func (s *Stream) takeFault() *fault.Fault {
	failed := s.failed
	s.failed = nil
	return failed
}

// drain waits for the work enqueued so far, and takes its fault.
func (s *Stream) drain() *fault.Fault {
	s.mu.Lock()
	if !s.busy {
		defer s.mu.Unlock()
		defer s.endTurn()
		return s.takeFault()
	}
	m := newMark()
	s.push(entry{mark: m, take: true})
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
