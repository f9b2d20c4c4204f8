package device

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// A traceEvent is an entry in the Trace Event Format. Times are in microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category SpanKind       `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Start    json.Number    `json:"ts,omitempty"`
	Duration json.Number    `json:"dur,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// WriteTrace writes the timeline as JSON that ui.perfetto.dev opens. Each device
// is a process there, and each stream and SM a thread.
func (p *Profiler) WriteTrace(w io.Writer) error {
	var events []traceEvent
	for i := range p.devices {
		events = append(events, traceEvent{Name: "process_name", Phase: "M", Process: i + 1, Args: map[string]any{"name": fmt.Sprintf("device %d", i)}})
	}
	tracks, threads := make(map[totalKey][]*traceRow), 0
	for _, s := range p.Spans() {
		key := totalKey{device: s.Device, name: s.Track}
		rows, i := tracks[key], 0
		for i < len(rows) && !rows[i].take(s) {
			i++
		}
		if i == len(rows) {
			threads++
			rows = append(rows, &traceRow{thread: len(p.devices) + threads, ends: []time.Duration{s.Start + s.Duration}})
			tracks[key] = rows
			events = append(events, traceEvent{Name: "thread_name", Phase: "M", Process: s.Device + 1, Thread: rows[i].thread, Args: map[string]any{"name": s.Track}})
		}
		events = append(events, traceEvent{
			Name: s.Name, Category: s.Kind, Phase: "X", Process: s.Device + 1, Thread: rows[i].thread,
			Start: microseconds(s.Start), Duration: microseconds(s.Duration), Args: s.traceArgs(),
		})
	}
	return json.NewEncoder(w).Encode(map[string]any{"displayTimeUnit": "ns", "traceEvents": events})
}

func microseconds(d time.Duration) json.Number {
	return json.Number(fmt.Sprintf("%d.%03d", d/time.Microsecond, d%time.Microsecond))
}

func (s Span) traceArgs() map[string]any {
	args := make(map[string]any)
	if s.Bytes > 0 {
		args["bytes"] = s.Bytes
	}
	if s.Blocks > 0 {
		args["blocks"] = s.Blocks
	}
	if s.WarpOperations > 0 {
		args["warp operations"] = s.WarpOperations
		args["active lanes"] = float64(s.ActiveLanes) / float64(s.WarpOperations)
	}
	return args
}

// A traceRow is one thread of the trace. Its spans must nest, so a track whose
// spans cross, as the branches of a graph do, takes several rows.
type traceRow struct {
	thread int
	ends   []time.Duration // of the spans that are open, outermost first
}

// take adds s, which starts no earlier than any before it, if it nests.
func (r *traceRow) take(s Span) bool {
	for len(r.ends) > 0 && r.ends[len(r.ends)-1] <= s.Start {
		r.ends = r.ends[:len(r.ends)-1]
	}
	end := s.Start + s.Duration
	if len(r.ends) > 0 && r.ends[len(r.ends)-1] < end {
		return false
	}
	r.ends = append(r.ends, end)
	return true
}
