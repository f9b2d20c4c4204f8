package device

import (
	"cmp"
	"context"
	"fmt"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
)

func (m *sm) track() string { return fmt.Sprintf("SM %d", m.index) }

// label gives the calling goroutine, which must be the library's, its pprof labels.
func (l *launch) label(m *sm) {
	ctx := cmp.Or(l.shape.Context, context.Background())
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("kernel", l.shape.Name, "sm", strconv.Itoa(m.index))))
}

// A launchProfile gathers the stints of one launch.
type launchProfile struct {
	profiler *Profiler
	stream   *Stream

	mu     sync.Mutex
	stints []*stint
}

// A stint is one goroutine's work on a launch, from its first block to its last.
type stint struct {
	sm                                  *sm
	start, end                          time.Duration
	blocks, warpOperations, activeLanes int64
}

func (b *Block) beginStint() {
	if lp := b.launch.profile; b.stint == nil {
		b.stint = &stint{sm: b.sm, start: lp.profiler.now()}
		lp.mu.Lock()
		defer lp.mu.Unlock()
		lp.stints = append(lp.stints, b.stint)
	}
}

func (b *Block) extendStint() {
	b.stint.blocks++
	b.stint.end = b.launch.profile.profiler.now()
}

// leadProfiled leads on a new goroutine, because the caller's labels could not be put back.
func (l *launch) leadProfiled(m *sm) error {
	p := l.profile.profiler
	whole := Span{Kind: SpanKernel, Name: l.shape.Name, Track: l.profile.stream.track(), Start: p.now()}
	var failed *failure
	var leader sync.WaitGroup
	leader.Go(func() {
		l.label(m)
		attempt(func() error { return l.leadPlain(m) }, func(f *failure) { failed = f })
	})
	leader.Wait()
	whole.Duration = p.now() - whole.Start
	for _, s := range l.profile.stints {
		p.add(l.device, Span{
			Kind: SpanBlocks, Name: whole.Name, Track: s.sm.track(), Start: s.start, Duration: s.end - s.start,
			Blocks: s.blocks, WarpOperations: s.warpOperations, ActiveLanes: s.activeLanes,
		})
		whole.Blocks += s.blocks
		whole.WarpOperations += s.warpOperations
		whole.ActiveLanes += s.activeLanes
	}
	p.add(l.device, whole)
	return failed.raise()
}
