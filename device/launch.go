package device

import (
	"runtime/debug"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// An SM takes neighbouring blocks in batches, as long as each SM gets many. One
// at a time, SAXPY in blocks of 256 takes twice as long: the ticket counter
// moves between cores, and memory is read in scraps.
const (
	minBatches = 64
	maxBatch   = 64
)

// A launch is one grid on its way through the SMs.
type launch struct {
	grid
	batch     int            // blocks in a ticket
	wanted    int            // SMs that may still join; guarded by the pool
	residents *residents     // nil unless the kernel runs once a thread
	profile   *launchProfile // nil unless a profiler is on
	findings  *findings      // nil unless the sanitizer is on

	run    sched.Run
	leader Block // of the goroutine that launches
}

func launchNow(g grid, err error) error {
	if err != nil {
		return err
	}
	return g.launch(nil)
}

// launch runs the grid on behalf of a stream, or of the host if that is nil.
func (g *grid) launch(from *Stream) error {
	l := new(launch)
	l.init(g, from)
	seat, open := g.device.pool.admit(l)
	if !open {
		return errClosed(g.fn)
	}
	defer g.device.pool.retire(l, seat)
	return l.lead(seat.sm)
}

// launchAs is launch for a goroutine that has an SM already. It reuses l, and
// reports whether that can be done again, as no other goroutine has seen it.
func (l *launch) launchAs(g *grid, m *sm, from *Stream) (private bool, err error) {
	l.init(g, from)
	g.count.Add(1)
	private = l.wanted == 0 && l.residents == nil && l.findings == nil
	if l.wanted > 0 {
		g.device.pool.invite(l)
		defer g.device.pool.withdraw(l)
	}
	return private, l.lead(m)
}

func (l *launch) init(g *grid, from *Stream) {
	d, blocks, width := g.device, g.shape.Grid.volume(), 1
	if blocks > 1 {
		width = min(d.width(g.workers), blocks)
	}
	l.grid, l.wanted, l.batch, l.profile = *g, width-1, g.batchSize(width), nil
	tickets := blocks
	if l.batch > 1 {
		tickets = (blocks-1)/l.batch + 1
	}
	l.run = *sched.NewRun(g.shape.Context, tickets)
	if g.perThread != nil {
		l.residents = &residents{launch: l, width: width}
	}
	if p := d.profiler.Load(); p != nil {
		l.profile = &launchProfile{profiler: p, stream: from}
	}
	if d.config.Sanitize && g.perTile == nil {
		l.findings = new(findings)
	}
}

// batchSize is 1 for an algorithm, whose tiles look back, and for a grid whose
// threads may wait for later blocks because all can be resident.
func (g *grid) batchSize(width int) int {
	blocks := g.shape.Grid.volume()
	if blocks < 2*minBatches*width || g.perTile != nil || g.perThread != nil && blocks <= g.residentLimit() {
		return 1
	}
	return min(blocks/(minBatches*width), maxBatch)
}

// lead works on the launch as the given SM until every block is done.
func (l *launch) lead(m *sm) error {
	if l.profile != nil {
		return l.leadProfiled(m)
	}
	return l.leadPlain(m)
}

func (l *launch) leadPlain(m *sm) error {
	b := l.join(&l.leader, m)
	defer b.leave()
	fault, err := l.run.Lead(b.run)
	if l.findings != nil {
		err = check.First(err, l.device.findings.absorb(l.fn, l.findings))
	}
	if fault == nil {
		return err
	}
	switch value := fault.Value.(type) {
	case launchError:
		return value.err
	case *PanicError:
		panic(value)
	default: // of a tile
		index := l.shape.Grid.point(fault.Ticket)
		panic(&PanicError{Value: value, Stack: fault.Stack, Kernel: l.shape.Name, Block: &index})
	}
}

// help runs blocks on a goroutine of the library's own.
func (l *launch) help(b *Block) {
	defer b.leave()
	l.label(b.sm)
	l.run.Help(b.run)
}

// join makes b the Block with which one goroutine runs its share as the given SM.
func (l *launch) join(b *Block, m *sm) *Block {
	if l.prepare(b, m); b.crew != nil {
		l.residents.add(b.crew)
	}
	return b
}

func (l *launch) prepare(b *Block, m *sm) {
	b.launch, b.sm, b.stint = l, m, nil
	if l.perThread != nil {
		b.crew = newCrew(b)
	}
}

// run runs the blocks of one ticket.
func (b *Block) run(ticket, seat int) {
	l := b.launch
	if l.perTile != nil {
		b.sm.blocks.Add(1)
		b.runOne(ticket, seat)
		return
	}
	lo, started := ticket*l.batch, 0
	b.batchEnd = min(lo+l.batch, l.shape.Grid.volume())
	defer func() {
		b.sm.blocks.Add(int64(started))
		if value := recover(); value != nil {
			panic(b.faultOf(value))
		}
	}()
	for id := lo; id < b.batchEnd && sched.Err(l.shape.Context) == nil; id++ {
		started++
		b.runOne(id, seat)
	}
}

func (b *Block) runOne(id, seat int) {
	l := b.launch
	b.id = id
	b.shared.reset()
	if l.profile != nil {
		b.beginStint()
		defer b.extendStint()
	}
	if l.findings != nil {
		b.checker = newChecker(b)
		defer b.checker.endBlock()
	}
	switch {
	case l.perTile != nil:
		l.perTile(id, seat)
	case l.perBlock != nil:
		l.perBlock(b)
	default:
		b.crew.runBlock()
	}
}

// faultOf returns what to raise for a panic that is being recovered in b.
func (b *Block) faultOf(value any) any {
	switch value.(type) {
	case launchError, *PanicError:
		return value
	default:
		return &PanicError{Value: value, Stack: debug.Stack(), Kernel: b.launch.shape.Name, Block: new(b.BlockIdx()), Thread: b.runningThread()}
	}
}

func (b *Block) leave() {
	if b.crew != nil {
		b.crew.disband()
	}
}
