// Package profile records spans of time on the tracks of one or more devices,
// and writes them as a table of totals or as a trace. It knows nothing of what
// the spans measure, apart from how a launch divides among SMs.
package profile

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"time"
)

// The kinds of span that this package makes. Callers name the others.
const (
	KindKernel = "kernel"
	KindBlocks = "blocks"
)

// HostTrack is the track of work that is in no stream.
const HostTrack = "host"

// SMTrack returns the track of an SM.
func SMTrack(index int) string { return "SM " + strconv.Itoa(index) }

// A Span is one interval. Package device documents its fields.
type Span struct {
	Kind, Name      string
	Device          int
	Track           string
	Start, Duration time.Duration

	Bytes, Blocks, WarpOperations, ActiveLanes int64
}

// A Recorder keeps the first spans that it is given, and totals of them all.
// Its methods may be called from any goroutine.
type Recorder struct {
	devices int
	limit   int
	start   time.Time

	mu      sync.Mutex
	stopped bool
	spans   []Span
	dropped int
	byName  map[totalKey]*total
	byTrack map[totalKey]*total
}

// Start begins the recording, which keeps up to limit spans. It returns a Source for each device.
func (r *Recorder) Start(devices, limit int) []Source {
	r.devices, r.limit, r.start = devices, limit, time.Now()
	r.byName, r.byTrack = map[totalKey]*total{}, map[totalKey]*total{}
	sources := make([]Source, devices)
	for i := range sources {
		sources[i] = Source{r, i}
	}
	return sources
}

// Stop makes r ignore later spans.
func (r *Recorder) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
}

// Spans returns the spans by their start, each before those that it contains.
func (r *Recorder) Spans() []Span {
	r.mu.Lock()
	spans := slices.Clone(r.spans)
	r.mu.Unlock()
	slices.SortStableFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Duration, a.Duration))
	})
	return spans
}

// A Source is where one device reports its spans.
type Source struct {
	recorder *Recorder
	device   int
}

// Now returns the time since the recording started.
func (src *Source) Now() time.Duration { return time.Since(src.recorder.start) }

// Add records s.
func (src *Source) Add(s Span) {
	s.Device = src.device
	r := src.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	r.tally(s)
	if len(r.spans) < r.limit {
		r.spans = append(r.spans, s)
	} else {
		r.dropped++
	}
}

// Begin records s as lasting from now until end is called.
func (src *Source) Begin(s Span) (end func()) {
	s.Start = src.Now()
	return func() {
		s.Duration = src.Now() - s.Start
		src.Add(s)
	}
}
