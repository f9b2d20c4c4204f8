package policy

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/internal/exec/tiling"
)

// A Job cuts the indices [0, N) into tiles.
type Job struct {
	// Name names the job in errors, and its launch on a device.
	Name string
	// N is the number of indices.
	N int
	// TileSize is the number of indices in every tile but the last. With zero
	// it depends on N alone, and suits work of unknown cost.
	TileSize int
	// MinPerWorker is the fewest indices that are worth waking a worker for.
	// With zero every tile is.
	MinPerWorker int

	_ struct{}
}

// Tiles returns the number of tiles in the job.
func (j Job) Tiles() int {
	return tiling.Count(max(j.N, 0), j.tileSize())
}

func (j Job) tileSize() int {
	if j.TileSize <= 0 {
		return tiling.CallbackSize[byte](j.N)
	}
	return j.TileSize
}

func (j Job) name() string { return cmp.Or(j.Name, "policy.Run") }

// A Tile is one piece of a [Job].
type Tile struct {
	Index  int // among the job's tiles
	Lo, Hi int // it covers [Lo, Hi), which is never empty
	Worker int // below Policy.Workers; tiles of one job with the same Worker never run at once

	_ struct{}
}

// Run calls f for each tile of the job, and returns when all are done. Tiles
// start in order and run concurrently.
//
// A panic in f is raised on the caller as a [*PanicError], and a cancelled
// context's error is returned, in both cases once every worker has stopped.
func (p Policy) Run(job Job, f func(Tile)) error {
	name := job.name()
	if err := check.First(
		check.NotNegative(name, "N", job.N),
		check.NotNegative(name, "TileSize", job.TileSize),
		check.NotNegative(name, "MinPerWorker", job.MinPerWorker),
		check.NotNil(name, "f", f == nil),
		check.NotNil(name, "the target of policy.On", p.kind == onTarget && p.target() == nil),
	); err != nil {
		return err
	}
	n, size, tiles := job.N, job.tileSize(), job.Tiles()
	do := func(ticket, worker int) {
		lo := ticket * size
		f(Tile{Index: ticket, Lo: lo, Hi: lo + min(size, n-lo), Worker: worker})
	}
	workers := p.WorkersFor(job)
	if target := p.executor(); target != nil {
		return target.Execute(sched.Work{Name: name, Context: p.ctx, Tickets: tiles, Workers: workers, Do: do})
	}

	run := sched.NewRun(p.ctx, tiles)
	run.Fork(workers-1, do)
	fault, err := run.Lead(do)
	if fault == nil {
		return err
	}
	if nested, ok := fault.Value.(*PanicError); ok {
		panic(nested)
	}
	panic(&PanicError{Value: fault.Value, Stack: fault.Stack})
}

// WorkersFor is [Policy.Workers] for one job, which may be too small to use them all.
func (p Policy) WorkersFor(job Job) int {
	if useful := min(job.Tiles(), job.N/max(job.MinPerWorker, 1)); useful > 1 {
		return min(useful, p.Workers())
	}
	return 1
}

// Inline reports whether the caller may do a job of one tile itself, in place
// of Run, which allocates. That is so under Seq and Par until the context is
// cancelled. It is for work that cannot panic.
func (p Policy) Inline() bool {
	return p.kind <= par && sched.Err(p.ctx) == nil
}
