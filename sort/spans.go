package sort

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/internal/kernel/quick"
)

// A span is words that belong between those before and those after.
type span[W quick.Word] struct {
	words  []W
	bounds quick.Bounds[W]
}

func (s span[W]) split(pivot W, lows int) (low, high span[W]) {
	low.words, high.words = s.words[:lows], s.words[lows:]
	low.bounds, high.bounds = s.bounds.Split(pivot, lows, len(high.words))
	return low, high
}

// A spanStack is the spans that wait for a worker.
type spanStack[W quick.Word] struct {
	mu                  sync.Mutex
	spans               []span[W]
	waiting, unfinished atomic.Int64
	changed             sched.Gate
}

func (s *spanStack[W]) push(next span[W]) {
	s.unfinished.Add(1)
	s.mu.Lock()
	s.spans = append(s.spans, next)
	s.mu.Unlock()
	s.waiting.Add(1)
	s.changed.Wake()
}

// take waits for a span, unless all are done. It only waits for workers that have begun.
func (s *spanStack[W]) take() (next span[W], ok bool) {
	s.changed.Await(func() bool {
		for n := s.waiting.Load(); n > 0 && !ok; n = s.waiting.Load() {
			ok = s.waiting.CompareAndSwap(n, n-1)
		}
		return ok || s.unfinished.Load() == 0
	})
	if ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		next, s.spans = s.spans[len(s.spans)-1], s.spans[:len(s.spans)-1]
	}
	return next, ok
}

// done follows each span that was taken.
func (s *spanStack[W]) done() {
	if s.unfinished.Add(-1) == 0 {
		s.changed.Wake()
	}
}
