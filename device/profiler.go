package device

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/godpp/godpp/internal/base/check"
)

// A SpanKind says what a [Span] measures. A graph's nodes are spans of their
// own kinds, within the span of the graph.
type SpanKind string

// The kinds of span.
const (
	SpanKernel    SpanKind = "kernel" // a launch, on the track of its stream or of the host
	SpanBlocks    SpanKind = "blocks" // one SM's share of a launch
	SpanCopy      SpanKind = "copy"
	SpanFill      SpanKind = "fill"
	SpanHost      SpanKind = "host"      // a host function
	SpanAlgorithm SpanKind = "algorithm" // a function given to policy.Enqueue
	SpanGraph     SpanKind = "graph"
	SpanMigration SpanKind = "migration" // managed pages; it takes no time
	SpanRange     SpanKind = "range"     // from an Annotate method
)

// A Span is one interval on a profile's timeline.
type Span struct {
	Kind     SpanKind
	Name     string
	Device   int           // its index among those given to StartProfiler
	Track    string        // such as "host", "stream 1" or "SM 0"
	Start    time.Duration // since the profiler started
	Duration time.Duration

	Bytes  int64 // of a copy, fill or migration
	Blocks int64 // of a kernel
	// WarpOperations counts a kernel's operations on [Lanes], and ActiveLanes
	// those that took part. A ratio below [WarpSize] is divergence.
	WarpOperations, ActiveLanes int64

	_ struct{}
}

// MaxSpans is the most spans that a [Profiler] keeps. Its summary counts later ones too.
const MaxSpans = 1 << 20

// A Profiler records a timeline of one or more devices. Its methods may be
// called from any goroutine, before or after Stop.
type Profiler struct {
	devices []*Device
	start   time.Time

	mu      sync.Mutex
	stopped bool
	spans   []Span
	dropped int
	byName  map[totalKey]*total
	byTrack map[totalKey]*total
}

// StartProfiler records what the devices do from now until [Profiler.Stop].
// A device can have one profiler at a time.
//
// The goroutines of SMs always carry the pprof labels "kernel" and "sm". A
// goroutine that launches also runs blocks, under its own labels; while a
// profiler is on, a labelled goroutine does that in its place.
func StartProfiler(devices ...*Device) (*Profiler, error) {
	const fn = "device.StartProfiler"
	if len(devices) == 0 {
		return nil, check.Invalid(fn, "no device is given")
	}
	p := &Profiler{devices: slices.Clone(devices), start: time.Now(), byName: map[totalKey]*total{}, byTrack: map[totalKey]*total{}}
	for i, d := range devices {
		err := d.checkMade(fn)
		if err == nil && !d.profiler.CompareAndSwap(nil, p) {
			err = check.Invalid(fn, "device %d has a profiler already", i)
		}
		if err != nil {
			p.detach(devices[:i])
			return nil, err
		}
	}
	return p, nil
}

// Stop ends the recording. Work that has not ended is left out, so synchronise
// first. Stopping twice is harmless.
func (p *Profiler) Stop() {
	p.detach(p.devices)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}

func (p *Profiler) detach(devices []*Device) {
	for _, d := range devices {
		d.profiler.CompareAndSwap(p, nil)
	}
}

// Spans returns the spans by their start, each before those that it contains.
func (p *Profiler) Spans() []Span {
	p.mu.Lock()
	spans := slices.Clone(p.spans)
	p.mu.Unlock()
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	return spans
}

func (p *Profiler) now() time.Duration { return time.Since(p.start) }

func (p *Profiler) add(d *Device, s Span) {
	s.Device = slices.Index(p.devices, d)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.tally(s)
	if len(p.spans) < MaxSpans {
		p.spans = append(p.spans, s)
	} else {
		p.dropped++
	}
}

func (p *Profiler) begin(d *Device, s Span) (end func()) {
	s.Start = p.now()
	return func() {
		s.Duration = p.now() - s.Start
		p.add(d, s)
	}
}
