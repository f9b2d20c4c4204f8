package device

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// A GPU's memory system.
const (
	sectorBytes = 32 // global memory is fetched in these
	banks       = 32 // shared memory serves a word from each at once
	wordBytes   = 4
)

// maxRequests is how many turns of a loop are judged between two barriers.
const maxRequests = 16

// A request is what a warp would ask of memory in one instruction. Lanes do not
// run in step here, so it is put together from the n-th access by each lane at
// one point in the code.
type request struct {
	lanes   uint32
	indices [WarpSize]int
}

type requestKey struct {
	pc   uintptr
	warp int
	slot *watch // of shared memory; nil for global
}

type requests struct {
	array *watch
	made  [WarpSize]uint8 // by each lane
	list  []request
}

func (c *checker) addRequest(w *watch, a access, index int) {
	key, lane := requestKey{pc: a.pc, warp: a.thread / WarpSize}, a.thread%WarpSize
	if w.history != nil {
		key.slot = w
	}
	rs := c.requests[key]
	if rs == nil {
		if c.requests == nil {
			c.requests = make(map[requestKey]*requests)
		}
		rs = &requests{array: w}
		c.requests[key] = rs
	}
	n := int(rs.made[lane])
	if n == maxRequests {
		return
	}
	rs.made[lane]++
	if n == len(rs.list) {
		rs.list = append(rs.list, request{})
	}
	rs.list[n].lanes |= 1 << lane
	rs.list[n].indices[lane] = index
}

func (c *checker) judgeRequests() {
	for _, key := range slices.SortedFunc(maps.Keys(c.requests), func(a, b requestKey) int {
		return cmp.Or(a.warp-b.warp, cmp.Compare(a.pc, b.pc), cmp.Compare(c.requests[a].array.name, c.requests[b].array.name))
	}) {
		rs := c.requests[key]
		for i := range rs.list {
			c.judge(key, rs.array, &rs.list[i])
		}
	}
	clear(c.requests)
}

func (c *checker) judge(key requestKey, w *watch, r *request) {
	indices := make([]int, 0, WarpSize)
	for lane := range lanesOf(r.lanes) {
		indices = append(indices, r.indices[lane])
	}
	slices.Sort(indices)
	indices = slices.Compact(indices)
	thread := key.warp*WarpSize + bits.TrailingZeros32(r.lanes)

	if w.history != nil {
		var depth [banks]int
		forUnits(indices, w.elemSize, wordBytes, func(word int) { depth[word%banks]++ })
		if passes, least := slices.Max(depth[:]), (w.elemSize+wordBytes-1)/wordBytes; passes > least {
			c.report(BankConflict, c.siteOf(key.pc), thread, "its warp needs %d passes over %s, where %d would do", passes, w.name, least)
		}
		return
	}
	sectors := 0
	forUnits(indices, w.elemSize, sectorBytes, func(int) { sectors++ })
	// One sector more than the least is only a start that is not aligned.
	if least := (len(indices)*w.elemSize + sectorBytes - 1) / sectorBytes; sectors >= 2*least && sectors > least+1 {
		c.report(Uncoalesced, c.siteOf(key.pc), thread, "its warp touches %d sectors of %d bytes, where %d would do", sectors, sectorBytes, least)
	}
}

// forUnits calls f once for each unit of memory under the elements at rising indices.
func forUnits(indices []int, elemSize, unitBytes int, f func(unit int)) {
	unit := 0
	for _, i := range indices {
		for unit = max(unit, i*elemSize/unitBytes); unit*unitBytes < (i+1)*elemSize; unit++ {
			f(unit)
		}
	}
}
