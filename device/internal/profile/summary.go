package profile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/godpp/godpp/device/internal/diag"
)

type totalKey struct {
	device int
	name   string // of the spans, or of their track
	kind   string
}

// A total is the sum of some spans.
type total struct {
	Span
	count   int64
	longest time.Duration
}

// tally needs r.mu.
func (r *Recorder) tally(s Span) {
	if s.Kind != KindBlocks {
		addTo(r.byName, totalKey{name: s.Name, kind: s.Kind}, s)
	}
	addTo(r.byTrack, totalKey{s.Device, s.Track, s.Kind}, s)
}

func addTo(totals map[totalKey]*total, key totalKey, s Span) {
	t := totals[key]
	if t == nil {
		t = new(total)
		totals[key] = t
	}
	t.count++
	t.longest = max(t.longest, s.Duration)
	t.Duration += s.Duration
	t.addCounts(s)
}

// Summary returns two tables: totals by name, longest first, and totals by track.
func (r *Recorder) Summary() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	const columns = "kind\tcount\ttotal\tmean\tlongest\tblocks\tbytes\tlanes\n"
	var text strings.Builder // which cannot fail
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	add := func(row string) { _, _ = io.WriteString(table, row) }
	add("name\t" + columns)
	for _, key := range slices.SortedFunc(maps.Keys(r.byName), func(a, b totalKey) int {
		return cmp.Or(cmp.Compare(r.byName[b].Duration, r.byName[a].Duration), compareKeys(a, b))
	}) {
		add(r.byName[key].row(key.name, key.kind))
	}
	add("\ntrack\t" + columns)
	for _, key := range slices.SortedFunc(maps.Keys(r.byTrack), compareKeys) {
		add(r.byTrack[key].row(fmt.Sprintf("device %d, %s", key.device, key.name), key.kind))
	}
	if r.dropped > 0 {
		add(fmt.Sprintf("\n%d spans are counted here but left off the timeline\n", r.dropped))
	}
	_ = table.Flush()
	return text.String()
}

// compareKeys puts shorter names first, so that "SM 2" precedes "SM 10".
func compareKeys(a, b totalKey) int {
	return cmp.Or(a.device-b.device, len(a.name)-len(b.name), cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
}

func (t *total) row(name string, kind string) string {
	lanes := "-"
	if t.WarpOperations > 0 {
		lanes = fmt.Sprintf("%.1f", float64(t.ActiveLanes)/float64(t.WarpOperations))
	}
	return fmt.Sprintf("%s\t%s\t%d\t%v\t%v\t%v\t%d\t%d\t%s\n",
		diag.Printable(name), kind, t.count, t.Duration, t.Duration/time.Duration(t.count), t.longest, t.Blocks, t.Bytes, lanes)
}
