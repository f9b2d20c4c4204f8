package device

import (
	"cmp"

	"github.com/godpp/godpp/device/internal/graph"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
)

// The functions here and in copy.go make the tasks that streams and graphs run.
// They accept a nil device, whose error the stream or graph reports.

func (d *Device) newTask(kind SpanKind, name string, bytes int64, call func(track string) error) graph.Task {
	return graph.Task{Kind: string(kind), Name: name, Device: d.coreOrNil(), Bytes: bytes, Call: call}
}

func kernelTask(k simt.Kernel, err error) (graph.Task, error) {
	return graph.Task{Kind: string(SpanKernel), Name: k.Name, Device: k.Device, Kernel: &k}, err
}

func (d *Device) hostTask(fn, name string, f func() error) (graph.Task, error) {
	return d.newTask(SpanHost, cmp.Or(name, "host"), 0, func(string) error { return f() }), check.NotNil(fn, "f", f == nil)
}

func (d *Device) graphTask(x *GraphExec) graph.Task {
	t := d.newTask(SpanGraph, "graph", 0, nil)
	if x != nil {
		t.Graph = x.core
	}
	return t
}
