package device

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/sched"
)

// Launch calls kernel once for each block of the grid, and returns when all
// are done. Blocks start in order and run concurrently. The *Block is valid
// only during its call.
//
// A panic in the kernel is raised on the caller as a [*PanicError].
func (d *Device) Launch(s Shape, kernel func(*Block)) error {
	const fn = "device.Launch"
	s, err := s.checked(fn)
	if err = check.First(d.checkMade(fn), check.NotNil(fn, "kernel", kernel == nil), err); err != nil {
		return err
	}
	return d.launch(fn, s, d.width(0), kernel)
}

// A launch is one grid on its way through the SMs.
type launch struct {
	device *Device
	shape  Shape
	kernel func(*Block)
	run    *sched.Run
	wanted int // SMs that may still join; guarded by the pool
}

// launch runs a checked shape on up to width SMs.
func (d *Device) launch(fn string, s Shape, width int, kernel func(*Block)) error {
	blocks := s.Grid.volume()
	l := &launch{device: d, shape: s, kernel: kernel, run: sched.NewRun(s.Context, blocks), wanted: min(width, blocks) - 1}
	seat, open := d.pool.admit(l)
	if !open {
		return errClosed(fn)
	}
	defer d.pool.retire(l, seat)

	fault, err := l.run.Lead(l.blocksOn(seat.sm))
	if fault == nil {
		return err
	}
	switch value := fault.Value.(type) {
	case launchError:
		return value.err
	case *PanicError:
		panic(value)
	default:
		index := s.Grid.point(fault.Ticket)
		panic(&PanicError{Value: value, Stack: fault.Stack, Kernel: s.Name, Block: &index})
	}
}

// blocksOn returns the function by which one goroutine runs blocks as the given SM.
func (l *launch) blocksOn(m *sm) func(ticket, seat int) {
	b := &Block{launch: l, sm: m.index}
	return func(ticket, seat int) {
		m.blocks.Add(1)
		b.id, b.seat = ticket, seat
		b.shared.reset()
		l.kernel(b)
	}
}

// executor runs an algorithm's tiles on a device, one block of one warp a tile.
type executor struct{ device *Device }

func (executor) Name() string { return "device" }

func (e executor) Workers(limit int) int { return e.device.width(limit) }

func (e executor) Execute(w sched.Work) error {
	s := Shape{Grid: Dim{w.Tickets, 1, 1}, Block: Dim{WarpSize, 1, 1}, Name: w.Name, Context: w.Context}
	return e.device.launch(w.Name, s, w.Workers, func(b *Block) { w.Do(b.id, b.seat) })
}
