package etree

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Task is the nodes [Lo, Hi) of a forest in postorder: some whole subtrees, or a short chain above them.
type Task struct{ Lo, Hi int32 }

// A Schedule cuts a forest into tasks. It depends on the forest and its work
// alone, so a computation that follows it gives the same bits for any workers.
type Schedule struct {
	Tasks []Task // a node's descendants are in its own task or earlier ones
	Work  float64
	nodes int
}

const (
	// targetTasks is about how many tasks share the subtrees.
	targetTasks = 256
	// minTaskWork is about 100 µs, in flops.
	minTaskWork = 1e6
	// minSharedWork is the least that repays waking another core.
	minSharedWork = 16 * minTaskWork
)

// NewSchedule schedules a forest whose nodes cost the given flops. The subtrees
// come first, the largest leading. The nodes above follow in the order in which
// unlimited workers would finish them, which interleaves independent branches.
func NewSchedule(parent []int32, work []float64) *Schedule {
	s := &Schedule{nodes: len(parent)}
	below := slices.Clone(work) // of each subtree
	finish := make([]float64, len(parent))
	for k, up := range parent {
		s.Work += work[k]
		finish[k] += work[k]
		if up != csr.None {
			below[up] += below[k]
			finish[up] = max(finish[up], finish[k])
		}
	}
	limit := max(s.Work/targetTasks, minTaskWork)
	if s.Work < minSharedWork {
		limit = math.Inf(1)
	}

	type costed struct {
		Task
		cost float64
	}
	var subtrees, top []costed
	var open costed
	var chainWork float64 // of the last task in top
	flush := func(next int32) {
		if open.Hi > open.Lo {
			subtrees = append(subtrees, open)
		}
		open = costed{Task: Task{next, next}}
	}
	for k := range int32(len(parent)) {
		switch up := parent[k]; {
		case below[k] > limit:
			flush(k + 1)
			// Small nodes along a chain share a task, or they would pass from worker to worker.
			if chainWork += work[k]; k > 0 && parent[k-1] == k && below[k-1] > limit && chainWork <= minTaskWork {
				top[len(top)-1].Hi, top[len(top)-1].cost = k+1, finish[k]
			} else {
				top, chainWork = append(top, costed{Task{k, k + 1}, finish[k]}), work[k]
			}
		case up == csr.None || below[up] > limit:
			if open.cost+below[k] > limit {
				flush(open.Hi)
			}
			open.Hi, open.cost = k+1, open.cost+below[k]
		}
	}
	flush(0)
	slices.SortStableFunc(subtrees, func(a, b costed) int { return cmp.Compare(b.cost, a.cost) })
	slices.SortStableFunc(top, func(a, b costed) int { return cmp.Compare(a.cost, b.cost) })
	for _, c := range append(subtrees, top...) {
		s.Tasks = append(s.Tasks, c.Task)
	}
	return s
}

// A Sweep is one task's view of a parallel pass up a forest.
type Sweep struct {
	*sweep
	task   int64
	Worker int
}

type sweep struct {
	done   []atomic.Bool
	failed atomic.Int64 // the first task that has failed so far
	gate   sched.Gate
}

var errAbandoned = errors.New("an earlier task has failed")

// Wait returns once a descendant of the node being visited is done. If it
// returns an error instead, the visit must return that.
func (w Sweep) Wait(node int32) error {
	if done := &w.done[node]; !done.Load() {
		w.gate.Await(func() bool { return done.Load() || w.failed.Load() < w.task })
		if !done.Load() {
			return errAbandoned
		}
	}
	return nil
}

// Run visits every node, with the tasks as tiles. A visit must Wait for each
// descendant before it reads that one's results, and must not use c itself. A failure stops the later tasks
// only, so the error is the one that a single worker would have met.
func (s *Schedule) Run(c *call.Call, visit func(w Sweep, node int32) error) error {
	shared := &sweep{done: make([]atomic.Bool, s.nodes)}
	shared.failed.Store(math.MaxInt64)
	errs := make([]error, len(s.Tasks))
	err := c.Policy().Run(policy.Job{Name: c.Name(), N: len(s.Tasks), TileSize: 1}, func(t policy.Tile) {
		w, task := Sweep{shared, int64(t.Index), t.Worker}, s.Tasks[t.Index]
		node := task.Lo
		defer func() { // deferred, so that a panic leaves nobody waiting
			for first := w.failed.Load(); node < task.Hi && w.task < first; first = w.failed.Load() {
				w.failed.CompareAndSwap(first, w.task)
			}
			w.gate.Wake()
		}()
		for ; node < task.Hi && w.failed.Load() > w.task; node++ {
			if errs[t.Index] = visit(w, node); errs[t.Index] != nil {
				return
			}
			w.done[node].Store(true)
		}
	})
	return check.First(err, check.First(errs...))
}
