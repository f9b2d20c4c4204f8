package device

import (
	"github.com/godpp/godpp/internal/exec/devmem"
	"github.com/godpp/godpp/internal/exec/sched"
)

// executor runs an algorithm's tiles on a device, one block of one warp a tile.
type executor struct {
	device *Device
	from   *Stream // whose turn it is; nil for the host
}

func (executor) Name() string { return "device" }

func (e executor) Workers(limit int) int { return e.device.width(limit) }

func (e executor) Execute(w sched.Work) error {
	s := Shape{Grid: Dim{w.Tickets, 1, 1}, Block: Dim{WarpSize, 1, 1}, Name: w.Name, Context: w.Context}
	g := grid{fn: w.Name, device: e.device, shape: s, workers: w.Workers, perTile: w.Do}
	return g.launch(e.from)
}

// Memory implements devmem.Holder.
func (e executor) Memory() *devmem.Memory { return &e.device.memory }

// streamExecutor is an executor that waits for a stream's turn.
type streamExecutor struct{ executor }

func (e streamExecutor) Execute(w sched.Work) error {
	return e.from.inTurn(w.Context, w.Name, func() error { return e.executor.Execute(w) })
}

// Enqueue implements sched.Queue.
func (e streamExecutor) Enqueue(fn string, f func(sched.Executor) error) error {
	d := e.device
	return e.from.enqueue(fn, task{kind: "algorithm", name: fn, device: d, run: func(from *Stream) error {
		return f(executor{d, from})
	}}, nil)
}
