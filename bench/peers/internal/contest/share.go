package contest

import (
	"cmp"
	"slices"
	"time"

	"github.com/godpp/godpp/device"
)

// A Share says how much of a call more cores could not shorten.
type Share struct {
	Seconds float64 // of the whole call
	Serial  float64 // the share outside every launch of two blocks or more
	Alone   float64 // the share in which fewer than two SMs had blocks, which adds waking and waiting
}

// Profile runs a contestant that works on d under its profiler, and returns the medians of the rounds.
func (t Trial) Profile(c Contestant, d *device.Device, rounds int) (Share, error) {
	var seconds, serial, alone []float64
	start := c.Start
	c.Start = func() (Runner, error) {
		inner, err := start()
		return Func(func() (time.Duration, error) {
			profiler, err := device.StartProfiler(d)
			if err != nil {
				return 0, err
			}
			defer profiler.Stop()
			elapsed, err := inner.Pass()
			s := shareOf(profiler.Spans(), elapsed)
			seconds, serial, alone = append(seconds, s.Seconds), append(serial, s.Serial), append(alone, s.Alone)
			return elapsed, err
		}), err
	}
	t.Contestants = []Contestant{c}
	if _, err := t.Run(rounds); err != nil {
		return Share{}, err
	}
	warm := func(samples []float64) float64 { return Quantile(samples[1:], 0.5) }
	return Share{warm(seconds), warm(serial), warm(alone)}, nil
}

func shareOf(spans []device.Span, whole time.Duration) Share {
	wide := covered(spans, 1, func(s device.Span) bool { return s.Kind == device.SpanKernel && s.Blocks > 1 })
	together := covered(spans, 2, func(s device.Span) bool { return s.Kind == device.SpanBlocks })
	rest := func(part time.Duration) float64 { return float64(whole-part) / float64(whole) }
	return Share{whole.Seconds(), rest(wide), rest(together)}
}

// covered returns the time in which at least depth of the chosen spans were open.
func covered(spans []device.Span, depth int, chosen func(device.Span) bool) (total time.Duration) {
	type edge struct {
		at   time.Duration
		step int
	}
	var edges []edge
	for _, s := range spans {
		if chosen(s) {
			edges = append(edges, edge{s.Start, 1}, edge{s.Start + s.Duration, -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	open := 0
	for i, e := range edges {
		if open >= depth {
			total += e.at - edges[i-1].at
		}
		open += e.step
	}
	return total
}
