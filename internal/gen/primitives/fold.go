package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// The grouping of a fold. kernel's floatfold.go must agree.
const (
	wideFoldMin  = 512 // elements from which the input is read as four streams
	streams      = 4
	accumulators = 4
)

// A source is what a fold reads: one array, or the products of two.
type source struct {
	element
	x, y reg.Register // y is nil for one array
	warm reg.Register // if not nil, an array to prefetch at the same pace
}

func (s source) vector(index reg.Register, offset int) Op {
	x := s.at(s.x, index).Offset(offset)
	if s.y == nil {
		return x
	}
	v := load(x)
	s.multiply(load(s.at(s.y, index).Offset(offset)), v)
	return v
}

// masked reads only the lanes that mask selects.
func (s source) masked(index reg.Register, mask reg.VecVirtual) reg.VecVirtual {
	v := YMM()
	VMASKMOVPS(s.at(s.x, index), mask, v)
	if s.y != nil {
		y := YMM()
		VMASKMOVPS(s.at(s.y, index), mask, y)
		s.multiply(y, v)
	}
	return v
}

// foldRange returns the fold of [index, end) in lane 0. It changes index.
func foldRange(o operator, s source, index, end reg.Register) reg.VecVirtual {
	acc := load(o.neutral())
	count := emit.CopyOf(end)
	SUBQ(index, count)
	CMPQ(count, I32(wideFoldMin))
	JL(LabelRef("narrow"))
	foldStreams(o, s, index, count, acc)

	Label("narrow")
	limit := GP64()
	LEAQ(Mem{Base: end, Disp: -o.lanes()}, limit)
	emit.Loop("vectors", index, limit, o.lanes(), func() {
		if s.warm != nil {
			PREFETCHT1(o.at(s.warm, index))
		}
		o.applyTo(acc, s.vector(index, 0), acc)
	})

	Comment("The last vector, which may be partial or empty.")
	window := GP64()
	LEAQ(emit.Dwords("firstLanes", 16, func(i int) int { return i/8 - 1 }), window)
	missing := emit.CopyOf(index)
	SUBQ(limit, missing)
	mask := load(o.at(window, missing))
	last := load(o.neutral())
	VBLENDVPS(mask, s.masked(index, mask), last, last)
	o.applyTo(acc, last, acc)

	foldLanes(o, acc)
	return acc
}

// foldLanes leaves the fold of acc's lanes in lane 0.
func foldLanes(o operator, acc reg.VecVirtual) {
	upper := YMM()
	VPERM2I128(U8(1), acc, acc, upper)
	o.applyTo(acc, upper, acc)
	for bytes := 8; bytes >= o.size; bytes /= 2 {
		VPSRLDQ(U8(bytes), acc, upper)
		o.applyTo(acc, upper, acc)
	}
}

// foldStreams folds most of count elements into acc, reading four parts of
// them side by side, which draws about a third more from memory than one.
func foldStreams(o operator, s source, index reg.Register, count reg.GPVirtual, acc reg.VecVirtual) {
	step := accumulators * o.lanes()
	SHRQ(U8(2), count)
	ANDQ(I32(-step), count)
	cursors := []reg.Register{index}
	for range streams - 1 {
		next := emit.CopyOf(cursors[len(cursors)-1])
		ADDQ(count, next)
		cursors = append(cursors, next)
	}
	sums := []reg.VecVirtual{acc}
	for range accumulators - 1 {
		sums = append(sums, load(acc))
	}
	emit.Loop("streams", index, emit.CopyOf(cursors[1]), step, func() {
		for i, sum := range sums {
			pair := func(k int) reg.VecVirtual {
				return o.apply(inRegister(s.vector(cursors[k], i*vectorBytes)), s.vector(cursors[k+1], i*vectorBytes))
			}
			o.applyTo(sum, o.apply(pair(0), pair(2)), sum)
		}
		for _, cursor := range cursors[1:] {
			ADDQ(I32(step), cursor)
		}
	})
	MOVQ(cursors[streams-1], index)
	o.applyTo(o.apply(sums[0], sums[1]), o.apply(sums[2], sums[3]), acc)
}

func fold(o operator) {
	function("fold"+o.op, o.element, "func(src []%[1]s) %[1]s")
	acc := foldRange(o, source{element: o.element, x: emit.Base("src")}, emit.Zero(), emit.Length("src"))
	o.storeFirstLane(acc, emit.Address(ReturnIndex(0)))
	emit.Finish()
}

func dot(e element) {
	function("dot", e, "func(x, y []%[1]s) %[1]s")
	acc := foldRange(operator{e, "Sum"}, source{element: e, x: emit.Base("x"), y: emit.Base("y")}, emit.Zero(), emit.Length("x"))
	e.storeFirstLane(acc, emit.Address(ReturnIndex(0)))
	emit.Finish()
}

func foldRuns(o operator) {
	function("foldRuns"+o.op, o.element, "func(dst, src []%[1]s, bounds []int32, ahead int)")
	dst, bounds, run := emit.Base("dst"), emit.Base("bounds"), emit.Zero()
	s := source{element: o.element, x: emit.Base("src"), warm: Load(Param("ahead"), GP64())}
	LEAQ(o.at(s.x, s.warm), s.warm)
	emit.Loop("runs", run, emit.Length("dst"), 1, func() {
		bound := Mem{Base: bounds, Index: run, Scale: 4}
		index, end := GP64(), GP64()
		MOVLQSX(bound, index)
		MOVLQSX(bound.Offset(4), end)
		acc := foldRange(o, s, index, end)
		if o.isFloatSum() {
			Comment("An empty run sums to +0, not -0.")
			keep, mask := emit.Zero(), YMM()
			CMPL(bound, end.As32())
			SBBQ(keep, keep)
			VMOVQ(keep, mask.AsX())
			VPAND(mask, acc, acc)
		}
		o.storeFirstLane(acc, o.at(dst, run))
	})
	emit.Finish()
}

func axpy(e element) {
	function("axpy", e, "func(y, x []%[1]s, a %[1]s)")
	y, x, a, index := emit.Base("y"), emit.Base("x"), e.broadcast("a"), emit.Zero()
	emit.Loop("vectors", index, emit.Length("x"), e.lanes(), func() {
		v := load(e.at(x, index))
		e.multiply(a, v)
		VMOVDQU(operator{e, "Sum"}.apply(v, e.at(y, index)), e.at(y, index))
	})
	emit.Finish()
}
