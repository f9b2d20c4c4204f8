package plan

import (
	"runtime"
	"slices"
	"sync"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
)

// The cache holds at most so many tables, and so many bytes beside its largest table.
const (
	cacheTables = 64
	cacheBytes  = 64 << 20
)

// A table is what is worked out once for a length. It never changes afterwards.
type table interface {
	// bytes returns the size of all that it keeps alive.
	bytes() int
}

// The kinds of table. That of a column plan is the index of its kernels.
const (
	complexKind = -1 - iota
	realKind
)

type key struct {
	kind, n, floatSize int
	set                isa.Set
}

func keyOf[F Float](kind, n int) key { return key{kind, n, raw.SizeOf[F](), isa.Active()} }

type entry struct {
	key
	table
	idle int // collections since its last use
}

var cache struct {
	sync.Mutex
	entries  []entry // from the least recently used
	watching bool
}

func lookUp(k key) table {
	cache.Lock()
	defer cache.Unlock()
	for i, e := range slices.Backward(cache.entries) {
		if e.key == k {
			if i < len(cache.entries)-1 {
				cache.entries = append(slices.Delete(cache.entries, i, i+1), e)
			}
			cache.entries[len(cache.entries)-1].idle = 0
			return e.table
		}
	}
	return nil
}

// keep adds a table, which another caller may have built too.
func keep(k key, t table) {
	cache.Lock()
	defer cache.Unlock()
	cache.entries = append(slices.DeleteFunc(cache.entries, func(e entry) bool { return e.key == k }), entry{key: k, table: t})
	for len(cache.entries) > cacheTables || bytesBesideLargest() > cacheBytes {
		cache.entries = slices.Delete(cache.entries, 0, 1)
	}
	if !cache.watching {
		cache.watching = true
		afterCollection()
	}
}

func bytesBesideLargest() (total int) {
	largest := 0
	for _, e := range cache.entries {
		total, largest = total+e.bytes(), max(largest, e.bytes())
	}
	return total - largest
}

// afterCollection has dropIdle called when the collector next runs. A timer would not do inside testing/synctest.
func afterCollection() { runtime.AddCleanup(new(*byte), func(struct{}) { dropIdle() }, struct{}{}) }

func dropIdle() {
	cache.Lock()
	defer cache.Unlock()
	for i := range cache.entries {
		cache.entries[i].idle++
	}
	cache.entries = slices.DeleteFunc(cache.entries, func(e entry) bool { return e.idle > 2 })
	if cache.watching = len(cache.entries) > 0; cache.watching {
		afterCollection()
	}
}
