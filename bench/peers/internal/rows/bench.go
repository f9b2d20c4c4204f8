package rows

import (
	"runtime"
	"slices"
	"time"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
)

// A bench is where a row's work sets up its trial.
type bench struct {
	contest.Trial
	n      int
	inputs int  // of n elements each, which the calls take in turn
	single bool // a pass is one call, however short
	leadIn int  // calls before the timed ones of a pass
	arena  *native.Arena
	tools  *native.Toolchain
	only   []string // the contestants that are wanted; nil for all

	missing []string
	entries map[string]int64
}

func (r Row) setUp(tools *native.Toolchain, arena *native.Arena) *bench {
	arena.Reset()
	b := &bench{Trial: contest.Trial{Calls: 1, Cold: r.cold}, n: r.N, inputs: 1, single: r.cold || r.Section == Serial, tools: tools, arena: arena, only: r.only}
	r.work(b)
	return b
}

// Measure runs the row's trial. It leaves out the peers that tools cannot build.
func (r Row) Measure(tools *native.Toolchain, arena *native.Arena, rounds int) (Result, error) {
	defer runtime.GC() // so that scratch memory goes once later rows have no use for it
	b := r.setUp(tools, arena)
	switch { // more rounds would only lengthen the comparison
	case r.N > large:
		rounds = min(rounds, 2)
	case r.Section == Sweep || r.Section == Serial:
		rounds = min(rounds, 3)
	}
	if r.Section == Serial {
		share, err := b.Profile(b.Contestants[0], device.Default(), rounds)
		return Result{Share: &share}, err
	}
	timings, err := b.Run(rounds)
	return Result{Timings: timings, Missing: b.missing, Entries: b.entries}, err
}

func shared[T any](b *bench, n int) []T  { return native.Shared[T](b.arena, n) }
func private[T any](b *bench, n int) []T { return native.Private[T](b.arena, n) }

// repeat makes a pass many calls, if they are short, after some that warm the caches and wake the threads.
func (b *bench) repeat() {
	if !b.single {
		b.Calls = min(max(1<<23/b.n, 1), 1<<12)
		b.leadIn = (b.Calls + 2) / 4
	}
}

// vary gives short calls more inputs than a branch predictor can learn, and returns their total length.
func (b *bench) vary() int {
	if !b.single {
		b.inputs = max(1<<20/b.n, 1)
	}
	return b.inputs * b.n
}

// part returns input k of those that vary asked for.
func part[T any](b *bench, s []T, k int) []T { return s[k*b.n:][:b.n:b.n] }

// last returns the input of a pass's last call, whose output is the one that stays.
func (b *bench) last() int { return (b.Calls - 1) % b.inputs }

func (b *bench) wanted(name string) bool { return b.only == nil || slices.Contains(b.only, name) }

// enter adds a contestant in this process, whose call works on input k.
// after, if not nil, follows each pass, untimed.
func (b *bench) enter(c contest.Contestant, call func(k int) error, after func() error) {
	if !b.wanted(c.Name) {
		return
	}
	calls := func(count int) error {
		for k := 0; count > 0; count-- {
			if err := call(k); err != nil {
				return err
			}
			if k++; k == b.inputs {
				k = 0
			}
		}
		return nil
	}
	c.Start = func() (contest.Runner, error) {
		return contest.Func(func() (time.Duration, error) {
			if err := calls(b.leadIn); err != nil {
				return 0, err
			}
			start := time.Now()
			err := calls(b.Calls)
			elapsed := time.Since(start)
			if err == nil && after != nil {
				err = after()
			}
			return elapsed, err
		}), nil
	}
	b.Contestants = append(b.Contestants, c)
}

// library adds godpp under each policy.
func (b *bench) library(call func(p policy.Policy, k int) error) { b.libraryThen(call, nil) }

func (b *bench) libraryThen(call func(p policy.Policy, k int) error, after func() error) {
	b.enter(contest.Contestant{Name: contest.Par, Role: contest.Library}, func(k int) error { return call(policy.Par, k) }, after)
	b.enter(contest.Contestant{Name: contest.Device, Role: contest.Library}, func(k int) error { return call(policy.Device, k) }, after)
}

// goPeer adds a peer that is written in Go.
func (b *bench) goPeer(name string, call func(k int)) { b.goPeerThen(name, call, nil) }

func (b *bench) goPeerThen(name string, call func(k int), after func() error) {
	b.enter(contest.Contestant{Name: name, Role: contest.Peer}, func(k int) error { call(k); return nil }, after)
}

// natives adds harnesses, which see the shared arrays in the order that they were made.
func (b *bench) natives(task string, peers ...*native.Peer) {
	for _, p := range peers {
		b.nativeAs(p.Name, task, p)
	}
}

func (b *bench) nativeAs(name, task string, p *native.Peer) {
	if !b.wanted(name) {
		return
	}
	h := b.tools.Harness(p)
	if h.Missing != "" {
		b.missing = append(b.missing, name)
		return
	}
	b.Contestants = append(b.Contestants, contest.Contestant{Name: name, Role: contest.Peer, Start: func() (contest.Runner, error) {
		return h.Start(native.Task{Name: task, N: b.n, Inputs: b.inputs, LeadIn: b.leadIn, Calls: b.Calls, Arrays: b.arena})
	}})
}
