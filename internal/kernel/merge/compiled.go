package merge

import (
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
)

// OrderOf returns the order of a comparator, which runs its compiled loops if it has them.
func OrderOf[T any](cmp func(a, b T) int) Picker[T] {
	if loops, has := callback.Loops[callback.OrderLoops[T]](callback.Of(cmp)); has {
		return &compiled[T]{cmp, loops}
	}
	return Func[T](cmp)
}

// Comparator returns the function that an order was made from, or nil for a built-in one.
func Comparator[T any](o Order[T]) (cmp func(a, b T) int, isCallback bool) {
	if made, ok := o.(interface{ comparator() func(a, b T) int }); ok {
		return made.comparator(), true
	}
	return nil, false
}

func (f Func[T]) comparator() func(a, b T) int { return f }

type compiled[T any] struct {
	Func[T]
	loops callback.OrderLoops[T]
}

func (c *compiled[T]) SortedPrefix(xs []T) int { return c.loops.SortedPrefix(xs) }

func (c *compiled[T]) Insert(dst, src []T) { c.loops.Insert(dst, src) }

// Merge works from both ends at once without branching, as mergeScalars does.
func (c *compiled[T]) Merge(dst, a, b []T) {
	if len(dst) >= concatenateMin && concatenate[T](c, dst, a, b) {
		return
	}
	for len(a) > 0 && len(b) > 0 {
		steps := min(len(a), len(b))
		fromA, lastA := c.loops.MergeEnds(dst[:len(a)+len(b)], a, b, steps)
		fromB, lastB := steps-fromA, len(a)+len(b)-2-steps-lastA
		if fromA > lastA+1 || fromB > lastB+1 { // the ends took the same element: the order is not consistent
			c.Func.Merge(dst, a, b)
			return
		}
		dst, a, b = dst[steps:len(a)+len(b)-steps], a[fromA:lastA+1], b[fromB:lastB+1]
	}
	copy(dst[copy(dst, a):], b)
}

func (c *compiled[T]) PickSet(picks []int32, a, b []T, rule Rule) (n int) {
	i, j := 0, 0
	for _, sign := range picks[:c.loops.Walk(picks, a, b, 1)] {
		less, greater := kernel.Bit(sign < 0), kernel.Bit(sign > 0)
		picks[n] = int32(i + (len(a)+j-i)&-greater)
		n += int(rule) >> ((less + 2*greater) & 3) & 1
		i, j = i+1-greater, j+1-less
	}
	return pickRest(picks, n, i, j, len(a), len(b), rule)
}

func (c *compiled[T]) PickMerge(picks []int32, a, b []T) {
	i, j := 0, 0
	for _, sign := range picks[:c.loops.Walk(picks, b, a, 0)] {
		takeB := kernel.Bit(sign < 0)
		picks[i+j] = int32(i + (len(a)+j-i)&-takeB)
		i, j = i+1-takeB, j+takeB
	}
	pickRest(picks, i+j, i, j, len(a), len(b), OnlyA|OnlyB)
}

// A Row is a key beside its value.
type Row[K, V any] struct {
	Val V
	Key K
}

// RowOrderOf returns the order of rows whose keys are in that of cmp.
func RowOrderOf[K, V any](cmp func(a, b K) int) Order[Row[K, V]] {
	plain := Func[Row[K, V]](func(a, b Row[K, V]) int { return cmp(a.Key, b.Key) })
	if keys, ok := OrderOf(cmp).(*compiled[K]); ok {
		return &compiledRows[K, V]{plain, keys}
	}
	return plain
}

// compiledRows merges by copying the keys out, since the compiled loops take nothing else.
type compiledRows[K, V any] struct {
	Func[Row[K, V]]
	keys *compiled[K]
}

func (c *compiledRows[K, V]) Merge(dst, a, b []Row[K, V]) {
	if len(dst) < concatenateMin {
		c.Func.Merge(dst, a, b)
		return
	}
	if concatenate(c, dst, a, b) {
		return
	}
	keys, signs := scratch.Borrow[K](nil, len(a)+len(b)), scratch.Borrow[int32](nil, len(a)+len(b))
	defer keys.Return()
	defer signs.Return()
	aKeys, bKeys := keys.Data[:len(a)], keys.Data[len(a):]
	for i := range a {
		aKeys[i] = a[i].Key
	}
	for j := range b {
		bKeys[j] = b[j].Key
	}
	i, j := 0, 0
	for _, sign := range signs.Data[:c.keys.loops.Walk(signs.Data, bKeys, aKeys, 0)] {
		takeB := kernel.Bit(sign < 0)
		dst[i+j] = *[2]*Row[K, V]{&a[i], &b[j]}[takeB]
		i, j = i+1-takeB, j+takeB
	}
	copy(dst[i+j+copy(dst[i+j:], a[i:]):], b[j:])
}
