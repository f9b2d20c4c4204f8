package policy

import (
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// Enqueue adds f to the stream and returns at once. When its turn comes, f is
// called with a policy on the stream's device, and nothing else in the stream
// runs until it returns. Its error or panic surfaces when the stream is
// synchronised. f must use the policy it is given, not On(s), which would wait for f.
//
// On a capturing stream f becomes one node of the graph, and is called at each replay.
func Enqueue(s *device.Stream, f func(Policy) error) error {
	const fn = "policy.Enqueue"
	queue, made := sched.ExecutorOf(s).(sched.Queue)
	if !made {
		return check.Invalid(fn, "the stream is nil or was not made by Device.NewStream")
	}
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return err
	}
	return queue.Enqueue(fn, func(turn sched.Executor) error {
		return f(Policy{kind: onTarget, place: backend.NewPlace(turn)})
	})
}
