package cuda

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/cuda/internal/driver"
)

// A pipeline moves slices to and from the card in pieces, and queues the kernels on each
// piece in order. Pieces arrive out of order, and waking a worker takes longer than a piece
// spends on the bus. So no worker waits: the one that uploads the next piece in order also
// queues the kernels for the later pieces that have already arrived.
type pipeline struct {
	n, piece           int
	step               func(lo, hi int)
	uploads, downloads []operand

	next     atomic.Int64 // the piece to upload
	finished chan int     // the pieces to download; closed after the last
	stop     context.CancelCauseFunc

	mu      sync.Mutex
	call    *call // whose state mu guards
	arrived []bool
	queued  int // pieces
}

func (p *pipeline) run() {
	c := p.call
	if c.wait(); c.err != nil {
		return
	}
	workers, widest := min(runtime.GOMAXPROCS(0)+1, maxCopiers), 1
	for _, t := range slices.Concat(p.uploads, p.downloads) {
		widest = max(widest, t.Size)
	}
	p.piece = max(min(ceilDiv(p.n, workers), copierBytes/widest)/minPiece, 1) * minPiece
	p.arrived = make([]bool, ceilDiv(p.n, p.piece))
	p.finished = make(chan int, len(p.arrived))

	// Only the caller's copier is needed. It is taken first, so that failing to get it leaves the slices unchanged.
	if c.require(c.copying.acquire(c.ctx)) {
		c.require(c.withCopier(func(w *copier) { p.runWorkers(w, min(workers, len(p.arrived))-1) }))
		c.wait()
	}
}

// withCopier runs f with a copier. The caller has acquired c.copying, which this releases.
func (c *call) withCopier(f func(*copier)) error {
	defer c.copying.release()
	return c.withContext(c.fn, func() error {
		w, err := c.copiers.take(c.newCopier)
		if err == nil {
			defer c.copiers.put(w)
			f(w)
		}
		return named(c.fn, err)
	})
}

// runWorkers moves all the pieces, on the caller and on as many extra goroutines as there are free copiers for.
func (p *pipeline) runWorkers(w *copier, extra int) {
	c := p.call
	ctx, stop := context.WithCancelCause(c.ctx)
	p.stop = stop
	var running sync.WaitGroup
	defer running.Wait() // after a panic too, no worker may still touch the slices
	defer stop(nil)
	for range extra {
		if c.copying.tryAcquire() {
			running.Go(func() { _ = c.withCopier(func(w *copier) { p.work(ctx, w) }) })
		}
	}
	p.work(ctx, w)
	running.Wait()
	c.require(c.ctx.Err(), context.Cause(ctx))
}

// work downloads a piece when there is one, and otherwise uploads one, which keeps both directions busy.
func (p *pipeline) work(ctx context.Context, w *copier) {
	for ctx.Err() == nil {
		select {
		case i, more := <-p.finished:
			if !more {
				return
			}
			p.download(w, i)
			continue
		default:
		}
		if i := int(p.next.Add(1)) - 1; i < len(p.arrived) {
			p.upload(w, i)
			continue
		}
		if len(p.downloads) == 0 {
			return
		}
		select {
		case i, more := <-p.finished:
			if more {
				p.download(w, i)
			}
		case <-ctx.Done():
		}
	}
}

func (p *pipeline) start(piece int) int { return min(piece*p.piece, p.n) }

func (p *pipeline) ok(result driver.Result) bool {
	if result != 0 {
		p.stop(named(p.call.fn, p.call.api.Err(result)))
	}
	return result == 0
}

func (p *pipeline) upload(w *copier, piece int) {
	c := p.call
	for _, t := range p.uploads {
		if !p.ok(w.upload(c.api, t, p.start(piece), p.start(piece+1))) {
			return
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arrived[piece] = true
	if piece != p.queued {
		return
	}
	for p.queued < len(p.arrived) && p.arrived[p.queued] {
		p.queued++
	}
	if p.step != nil {
		p.step(p.start(piece), p.start(p.queued))
	}
	if c.err != nil {
		p.stop(c.err)
		return
	}
	for ; piece < p.queued && len(p.downloads) > 0; piece++ {
		p.finished <- piece
	}
	if p.queued == len(p.arrived) {
		close(p.finished)
	}
}

func (p *pipeline) download(w *copier, piece int) {
	api := p.call.api
	if p.step != nil && !p.ok(cmp.Or(api.EventRecord(w.ready, p.call.queue.handle), api.StreamWaitEvent(w.stream, w.ready, 0))) {
		return
	}
	for _, t := range p.downloads {
		p.ok(w.download(api, t, p.start(piece), p.start(piece+1)))
	}
}
