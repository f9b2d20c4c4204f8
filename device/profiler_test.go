package device_test

import (
	"bytes"
	"encoding/json"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func profile(t *testing.T, devices ...*device.Device) *device.Profiler {
	t.Helper()
	p, err := device.StartProfiler(devices...)
	require.NoError(t, err)
	t.Cleanup(p.Stop)
	return p
}

func TestProfilerRecordsEveryKindOfWork(t *testing.T) {
	d, second := withSMs(t, 1), withSMs(t, 1)
	s, x, y := stream(t, d), make([]int32, 10), make([]int32, 10)
	g := d.NewGraph()
	g.AddKernel(named("node", 2, 1), func(*device.Block) {}, device.AddFill(g, x, 1))
	require.NoError(t, d.LaunchN(1, func(int) {}))

	p := profile(t, d, second)
	end := d.Annotate("all")
	require.NoError(t, second.Launch(named("direct", 1, 1), func(b *device.Block) { b.Annotate("inside")() }))
	endStream := s.Annotate("queued")
	require.NoError(t, device.CopyAsync(s, y, x))
	require.NoError(t, s.Call("callback", do(func() {})))
	require.NoError(t, s.LaunchGraph(instantiate(t, g)))
	endStream()
	require.NoError(t, s.Synchronize())
	end()
	p.Stop()
	require.NoError(t, d.LaunchN(1, func(int) {}))

	spans := p.Spans()
	for i := range spans {
		spans[i].Start, spans[i].Duration = 0, 0
	}
	require.ElementsMatch(t, []device.Span{
		{Kind: device.SpanRange, Name: "all", Track: "host"},
		{Kind: device.SpanKernel, Name: "direct", Device: 1, Track: "host", Blocks: 1},
		{Kind: device.SpanBlocks, Name: "direct", Device: 1, Track: "SM 0", Blocks: 1},
		{Kind: device.SpanRange, Name: "inside", Device: 1, Track: "SM 0"},
		{Kind: device.SpanRange, Name: "queued", Track: "stream 1"},
		{Kind: device.SpanCopy, Name: "copy", Track: "stream 1", Bytes: 40},
		{Kind: device.SpanHost, Name: "callback", Track: "stream 1"},
		{Kind: device.SpanGraph, Name: "graph", Track: "stream 1"},
		{Kind: device.SpanFill, Name: "fill", Track: "stream 1", Bytes: 40},
		{Kind: device.SpanKernel, Name: "node", Track: "stream 1", Blocks: 2},
		{Kind: device.SpanBlocks, Name: "node", Track: "SM 0", Blocks: 2},
	}, spans)
}

func TestSummaryShowsDivergence(t *testing.T) {
	d := withSMs(t, 2)
	p := profile(t, d)
	require.NoError(t, d.LaunchThreads(named("divergent", 5, 64), func(th *device.Thread) {
		if mask := th.Warp(device.FullMask).Ballot(th.Lane() < 8); th.Lane() < 8 {
			th.Warp(mask).Sync()
		}
	}))
	var text strings.Builder
	require.NoError(t, p.WriteSummary(&text))
	require.Regexp(t, `\ndivergent +kernel +1 +\S+ +\S+ +\S+ +5 +0 +20\.0\n`, text.String())
	require.Regexp(t, `\ndevice 0, SM \d +blocks +1 `, text.String())
}

func TestTraceNestsOnEveryRow(t *testing.T) {
	d := withSMs(t, 1)
	p := profile(t, d)
	pause := func() { time.Sleep(time.Millisecond) }
	first := d.Annotate("first")
	pause()
	crossing := d.Annotate(`"crossing"`)
	require.NoError(t, d.LaunchN(1, func(int) { pause() }))
	first()
	pause()
	crossing()

	var file bytes.Buffer
	require.NoError(t, p.WriteTrace(&file))
	type event struct {
		Name, Ph string
		Tid      int
		Dur      float64
		Args     struct{ Name string }
	}
	var trace struct{ TraceEvents []event }
	require.NoError(t, json.Unmarshal(file.Bytes(), &trace))
	rows, names := map[int][]string{}, map[int]string{}
	for _, e := range trace.TraceEvents {
		if e.Ph == "X" {
			rows[e.Tid] = append(rows[e.Tid], e.Name)
			require.GreaterOrEqual(t, e.Dur, 1000.0)
		} else if e.Name == "thread_name" {
			names[e.Tid] = e.Args.Name
		}
	}
	var got [][]string
	for tid, row := range rows {
		got = append(got, slices.Insert(row, 0, names[tid]))
	}
	require.ElementsMatch(t, [][]string{{"host", "first", "kernel"}, {"host", `"crossing"`}, {"SM 0", "kernel"}}, got)
}

func TestProfileWritesANameAsText(t *testing.T) {
	d := withSMs(t, 1)
	p := profile(t, d)
	d.Annotate("a\tb\nc\x1b[2J")()
	d.Annotate("\xff<é>")()
	var summary, file strings.Builder
	require.NoError(t, p.WriteSummary(&summary))
	require.Regexp(t, `\na\\tb\\nc\\x1b\[2J +range +1 `, summary.String())
	require.Regexp(t, `\n\\xff<é> +range +1 `, summary.String())

	require.NoError(t, p.WriteTrace(&file))
	var trace struct{ TraceEvents []struct{ Name string } }
	require.NoError(t, json.Unmarshal([]byte(file.String()), &trace))
	require.Subset(t, trace.TraceEvents, []struct{ Name string }{{"a\tb\nc\x1b[2J"}, {`\xff<é>`}})
}

func TestTraceReusesTheRowsOfSpansThatCrossed(t *testing.T) {
	const crossing = 100
	d := withSMs(t, 1)
	p := profile(t, d)
	for range 5 {
		for _, end := range table(crossing, func(int) func() { return d.Annotate("") }) {
			end()
		}
	}
	var file strings.Builder
	require.NoError(t, p.WriteTrace(&file))
	require.Equal(t, 5*crossing, strings.Count(file.String(), `"ph":"X"`))
	require.LessOrEqual(t, strings.Count(file.String(), "thread_name"), 2*crossing)
}

func TestProfiledLaunchFailsAsUsual(t *testing.T) {
	d := withSMs(t, 2)
	profile(t, d)
	require.Equal(t, "kernel", raised(t, func() { _ = d.LaunchN(4, func(int) { panic(1) }) }).Kernel)
	require.True(t, exits(func() { _ = d.LaunchN(4, func(int) { runtime.Goexit() }) }))
	requireInvalid(t, d.LaunchThreads(line(1, 1), (*device.Thread).SyncGrid), "not cooperative")
}

func TestOneProfilerAtATime(t *testing.T) {
	d, other := withSMs(t, 1), withSMs(t, 1)
	p := profile(t, d)
	_, err := device.StartProfiler(other, d)
	requireInvalid(t, err, "device 1 has a profiler already")
	_, err = device.StartProfiler()
	requireInvalid(t, err, "no device")
	p.Stop()
	require.Zero(t, testing.AllocsPerRun(10, func() { d.Annotate("off")() }))
	profile(t, other, d)
}

func TestWorkersCarryPprofLabels(t *testing.T) {
	d := withSMs(t, 2)
	profile(t, d)
	var together sync.WaitGroup
	together.Add(2)
	var text strings.Builder
	var once sync.Once
	require.NoError(t, d.Launch(named("labelled", 2, 1), func(*device.Block) {
		together.Done()
		together.Wait()
		once.Do(func() { assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&text, 1)) })
	}))
	require.Contains(t, text.String(), `{"kernel":"labelled", "sm":"0"}`)
	require.Contains(t, text.String(), `{"kernel":"labelled", "sm":"1"}`)
}
