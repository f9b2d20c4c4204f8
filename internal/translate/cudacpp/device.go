package cudacpp

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

const (
	devicePackage = source.Module + "/device"
	halfPackage   = devicePackage + "/half"
	opPackage     = source.Module + "/op"
)

// kernelTypes are those that only go1_device.cuh has, and that can be neither nil nor compared there.
var kernelTypes = map[string]string{
	"*" + devicePackage + ".Thread": "go::device::Thread",
	"*" + devicePackage + ".Block":  "go::device::ThreadBlock",
	devicePackage + ".Scope":        "go::device::Scope",
	devicePackage + ".Lanes":        "go::device::Lanes",
	opPackage + ".Op":               "go::op::Op",
}

// fullName returns the import path and name of a named type or a pointer to one, or "".
func fullName(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + fullName(t.Elem())
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil {
			return pkg.Path() + "." + t.Obj().Name()
		}
	}
	return ""
}

func isThread(t types.Type) bool { return fullName(t) == "*"+devicePackage+".Thread" }

// libraryType returns the C++ for one of godpp's types that is not translated field by field, or "".
func (f *function) libraryType(t types.Type) string {
	switch name := fullName(t); {
	case kernelTypes[name] != "":
		if !f.isKernel {
			f.refuse("a value of type %s outside a kernel", typeString(t))
		}
		return kernelTypes[name]
	case name == devicePackage+".Array" || name == devicePackage+".Constant":
		return f.cType(sliceIn(t))
	case strings.HasPrefix(name, devicePackage+".") && name != devicePackage+".Dim":
		f.refuse("a value of type %s", typeString(t))
	}
	return ""
}

// sliceIn returns the slice type that a device.Array or a device.Constant is on a GPU.
func sliceIn(t types.Type) types.Type {
	return types.NewSlice(types.Unalias(t).(*types.Named).TypeArgs().At(0))
}

func init() {
	thread, block, lanes := "(*"+devicePackage+".Thread)", "(*"+devicePackage+".Block)", "("+devicePackage+".Lanes)"
	query, waits := intrinsic{translate: (*function).method}, intrinsic{translate: (*function).method, hasEffect: true}
	addIntrinsics(thread, "Block BlockDim BlockIdx GlobalID GlobalIdx GridDim GridSize ID Lane ThreadIdx Warp WarpID", query)
	addIntrinsics(block, "BlockDim BlockIdx GridDim ID Range Size", query)
	addIntrinsics(lanes, "Index Rank Size Thread", query)
	addIntrinsics(thread, "Sync SyncAll SyncAny SyncCount Yield", waits)
	addIntrinsics(lanes, "All Any Ballot Sync", waits)
	addIntrinsics(thread, "Tile", intrinsic{translate: (*function).tile})
	addIntrinsics(lanes, "Tile", intrinsic{translate: (*function).tile})
	addIntrinsics(thread, "GridStride", intrinsic{translate: func(f *function, _ *ast.CallExpr, _ source.Callee) string {
		f.refuse("a call of GridStride outside a range clause")
		return ""
	}})

	together := intrinsic{translate: (*function).collective, hasEffect: true}
	addIntrinsics(devicePackage, "MatchAll MatchAny Shuffle ShuffleDown ShuffleUp ShuffleXor", together)
	addIntrinsics(devicePackage+"/collective", `BlockExclusiveScan BlockInclusiveScan BlockReduce BlockSort BlockSortPairs
		WarpExclusiveScan WarpInclusiveScan WarpReduce WarpSort WarpSortPairs`, together)
	addIntrinsics(devicePackage+"/collective", "BlockHistogram WarpHistogram", intrinsic{
		translate: (*function).histogram, hasEffect: true,
		trace: func(f *frame, e *ast.CallExpr, args [][]*cell) []*cell { return f.atomicUpdate(e, args[1:]) },
	})
	addIntrinsics(opPackage, "And Max Min Or Prod Sum Xor", intrinsic{translate: func(f *function, e *ast.CallExpr, c source.Callee) string {
		return f.cType(f.TypeOf(e)) + "::" + c.Object.Name()
	}})

	array := "(" + devicePackage + ".Array[T])"
	addIntrinsics("("+devicePackage+".Constant[T])", "At Len", intrinsic{translate: (*function).arrayMethod})
	addIntrinsics(array, "Len", intrinsic{translate: (*function).arrayMethod})
	addIntrinsics(array, "At", intrinsic{translate: (*function).arrayMethod, trace: func(_ *frame, _ *ast.CallExpr, args [][]*cell) []*cell { return targetsOf(args[0]) }})
	addIntrinsics(array, "Addr Slice", intrinsic{translate: (*function).arrayMethod, trace: func(_ *frame, _ *ast.CallExpr, args [][]*cell) []*cell { return args[0] }})
	addIntrinsics(array, "Set", intrinsic{translate: (*function).arrayMethod, hasEffect: true, trace: func(f *frame, e *ast.CallExpr, args [][]*cell) []*cell {
		f.assign(e, targetsOf(args[0]), args[2])
		return nil
	}})
	addIntrinsics(devicePackage, "Global", intrinsic{
		translate: func(f *function, e *ast.CallExpr, c source.Callee) string { return f.arguments(e, c)[1].text },
		trace:     func(_ *frame, _ *ast.CallExpr, args [][]*cell) []*cell { return args[1] },
	})
	addIntrinsics(devicePackage, "Shared", intrinsic{translate: (*function).shared, trace: func(f *frame, e *ast.CallExpr, _ [][]*cell) []*cell {
		memory := f.cell(e)
		memory.depth = 0
		return pointerTo(memory)
	}})
}

// invalidIf ends the launch with an error, as the virtual device does for a bad argument.
func (f *function) invalidIf(e *ast.CallExpr, message, condition string, operands ...string) {
	f.check(e.Lparen, registry.Site{Kind: registry.Invalid, Text: message}, "panics", append([]string{condition}, operands...)...)
}

// checkedArguments is arguments, with a check of any that is a device.Lanes or an op.Op.
func (f *function) checkedArguments(e *ast.CallExpr, c source.Callee) []string {
	args := f.arguments(e, c)
	for i, arg := range args {
		switch fullName(arg.typ) {
		case devicePackage + ".Lanes":
			args[i].text = f.once(arg.typ, arg.text)
			f.invalidIf(e, "the mask of "+c.Object.Name()+" leaves out the caller's own lane", "!"+member(args[i].text, "hasCaller"))
		case opPackage + ".Op":
			if !is(c.TypeArgs[0], types.IsNumeric) {
				f.refuse("an operator on values of type %s", typeString(c.TypeArgs[0]))
			}
			f.invalidIf(e, c.Object.Name()+" is given the zero Op", infix(arg.text, "==", "go::op::Op::zero"))
		}
	}
	return texts(args)
}

// method calls the C++ method of the same name.
func (f *function) method(e *ast.CallExpr, c source.Callee) string {
	var args []string
	if intrinsics[c.Name].hasEffect {
		args = f.checkedArguments(e, c)
	} else {
		args = texts(f.arguments(e, c))
	}
	return call(member(args[0], c.Object.Name()), args[1:]...)
}

func (f *function) tile(e *ast.CallExpr, c source.Callee) string {
	args := f.arguments(e, c)
	lanes, size := args[0].text, f.operand(args[1], nil)
	if isThread(args[0].typ) {
		lanes = call(member(lanes, "Warp"), "~0u")
	}
	lanes = f.once(f.TypeOf(e), lanes)
	f.invalidIf(e, "the size of a tile is %a, not a power of two from 1 to %b", "!"+call(member(lanes, "canTile"), size), size, member(lanes, "size"))
	return call(member(lanes, "Tile"), size)
}

// collective translates a function through which threads exchange values.
func (f *function) collective(e *ast.CallExpr, c source.Callee) string {
	for _, t := range c.TypeArgs {
		if !isPlain(t) || strings.HasPrefix(c.Object.Name(), "Match") && !hasNoGaps(t) {
			f.refuse("a call of %s on values of type %s", c.Object.Name(), typeString(t))
		}
	}
	return call(preludeName(c), f.checkedArguments(e, c)...)
}

// hasNoGaps reports whether every byte of a plain type takes part in a comparison.
func hasNoGaps(t types.Type) bool {
	switch under := t.Underlying().(type) {
	case *types.Array:
		return under.Len() > 0 && hasNoGaps(under.Elem())
	case *types.Struct:
		var bytes int64
		for field := range under.Fields() {
			if field.Name() != "_" && hasNoGaps(field.Type()) {
				bytes += sizes.Sizeof(field.Type())
			}
		}
		return bytes > 0 && bytes == sizes.Sizeof(t)
	}
	return true
}

func (f *function) histogram(e *ast.CallExpr, c source.Callee) string {
	if sizes.Sizeof(c.TypeArgs[0]) < 4 {
		f.refuse("a histogram with counts of type %s", typeString(c.TypeArgs[0]))
	}
	return f.collective(e, c)
}

// arrayMethod translates a method of device.Array or device.Constant.
func (f *function) arrayMethod(e *ast.CallExpr, c source.Callee) string {
	args := f.arguments(e, c)
	array := value{text: args[0].text, typ: sliceIn(args[0].typ)}
	switch c.Object.Name() {
	case "Slice":
		return array.text
	case "Len":
		return lengthOf(array).text
	}
	array.text = f.operand(array, nil)
	element := f.element(array, args[1], e.Lparen, nil)
	switch c.Object.Name() {
	case "Addr":
		return addressOf(element)
	case "Set":
		return element + " = " + args[2].text
	}
	return element
}

// A sharedArray is a call of device.Shared whose slot and length are constants.
type sharedArray struct {
	slot, n int64
	element int // an index into sharedMemory.types
	offset  int64
}

// sharedMemory is what a kernel asks for through device.Shared.
type sharedMemory struct {
	types  []types.Type
	arrays []sharedArray
	bytes  int64 // of those arrays
}

const (
	maxSlots       = 256      // device.MaxSharedSlots
	slotTableBytes = 2064     // of go::device::Slots
	maxSharedArray = 1 << 22  // far more bytes than any card has
	variableRoom   = 48 << 10 // for the arrays whose slot or length is not a constant
)

// sharedBytes returns the shared memory that a block needs.
func (u *unit) sharedBytes() int {
	if u.assumed.variableShared {
		return int(slotTableBytes + variableRoom + u.sharedMemory.bytes)
	}
	return int(u.sharedMemory.bytes)
}

func (f *function) shared(e *ast.CallExpr, c source.Callee) string {
	t, m := c.TypeArgs[0], &f.sharedMemory
	if f.cType(f.TypeOf(e)); !isPlain(t) {
		f.refuse("a shared array of %s", typeString(t))
	}
	same := func(known types.Type) bool { return types.Identical(known, t) }
	if !slices.ContainsFunc(m.types, same) {
		m.types = append(m.types, t)
	}
	args, element := f.arguments(e, c), slices.IndexFunc(m.types, same)
	offset, placed := m.place(args[1].constant, args[2].constant, element)
	f.found.variableShared, f.found.sharedBytes = f.found.variableShared || !placed, m.bytes
	if !f.assumed.variableShared {
		return call("go::device::sharedAt<"+f.cType(t)+">", fmt.Sprint(offset), args[2].text)
	}
	slot, n, room := f.operand(args[1], nil), f.operand(args[2], nil), fmt.Sprint(variableRoom+f.assumed.sharedBytes)
	array := f.temp(f.TypeOf(e), call("go::device::sharedSlot<"+f.cType(t)+">", slot, n, fmt.Sprint(element+1), room))
	f.invalidIf(e, "slot %a cannot have %b elements: it is out of range, has another type or length, or is past the "+room+" bytes of shared memory",
		member(array, "data")+" == nullptr", slot, n)
	return array
}

// place returns the offset of an array, unless that must be left until the kernel runs.
func (m *sharedMemory) place(slot, n constant.Value, element int) (offset int64, placed bool) {
	if slot == nil || n == nil {
		return 0, false
	}
	a, size := sharedArray{element: element, offset: m.bytes}, sizes.Sizeof(m.types[element])
	a.slot, _ = constant.Int64Val(slot)
	a.n, _ = constant.Int64Val(n)
	if a.slot < 0 || a.slot >= maxSlots || a.n < 0 || a.n > maxSharedArray/size {
		return 0, false
	}
	if i := slices.IndexFunc(m.arrays, func(known sharedArray) bool { return known.slot == a.slot }); i >= 0 {
		a.offset = m.arrays[i].offset
		return a.offset, a == m.arrays[i]
	}
	m.arrays, m.bytes = append(m.arrays, a), m.bytes+(a.n*size+15)/16*16
	return a.offset, true
}

// gridStride emits a range over t.GridStride(n), and reports whether s is one.
func (f *function) gridStride(s *ast.RangeStmt, t *target) bool {
	e, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok {
		return false
	}
	c, _ := f.Callee(e)
	if c.Name != "(*"+devicePackage+".Thread).GridStride" {
		return false
	}
	f.hoistOperands(e)
	args := f.arguments(e, c)
	n, i := f.temp(intType, call("go::max", args[1].text, "0LL")), f.newName("index")
	// Unsigned, so that the step past the largest int does not wrap.
	head := fmt.Sprintf("for (u64 %s = %s; %[1]s < u64(%[3]s); %[1]s += %[4]s)", i, member(args[0].text, "GlobalID()"), n, member(args[0].text, "GridSize()"))
	f.braces(head, f.scope(func() {
		f.hoist(s.Key)
		f.store([]ast.Expr{s.Key}, func() []value { return []value{{text: call("i64", i), typ: intType}} })
		f.loopBody(s.Body, t)
	}))
	return true
}
