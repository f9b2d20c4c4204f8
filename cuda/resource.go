package cuda

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/check"
)

// A resource is something that queued work uses, and so must outlive that work.
type resource struct {
	gpu     *GPU
	release func()

	mu     sync.Mutex
	freed  bool
	calls  sync.WaitGroup // that are still queuing work with it
	queues []*queue       // that may have work with it
}

// An owner frees its resource when it becomes garbage.
type owner struct{ *resource }

func (g *GPU) own(release func()) *owner {
	o := &owner{&resource{gpu: g, release: release}}
	// Freeing may wait for the card, which a cleanup must not.
	runtime.AddCleanup(o, func(r *resource) {
		if r.markFreed() {
			go r.finish("cuda") //nolint:errcheck // nobody is left to tell
		}
	}, o.resource)
	return o
}

func errGone(fn, name string) error {
	return check.Invalid(fn, "%s is nil, or has been freed or closed", name)
}

// hold keeps o alive until the work of the call is done, and reports whether the call can go on.
func (c *call) hold(name string, o *owner) bool {
	switch {
	case c.err != nil:
		return false
	case o == nil:
		return c.require(errGone(c.fn, name))
	case o.gpu != c.GPU:
		return c.require(check.Invalid(c.fn, "%s belongs to another GPU", name))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.freed {
		return c.require(errGone(c.fn, name))
	}
	o.calls.Add(1)
	c.held = append(c.held, o)
	if c.capture == nil && !slices.Contains(o.queues, c.queue) {
		o.queues = append(o.queues, c.queue)
	}
	return true
}

// forget notes that q has no work left with r.
func (r *resource) forget(q *queue) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues = slices.DeleteFunc(r.queues, func(used *queue) bool { return used == q })
}

func (o *owner) free(fn string) error {
	if o == nil || !o.markFreed() {
		return nil
	}
	o.calls.Wait()
	return o.finish(fn)
}

func (r *resource) markFreed() (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, r.freed = !r.freed, true
	return first
}

// finish waits for the work that uses a freed resource, and releases it. No call still holds it.
func (r *resource) finish(fn string) error {
	return r.gpu.cleanUp(fn, func() error {
		var result driver.Result
		for _, q := range r.queues {
			result = cmp.Or(result, r.gpu.api.StreamSynchronize(q.handle))
		}
		r.release()
		return r.gpu.api.Err(result)
	})
}

// cleanUp is enter for work that closing the GPU makes needless.
func (g *GPU) cleanUp(fn string, f func() error) (err error) {
	_ = g.enter(fn, func() error { err = f(); return nil })
	return named(fn, err)
}
