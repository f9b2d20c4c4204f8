package cuda

import "context"

// A semaphore admits as many holders as its capacity. Unlike a mutex, it lets a waiter be cancelled.
type semaphore chan struct{}

// acquire returns the context's error if that ends the wait.
func (s semaphore) acquire(ctx context.Context) error {
	if s.tryAcquire() {
		return nil
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) tryAcquire() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

// lock is acquire for a wait that cannot be cancelled.
func (s semaphore) lock() { s <- struct{}{} }

func (s semaphore) release() { <-s }
