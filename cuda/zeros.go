package cuda

import "github.com/godpp/godpp/cuda/internal/driver"

// Clearing a few bytes costs as much as a launch, which is a fifth of a small call. So each
// queue clears some memory in advance, hands it out piece by piece, and clears it again once it is used up.
const (
	stockBytes   = 255 << 10
	maxFromStock = 8 << 10
)

// A zeroStock is that memory. It lasts until the GPU is closed.
type zeroStock struct {
	ptr  driver.Ptr
	left int // bytes at its start that are still zero
}

// zeros returns cleared scratch memory for the rest of the call.
func (c *call) zeros(bytes int) driver.Ptr {
	const alignment = 128 // a cache line
	stock, size := &c.queue.zeros, ceilDiv(max(bytes, 1), alignment)*alignment
	if c.err == nil && c.capture == nil && size <= maxFromStock {
		if stock.left < 4*maxFromStock && !c.usesStock { // only now is none of it in use
			c.restock(stock)
		}
		if size <= stock.left {
			stock.left -= size
			c.usesStock, c.drained = true, false
			return stock.ptr + driver.Ptr(stock.left)
		}
	}
	p := c.borrow(bytes)
	c.set(p, 0, bytes)
	return p
}

func (c *call) restock(stock *zeroStock) {
	if stock.ptr == 0 && c.api.MemAlloc(&stock.ptr, stockBytes) != 0 {
		stock.ptr = 0 // the call can do without
		return
	}
	if c.set(stock.ptr, 0, stockBytes); c.err == nil {
		stock.left = stockBytes
	}
}
