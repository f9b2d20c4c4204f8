package devmem

import (
	"container/list"
	"fmt"
	"slices"
	"sync"

	"github.com/godpp/godpp/internal/base/check"
)

// PageSize is the number of bytes that migrate together.
const PageSize = 64 << 10

// paging guards every Table, since making room for one evicts the pages of others.
var paging sync.Mutex

// Stats counts what has happened to the pages of a Table.
type Stats struct {
	Faults, Prefetches, Evictions, RemoteAccesses int64
	BytesToDevice, BytesToHost                    int64
}

// A Table says where the pages of one allocation reside. Here a nil *Memory is
// the host, where every page starts. Ranges are in bytes.
type Table struct {
	pages    []page
	resident map[*Memory]int64 // bytes in each place that has any
	stats    Stats
	freed    bool
}

type page struct {
	table      *Table
	bytes      int64
	replicas   []*replica // one, unless the page is read-mostly
	readMostly bool
	prefers    bool // whether it has a preferred location
	preferred  *Memory
}

// A replica is the copy of a page in one place. While it is pinned it cannot be evicted or dropped.
type replica struct {
	page   *page
	place  *Memory
	pins   int
	queue  *list.List // of evictable replicas, if it is in one
	queued *list.Element
}

// NewTable returns the table of an allocation of the given size.
func NewTable(bytes int64) *Table {
	t := &Table{pages: make([]page, (bytes+PageSize-1)/PageSize), resident: map[*Memory]int64{nil: bytes}}
	for i := range t.pages {
		p := &t.pages[i]
		*p = page{table: t, bytes: min(PageSize, bytes-int64(i)*PageSize), replicas: []*replica{{page: p}}}
	}
	return t
}

// with calls f, under the lock, on the pages that hold the bytes [lo, hi).
func (t *Table) with(fn string, place *Memory, lo, hi int64, f func([]page, *traffic) error) error {
	if place != nil && place.owner.Closed() {
		return check.Invalid(fn, "the device is closed")
	}
	paging.Lock()
	defer paging.Unlock()
	if t.freed {
		return check.Invalid(fn, "the vector is freed")
	}
	if lo == hi {
		return nil
	}
	var moves traffic
	defer moves.report()
	return f(t.pages[lo/PageSize:(hi-1)/PageSize+1], &moves)
}

// A Hold keeps pages from moving.
type Hold struct{ pinned []*replica }

// Acquire brings a range to a place, and holds it there. A page that is held
// elsewhere, or is where it prefers to be, stays and is reached remotely.
func (t *Table) Acquire(fn string, place *Memory, lo, hi int64, write bool) (*Hold, error) {
	h := new(Hold)
	return h, t.with(fn, place, lo, hi, func(pages []page, moves *traffic) error {
		return h.migrate(fn, pages, place, moves, &t.stats.Faults, func(p *page) (exclusive bool, remote *replica) {
			exclusive = write || !p.readMostly
			if p.prefers && p.preferred != place && exclusive && p.in(place) == nil {
				remote = p.in(p.preferred)
			}
			return exclusive, remote
		})
	})
}

// Prefetch brings a range to a place, whatever it prefers, and does not hold it.
func (t *Table) Prefetch(fn string, place *Memory, lo, hi int64) error {
	return t.with(fn, place, lo, hi, func(pages []page, moves *traffic) error {
		var h Hold
		defer h.unpin()
		return h.migrate(fn, pages, place, moves, &t.stats.Prefetches, func(p *page) (bool, *replica) { return !p.readMostly, nil })
	})
}

// migrate pins a replica of each page, in the given place if it can, and adds the
// pages that it brings there to *count. plan says whether that must be the page's
// only replica, and may name a remote one to use. If the pages cannot fit, nothing moves.
func (h *Hold) migrate(fn string, pages []page, place *Memory, moves *traffic, count *int64, plan func(*page) (exclusive bool, remote *replica)) error {
	var missing []*page
	var bytes, remotes int64
	for i := range pages {
		p := &pages[i]
		exclusive, r := plan(p)
		if local := p.in(place); local != nil {
			r = local
		} else if r == nil && exclusive {
			r = p.held()
		}
		if r == nil {
			missing, bytes = append(missing, p), bytes+p.bytes
			continue
		}
		if r.place != place {
			remotes++
		}
		h.pin(r)
	}
	if place != nil && !place.makeRoom(bytes, 1, moves) {
		defer h.unpin()
		return fmt.Errorf("%s: %w: the range needs %d more bytes, and %d of %d bytes are allocated or held",
			fn, ErrOutOfMemory, bytes, place.Used()-place.evictableBytes, place.limit)
	}
	for _, p := range missing {
		h.pin(p.copyTo(place, "pages to host", moves))
	}
	for _, r := range h.pinned {
		if exclusive, _ := plan(r.page); exclusive {
			r.page.keepOnly(r)
		}
	}
	*count += int64(len(missing))
	pages[0].table.stats.RemoteAccesses += remotes
	return nil
}

func (h *Hold) pin(r *replica) {
	r.pins++
	r.dequeue()
	h.pinned = append(h.pinned, r)
}

func (h *Hold) unpin() {
	for _, r := range h.pinned {
		if r.pins--; r.pins == 0 && !r.page.table.freed {
			r.enqueue()
			if !r.page.readMostly && len(r.page.replicas) > 1 {
				r.drop()
			}
		}
	}
	h.pinned = nil
}

// Release lets the pages move again. Releasing twice is harmless.
func (h *Hold) Release() {
	paging.Lock()
	defer paging.Unlock()
	h.unpin()
}

// SetReadMostly says whether a range may have a replica in each place that reads it.
func (t *Table) SetReadMostly(fn string, lo, hi int64, on bool) error {
	return t.with(fn, nil, lo, hi, func(pages []page, _ *traffic) error {
		for i := range pages {
			p := &pages[i]
			if p.readMostly = on; on {
				continue
			}
			kept := p.held()
			if kept == nil && p.prefers {
				kept = p.in(p.preferred)
			}
			if kept == nil {
				kept = p.replicas[0]
			}
			p.keepOnly(kept)
		}
		return nil
	})
}

// SetPreferred says whether a range prefers a place. It moves nothing.
func (t *Table) SetPreferred(fn string, place *Memory, lo, hi int64, on bool) error {
	return t.with(fn, place, lo, hi, func(pages []page, _ *traffic) error {
		for i := range pages {
			p := &pages[i]
			p.prefers, p.preferred = on, place
			for _, r := range p.replicas {
				if r.pins == 0 {
					r.dequeue()
					r.enqueue()
				}
			}
		}
		return nil
	})
}

// Resident returns how many bytes of the allocation are in a place.
func (t *Table) Resident(place *Memory) int64 {
	paging.Lock()
	defer paging.Unlock()
	return t.resident[place]
}

// Stats returns the counts so far.
func (t *Table) Stats() Stats {
	paging.Lock()
	defer paging.Unlock()
	return t.stats
}

// Free gives every page back, held or not. Freeing twice is harmless.
func (t *Table) Free() {
	paging.Lock()
	defer paging.Unlock()
	for i := range t.pages {
		for p := &t.pages[i]; len(p.replicas) > 0; {
			p.replicas[0].drop()
		}
	}
	t.pages, t.freed = nil, true
}

func (p *page) in(place *Memory) *replica {
	return p.find(func(r *replica) bool { return r.place == place })
}

func (p *page) held() *replica {
	return p.find(func(r *replica) bool { return r.pins > 0 })
}

func (p *page) find(match func(*replica) bool) *replica {
	if i := slices.IndexFunc(p.replicas, match); i >= 0 {
		return p.replicas[i]
	}
	return nil
}

// copyTo adds a replica in a place that has room reserved for it. toHost names
// the move if that place is the host.
func (p *page) copyTo(place *Memory, toHost string, moves *traffic) *replica {
	if place != nil {
		p.table.stats.BytesToDevice += p.bytes
		moves.add(place, "pages to device", p.bytes)
	} else {
		p.table.stats.BytesToHost += p.bytes
		moves.add(p.replicas[0].place, toHost, p.bytes)
	}
	r := &replica{page: p, place: place}
	p.replicas = append(p.replicas, r)
	p.table.resident[place] += p.bytes
	return r
}

// keepOnly drops the other replicas, except those that are held.
func (p *page) keepOnly(kept *replica) {
	for i := len(p.replicas) - 1; i >= 0; i-- {
		if r := p.replicas[i]; r != kept && r.pins == 0 {
			r.drop()
		}
	}
}

// evict takes r off its device. Only a page's last replica has to be written back.
func (r *replica) evict(moves *traffic) {
	if len(r.page.replicas) == 1 {
		r.page.copyTo(nil, "pages evicted", moves)
	}
	r.page.table.stats.Evictions++
	r.drop()
}

func (r *replica) drop() {
	r.dequeue()
	if r.place != nil {
		r.place.Release(r.page.bytes)
	}
	resident := r.page.table.resident
	if resident[r.place] -= r.page.bytes; resident[r.place] == 0 {
		delete(resident, r.place)
	}
	r.page.replicas = slices.DeleteFunc(r.page.replicas, func(other *replica) bool { return other == r })
}

func (r *replica) enqueue() {
	if r.place == nil {
		return
	}
	r.queue = &r.place.evictable[0]
	if r.page.prefers && r.page.preferred == r.place {
		r.queue = &r.place.evictable[1]
	}
	r.queued = r.queue.PushBack(r)
	r.place.evictableBytes += r.page.bytes
}

func (r *replica) dequeue() {
	if r.queue != nil {
		r.queue.Remove(r.queued)
		r.queue, r.queued = nil, nil
		r.place.evictableBytes -= r.page.bytes
	}
}

// traffic gathers the moves of one call, so that a profile has a line for each
// direction and not for each page.
type traffic []move

type move struct {
	device *Memory
	what   string
	bytes  int64
}

func (t *traffic) add(device *Memory, what string, bytes int64) {
	for i := range *t {
		if m := &(*t)[i]; m.device == device && m.what == what {
			m.bytes += bytes
			return
		}
	}
	*t = append(*t, move{device, what, bytes})
}

func (t *traffic) report() {
	for _, m := range *t {
		m.device.owner.Migrated(m.what, m.bytes)
	}
}
