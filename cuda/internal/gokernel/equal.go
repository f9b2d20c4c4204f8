package gokernel

import "github.com/godpp/godpp/device"

// A Pattern is one unit of a value that elements are compared with. Mask leaves out what == does
// not look at: padding, and the sign of a zero. For a NaN, Bits has a bit that Mask lacks.
type Pattern[U Unit] struct{ Mask, Bits U }

func (p Pattern[U]) matches(x U) bool { return x&p.Mask == p.Bits }

// Find searches for an element of one unit.
type Find[U Unit] struct {
	First Search
	Src   []U
	Value Pattern[U]
}

//godpp:compile
func (k Find[U]) run(t *device.Thread) {
	mine, found := shareOf(t, len(k.Src), Many), uint64(None)
	if k.First.isOver(t, mine) {
		return
	}
	var x [Many]U
	for j := range Many {
		if mine.has(j) {
			x[j] = k.Src[mine.at(j)]
		}
	}
	for j := Many - 1; j >= 0; j-- {
		if mine.has(j) && k.Value.matches(x[j]) {
			found = uint64(mine.at(j))
		}
	}
	k.First.report(t, found)
}

// Replace is vector.Replace for elements of one unit.
type Replace[U Unit] struct {
	Dst, Src []U
	Old      Pattern[U]
	Value    U
}

//godpp:compile
func (k Replace[U]) run(t *device.Thread) {
	mine := shareOf(t, len(k.Src), Few)
	var x [Few]U
	for j := range Few {
		if mine.has(j) {
			x[j] = device.Global(t, k.Src).At(mine.at(j))
		}
	}
	for j := range Few {
		if k.Old.matches(x[j]) {
			x[j] = k.Value
		}
		if mine.has(j) {
			device.Global(t, k.Dst).Set(mine.at(j), x[j])
		}
	}
}

// MarkEqual flags the elements that match Value, which has a Pattern for each unit, or if Negated, the others.
type MarkEqual[U Unit] struct {
	Flags   []bool
	Src     []U
	Value   []Pattern[U]
	Negated bool
}

//godpp:compile
func (k MarkEqual[U]) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Flags) {
		equal := true
		for unit := 0; unit < len(k.Value) && equal; unit++ {
			equal = k.Value[unit].matches(k.Src[i*len(k.Value)+unit])
		}
		device.Global(t, k.Flags).Set(i, equal != k.Negated)
	}
}

// ReplaceFlagged copies Src to Dst, with the units of Value in place of each flagged element.
type ReplaceFlagged[U Unit] struct {
	Dst, Src, Value []U
	Flags           []bool
}

//godpp:compile
func (k ReplaceFlagged[U]) run(t *device.Thread) {
	if at := t.GlobalID(); at < len(k.Dst) {
		x := device.Global(t, k.Src).At(at)
		if i, unit := divide(at, len(k.Value)); k.Flags[i] {
			x = k.Value[unit]
		}
		device.Global(t, k.Dst).Set(at, x)
	}
}

// Fields are Count neighbouring numbers of one type in each of N elements, which are Stride numbers apart.
type Fields struct{ N, Count, Stride int }

// differences returns a bit for each of the thread's items whose fields differ between a and b.
func differences[T Real](f Fields, mine share, a, b []T) (differ uint32) {
	for field := range f.Count {
		var x, y [Some]T
		for j := range Some {
			if mine.has(j) {
				x[j], y[j] = a[mine.at(j)*f.Stride+field], b[mine.at(j)*f.Stride+field]
			}
		}
		for j := range Some {
			if x[j] != y[j] {
				differ |= 1 << j
			}
		}
	}
	return differ
}

// compare is differences, with code of its own for elements that are single numbers.
func compare[T Real](f Fields, mine share, a, b []T) uint32 {
	if f.Stride == 1 {
		return differences(Fields{f.N, 1, 1}, mine, a, b)
	}
	return differences(f, mine, a, b)
}

// Mismatch searches for an element whose fields differ between A and B.
type Mismatch[T Real] struct {
	First  Search
	A, B   []T
	Fields Fields
}

//godpp:compile
func (k Mismatch[T]) run(t *device.Thread) {
	mine, found := shareOf(t, k.Fields.N, Some), uint64(None)
	if k.First.isOver(t, mine) {
		return
	}
	differ := compare(k.Fields, mine, k.A, k.B)
	for j := Some - 1; j >= 0 && differ != 0; j-- {
		if differ>>j&1 != 0 {
			found = uint64(mine.at(j))
		}
	}
	k.First.report(t, found)
}

// MarkMismatches sets a bit for each element whose fields differ between A and B, and leaves the other bits.
type MarkMismatches[T Real] struct {
	Bits   []uint32
	A, B   []T
	Fields Fields
}

//godpp:compile
func (k MarkMismatches[T]) run(t *device.Thread) {
	mine := shareOf(t, k.Fields.N, Some)
	differ := compare(k.Fields, mine, k.A, k.B)
	var word uint32 // lane j keeps that of item j
	for j := range Some {
		if bits := t.Warp(device.FullMask).Ballot(differ>>j&1 != 0); t.Lane() == j {
			word = bits
		}
	}
	if word != 0 {
		device.AtomicOr(device.Global(t, k.Bits).Addr(mine.at(t.Lane())/32), word)
	}
}
