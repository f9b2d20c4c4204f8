package device

import (
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/internal/base/raw"
)

// AtomicInteger is the integers that have atomic operations.
type AtomicInteger interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint | ~uintptr
}

// AtomicNumber is the numbers that have atomic operations. These are sequentially
// consistent, like those of sync/atomic, and on 32-bit systems they have the
// same need for a 64-bit value to be aligned, as the elements of a slice are.
type AtomicNumber interface {
	AtomicInteger | ~float32 | ~float64
}

// AtomicLoad returns *p.
func AtomicLoad[T AtomicNumber](p *T) T {
	if raw.SizeOf[T]() == 4 {
		return fromBits[T](atomic.LoadUint32(raw.Pointer[uint32](p)))
	}
	return fromBits[T](atomic.LoadUint64(raw.Pointer[uint64](p)))
}

// AtomicStore sets *p to v.
func AtomicStore[T AtomicNumber](p *T, v T) { AtomicExchange(p, v) }

// AtomicExchange sets *p to v and returns the old value.
func AtomicExchange[T AtomicNumber](p *T, v T) (old T) {
	sanitize.NoteStore(p)
	if raw.SizeOf[T]() == 4 {
		return fromBits[T](atomic.SwapUint32(raw.Pointer[uint32](p), toBits[uint32](v)))
	}
	return fromBits[T](atomic.SwapUint64(raw.Pointer[uint64](p), toBits[uint64](v)))
}

// AtomicCAS sets *p to v if it has the bits of expected, and returns the old value either way.
func AtomicCAS[T AtomicNumber](p *T, expected, v T) (old T) {
	for {
		if old = AtomicLoad(p); !sameBits(old, expected) || compareAndSwap(p, old, v) {
			return old
		}
	}
}

// AtomicAdd adds v to *p and returns the old value. Integers wrap. A sum of
// floats depends on the order in which blocks arrive.
func AtomicAdd[T AtomicNumber](p *T, v T) (old T) {
	switch isFloat := T(1)/2 != 0; {
	case isFloat:
		return update(p, func(old T) T { return old + v })
	case raw.SizeOf[T]() == 4:
		return T(atomic.AddUint32(raw.Pointer[uint32](p), uint32(v))) - v
	default:
		return T(atomic.AddUint64(raw.Pointer[uint64](p), uint64(v))) - v
	}
}

// AtomicSub subtracts v from *p and returns the old value.
func AtomicSub[T AtomicNumber](p *T, v T) (old T) { return AtomicAdd(p, -v) }

// AtomicMin sets *p to min(*p, v) and returns the old value.
func AtomicMin[T AtomicNumber](p *T, v T) (old T) {
	return update(p, func(old T) T { return min(old, v) })
}

// AtomicMax sets *p to max(*p, v) and returns the old value.
func AtomicMax[T AtomicNumber](p *T, v T) (old T) {
	return update(p, func(old T) T { return max(old, v) })
}

// AtomicAnd sets *p to *p & v and returns the old value.
func AtomicAnd[T AtomicInteger](p *T, v T) (old T) {
	return update(p, func(old T) T { return old & v })
}

// AtomicOr sets *p to *p | v and returns the old value.
func AtomicOr[T AtomicInteger](p *T, v T) (old T) {
	return update(p, func(old T) T { return old | v })
}

// AtomicXor sets *p to *p ^ v and returns the old value.
func AtomicXor[T AtomicInteger](p *T, v T) (old T) {
	return update(p, func(old T) T { return old ^ v })
}

// AtomicInc adds 1 to *p, or sets it to 0 if it has reached limit, and returns the old value.
func AtomicInc[T AtomicInteger](p *T, limit T) (old T) {
	return update(p, func(old T) T {
		if old >= limit {
			return 0
		}
		return old + 1
	})
}

// AtomicDec subtracts 1 from *p, or sets it to limit if it is 0 or past limit, and returns the old value.
func AtomicDec[T AtomicInteger](p *T, limit T) (old T) {
	return update(p, func(old T) T {
		if old == 0 || old > limit {
			return limit
		}
		return old - 1
	})
}

// update sets *p to f(*p). A value that does not change is not written, which
// keeps the cache line of a contended minimum shared.
func update[T AtomicNumber](p *T, f func(old T) T) (old T) {
	for {
		old = AtomicLoad(p)
		if v := f(old); sameBits(old, v) || compareAndSwap(p, old, v) {
			return old
		}
	}
}

func compareAndSwap[T AtomicNumber](p *T, old, v T) bool {
	if raw.SizeOf[T]() == 4 {
		return atomic.CompareAndSwapUint32(raw.Pointer[uint32](p), toBits[uint32](old), toBits[uint32](v))
	}
	return atomic.CompareAndSwapUint64(raw.Pointer[uint64](p), toBits[uint64](old), toBits[uint64](v))
}

func sameBits[T AtomicNumber](a, b T) bool {
	if raw.SizeOf[T]() == 4 {
		return toBits[uint32](a) == toBits[uint32](b)
	}
	return toBits[uint64](a) == toBits[uint64](b)
}

func toBits[W uint32 | uint64, T AtomicNumber](v T) W { return *raw.Pointer[W](&v) }

func fromBits[T AtomicNumber, W uint32 | uint64](w W) T { return *raw.Pointer[T](&w) }
