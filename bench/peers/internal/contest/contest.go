// Package contest times several ways to do one piece of work, in turns, and checks every output.
package contest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// A Role says what a contestant's time is for.
type Role string

// The roles.
const (
	Library   Role = "library"   // godpp, under one policy
	Peer      Role = "peer"      // another library, or plain Go
	Yardstick Role = "yardstick" // other work, such as a copy
)

// The names of the library's contestants.
const (
	Par    = "Par"
	Device = "Device"
)

// A Runner is a contestant that is ready. It uses no core between passes.
type Runner interface {
	// Pass makes the trial's calls, and returns the time that they took.
	Pass() (time.Duration, error)
	Close()
}

// A Contestant is one way to do a trial's work.
type Contestant struct {
	Name  string
	Role  Role
	Start func() (Runner, error)
	Check func() error // if not nil, it stands in for the trial's
}

// A Trial is one piece of work, on inputs and outputs that all its contestants share.
type Trial struct {
	Calls       int          // in a pass
	Reset       func()       // restores the inputs and spoils the outputs, before each pass
	Check       func() error // judges the outputs, after each pass
	Cold        bool         // every pass is a first call
	Contestants []Contestant
}

const (
	// turnLength is how long a contestant goes on making passes before the next has its turn.
	turnLength = 15 * time.Millisecond
	// A peer whose first pass is longer than slowPass, and hopeless times the best peer's, makes no other.
	slowPass = 200 * time.Millisecond
	hopeless = 3
	// A contestant that has had two turns, and this much time in them, gets no more.
	allowance = 1500 * time.Millisecond
)

// Run gives each contestant a turn to warm up, and then up to the given number of
// turns that count. Each round shuffles their order, so that none always follows
// the same other. The first wrong output ends the trial.
func (t Trial) Run(rounds int) ([]Timing, error) {
	entries := make([]*entry, len(t.Contestants))
	bestPeer := time.Duration(1<<63 - 1)
	for i, c := range t.Contestants {
		e := &entry{Contestant: c, trial: t}
		defer e.close()
		if err := e.warmUp(); err != nil {
			return nil, err
		}
		if entries[i] = e; c.Role == Peer {
			bestPeer = min(bestPeer, e.first)
		}
	}
	var running []*entry
	for _, e := range entries {
		if e.Role == Peer && e.first > slowPass && e.first/hopeless > bestPeer {
			e.record(e.first)
			e.close()
		} else {
			running = append(running, e)
		}
	}
	order := rand.New(rand.NewPCG(1, 2))
	for range rounds {
		order.Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
		for _, e := range running {
			if err := e.turn(); err != nil {
				return nil, err
			}
		}
	}
	timings := make([]Timing, len(entries))
	for i, e := range entries {
		timings[i] = Timing{e.Name, e.Role, e.seconds}
	}
	return timings, nil
}

// An entry is a contestant in the course of a trial.
type entry struct {
	Contestant
	trial   Trial
	runner  Runner
	first   time.Duration // the pass that warmed up
	spent   time.Duration // in the later ones
	seconds []float64
}

func (e *entry) warmUp() (err error) {
	e.first, err = e.pass()
	return err
}

// turn records the median of the passes that fit in a turn.
func (e *entry) turn() error {
	if len(e.seconds) >= 2 && e.spent > allowance {
		return nil
	}
	var passes []time.Duration
	for start := time.Now(); len(passes) == 0 || time.Since(start) < turnLength; {
		elapsed, err := e.pass()
		if err != nil {
			return err
		}
		passes, e.spent = append(passes, elapsed), e.spent+elapsed
	}
	slices.Sort(passes)
	e.record(passes[(len(passes)-1)/2])
	return nil
}

func (e *entry) record(pass time.Duration) {
	e.seconds = append(e.seconds, pass.Seconds()/float64(e.trial.Calls))
}

func (e *entry) pass() (elapsed time.Duration, err error) {
	if e.trial.Cold {
		e.close()
		dropScratch()
	}
	if e.runner == nil {
		if e.runner, err = e.Start(); err != nil {
			return 0, fmt.Errorf("%s cannot start: %w", e.Name, err)
		}
	}
	e.trial.Reset()
	if elapsed, err = e.runner.Pass(); err != nil {
		return 0, fmt.Errorf("%s failed: %w", e.Name, err)
	}
	check := e.Check
	if check == nil {
		check = e.trial.Check
	}
	if err = check(); err != nil {
		return 0, fmt.Errorf("%s gave a %w: %w", e.Name, ErrWrong, err)
	}
	return elapsed, nil
}

// ErrWrong is wrapped by the error for an output that fails its check.
var ErrWrong = errors.New("wrong output")

func (e *entry) close() {
	if e.runner != nil {
		e.runner.Close()
		e.runner = nil
	}
}

// dropScratch gives the library's scratch memory, which outlives two collections, back to the system.
func dropScratch() {
	runtime.GC()
	runtime.GC()
	debug.FreeOSMemory()
}

// A Func is a [Runner] in this process.
type Func func() (time.Duration, error)

// Pass calls f.
func (f Func) Pass() (time.Duration, error) { return f() }

// Close does nothing.
func (Func) Close() {}
