package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand"
)

// A matrix is the rows of a sorting network. Its wires start column by column, so
// that most comparisons are between whole rows. A shuffle is never undone: each
// row tracks its wires, and they are put in order once, at the end.
type matrix struct {
	*shuffler
	rows  []row
	frame Mem // holds the rows for which there is no register
}

// spillFrom is the first row that AVX2 keeps in the frame. It leaves four registers to work in.
const spillFrom = 12

func (m *matrix) spills(i int) bool { return !m.avx512() && i >= spillFrom }

func (m *matrix) take(i int) row {
	r := m.rows[i]
	if m.spills(i) {
		r.at = m.allocate()
		m.move(m.rows[i].at, r.at)
	}
	return r
}

func (m *matrix) put(i int, r row) {
	if m.rows[i] = r; m.spills(i) {
		m.rows[i].at = m.frame.Offset((i - spillFrom) * m.vectorBytes)
		m.move(r.at, m.rows[i].at)
		m.release(r.at)
	}
}

// update replaces rows i and j by what f makes of them.
func (m *matrix) update(i, j int, f func(a, b row) (x, y row)) {
	x, y := f(m.take(i), m.take(j))
	m.put(i, x)
	m.put(j, y)
}

func (m *matrix) rowOf(wire int) int {
	return slices.IndexFunc(m.rows, func(r row) bool { return slices.Contains(r.wires, wire) })
}

// inPairs updates each row once, together with the one that mate names. It skips a row whose mate is negative.
func (m *matrix) inPairs(mate func(i int, done []bool) int, f func(a, b row) (x, y row)) {
	done := make([]bool, len(m.rows))
	for i := range m.rows {
		if done[i] {
			continue
		}
		done[i] = true
		if j := mate(i, done); j >= 0 {
			done[j] = true
			m.update(i, j, f)
		}
	}
}

// sort sorts each column by odd-even merging, and then merges the columns bitonically (both Batcher 1968).
func (m *matrix) sort() {
	height := len(m.rows)
	m.sortColumns(0, height)
	for run := height; run < height*m.lanes(); run *= 2 {
		m.mergeRuns(run)
	}
	m.gatherRows()
}

// mergeRuns merges each two sorted runs of so many wires.
func (m *matrix) mergeRuns(run int) {
	previous := 2*run - 1
	m.compare(previous, 1)
	for distance := run / 2; distance > 0; distance /= 2 {
		m.compare(distance, previous)
		previous = distance
	}
}

// gatherRows leaves consecutive wires in each row, in any order.
func (m *matrix) gatherRows() {
	for bit := m.lanes(); bit < len(m.rows)*m.lanes(); bit *= 2 {
		m.separate(bit)
	}
}

func (m *matrix) sortColumns(first, n int) {
	if n > 1 {
		m.sortColumns(first, n/2)
		m.sortColumns(first+n/2, n/2)
		m.mergeColumns(first, n, 1)
	}
}

// mergeColumns merges the two sorted halves of n rows that are a stride apart.
func (m *matrix) mergeColumns(first, n, stride int) {
	if n == 2 {
		m.update(first, first+stride, m.exchange)
		return
	}
	m.mergeColumns(first, n/2, 2*stride)
	m.mergeColumns(first+stride, n/2, 2*stride)
	for i := 1; i < n-1; i += 2 {
		m.update(first+i*stride, first+(i+1)*stride, m.exchange)
	}
}

func partners(wires []int, mask int) []int {
	out := make([]int, len(wires))
	for i, wire := range wires {
		out[i] = wire ^ mask
	}
	return out
}

// compare exchanges each wire with the one that differs by mask. Where those
// share a row, it is first dealt out with the row that it was last compared with.
func (m *matrix) compare(mask, previous int) {
	m.inPairs(func(i int, _ []bool) int {
		wire := m.rows[i].wires[0]
		if j := m.rowOf(wire ^ mask); j != i {
			return j
		}
		return m.rowOf(wire ^ previous)
	}, func(a, b row) (x, y row) {
		apart := func(wires []int) bool { return !slices.Contains(wires, wires[0]^mask) }
		switch {
		case apart(a.wires):
		case m.avx512():
			bit := slices.Index(a.wires, a.wires[0]^mask)
			bit &= -bit
			wires := slices.Clone(a.wires)
			for lane := range wires {
				if lane&bit != 0 {
					wires[lane] = b.wires[lane^bit]
				}
			}
			a, b = m.deal(a, b, wires, partners(wires, mask))
		default:
			a, b, _ = m.unzip(a, b, apart)
		}
		return m.exchange(a, m.arrange(b, partners(a.wires, mask)))
	})
}

// separate is one step of a transposition: afterwards the wires of a row agree in the given bit.
func (m *matrix) separate(bit int) {
	agree := func(wires []int) bool {
		return !slices.ContainsFunc(wires, func(wire int) bool { return (wire^wires[0])&bit != 0 })
	}
	byBit := func(wires []int) []int {
		return slices.SortedFunc(slices.Values(wires), func(v, w int) int { return (v&bit-w&bit)<<16 + v - w })
	}
	m.inPairs(func(i int, done []bool) int {
		for j, other := range m.rows {
			if !done[j] && !agree(other.wires) && slices.Min(other.wires)/m.lanes() == slices.Min(m.rows[i].wires)/m.lanes() {
				return j
			}
		}
		return -1
	}, func(a, b row) (x, y row) {
		if m.avx512() {
			wires := byBit(slices.Concat(a.wires, b.wires))
			return m.deal(a, b, wires[:m.lanes()], wires[m.lanes():])
		}
		x, y, ok := m.unzip(a, b, agree)
		if !ok {
			x, y, _ = m.unzip(m.arrange(a, byBit(a.wires)), m.arrange(b, byBit(b.wires)), agree)
		}
		return x, y
	})
}
