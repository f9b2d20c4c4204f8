package cuda

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
)

// The bus is several times faster than one core can copy, so a slice crosses it
// in pieces, each through the pinned buffer of one of many goroutines.
const (
	maxCopiers  = 16
	copierBytes = 4 << 20
	leastPiece  = 4 * kernels.TileBytes // elements; a whole number of tiles of any type
)

type copier struct {
	buffer        *pinning
	stream, ready driver.Handle
}

func (g *GPU) newCopier() (_ *copier, err error) {
	w := new(copier)
	if w.buffer, err = g.pin(copierBytes); err != nil {
		return nil, err
	}
	if result := cmp.Or(g.api.StreamCreate(&w.stream, driver.StreamNonBlocking), g.api.EventCreate(&w.ready, driver.EventDisableTiming)); result != 0 {
		g.unpin(w.buffer)
		return nil, g.api.Err(result)
	}
	return w, nil
}

func (w *copier) upload(api *driver.API, t operand, lo, hi int) (result driver.Result) {
	for at, end := lo*t.Size, hi*t.Size; at < end && result == 0; at += copierBytes {
		n := copy(w.buffer.bytes, t.Bytes[at:end])
		result = cmp.Or(api.CopyToDevice(t.ptr+driver.Ptr(at), w.buffer.bytes, uint64(n), w.stream), api.StreamSynchronize(w.stream))
	}
	return result
}

func (w *copier) download(api *driver.API, t operand, lo, hi int) driver.Result {
	for at, end := lo*t.Size, hi*t.Size; at < end; at += copierBytes {
		n := min(end-at, copierBytes)
		if result := cmp.Or(api.CopyToHost(w.buffer.bytes, t.ptr+driver.Ptr(at), uint64(n), w.stream), api.StreamSynchronize(w.stream)); result != 0 {
			return result
		}
		copy(t.Bytes[at:], w.buffer.bytes[:n])
	}
	return 0
}

// place gives a slice room on the card.
func (c *call) place(o *operand) {
	if o.onHost && o.ptr == 0 {
		o.ptr = c.borrow(o.bytes())
	}
}

// input has the next sweep upload each operand that is a slice.
func (c *call) input(operands ...*operand) {
	for _, o := range operands {
		if c.place(o); o.onHost && o.bytes() > 0 {
			c.uploads = append(c.uploads, *o)
		}
	}
}

// output has the next sweep download each operand that is a slice.
func (c *call) output(operands ...*operand) {
	for _, o := range operands {
		if c.place(o); o.onHost && o.bytes() > 0 {
			c.downloads = append(c.downloads, *o)
		}
	}
}

func (c *call) upload(o *operand) {
	c.input(o)
	c.sweep(o.Len, nil)
}

func (c *call) download(o *operand) {
	c.output(o)
	c.sweep(o.Len, nil)
}

// sweep calls step, which may be nil, to queue the work on [0, n). With slices of
// n elements to move, it does that piece by piece in order, while other pieces are
// on their way up and down, and waits. A piece starts at the start of a tile.
func (c *call) sweep(n int, step func(lo, hi int)) {
	p := pipeline{call: c, n: n, step: step, uploads: c.uploads, downloads: c.downloads}
	c.uploads, c.downloads = nil, nil
	switch {
	case c.err != nil || n == 0:
	case len(p.uploads)+len(p.downloads) > 0:
		p.run()
	case step != nil:
		step(0, n)
	}
}

type pipeline struct {
	call               *call // only the piece whose turn it is may use it
	n, piece           int
	step               func(lo, hi int)
	uploads, downloads []operand

	next  atomic.Int64
	turns []chan struct{} // each is closed when its piece may be queued
	stop  context.CancelCauseFunc
}

func (p *pipeline) run() {
	c := p.call
	if c.wait(); c.err != nil {
		return
	}
	workers, widest := min(runtime.GOMAXPROCS(0)+1, maxCopiers), 1
	for _, t := range append(p.uploads, p.downloads...) {
		widest = max(widest, t.Size)
	}
	p.piece = max(min(ceilDiv(p.n, workers), copierBytes/widest)/leastPiece, 1) * leastPiece
	p.turns = make([]chan struct{}, ceilDiv(p.n, p.piece)+1)
	for i := range p.turns {
		p.turns[i] = make(chan struct{})
	}
	close(p.turns[0])

	ctx, stop := context.WithCancelCause(c.ctx)
	defer stop(nil)
	p.stop = stop
	var helpers sync.WaitGroup
	for range min(workers, len(p.turns)-1) - 1 {
		helpers.Go(func() { p.fail(c.withContext(func() error { p.work(ctx); return nil })) })
	}
	p.work(ctx)
	helpers.Wait()
	c.require(c.ctx.Err(), context.Cause(ctx))
	c.wait()
}

func (p *pipeline) fail(err error) {
	if err != nil {
		p.stop(named(p.call.fn, err))
	}
}

// work takes a copier before a piece, so the earliest piece can always go on.
func (p *pipeline) work(ctx context.Context) {
	g := p.call.GPU
	w := <-g.copiers
	defer func() { g.copiers <- w }()
	if w == nil {
		var err error
		w, err = g.newCopier()
		p.fail(err)
	}
	for ctx.Err() == nil {
		i := int(p.next.Add(1)) - 1
		if i >= len(p.turns)-1 {
			return
		}
		lo, hi := i*p.piece, min((i+1)*p.piece, p.n)
		for _, t := range p.uploads {
			p.fail(g.api.Err(w.upload(g.api, t, lo, hi)))
		}
		if p.step != nil {
			<-p.turns[i]
			if ctx.Err() == nil {
				p.queue(w, lo, hi)
			}
			close(p.turns[i+1])
		}
		for _, t := range p.downloads {
			if ctx.Err() == nil {
				p.fail(g.api.Err(w.download(g.api, t, lo, hi)))
			}
		}
	}
}

// queue queues a piece's work, and has w's download wait for it.
func (p *pipeline) queue(w *copier, lo, hi int) {
	c := p.call
	if p.step(lo, hi); len(p.downloads) > 0 {
		c.check(cmp.Or(c.api.EventRecord(w.ready, c.queue.handle), c.api.StreamWaitEvent(w.stream, w.ready, 0)))
	}
	if c.err != nil {
		p.stop(c.err)
	}
}
