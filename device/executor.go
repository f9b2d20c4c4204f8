package device

import (
	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/device/internal/stream"
	"github.com/godpp/godpp/internal/exec/devmem"
	"github.com/godpp/godpp/internal/exec/sched"
)

// executor runs an algorithm's tiles on a device, one block of one warp a tile.
type executor struct {
	device *Device
	track  string // in a profile
}

func (executor) Name() string { return "device" }

func (e executor) Workers(limit int) int { return e.device.core.Width(limit) }

func (e executor) Execute(w sched.Work) error { return raise(e.launch(w)) }

func (e executor) launch(w sched.Work) *fault.Fault {
	k := simt.Kernel{
		Fn: w.Name, Device: &e.device.core, Name: w.Name, Context: w.Context, MaxSMs: w.Workers, PerTile: w.Do,
		Grid: grid.Dim{X: w.Tickets, Y: 1, Z: 1}, Block: grid.Dim{X: WarpSize, Y: 1, Z: 1},
	}
	return k.Launch(e.track)
}

// Memory implements devmem.Holder.
func (e executor) Memory() *devmem.Memory { return &e.device.memory }

// streamExecutor is an executor that waits for a stream's turn.
type streamExecutor struct {
	executor
	stream *stream.Stream
}

func (e streamExecutor) Execute(w sched.Work) error {
	return raise(e.stream.InTurn(w.Context, w.Name, func() *fault.Fault { return e.launch(w) }))
}

// Enqueue implements sched.Queue.
func (e streamExecutor) Enqueue(fn string, f func(sched.Executor) error) error {
	d := e.device
	return e.stream.Enqueue(fn, d.newTask(SpanAlgorithm, fn, 0, func(track string) error { return f(executor{d, track}) }), nil)
}
