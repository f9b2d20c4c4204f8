package simt

import (
	"cmp"
	"context"
	"runtime/pprof"
	"strconv"
	"sync"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/sm"
	"github.com/godpp/godpp/internal/exec/sched"
)

// An SM takes neighbouring blocks in batches, as long as each SM gets many. One
// at a time, SAXPY in blocks of 256 takes twice as long: the ticket counter
// moves between cores, and memory is read in scraps.
const (
	minBatches = 64
	maxBatch   = 64
)

// A launch is one run of a kernel.
type launch struct {
	Kernel
	batch     int // blocks in a ticket
	request   sm.Request
	scheduler *gridScheduler   // nil unless the kernel runs once a thread
	profile   *profile.Launch  // nil unless a profiler is on
	checker   *sanitize.Launch // nil unless the sanitizer is on

	run    sched.Run
	leader Block // of the goroutine that launches
}

func (l *launch) init(k *Kernel, track string) {
	d, blocks, width := k.Device, k.Grid.Volume(), 1
	if blocks > 1 {
		width = min(d.Width(k.MaxSMs), blocks)
	}
	l.Kernel, l.batch, l.profile = *k, k.batchSize(width), nil
	l.request.Launch, l.request.Wanted = l, width-1
	tickets, ctx := blocks, k.Context
	if l.batch > 1 {
		tickets = (blocks-1)/l.batch + 1
	}
	if k.PerThread != nil {
		// Blocks that sleep must learn of whatever stops the launch, so runTicket alone looks at the context.
		l.scheduler, ctx = &gridScheduler{launch: l, width: width, tickets: tickets}, nil
	}
	l.run = *sched.NewRun(ctx, tickets)
	if source := d.Profiler.Load(); source != nil {
		l.profile = source.BeginLaunch(k.Name, track)
	}
	if d.Sanitizer != nil && k.PerTile == nil {
		l.checker = d.Sanitizer.BeginLaunch(k.Name, k.Block)
	}
}

// batchSize is 1 for an algorithm, whose tiles look back, and for a grid whose
// threads may wait for later blocks because all can be resident.
func (k *Kernel) batchSize(width int) int {
	blocks := k.Grid.Volume()
	if blocks < 2*minBatches*width || k.PerTile != nil || blocks <= k.MaxResident {
		return 1
	}
	return min(blocks/(minBatches*width), maxBatch)
}

// lead makes the goroutine that launches a worker, as the given SM, until every block is done.
func (l *launch) lead(m *sm.SM) *fault.Fault {
	if l.profile != nil {
		return l.leadProfiled(m)
	}
	return l.leadPlain(m)
}

func (l *launch) leadPlain(m *sm.SM) *fault.Fault {
	b := &l.leader
	l.join(b, m)
	defer b.leave()
	panicked, err := l.run.Lead(b.runTicket)
	if l.checker != nil {
		err = cmp.Or(err, l.checker.End(l.Fn))
	}
	if panicked == nil {
		if l.scheduler != nil {
			err = cmp.Or(sched.Err(l.Context), err)
		}
		return fault.Of(err)
	}
	if f, ok := panicked.Value.(*fault.Fault); ok {
		return f
	}
	return &fault.Fault{Value: panicked.Value, Stack: panicked.Stack, Kernel: l.Name, Block: new(l.Grid.Point(panicked.Ticket))}
}

// leadProfiled leads on a new goroutine, because the caller's pprof labels could not be put back.
func (l *launch) leadProfiled(m *sm.SM) (failed *fault.Fault) {
	var leader sync.WaitGroup
	leader.Go(func() {
		l.label(m)
		fault.Attempt(func() *fault.Fault { return l.leadPlain(m) }, func(f *fault.Fault) { failed = f })
	})
	leader.Wait()
	l.profile.End()
	return failed
}

// label gives the calling goroutine, which must be the library's, its pprof labels.
func (l *launch) label(m *sm.SM) {
	ctx := cmp.Or(l.Context, context.Background())
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("kernel", l.Name, "sm", strconv.Itoa(m.Index))))
}

// Open implements sm.Launch.
func (l *launch) Open() bool { return l.run.Open() }

// Help implements sm.Launch.
func (l *launch) Help(m *sm.SM) {
	b := new(Block)
	l.join(b, m)
	l.work(b)
}

// work runs blocks on a goroutine of the library's own.
func (l *launch) work(b *Block) {
	defer b.leave()
	l.label(b.sm)
	l.run.Help(b.runTicket)
}

// join makes b the Block of a new worker, which runs as the given SM.
func (l *launch) join(b *Block, m *sm.SM) {
	b.attach(l, m)
	if l.scheduler != nil {
		l.scheduler.addWorker()
	}
}
