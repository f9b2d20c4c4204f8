package device

import (
	"io"
	"slices"
	"time"

	"github.com/godpp/godpp/device/internal/profile"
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
	recorder profile.Recorder
	devices  []*Device
	sources  []profile.Source // one for each device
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
	p := new(Profiler)
	p.sources = p.recorder.Start(len(devices), MaxSpans)
	for i, d := range devices {
		err := d.checkMade(fn)
		if err == nil && !d.core.Profiler.CompareAndSwap(nil, &p.sources[i]) {
			err = check.Invalid(fn, "device %d has a profiler already", i)
		}
		if err != nil {
			p.Stop()
			return nil, err
		}
		p.devices = append(p.devices, d)
	}
	return p, nil
}

// Stop ends the recording. Work that has not ended is left out, so synchronise
// first. Stopping twice is harmless.
func (p *Profiler) Stop() {
	for i, d := range p.devices {
		d.core.Profiler.CompareAndSwap(&p.sources[i], nil)
	}
	p.recorder.Stop()
}

// Spans returns the spans by their start, each before those that it contains.
func (p *Profiler) Spans() []Span {
	recorded := p.recorder.Spans()
	spans := slices.Grow([]Span(nil), len(recorded))
	for _, s := range recorded {
		spans = append(spans, Span{
			Kind: SpanKind(s.Kind), Name: s.Name, Device: s.Device, Track: s.Track, Start: s.Start, Duration: s.Duration,
			Bytes: s.Bytes, Blocks: s.Blocks, WarpOperations: s.WarpOperations, ActiveLanes: s.ActiveLanes,
		})
	}
	return spans
}

// WriteSummary writes two tables: totals by name, longest first, and totals for
// each stream and SM. The column "lanes" is the active lanes per warp operation.
// A control character in a name is written as a Go escape.
func (p *Profiler) WriteSummary(w io.Writer) error {
	_, err := io.WriteString(w, p.recorder.Summary())
	return err
}

// WriteTrace writes the timeline as JSON that ui.perfetto.dev opens. Each device
// is a process there, and each stream and SM a thread.
func (p *Profiler) WriteTrace(w io.Writer) error { return p.recorder.WriteTrace(w) }

// Annotate begins a named range on the host's track, which lasts until end is
// called, once. With no profiler it does nothing, and allocates nothing.
func (d *Device) Annotate(name string) (end func()) {
	if source := d.core.Profiler.Load(); source != nil {
		return beginRange(source, name, profile.HostTrack)
	}
	return func() {}
}

// Annotate is [Device.Annotate] on the track of the block's SM.
func (b *Block) Annotate(name string) (end func()) {
	if launch := b.core().Profile(); launch != nil {
		return beginRange(launch.Source, name, profile.SMTrack(b.SM()))
	}
	return func() {}
}

// Annotate is [Device.Annotate] around the work that is enqueued until end is
// called, on the stream's track. It does nothing on a closed or capturing stream.
func (s *Stream) Annotate(name string) (end func()) {
	if s.Device() == nil {
		return func() {}
	}
	source := s.device.core.Profiler.Load()
	var finish func() // only the stream's steps use it
	if source == nil || !s.core.AddStep(func() { finish = beginRange(source, name, s.String()) }) {
		return func() {}
	}
	return func() { s.core.AddStep(func() { finish() }) }
}

func beginRange(source *profile.Source, name, track string) (end func()) {
	return source.Begin(profile.Span{Kind: string(SpanRange), Name: name, Track: track})
}
