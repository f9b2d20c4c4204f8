package radix

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// combinedBytes is the size of a bucket's write-combining buffer.
const combinedBytes = 256

// BufferLen returns the number of elements in each bucket's buffer, which is a
// power of two, or 0 if T gains nothing from one.
func BufferLen[T any]() int {
	switch size := raw.SizeOf[T](); {
	case size == 0 || size > 32:
		return 0
	case size > 8:
		return combinedBytes / 16
	case size > 4:
		return combinedBytes / 8
	default:
		return combinedBytes / 4
	}
}

// A Scatterer appends elements to buckets of dst, keeping their order.
//
// With a buffer it combines writes: a bucket's elements collect in cache and go
// out as whole aligned lines, which need not be read first.
type Scatterer[T any] struct {
	dst      []T
	next     []int // each bucket's first unwritten place in dst
	buffer   []T
	fill     []uint32 // each bucket's next place in buffer
	skew     int      // dst[i] has place i+skew in a buffer, modulo its length
	pointers bool
}

// NewScatterer returns a Scatterer whose bucket i starts at dst[next[i]]. It
// takes over next. buffer is empty, or has BufferLen elements a bucket, and
// then fill has one.
func NewScatterer[T any](dst []T, next []int, buffer []T, fill []uint32) Scatterer[T] {
	s := Scatterer[T]{dst: dst, next: next, buffer: buffer, fill: fill, pointers: raw.HasPointers[T]()}
	if len(buffer) > 0 {
		width := BufferLen[T]()
		for i := range width { // a buffer starts at a cache line, if any element does
			if (raw.Address(dst)+uintptr(i*raw.SizeOf[T]()))%kernel.CacheLine == 0 {
				s.skew = width - i
			}
		}
		for id, at := range next {
			fill[id] = uint32(id*width + (at+s.skew)&(width-1))
		}
	}
	return s
}

// Scatter appends src[i] to bucket ids[i].
func (s *Scatterer[T]) Scatter(src []T, ids []uint16) {
	if raw.SizeOf[T]() == 0 {
		return
	}
	src = src[:len(ids)]
	if len(s.buffer) == 0 {
		dst, next := s.dst, s.next
		for i, id := range ids {
			at := next[id]
			next[id] = at + 1
			dst[at] = src[i]
		}
		return
	}
	for len(ids) > 0 {
		n := fillBuffers(s.buffer, s.fill, src, ids)
		if id := int(ids[n-1]); int(s.fill[id])%BufferLen[T]() == 0 {
			s.flush(id)
		}
		src, ids = src[n:], ids[n:]
	}
}

// fillBuffers buffers elements until one fills its buffer, and returns how many it took.
func fillBuffers[T any](buffer []T, fill []uint32, src []T, ids []uint16) int {
	src = src[:len(ids)]
	mask := uint32(BufferLen[T]() - 1)
	for i, id := range ids {
		place := raw.At(fill, uint(id))
		at := *place
		*raw.At(buffer, uint(at)) = src[i]
		*place = at + 1
		if (at+1)&mask == 0 {
			return i + 1
		}
	}
	return len(ids)
}

func (s *Scatterer[T]) flush(id int) {
	width := BufferLen[T]()
	start := id*width + (s.next[id]+s.skew)&(width-1)
	pending := s.buffer[start:s.fill[id]]
	if to := s.dst[s.next[id]:][:len(pending)]; s.pointers {
		copy(to, pending)
	} else {
		kernel.StreamBytes(raw.Slice[byte](to), raw.Slice[byte](pending))
	}
	s.next[id] += len(pending)
	s.fill[id] = uint32(id * width)
}

// Finish writes out what is still buffered.
func (s *Scatterer[T]) Finish() {
	if len(s.buffer) == 0 {
		return
	}
	for id := range s.next {
		s.flush(id)
	}
	kernel.Fence()
}
