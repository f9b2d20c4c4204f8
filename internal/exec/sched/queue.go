package sched

// A Queue is an Executor that can also run a function later, in its own order.
type Queue interface {
	// Enqueue returns at once. f is given an Executor that runs inside the queue's turn.
	Enqueue(fn string, f func(Executor) error) error
}
