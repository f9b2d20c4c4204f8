package contest

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

// A script is a trial whose contestants sleep, on the clock of a synctest bubble.
type script struct {
	Trial
	passes, starts []string
	output         string
}

func newScript(calls int) *script {
	s := &script{}
	s.Trial = Trial{Calls: calls, Reset: func() { s.output = "spoiled" }, Check: func() error {
		if s.output != "right" {
			return errors.New("it is " + s.output)
		}
		return nil
	}}
	return s
}

// add enters a contestant whose passes take the given times, and then go on taking the last.
func (s *script) add(name string, role Role, times ...time.Duration) {
	s.Contestants = append(s.Contestants, Contestant{Name: name, Role: role, Start: func() (Runner, error) {
		s.starts = append(s.starts, name)
		return Func(func() (time.Duration, error) {
			elapsed := times[0]
			times = times[min(1, len(times)-1):]
			time.Sleep(elapsed)
			s.passes, s.output = append(s.passes, name), "right"
			return elapsed, nil
		}), nil
	}})
}

func (s *script) run(t *testing.T, rounds int) (timings []Timing, err error) {
	synctest.Test(t, func(*testing.T) { timings, err = s.Run(rounds) })
	return timings, err
}

func TestContestantsTakeTurnsAndTheWarmUpDoesNotCount(t *testing.T) {
	s := newScript(10)
	s.add("a", Library, time.Second, 20*time.Millisecond, 30*time.Millisecond)
	s.add("b", Peer, 40*time.Millisecond)
	timings, err := s.run(t, 2)
	require.NoError(t, err)
	require.Len(t, s.passes, 6)
	for round := range slices.Chunk(s.passes, 2) {
		assert.ElementsMatch(t, []string{"a", "b"}, round)
	}
	assert.Equal(t, []string{"a", "b"}, s.starts)
	assert.InDeltaSlice(t, []float64{0.002, 0.003}, timings[0].Seconds, 1e-12)
	assert.InDeltaSlice(t, []float64{0.004, 0.004}, timings[1].Seconds, 1e-12)
}

func TestATurnOfShortPassesGivesTheirMedian(t *testing.T) {
	s := newScript(1)
	s.add("a", Library, 0, 3*time.Millisecond, time.Millisecond, 14*time.Millisecond)
	timings, err := s.run(t, 1)
	require.NoError(t, err)
	assert.Equal(t, []float64{0.003}, timings[0].Seconds)
}

func TestSlowContestantsGetFewerTurns(t *testing.T) {
	s := newScript(1)
	s.add("library", Library, 5*time.Second)
	s.add("hopeless", Peer, time.Second)
	s.add("close", Peer, 250*time.Millisecond)
	s.add("best", Peer, 100*time.Millisecond)
	timings, err := s.run(t, 4)
	require.NoError(t, err)
	for i, turns := range []int{2, 1, 4, 4} {
		assert.Len(t, timings[i].Seconds, turns, timings[i].Name)
	}
}

func TestAColdTrialStartsAnewForEveryPass(t *testing.T) {
	s := newScript(1)
	s.Cold = true
	s.add("a", Peer, turnLength)
	_, err := s.run(t, 2)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "a", "a"}, s.starts)
}

func TestAnOutputThatGoesWrongLaterIsCaught(t *testing.T) {
	s := newScript(1)
	s.add("honest", Library, turnLength)
	s.Contestants = append(s.Contestants, Contestant{Name: "lazy", Role: Peer, Start: func() (Runner, error) {
		return Func(func() (time.Duration, error) {
			if !slices.Contains(s.passes, "lazy") {
				s.passes, s.output = append(s.passes, "lazy"), "right"
			}
			return 1, nil
		}), nil
	}})
	_, err := s.run(t, 1)
	require.ErrorIs(t, err, ErrWrong)
	assert.EqualError(t, err, "lazy gave a wrong output: it is spoiled")
}

func TestMedianAndSpread(t *testing.T) {
	for _, c := range []struct {
		seconds        []float64
		median, spread float64
	}{{[]float64{7}, 7, 0}, {[]float64{3, 1}, 2, 0.5}, {[]float64{100, 10, 9, 11, 1}, 10, 0.2}} {
		timing := Timing{Seconds: c.seconds}
		assert.InDelta(t, c.median, timing.Median(), 1e-12)
		assert.InDelta(t, c.spread, timing.Spread(), 1e-12)
	}
}

func TestSerialShareCountsGapsAndLaunchesOfOneBlock(t *testing.T) {
	spans := []device.Span{
		{Kind: device.SpanKernel, Start: 10, Duration: 60, Blocks: 8},
		{Kind: device.SpanKernel, Start: 20, Duration: 10, Blocks: 2}, // nested
		{Kind: device.SpanBlocks, Start: 10, Duration: 50, Blocks: 4},
		{Kind: device.SpanBlocks, Start: 20, Duration: 50, Blocks: 4},
		{Kind: device.SpanKernel, Start: 75, Duration: 20, Blocks: 1},
		{Kind: device.SpanBlocks, Start: 75, Duration: 20, Blocks: 1},
	}
	share := shareOf(spans, 100)
	assert.InDelta(t, 0.4, share.Serial, 1e-12)
	assert.InDelta(t, 0.6, share.Alone, 1e-12)
}
