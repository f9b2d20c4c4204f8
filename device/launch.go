package device

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/sched"
)

// Launch calls kernel once for each block of the grid, and returns when all
// are done. Blocks start in order and run concurrently. The *Block is valid
// only during its call.
//
// A panic in the kernel is raised on the caller as a [*PanicError].
func (d *Device) Launch(s Shape, kernel func(*Block)) error {
	return launchNow(d.blockGrid("device.Launch", s, kernel))
}

// LaunchThreads is [Device.Launch] for a kernel in CUDA's form, which is called
// once for each thread. The *Thread is valid only during its call, and only on
// the goroutine of that call.
//
// The threads of a block take turns: each runs until it returns or has to wait.
// One that never waits costs a function call, and one that does, a coroutine.
// A wait that can never end gives an error that wraps [ErrDeadlock].
func (d *Device) LaunchThreads(s Shape, kernel func(*Thread)) error {
	return launchNow(d.threadGrid("device.LaunchThreads", s, kernel))
}

// LaunchCooperative is [Device.LaunchThreads] for a kernel that calls
// [Thread.SyncGrid]. Every block must be resident at once, so the grid may have
// no more than [Occupancy.ResidentBlocks], and an SM's blocks divide its shared memory.
func (d *Device) LaunchCooperative(s Shape, kernel func(*Thread)) error {
	return launchNow(d.cooperativeGrid("device.LaunchCooperative", s, kernel))
}

// LaunchN calls kernel once for each i in [0, n), in the shape that [Device.ShapeFor] picks.
func (d *Device) LaunchN(n int, kernel func(i int)) error {
	return launchNow(d.indexGrid("device.LaunchN", n, kernel))
}

// A grid is a checked kernel and shape, which can be launched any number of times.
type grid struct {
	fn      string // the public function, for errors
	device  *Device
	shape   Shape
	workers int           // a limit on SMs, or 0
	count   *atomic.Int64 // of launches by this name; nil unless looked up ahead

	// One of these is set.
	perBlock  func(*Block)
	perThread func(*Thread)
	perTile   func(ticket, seat int)

	cooperative bool
}

func (d *Device) newGrid(fn string, s Shape, nilKernel bool) (grid, error) {
	s, err := s.checked(fn)
	return grid{fn: fn, device: d, shape: s}, check.First(d.checkMade(fn), check.NotNil(fn, "kernel", nilKernel), err)
}

func (d *Device) blockGrid(fn string, s Shape, kernel func(*Block)) (grid, error) {
	g, err := d.newGrid(fn, s, kernel == nil)
	g.perBlock = kernel
	return g, err
}

func (d *Device) threadGrid(fn string, s Shape, kernel func(*Thread)) (grid, error) {
	g, err := d.newGrid(fn, s, kernel == nil)
	g.perThread = kernel
	return g, err
}

func (d *Device) cooperativeGrid(fn string, s Shape, kernel func(*Thread)) (grid, error) {
	g, err := d.threadGrid(fn, s, kernel)
	if err != nil {
		return g, err
	}
	g.cooperative = true
	if blocks, limit := g.shape.Grid.volume(), g.residentLimit(); blocks > limit {
		return g, check.Invalid(fn, "%d blocks of %d threads cannot be resident at once: %d SMs hold %d",
			blocks, g.shape.Block.volume(), d.config.SMs, limit)
	}
	return g, nil
}

func (d *Device) indexGrid(fn string, n int, kernel func(i int)) (grid, error) {
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "kernel", kernel == nil)); err != nil {
		return grid{}, err
	}
	return d.blockGrid(fn, d.ShapeFor(n), func(b *Block) {
		lo, hi := b.Range(n)
		for i := lo; i < hi; i++ {
			kernel(i)
		}
	})
}

func (g *grid) residentLimit() int {
	return g.device.occupancy(max(g.shape.Block.volume(), 1), 0).ResidentBlocks
}

// A launch is one grid on its way through the SMs.
type launch struct {
	grid
	run       *sched.Run
	wanted    int            // SMs that may still join; guarded by the pool
	residents *residents     // nil unless the kernel runs once a thread
	profile   *launchProfile // nil unless a profiler is on
	findings  *findings      // nil unless the sanitizer is on
}

func launchNow(g grid, err error) error {
	if err != nil {
		return err
	}
	return g.launch(nil)
}

// launch runs the grid on behalf of a stream, or of the host if that is nil.
func (g *grid) launch(from *Stream) error {
	l := g.newLaunch(from)
	seat, open := g.device.pool.admit(l)
	if !open {
		return errClosed(g.fn)
	}
	defer g.device.pool.retire(l, seat)
	return l.lead(seat.sm)
}

// launchAs is launch for a goroutine that has an SM already.
func (g *grid) launchAs(m *sm, from *Stream) error {
	l := g.newLaunch(from)
	g.count.Add(1)
	if l.wanted > 0 {
		g.device.pool.invite(l)
		defer g.device.pool.withdraw(l)
	}
	return l.lead(m)
}

func (g *grid) newLaunch(from *Stream) *launch {
	d, blocks, width := g.device, g.shape.Grid.volume(), 1
	if blocks > 1 {
		width = min(d.width(g.workers), blocks)
	}
	l := &launch{grid: *g, run: sched.NewRun(g.shape.Context, blocks), wanted: width - 1}
	if g.perThread != nil {
		l.residents = &residents{launch: l, width: width}
	}
	if p := d.profiler.Load(); p != nil {
		l.profile = &launchProfile{profiler: p, stream: from}
	}
	if d.config.Sanitize && g.perTile == nil {
		l.findings = new(findings)
	}
	return l
}

// lead works on the launch as the given SM until every block is done.
func (l *launch) lead(m *sm) error {
	if l.profile != nil {
		return l.leadProfiled(m)
	}
	return l.leadPlain(m)
}

func (l *launch) leadPlain(m *sm) error {
	b := l.join(m)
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
	default:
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

// join returns the Block with which one goroutine runs its share as the given SM.
func (l *launch) join(m *sm) *Block {
	b := l.newBlock(m)
	if b.crew != nil {
		l.residents.add(b.crew)
	}
	return b
}

func (l *launch) newBlock(m *sm) *Block {
	b := &Block{launch: l, sm: m}
	if l.perThread != nil {
		b.crew = newCrew(b)
	}
	return b
}

// run makes b the given block and runs it.
func (b *Block) run(ticket, seat int) {
	l := b.launch
	b.sm.blocks.Add(1)
	b.id = ticket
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
		l.perTile(ticket, seat)
	case l.perBlock != nil:
		l.perBlock(b)
	default:
		b.crew.runBlock()
	}
}

func (b *Block) leave() {
	if b.crew != nil {
		b.crew.disband()
	}
}
