package cuda

import "sync"

// A pool holds what is slow to make, and hands out the most recently used first.
type pool[T any] struct {
	mu   sync.Mutex
	idle []*T
}

func (p *pool[T]) take(create func() (*T, error)) (*T, error) {
	p.mu.Lock()
	n := len(p.idle)
	if n == 0 {
		p.mu.Unlock()
		return create()
	}
	defer p.mu.Unlock()
	last := p.idle[n-1]
	p.idle = p.idle[:n-1]
	return last, nil
}

func (p *pool[T]) put(x *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, x)
}

func (p *pool[T]) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = nil
}
