package sanitize

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/godpp/godpp/device/internal/grid"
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
	indices [grid.WarpSize]int
}

type requestKey struct {
	pc   uintptr
	warp int
	slot *Array // of shared memory; nil for global
}

// requests is those that one warp makes at one point in the code.
type requests struct {
	array *Array
	made  [grid.WarpSize]uint8 // by each lane
	list  []request
}

func (b *Block) addRequest(a *Array, now access, index int) {
	key, lane := requestKey{pc: now.pc, warp: now.thread / grid.WarpSize}, now.thread%grid.WarpSize
	if a.history != nil {
		key.slot = a
	}
	rs := b.requests[key]
	if rs == nil {
		if b.requests == nil {
			b.requests = make(map[requestKey]*requests)
		}
		rs = &requests{array: a}
		b.requests[key] = rs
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

// judgeRequests reports the bank conflicts and uncoalesced accesses since the last barrier.
func (b *Block) judgeRequests() {
	for _, key := range slices.SortedFunc(maps.Keys(b.requests), func(x, y requestKey) int {
		return cmp.Or(x.warp-y.warp, cmp.Compare(x.pc, y.pc), cmp.Compare(b.requests[x].array.name, b.requests[y].array.name))
	}) {
		rs := b.requests[key]
		for i := range rs.list {
			b.judge(key, rs.array, &rs.list[i])
		}
	}
	clear(b.requests)
}

func (b *Block) judge(key requestKey, a *Array, r *request) {
	indices := make([]int, 0, grid.WarpSize)
	for lane := range grid.Lanes(r.lanes) {
		indices = append(indices, r.indices[lane])
	}
	slices.Sort(indices)
	indices = slices.Compact(indices)
	thread := key.warp*grid.WarpSize + bits.TrailingZeros32(r.lanes)

	if a.history != nil {
		var depth [banks]int
		forUnits(indices, a.elemSize, wordBytes, func(word int) { depth[word%banks]++ })
		if passes, least := slices.Max(depth[:]), (a.elemSize+wordBytes-1)/wordBytes; passes > least {
			b.Report(BankConflict, b.siteOf(key.pc), thread, "its warp needs %d passes over %s, where %d would do", passes, a.name, least)
		}
		return
	}
	sectors := 0
	forUnits(indices, a.elemSize, sectorBytes, func(int) { sectors++ })
	// One sector more than the least is only a start that is not aligned.
	if least := (len(indices)*a.elemSize + sectorBytes - 1) / sectorBytes; sectors >= 2*least && sectors > least+1 {
		b.Report(Uncoalesced, b.siteOf(key.pc), thread, "its warp touches %d sectors of %d bytes, where %d would do", sectors, sectorBytes, least)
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
