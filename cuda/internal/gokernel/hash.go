package gokernel

import "github.com/godpp/godpp/device"

// Keys are rows of Width words, which are the same if the keys are equal.
type Keys struct {
	Words []uint32
	Width int
	// A row equals no other if it has a flag in NaNs, which may be empty, or a zero in Mask.
	NaNs []bool
	Mask Bitmap
}

func (k Keys) isAlone(row int) bool { return len(k.NaNs) > 0 && k.NaNs[row] || !k.Mask.has(row) }

func (k Keys) equal(row int, other Keys, otherRow int) bool {
	for w := range k.Width {
		if k.Words[row*k.Width+w] != other.Words[otherRow*k.Width+w] {
			return false
		}
	}
	return true
}

// A Part says what == looks at in four bytes of a key.
type Part struct {
	Mask  uint32
	Float int32 // the bytes of a float that ends here, or 0
}

// Encode writes a column into each of the N rows of Dst, from word At on. A key is Units of Src, which have 1 or 4 bytes.
// It clears padding, the sign of a zero and all of a null. If Valid has bytes, one more word says whether the row is null.
type Encode struct {
	Dst          Keys
	Src          Numbers
	Parts        []Part
	Valid        Bitmap
	N, At, Units int
}

//godpp:compile
func (k Encode) run(t *device.Thread) {
	row := t.GlobalID()
	if row >= k.N {
		return
	}
	words, at, valid, previous := device.Global(t, k.Dst.Words), row*k.Dst.Width+k.At, uint32(0), uint32(0)
	if k.Valid.has(row) {
		valid = ^valid
	}
	for w, part := range k.Parts {
		x := k.word(row, w) & part.Mask & valid
		if part.Float != 0 {
			magnitude, infinity := uint64(x<<1)<<31, uint64(0x7F8<<52)
			if part.Float == 8 {
				magnitude, infinity = magnitude|uint64(previous), 0x7FF<<52
			}
			if magnitude == 0 {
				x = 0
			} else if magnitude > infinity {
				device.Global(t, k.Dst.NaNs).Set(row, true)
			}
		}
		words.Set(at+w, x)
		previous = x
	}
	if len(k.Valid.Bytes) > 0 {
		words.Set(at+len(k.Parts), valid)
	}
}

func (k Encode) word(row, w int) (x uint32) {
	if k.Src.Width == 4 {
		return k.Src.Of32[row*k.Units+w]
	}
	for i := range min(k.Units-4*w, 4) {
		x |= uint32(k.Src.Of8[row*k.Units+4*w+i]) << (8 * i)
	}
	return x
}

// Absent stands for no row or slot. As a signed number it is -1.
const Absent = 1<<32 - 1

// A Table has the first row of each of Keys, counted from 1, in slots that start as zeros. At least one stays empty.
type Table struct {
	Slots []uint32
	Keys  Keys
	Seed  uint64
}

// home returns the slot where the search for a row of keys starts.
func (h Table) home(keys Keys, row int) int {
	x := h.Seed
	for w := range keys.Width {
		x = (x ^ uint64(keys.Words[row*keys.Width+w])) * golden
		x = (x ^ x>>32) * golden
	}
	return int(x >> 32 * uint64(len(h.Slots)) >> 32)
}

func (h Table) next(slot int) int {
	if slot+1 == len(h.Slots) {
		return 0
	}
	return slot + 1
}

// Insert fills the table, and gives the slot of each row, or Absent for one that is alone.
type Insert struct {
	Places []uint32
	Table  Table
}

//godpp:compile
func (k Insert) run(t *device.Thread) {
	if row := t.GlobalID(); row < len(k.Places) {
		device.Global(t, k.Places).Set(row, k.place(t, row))
	}
}

func (k Insert) place(t *device.Thread, row int) uint32 {
	slots, keys, own := device.Global(t, k.Table.Slots), k.Table.Keys, uint32(row+1)
	if keys.isAlone(row) {
		return Absent
	}
	slot := k.Table.home(keys, row)
	for {
		held := device.AtomicLoad(slots.Addr(slot))
		if held == 0 {
			held = device.AtomicCAS(slots.Addr(slot), 0, own)
		}
		if held == 0 || keys.equal(row, keys, int(held-1)) {
			if own < held {
				device.AtomicMin(slots.Addr(slot), own)
			}
			return uint32(slot)
		}
		slot = k.Table.next(slot)
	}
}

// FindFirsts replaces each of the Places of Insert by the first row that has the same key, and flags those rows.
type FindFirsts struct {
	Places, Slots []uint32
	Flags         []bool
}

//godpp:compile
func (k FindFirsts) run(t *device.Thread) {
	if row := t.GlobalID(); row < len(k.Places) {
		first := uint32(row)
		if slot := device.Global(t, k.Places).At(row); slot != Absent {
			first = k.Slots[slot] - 1
		}
		device.Global(t, k.Places).Set(row, first)
		device.Global(t, k.Flags).Set(row, first == uint32(row))
	}
}

// Enumerate sets Dst[Rows[i]] to i.
type Enumerate struct{ Dst, Rows []uint32 }

//godpp:compile
func (k Enumerate) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Rows) {
		device.Global(t, k.Dst).Set(int(k.Rows[i]), uint32(i))
	}
}

// find returns the first row of the table that equals a row of queries, or Absent.
func (h Table) find(queries Keys, row int) uint32 {
	if queries.isAlone(row) {
		return Absent
	}
	for slot := h.home(queries, row); h.Slots[slot] != 0; slot = h.next(slot) {
		if first := h.Slots[slot] - 1; queries.equal(row, h.Keys, int(first)) {
			return first
		}
	}
	return Absent
}

// MarkFound flags the queries that are in the table, or if Negated, the others.
type MarkFound struct {
	Flags   []bool
	Table   Table
	Queries Keys
	Negated bool
}

//godpp:compile
func (k MarkFound) run(t *device.Thread) {
	if row := t.GlobalID(); row < len(k.Flags) {
		device.Global(t, k.Flags).Set(row, (k.Table.find(k.Queries, row) != Absent) != k.Negated)
	}
}

// CountMatches gives the number of each query's matches, and where they start in the list of the table's rows.
// Offsets has that place for each first row, or is empty if no key repeats. A query with no match gets Absent and Unmatched.
type CountMatches struct {
	Counts    []int64
	Starts    []uint32
	Table     Table
	Queries   Keys
	Offsets   []int64
	Unmatched int64
}

//godpp:compile
func (k CountMatches) run(t *device.Thread) {
	if row := t.GlobalID(); row < len(k.Starts) {
		start, count := k.Table.find(k.Queries, row), int64(1)
		if start == Absent {
			count = k.Unmatched
		} else if len(k.Offsets) > 0 {
			count = k.Offsets[start+1] - k.Offsets[start]
			start = uint32(k.Offsets[start])
		}
		device.Global(t, k.Counts).Set(row, count)
		device.Global(t, k.Starts).Set(row, start)
	}
}

// ListMatches writes the pairs of a join. Segments has those of each query. Rows lists the table's, or is empty if they are in order.
type ListMatches[I Unit] struct {
	DstA, DstB   []I
	Starts, Rows []uint32
	Segments     Segments
}

//godpp:compile
func (k ListMatches[I]) run(t *device.Thread) {
	mine := shareOf(t, len(k.DstA), Few)
	for j, query := range k.Segments.of(t, mine) {
		if mine.has(j) {
			row := k.Starts[query]
			if row != Absent && len(k.Rows) > 0 {
				row = k.Rows[int(row)+mine.at(j)-int(k.Segments.Offsets[query])]
			}
			device.Global(t, k.DstA).Set(mine.at(j), I(query))
			device.Global(t, k.DstB).Set(mine.at(j), I(int32(row)))
		}
	}
}
