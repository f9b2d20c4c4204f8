package simt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/godpp/godpp/device/internal/diag"
)

// ErrDeadlock is wrapped by the error of a launch whose threads can never go on.
var ErrDeadlock = errors.New("deadlock")

// The most blocks, and groups of threads in each, that a deadlock's error lists.
const (
	maxOtherBlocks = 3
	maxWaits       = 8
)

// A deadlock describes a block whose threads can never go on.
type deadlock struct {
	block  *Block
	waits  []string // by thread ID; empty for one that has returned
	others string
}

// newDeadlock describes the block of s, and the other blocks that are asleep.
func newDeadlock(s *blockScheduler, asleep []*blockScheduler) *deadlock {
	d := &deadlock{block: s.block, waits: s.describeWaits()}
	others := slices.DeleteFunc(slices.Clone(asleep), func(other *blockScheduler) bool { return other == s })
	slices.SortFunc(others, func(a, b *blockScheduler) int { return a.block.id - b.block.id })
	for _, other := range others[:min(len(others), maxOtherBlocks)] {
		d.others += fmt.Sprintf("\nblock %v:%s", other.blockIdx, listWaits(other.describeWaits()))
	}
	if more := len(others) - maxOtherBlocks; more > 0 {
		d.others += fmt.Sprintf("\nand %d more blocks", more)
	}
	if len(asleep) > 0 && (s.block.launch.run.Open() || s.block.batchEnd > s.block.id+1) {
		d.others += "\nthe remaining blocks cannot become resident until one of these ends"
	}
	return d
}

// locate adds the source line of t, which is the running thread.
func (d *deadlock) locate(t *Thread) { d.waits[t.id] += ", at " + diag.Caller().String() }

func (d *deadlock) err() error {
	l := d.block.launch
	return fmt.Errorf("%s: %w in %s:%s%s", l.Fn, ErrDeadlock, diag.Place(l.Name, d.block.Index(), nil), listWaits(d.waits), d.others)
}

func (s *blockScheduler) describeWaits() []string {
	waits := make([]string, s.size)
	for id, t := range s.threads {
		if t == nil {
			continue
		}
		m := t.waitsIn
		waits[id] = "in " + m.op.String()
		switch {
		case m.mask != 0:
			waits[id] += fmt.Sprintf(" with mask %#08x", m.mask)
		case m.op == opLock:
			waits[id] += s.describeHolder(t.waitsFor.mutex.holder.Load())
		}
	}
	return waits
}

func (s *blockScheduler) describeHolder(holder *Thread) string {
	switch {
	case holder == nil:
		return ""
	case holder.Block().launch != s.block.launch:
		return fmt.Sprintf(" for a mutex that another launch, of kernel %q, has held past the watchdog's %v",
			holder.Block().launch.Name, s.block.launch.Device.Watchdog)
	default:
		return fmt.Sprintf(" for a mutex held by thread %d of block %v", holder.id, holder.BlockIdx())
	}
}

// listWaits gives a line to each group of threads that wait alike.
func listWaits(waits []string) string {
	var order []string
	groups := make(map[string][]int)
	for id, wait := range waits {
		if wait == "" {
			continue
		}
		if groups[wait] == nil {
			order = append(order, wait)
		}
		groups[wait] = append(groups[wait], id)
	}
	var text strings.Builder
	for _, wait := range order[:min(len(order), maxWaits)] {
		if ids := groups[wait]; len(ids) == 1 {
			fmt.Fprintf(&text, "\n\tthread %d waits %s", ids[0], wait)
		} else {
			fmt.Fprintf(&text, "\n\tthreads %s wait %s", listRuns(ids), wait)
		}
	}
	if more := len(order) - maxWaits; more > 0 {
		fmt.Fprintf(&text, "\n\tand %d more groups of threads", more)
	}
	return text.String()
}

// listRuns writes rising numbers as "0-3, 7".
func listRuns(ids []int) string {
	var runs []string
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[0]+n {
			n++
		}
		if n == 1 {
			runs = append(runs, fmt.Sprint(ids[0]))
		} else {
			runs = append(runs, fmt.Sprintf("%d-%d", ids[0], ids[n-1]))
		}
		ids = ids[n:]
	}
	return strings.Join(runs, ", ")
}
