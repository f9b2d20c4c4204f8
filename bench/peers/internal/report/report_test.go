package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/rows"
)

func timed(name string, role contest.Role, seconds ...float64) contest.Timing {
	return contest.Timing{Name: name, Role: role, Seconds: seconds}
}

func par(seconds ...float64) contest.Timing { return timed(contest.Par, contest.Library, seconds...) }

func line(r rows.Row, timings ...contest.Timing) Line {
	return Line{r, Record{Result: rows.Result{Timings: timings}, Command: "run", Hardware: "an abacus", Versions: map[string]string{"Go": "1"}}}
}

func sample() []Line {
	win := line(rows.Row{Section: rows.Sorts, Work: "win", Size: "1", Label: "a win", Aims: []rows.Aim{{Speed: 1.3}, {Against: "slow", Speed: 24}}},
		par(0.9e-3, 1e-3, 1.1e-3), timed(contest.Device, contest.Library, 1.2e-3),
		timed("slow", contest.Peer, 20e-3), timed("fast", contest.Peer, 2e-3, 2e-3), timed("copy", contest.Yardstick, 1e-4))
	loss := line(rows.Row{Section: rows.Sorts, Work: "loss", Size: "1", Label: "a loss", Aims: []rows.Aim{{Against: "absent", Speed: 1}}},
		par(4, 4), timed(contest.Device, contest.Library, 4), timed("fast", contest.Peer, 1, 1))
	loss.Missing, loss.Hardware = []string{"absent"}, "a slide rule"
	serial := line(rows.Row{Section: rows.Serial, Work: "scan", Size: "2^25"})
	serial.Share = &contest.Share{Seconds: 0.01, Serial: 0.03, Alone: 0.05}
	return []Line{
		win, loss,
		line(rows.Row{Section: rows.Sweep, Work: "scan", Size: "2^8", N: 256}, par(256e-9), timed("fast", contest.Peer, 1e-7)),
		line(rows.Row{Section: rows.Sweep, Work: "scan", Size: "2^9", N: 512}, par(1024e-9)),
		serial,
	}
}

func TestLossesMissedAimsAndCliffsStandOut(t *testing.T) {
	text := Markdown(sample())
	for _, want := range []string{
		"slower than the fastest peer in **1 of 2** rows, and falls short of **1 of 3** aims",
		"| win/1 | 1.00 ms ±5% | fast 2.00 ms ±0% | 2.00× | 1.3×: met; 24× slow: **short, 20.00×** | **1.20** |",
		"| loss/1 | 4.00 s ±0% | fast 1.00 s ±0%; **missing:** absent | **0.25×, slower** | 1× absent: not measured | 1.00 |",
		"| win/1 | slow 20.0 ms (once), copy 100 µs (once) |",
		"| 2^8 | 1.00 |\n| 2^9 | **2.00** |",
		"| scan/2^25 | 10.0 ms | **3.00%** | 5.0% |",
		"| hardware | an abacus<br>a slide rule |",
	} {
		assert.Contains(t, text, want)
	}
}

func TestDurationsHaveThreeDigits(t *testing.T) {
	for seconds, want := range map[float64]string{12.34: "12.3 s", 0.9997: "1.00 s", 0.999: "999 ms", 1.5e-6: "1.50 µs", 2e-8: "20.0 ns"} {
		assert.Equal(t, want, duration(seconds))
	}
}

func TestPublishRewritesOnlyItsRegion(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "page.md")
	require.NoError(t, os.WriteFile(path, []byte("before\n"+beginMark+"stale\n"+endMark+"after\n"), 0o644))
	for range 2 {
		require.NoError(t, Publish(path, sample()))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "before\n"+beginMark+Markdown(sample())+"\n"+endMark+"after\n", string(text))
	}
	for file, label := range map[string]string{overviewFile: "0.25× fast", sweepFile: "godpp"} {
		svg, err := os.ReadFile(filepath.Join(dir, file))
		require.NoError(t, err)
		require.NoError(t, xml.Unmarshal(svg, new(struct{})))
		assert.Contains(t, string(svg), label)
	}
}

func TestPublishLeavesAPageWithoutMarksAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	for _, page := range []string{"prose\n", beginMark, endMark + beginMark} {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o644))
		require.ErrorContains(t, Publish(path, sample()), "has no region")
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, page, string(text))
	}
}

func TestADamagedStoreIsNamed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, storeFile), []byte("{"), 0o644))
	_, err := Load(dir)
	assert.ErrorContains(t, err, storeFile)
}
