package simt

import (
	"fmt"
	"runtime/debug"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/sm"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// A Block is the block that a worker is running.
type Block struct {
	launch   *launch
	id       int
	batchEnd int // the worker's ticket covers the blocks up to this one
	sm       *sm.SM
	shared   sharedMemory

	threads *blockScheduler // nil in the block form
	share   *profile.Share  // nil unless a profiler is on
	checker *sanitize.Block // nil unless the sanitizer is on
}

// ID returns the block's linear index.
func (b *Block) ID() int { return b.id }

// Index returns the block's index in the grid.
func (b *Block) Index() grid.Dim { return b.launch.Grid.Point(b.id) }

// Kernel returns what is being launched.
func (b *Block) Kernel() *Kernel { return &b.launch.Kernel }

// SM returns the index of the SM that runs the block.
func (b *Block) SM() int { return b.sm.Index }

// Checker returns the sanitizer's record of the block, or nil if the sanitizer is off.
func (b *Block) Checker() *sanitize.Block { return b.checker }

// Profile returns the profiler's record of the launch, or nil if there is none.
func (b *Block) Profile() *profile.Launch { return b.launch.profile }

// Abort ends the launch with an error that wraps err.
func (b *Block) Abort(err error) { panic(fault.Of(fmt.Errorf("%s: %w", b.where(), err))) }

// Refuse ends the launch because its kernel has misused the public function fn.
func (b *Block) Refuse(fn, format string, args ...any) {
	panic(fault.Of(check.Invalid(fn, "%s: %s", b.where(), fmt.Sprintf(format, args...))))
}

func (b *Block) where() string { return diag.Place(b.launch.Name, b.Index(), b.runningThread()) }

// runningThread returns the index of the thread whose turn it is, or nil in the block form.
func (b *Block) runningThread() *grid.Dim {
	if b.threads == nil {
		return nil
	}
	return new(b.threads.running.Index())
}

func (b *Block) attach(l *launch, m *sm.SM) {
	b.launch, b.sm, b.share = l, m, nil
	if l.PerThread != nil {
		b.threads = newBlockScheduler(b)
	}
}

// leave must follow a worker's last ticket.
func (b *Block) leave() {
	if b.threads != nil {
		b.threads.close()
	}
}

// runTicket runs the blocks of one ticket.
func (b *Block) runTicket(ticket, worker int) {
	l := b.launch
	if l.PerTile != nil {
		b.sm.Blocks.Add(1)
		b.run(ticket, worker)
		return
	}
	lo, started, complete := ticket*l.batch, 0, false
	b.id, b.batchEnd = lo, min(lo+l.batch, l.Grid.Volume())
	defer func() {
		b.sm.Blocks.Add(int64(started))
		if b.threads != nil {
			l.scheduler.endTicket(complete && !b.threads.unwinding)
		}
		if value := recover(); value != nil {
			panic(b.faultOf(value))
		}
	}()
	for id := lo; id < b.batchEnd; id++ {
		if sched.Err(l.Context) != nil {
			l.run.Stop()
			return
		}
		started++
		b.run(id, worker)
	}
	complete = true
}

func (b *Block) run(id, worker int) {
	l := b.launch
	b.id = id
	b.shared.reset()
	if l.profile != nil {
		if b.share == nil {
			b.share = l.profile.BeginShare(b.sm.Index)
		}
		defer b.share.EndBlock()
	}
	if l.checker != nil {
		b.beginChecks()
		defer b.checker.End()
	}
	switch {
	case l.PerTile != nil:
		l.PerTile(id, worker)
	case l.PerBlock != nil:
		l.PerBlock(b)
	default:
		b.threads.runBlock()
	}
}

func (b *Block) beginChecks() {
	var running func() int
	if s := b.threads; s != nil {
		running = func() int { return s.running.id }
	}
	b.checker = b.launch.checker.BeginBlock(b.Index(), running)
}

// faultOf returns the fault for a panic that is being recovered in b.
func (b *Block) faultOf(value any) *fault.Fault {
	if f, ok := value.(*fault.Fault); ok {
		return f
	}
	return &fault.Fault{Value: value, Stack: debug.Stack(), Kernel: b.launch.Name, Block: new(b.Index()), Thread: b.runningThread()}
}
