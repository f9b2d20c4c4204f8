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
	free      []idleBlock
	keepAlive sync.Pool
}

// An idleBlock repeats its block's shelf, because following a weak pointer
// during a collection keeps the block alive. A search must follow only the
// pointer to the block that it takes.
type idleBlock struct {
	shelf shelf
	block weak.Pointer[block]
}

func takeShared(want shelf) *block {
	if want.bytes <= largeBytes {
		b, _ := smallPool(want).Get().(*block)
		return b
	}
	large.mu.Lock()
	defer large.mu.Unlock()
	for {
		best := bestFit(large.free, want, func(idle idleBlock) shelf { return idle.shelf })
		if best < 0 {
			break
		}
		b := large.free[best].block.Value()
		large.free = slices.Delete(large.free, best, best+1)
		if b != nil {
			return b
		}
	}
	large.free = slices.DeleteFunc(large.free, func(idle idleBlock) bool {
		if !idle.shelf.outgrownBy(want) {
			return false
		}
		if b := idle.block.Value(); b != nil {
			*b = block{} // the pool still holds b, but no longer its memory
		}
		return true
	})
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
	large.free = append(large.free, idleBlock{b.shelf, weak.Make(b)})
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
