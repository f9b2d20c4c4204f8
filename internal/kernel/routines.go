package kernel

import (
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

const vectorBytes = 32

// lanes returns how many elements of T a vector holds.
func lanes[T any]() int { return vectorBytes / raw.SizeOf[T]() }

// wholeVectors rounds n down to a multiple of lanes.
func wholeVectors[T any](n int) int { return n &^ (lanes[T]() - 1) }

// A scanRoutine scans whole vectors from a cursor, and returns the cursor after
// them. high, low and suspect are for float sums only; a streamed dst is aligned to a vector.
type scanRoutine[T any] func(dst, src []T, heads []bool, acc, high, low, init T, exclusive, stream bool, ahead int) (accOut, highOut, lowOut T, suspect bool)

// A filterRoutine packs the elements of src for which (lo <= x && x <= hi) == want, and returns their number.
type filterRoutine[T any] func(dst, src []T, lo, hi T, want bool, warm uintptr) int

// operatorRoutines is the assembly for one operator on one type.
type operatorRoutines[T any] struct {
	fold               func(src []T) T
	foldRuns           func(dst, src []T, bounds []int32, ahead int)
	scan, scanSegments scanRoutine[T]
}

// typeRoutines is the assembly for one type. All but dot take whole vectors.
type typeRoutines[T any] struct {
	operators       [MaxOp + 1]operatorRoutines[T] // by opcode
	dot             func(x, y []T) T
	axpy            func(y, x []T, a T)
	markChanges     func(flags []bool, keys []T)
	markRange       func(flags []bool, keys []T, lo, hi T, want bool)
	filter          filterRoutine[T]
	reverse, mirror func(dst, src []T) // unsigned only
	classify        func(ids []uint16, keys []T, cells []uint32, flip, least, greatest, cellShift, lastBucket uint64)
	scanTotal       func(src []T, acc T) T                                        // floats only
	compress        func(dst, src []T, flags []bool, want bool, warm uintptr) int // unsigned only
}

// routineSet is the assembly for one instruction set.
type routineSet struct {
	uint32  typeRoutines[uint32]
	uint64  typeRoutines[uint64]
	int32   typeRoutines[int32] // min and max only
	int64   typeRoutines[int64]
	float32 typeRoutines[float32]
	float64 typeRoutines[float64]

	positions   func(dst []int32, flags []bool, warm uintptr) int
	streamLines func(dst, src []byte)
	fence       func()

	packsExactly bool // compress and filter write nothing past their results
}

// assembly returns the routines of the active instruction set, or nil where only the portable code can run.
func assembly() *routineSet { return routineSets.Active() }

// Vectorized reports whether assembly is in use.
func Vectorized() bool { return assembly() != nil }

// routinesOf returns the assembly for T's underlying type, or nil. Signed
// integers share the unsigned routines, except where order matters.
func routinesOf[T any](ordered bool) *typeRoutines[T] {
	if assembly() == nil {
		return nil
	}
	switch kind := raw.KindOf[T](); {
	case kind == reflect.Float32:
		return raw.Pointer[typeRoutines[T]](&assembly().float32)
	case kind == reflect.Float64:
		return raw.Pointer[typeRoutines[T]](&assembly().float64)
	case kind == reflect.Int32 && ordered:
		return raw.Pointer[typeRoutines[T]](&assembly().int32)
	case kind == reflect.Int64 && ordered:
		return raw.Pointer[typeRoutines[T]](&assembly().int64)
	case kind == reflect.Int32 || kind == reflect.Uint32:
		return raw.Pointer[typeRoutines[T]](&assembly().uint32)
	case kind == reflect.Int64 || kind == reflect.Uint64:
		return raw.Pointer[typeRoutines[T]](&assembly().uint64)
	default:
		return nil
	}
}

// routinesFor returns the assembly for one operator on T, or nil.
func routinesFor[T any](code Opcode) *operatorRoutines[T] {
	if r := routinesOf[T](code != SumOp); r != nil {
		return &r.operators[code]
	}
	return nil
}

// scanVectors scans the whole vectors of t, and returns how many elements they hold.
func (r *operatorRoutines[T]) scanVectors(t *ScanTile[T], c *cursor[T]) int {
	n := wholeVectors[T](len(t.Src))
	routine := r.scan
	if t.Heads != nil {
		routine = r.scanSegments
	}
	stream := t.Stream && raw.Address(t.Dst)%vectorBytes == 0
	c.acc, c.high, c.low, c.suspect = routine(t.Dst[:n], t.Src[:n], t.Heads, c.acc, c.high, c.low, t.Init, t.Exclusive, stream, t.Ahead)
	return n
}

// A cursor is a scan's state between two vectors.
type cursor[T any] struct {
	acc T
	// A float sum keeps the carry into the tile apart from acc, as high+low,
	// until it meets a head.
	high, low T
	// suspect is set if a partial float sum in a tile with no heads overflowed, and may be if one was near that or not finite.
	suspect bool
}

// vectorized is an exact operator with assembly. Its twin finishes what does not fill a vector.
type vectorized[T any, Twin interface {
	Operator[T]
	opcode() Opcode
}] struct{ twin Twin }

func (o vectorized[T, Twin]) routines() *operatorRoutines[T] { return routinesFor[T](o.twin.opcode()) }

func (o vectorized[T, Twin]) Builtin() bool                      { return true }
func (o vectorized[T, Twin]) Identity() T                        { return o.twin.Identity() }
func (o vectorized[T, Twin]) Apply(a, b T) T                     { return o.twin.Apply(a, b) }
func (o vectorized[T, Twin]) Fold(src []T) T                     { return o.routines().fold(src) }
func (o vectorized[T, Twin]) Join(left, right Carry[T]) Carry[T] { return join[T](o, left, right) }
func (o vectorized[T, Twin]) Total(t ScanTile[T]) Carry[T]       { return total[T](o, t) }

func (o vectorized[T, Twin]) Aggregate(src []T) Carry[T] {
	return Carry[T]{Value: o.routines().fold(src), Valid: true}
}

func (o vectorized[T, Twin]) FoldRuns(dst, src []T, bounds []int32, ahead int) {
	o.routines().foldRuns(dst, src, bounds[:len(dst)+1], ahead)
}

func (o vectorized[T, Twin]) Accumulate(totals, residues []T, groups []int32, src []T) {
	o.twin.Accumulate(totals, residues, groups, src)
}

func (o vectorized[T, Twin]) Scan(t ScanTile[T], in Carry[T]) Carry[T] {
	c := cursor[T]{acc: in.Value}
	if !in.Valid {
		c.acc = o.Identity()
	}
	done := o.routines().scanVectors(&t, &c)
	out := Carry[T]{Value: c.acc, Valid: true}
	if done == len(t.Src) {
		return out
	}
	return o.twin.Scan(t.from(done), out)
}
