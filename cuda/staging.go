package cuda

import (
	"cmp"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/kernel"
)

// The bus is several times faster than one core can copy, so a slice crosses it
// in pieces, each through the pinned buffer of one of many goroutines.
const (
	maxCopiers  = 16
	copierBytes = 4 << 20
	minPiece    = 4 * kernels.TileBytes // elements; a whole number of tiles of any type
)

// A copier is the pinned buffer and the stream through which one goroutine moves pieces.
type copier struct {
	buffer        *pinnedBuffer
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
		n := min(end-at, copierBytes)
		// The card reads main memory faster than a core's cache, so use non-temporal stores. For a full buffer, copy does that itself.
		kernel.Copy(w.buffer.bytes, t.Bytes[at:at+n], n < copierBytes)
		result = api.CopyToDevice(t.ptr+driver.Ptr(at), w.buffer.bytes, uint64(n), w.stream)
		if t.backup != nil {
			copy(t.backup[at:], t.Bytes[at:at+n])
		}
		result = cmp.Or(result, api.StreamSynchronize(w.stream))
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

// reserve allocates the copy on the card of an operand that is a slice.
func (c *call) reserve(o *operand) {
	if o.onHost && o.ptr == 0 {
		o.ptr = c.borrow(o.bytes())
	}
}

// input has the next inPieces upload each operand that is a slice.
func (c *call) input(operands ...*operand) {
	for _, o := range operands {
		if c.reserve(o); o.onHost && !o.staged && o.bytes() > 0 {
			c.uploads = append(c.uploads, *o)
		}
	}
}

// output has the next inPieces download each operand that is a slice.
func (c *call) output(operands ...*operand) {
	for _, o := range operands {
		if c.reserve(o); o.onHost && o.bytes() > 0 {
			c.downloads = append(c.downloads, *o)
		}
	}
}

func (c *call) upload(o *operand) {
	c.input(o)
	c.inPieces(o.Len, nil)
}

// fetch uploads operands that will only be read, and from then on treats them as on the card.
func (c *call) fetch(operands ...*operand) {
	for _, o := range operands {
		c.upload(o)
		o.onHost = false
	}
}

// clone returns a copy of o in scratch memory.
func (c *call) clone(o operand) operand {
	cloned := c.scratchFor(o.Elem, o.Len)
	cloned.Name, o.staged = o.Name, false
	c.transfer(cloned, o)
	return cloned
}

func (c *call) download(o *operand) {
	c.output(o)
	c.inPieces(o.Len, nil)
}

// inPieces calls step, which may be nil, to queue the work on [0, n). With slices of
// n elements to move, it does that piece by piece in order, while other pieces are
// on their way up and down, and waits. A piece starts at the start of a tile.
func (c *call) inPieces(n int, step func(lo, hi int)) {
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
