package device

import (
	"runtime"
	"runtime/debug"

	"github.com/godpp/godpp/internal/base/check"
)

// A task is one piece of work in a stream or a graph.
type task struct {
	kind   string // "kernel", "copy", "fill", "host", "algorithm" or "graph"
	name   string
	device *Device
	bytes  int64 // that it writes, if it is a copy or a fill

	grid  *grid                    // of a kernel
	run   func(from *Stream) error // of anything else; from may be nil
	child *GraphExec               // of a graph, for its drawing
}

func kernelTask(g grid, err error) (task, error) {
	return task{kind: "kernel", name: g.shape.Name, device: g.device, grid: &g}, err
}

func (d *Device) hostTask(fn, name string, f func() error) (task, error) {
	if name == "" {
		name = "host"
	}
	t := task{kind: "host", name: name, device: d, run: func(*Stream) error { return f() }}
	return t, check.NotNil(fn, "f", f == nil)
}

// do runs the task in the turn of a stream, or for the host if that is nil.
func (t *task) do(from *Stream) error {
	if t.grid != nil {
		return t.grid.launch(from)
	}
	if p := t.device.profiler.Load(); p != nil {
		defer p.begin(t.device, Span{Kind: SpanKind(t.kind), Name: t.name, Track: from.track(), Bytes: t.bytes})()
	}
	return t.run(from)
}

// A failure is how work ended on another goroutine: with an error, a panic or runtime.Goexit.
type failure struct {
	err      error
	panicked *PanicError
}

// attempt calls f, and then failed if f does not return nil. If f calls
// runtime.Goexit, attempt does not return.
func attempt(f func() error, failed func(*failure)) {
	returned := false
	defer func() {
		if returned {
			return
		}
		switch value := recover().(type) {
		case nil:
			failed(new(failure))
		case *PanicError:
			failed(&failure{panicked: value})
		default:
			failed(&failure{panicked: &PanicError{Value: value, Stack: debug.Stack()}})
		}
	}()
	err := f()
	returned = true
	if err != nil {
		failed(&failure{err: err})
	}
}

// raise ends the same way on the calling goroutine. A nil failure returns nil.
func (f *failure) raise() error {
	switch {
	case f == nil:
		return nil
	case f.panicked != nil:
		panic(f.panicked)
	case f.err == nil:
		runtime.Goexit()
	}
	return f.err
}
