package graph

import (
	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/simt"
)

// A Task is one piece of work in a graph or a stream.
type Task struct {
	Kind   string // as profiles and errors call it
	Name   string
	Device *simt.Device // whose profiler sees it
	Bytes  int64        // that it writes, if it is a copy or a fill

	// One of these is set.
	Kernel *simt.Kernel
	Graph  *Exec
	Call   func(track string) error
}

// Run does the task, which a profile shows on the given track.
func (t *Task) Run(track string) *fault.Fault {
	if t.Kernel != nil {
		return t.Kernel.Launch(track)
	}
	if source := t.Device.Profiler.Load(); source != nil {
		defer source.Begin(profile.Span{Kind: t.Kind, Name: t.Name, Track: track, Bytes: t.Bytes})()
	}
	if t.Graph != nil {
		return t.Graph.run(track)
	}
	return fault.Of(t.Call(track))
}
