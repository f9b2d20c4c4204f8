package profile

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/godpp/godpp/device/internal/diag"
)

// A traceEvent is an entry in the Trace Event Format. Times are in microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Start    json.Number    `json:"ts,omitempty"`
	Duration json.Number    `json:"dur,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// WriteTrace writes the spans as JSON in the Trace Event Format. Each device is
// a process there, and each track one or more threads.
func (r *Recorder) WriteTrace(w io.Writer) error {
	var events []traceEvent
	for i := range r.devices {
		events = append(events, traceEvent{Name: "process_name", Phase: "M", Process: i + 1, Args: map[string]any{"name": fmt.Sprintf("device %d", i)}})
	}
	tracks, lastThread := make(map[totalKey]*traceTrack), r.devices
	for _, s := range r.Spans() {
		key := totalKey{device: s.Device, name: s.Track}
		if tracks[key] == nil {
			tracks[key] = new(traceTrack)
		}
		row := tracks[key].place(s)
		if row.thread == 0 {
			lastThread++
			row.thread = lastThread
			events = append(events, traceEvent{Name: "thread_name", Phase: "M", Process: s.Device + 1, Thread: row.thread, Args: map[string]any{"name": s.Track}})
		}
		// JSON escapes control characters itself, but has no way to hold a byte that is not UTF-8.
		name := s.Name
		if !utf8.ValidString(name) {
			name = diag.Printable(name)
		}
		events = append(events, traceEvent{
			Name: name, Category: s.Kind, Phase: "X", Process: s.Device + 1, Thread: row.thread,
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

// A traceTrack is the rows of one track. The spans of a row must nest, so a
// track whose spans cross, as the branches of a graph do, takes several.
type traceTrack struct {
	rows []*traceRow
	next int // counts the tries of rows past the first rowTries
}

// A span tries the first rowTries rows, and as many of the others in rotation.
// Trying them all would be quadratic in the number of spans that cross.
const rowTries = 16

// place adds s to a row in which it nests, which may be a new one.
func (t *traceTrack) place(s Span) *traceRow {
	for i := range min(len(t.rows), 2*rowTries) {
		if i >= rowTries {
			i = rowTries + t.next%(len(t.rows)-rowTries)
			t.next++
		}
		if t.rows[i].take(s) {
			return t.rows[i]
		}
	}
	row := &traceRow{ends: []time.Duration{s.Start + s.Duration}}
	t.rows = append(t.rows, row)
	return row
}

// A traceRow is one thread of the trace.
type traceRow struct {
	thread int             // its ID, or 0 until it has one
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
