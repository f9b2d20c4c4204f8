package graph

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/simt"
)

// An Exec is an instantiated graph. It never changes.
type Exec struct {
	steps    []step
	roots    []int // the steps that need no other
	counters int   // steps that need more than one other
}

// A step is a node with its edges turned around.
type step struct {
	task    Task
	next    []int // the steps that need this one
	needs   int32
	isJoin  bool
	number  int // as in Node
	counter int // its index in replay.met, if it needs more than one step
}

// A replay is one run of a graph.
type replay struct {
	steps    []step
	track    string
	met      []atomic.Int32 // how many of a step's needs are done
	failed   atomic.Pointer[fault.Fault]
	branches sync.WaitGroup
}

// run returns when no step is running and no more can start. None starts after a fault.
func (x *Exec) run(track string) *fault.Fault {
	if len(x.roots) == 0 {
		return nil
	}
	r := &replay{steps: x.steps, track: track, met: make([]atomic.Int32, x.counters)}
	func() {
		defer r.branches.Wait()
		for _, root := range x.roots[1:] {
			r.branch(root)
		}
		r.follow(x.roots[0])
	}()
	return r.failed.Load()
}

func (r *replay) branch(i int) { r.branches.Go(func() { r.follow(i) }) }

// follow runs step i, then goes on with one of the steps that this frees, and
// starts a branch for each of the others.
func (r *replay) follow(i int) {
	var launcher simt.Launcher
	defer launcher.Release()
	fault.Attempt(func() *fault.Fault {
		for i >= 0 && r.failed.Load() == nil {
			s := &r.steps[i]
			var failed *fault.Fault
			if s.task.Kernel != nil {
				failed = launcher.Launch(s.task.Kernel, r.track)
			} else if !s.isJoin {
				launcher.Release()
				failed = s.task.Run(r.track)
			}
			if failed != nil {
				return failed
			}
			i = -1
			for _, next := range s.next {
				switch after := &r.steps[next]; {
				case after.needs > 1 && r.met[after.counter].Add(1) < after.needs:
				case i < 0:
					i = next
				default:
					r.branch(next)
				}
			}
		}
		return nil
	}, func(f *fault.Fault) { r.failed.CompareAndSwap(nil, f) })
}
