package kernel

import (
	"sync"

	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/kernel/callback"
)

// Func returns the operator that calls f, or runs its compiled loops.
func Func[T any](identity T, f func(a, b T) T) Operator[T] {
	return &funcOperator[T]{funcLoops: funcLoops[T]{identity, f}}
}

// FuncOf returns the function that an operator was made from, or nil if it is not one of Func's.
func FuncOf[T any](o Operator[T]) func(a, b T) T {
	if made, ok := o.(*funcOperator[T]); ok && !made.swapped {
		return made.f
	}
	return nil
}

// Swapped returns a callback operator with its operands the other way round. It is for scans alone.
func Swapped[T any](o Operator[T]) Operator[T] {
	f := FuncOf(o)
	if f == nil {
		f = o.Apply
	}
	swapped := &funcOperator[T]{funcLoops: funcLoops[T]{o.Identity(), func(a, b T) T { return f(b, a) }}, swapped: true}
	swapped.lookUp.Do(func() { swapped.loops, _ = callback.Loops[callback.OperatorLoops[T]](callback.Of(f)) })
	return swapped
}

type funcOperator[T any] struct {
	funcLoops[T]
	swapped bool // the loops are those of the function before it was swapped

	// The loops are found at first use. An operator in a package's variable is made before they are registered.
	lookUp      sync.Once
	loops       callback.OperatorLoops[T]
	interleaved callback.InterleavedLoops[T]
}

func (o *funcOperator[T]) isCompiled() bool {
	o.lookUp.Do(func() {
		f := callback.Of(o.f)
		o.loops, _ = callback.Loops[callback.OperatorLoops[T]](f)
		o.interleaved, _ = callback.Loops[callback.InterleavedLoops[T]](f)
	})
	return o.loops != nil
}

func (o *funcOperator[T]) Fold(src []T) T {
	switch {
	case len(src) < 2 || !o.isCompiled():
		return o.funcLoops.Fold(src)
	case o.swapped:
		unused := scratch.Borrow[T](nil, len(src)-1)
		defer unused.Return()
		return o.loops.ScanSwapped(unused.Data, src[1:], nil, src[0], nil)
	}
	return o.loops.Fold(src[0], src[1:])
}

func (o *funcOperator[T]) Aggregate(src []T) Carry[T] {
	return Carry[T]{Value: o.Fold(src), Valid: true}
}

func (o *funcOperator[T]) FoldRuns(dst, src []T, bounds []int32, ahead int) {
	if !o.isCompiled() {
		o.funcLoops.FoldRuns(dst, src, bounds, ahead)
		return
	}
	for i := range dst {
		dst[i] = o.Fold(src[bounds[i]:bounds[i+1]])
	}
}

func (o *funcOperator[T]) Accumulate(totals, residues []T, groups []int32, src []T) {
	if o.isCompiled() {
		o.loops.Accumulate(totals, groups, src)
	} else {
		o.funcLoops.Accumulate(totals, residues, groups, src)
	}
}

func (o *funcOperator[T]) Total(t ScanTile[T]) Carry[T] { return total[T](o, t) }

func (o *funcOperator[T]) Scan(t ScanTile[T], in Carry[T]) Carry[T] {
	if !o.isCompiled() {
		return o.funcLoops.Scan(t, in)
	}
	dst, src, heads, acc := t.start(in)
	var start *T
	if t.Exclusive && heads != nil {
		start = new(t.Init)
	}
	switch {
	case o.swapped:
		acc = o.loops.ScanSwapped(dst, src, heads, acc, start)
	case heads != nil:
		acc = o.loops.ScanSegments(dst, src, heads, acc, start)
	default:
		acc = o.loops.Scan(dst, src, acc)
	}
	if t.Exclusive {
		t.shiftRight(in.Value)
	}
	return Carry[T]{Value: acc, Valid: true}
}

// shiftRight turns the results through each element into those before it.
func (t ScanTile[T]) shiftRight(first T) {
	copy(t.Dst[1:len(t.Src)], t.Dst)
	t.Dst[0] = first
	for i, head := range t.Heads {
		if head {
			t.Dst[i] = t.Init
		}
	}
}

// An Interleaver scans a tile in two passes that each take four parts of it at once. With a
// short operator, that is quicker than one pass in which each result waits for the last.
type Interleaver[T any] interface {
	// Interleaves reports whether the operator has the loops for it.
	Interleaves() bool
	// ScanInterleaved is Scan(t, lookBack(Total(t))) for a tile of one segment.
	ScanInterleaved(t ScanTile[T], lookBack func(Carry[T]) Carry[T])
}

func (o *funcOperator[T]) Interleaves() bool { return o.isCompiled() && o.interleaved != nil }

func (o *funcOperator[T]) ScanInterleaved(t ScanTile[T], lookBack func(Carry[T]) Carry[T]) {
	// An odd length keeps the quarters from meeting in the same sets of the cache.
	length := len(t.Src)/4 - 9
	if length < 16 {
		o.Scan(t, lookBack(o.Total(t)))
		return
	}
	lead := len(t.Src) - 4*length
	copy(t.Dst[lead:], t.Src[lead:])
	var quarters [4][]T
	for i := range quarters {
		quarters[i] = t.Dst[lead+i*length:][:length]
	}
	totals := o.interleaved.Fold4(quarters)
	whole := o.Fold(t.Src[:lead])
	for _, total := range totals {
		whole = o.f(whole, total)
	}
	in := lookBack(Carry[T]{Value: whole, Valid: true})

	before := [4]T{o.Scan(ScanTile[T]{Dst: t.Dst[:lead], Src: t.Src[:lead]}, in).Value}
	for i, total := range totals[:3] {
		before[i+1] = o.f(before[i], total)
	}
	o.interleaved.Scan4(quarters, before)
	if t.Exclusive {
		t.shiftRight(in.Value)
	}
}
