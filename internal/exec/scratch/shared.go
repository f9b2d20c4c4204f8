package scratch

import (
	"math/bits"
	"reflect"
	"slices"
	"sync"
	"weak"
)

// The shared store lets a block go once it has sat through two garbage
// collections unused, so it needs no timer and no goroutine.

// smallPools has a pool for each power of two up to largeBytes.
type smallPools [21]sync.Pool

var (
	wordPools  smallPools
	typedPools sync.Map // reflect.Type to *smallPools
)

// A sync.Pool hides one item from every other thread, which would cost a
// second large block whenever a goroutine moved. So large blocks are found
// through weak pointers, and the pool serves only to keep them alive.
var large struct {
	mu        sync.Mutex
	free      []weak.Pointer[block]
	keepAlive sync.Pool
}

func takeShared(want shelf) *block {
	if want.bytes <= largeBytes {
		b, _ := smallPool(want).Get().(*block)
		return b
	}
	large.mu.Lock()
	defer large.mu.Unlock()
	large.free = slices.DeleteFunc(large.free, func(w weak.Pointer[block]) bool { return w.Value() == nil })
	for i, w := range slices.Backward(large.free) {
		if b := w.Value(); b != nil && b.shelf.serves(want) {
			large.free = slices.Delete(large.free, i, i+1)
			return b
		}
	}
	return nil
}

func putShared(b *block) {
	if b.shelf.bytes <= largeBytes {
		smallPool(b.shelf).Put(b)
		return
	}
	large.keepAlive.Put(b)
	large.mu.Lock()
	defer large.mu.Unlock()
	large.free = append(large.free, weak.Make(b))
}

func smallPool(s shelf) *sync.Pool {
	return &poolsFor(s.elem)[bits.TrailingZeros(uint(s.bytes))]
}

func poolsFor(elem reflect.Type) *smallPools {
	if elem == nil {
		return &wordPools
	}
	entry, ok := typedPools.Load(elem)
	if !ok {
		entry, _ = typedPools.LoadOrStore(elem, new(smallPools))
	}
	pools, _ := entry.(*smallPools)
	return pools
}
