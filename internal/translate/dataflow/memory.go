package dataflow

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

type (
	// A value is the leaves of a struct or array in order, or just one leaf.
	value []leaf

	// A leaf is a *Node, a *place that a pointer points at, a path, or unknown.
	leaf any
	// A path is the Go expression for a slice or pointer in the receiver.
	path string
	// An unknown may be copied. It says what to refuse if it is used.
	unknown string
)

// A cell holds one leaf.
type cell struct {
	id      int
	initial leaf
	fixed   bool    // it lies outside the function, and is the same for every element
	stream  *Stream // whose element it is part of
	written *cell   // for a stream's, a bool
}

// A place is a variable or an element, or a part of one.
type place struct {
	typ   types.Type
	cells []*cell
}

// A field says where in a type a leaf is.
type field struct {
	typ      types.Type
	selector string // such as ".corners[1].x"
	offset   int
	hidden   bool // from generated code
}

var sizes = types.SizesFor("gc", "amd64")

// laneType returns the type of a bool or a real number.
func laneType(t types.Type) (Type, bool) {
	basic, ok := types.Default(t).Underlying().(*types.Basic)
	if !ok {
		return Type{}, false
	}
	for kind, info := range slices.Backward([]types.BasicInfo{Bool: types.IsBoolean, Signed: types.IsInteger, Unsigned: types.IsUnsigned, Float: types.IsFloat}) {
		if basic.Info()&info != 0 {
			return Type{Kind(kind), int(sizes.Sizeof(basic))}, true
		}
	}
	return Type{}, false
}

func isShort(t *types.Array) bool {
	return t.Len() <= maxLeaves && int(t.Len())*leafCount(t.Elem()) <= maxLeaves
}

func leafCount(t types.Type) int { return len(leafTypes(t)) }

// leafTypes takes structs and short arrays apart.
func leafTypes(t types.Type) (leaves []types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			leaves = append(leaves, leafTypes(f.Type())...)
		}
		return leaves
	case *types.Array:
		if isShort(u) {
			return slices.Repeat(leafTypes(u.Elem()), int(u.Len()))
		}
	}
	return []types.Type{t}
}

// leavesOf is leafTypes for a type that lies in memory, as the package pkg sees it.
func leavesOf(t types.Type, pkg *types.Package) (leaves []field) {
	add := func(part types.Type, selector string, offset int64, hidden bool) {
		for _, f := range leavesOf(part, pkg) {
			leaves = append(leaves, field{f.typ, selector + f.selector, int(offset) + f.offset, hidden || f.hidden})
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		fields := slices.Collect(u.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			f := fields[i]
			add(f.Type(), "."+f.Name(), offset, f.Name() == "_" || !f.Exported() && f.Pkg() != pkg)
		}
		return leaves
	case *types.Array:
		if isShort(u) {
			for i := range u.Len() {
				add(u.Elem(), fmt.Sprintf("[%d]", i), i*sizes.Sizeof(u.Elem()), false)
			}
			return leaves
		}
	}
	return []field{{typ: t}}
}

func (l *lowering) newCell(initial leaf) *cell {
	l.cells = append(l.cells, &cell{id: len(l.cells), initial: initial})
	return l.cells[len(l.cells)-1]
}

// variable returns a new place that holds the zero value.
func (l *lowering) variable(t types.Type) place {
	p := place{typ: t}
	for _, part := range leafTypes(t) {
		c := l.newCell(nil)
		if lane, ok := laneType(part); ok {
			l.now.set(c, l.Const(lane, 0))
		} else {
			l.now.set(c, unknown(describe(part)))
		}
		p.cells = append(p.cells, c)
	}
	return p
}

// fixed returns the place that a Go expression names, in the receiver or behind it.
func (l *lowering) fixed(expression string, t types.Type) place {
	p := place{typ: t}
	for _, f := range leavesOf(t, l.pkg) {
		c := l.newCell(unknown(describe(f.typ)))
		switch f.typ.Underlying().(type) {
		case *types.Slice, *types.Pointer:
			c.initial = path(expression + f.selector)
		}
		if lane, ok := laneType(f.typ); ok {
			c.initial = l.node(Operation{Op: Input, Type: lane, Path: expression + f.selector})
		}
		if f.hidden {
			c.initial = unknown("an unexported field of another package, in the receiver")
		}
		c.fixed, p.cells = true, append(p.cells, c)
	}
	return p
}

// guarded is fixed for a place that exists only if the guard holds.
func (l *lowering) guarded(guard Guard, expression string, t types.Type) place {
	if !slices.Contains(l.Guards, guard) {
		l.Guards, l.outside[expression] = append(l.Guards, guard), l.fixed(expression, t)
	}
	return l.outside[expression]
}

// stream returns the loop's stream that starts where s does, which is s if there is none yet.
func (l *lowering) stream(at ast.Node, s *Stream, element types.Type) *Stream {
	for _, known := range l.Streams {
		if known.Row == s.Row && known.shift == s.shift {
			return known
		}
	}
	if s.Size = int(sizes.Sizeof(element)); s.Size > maxElementSize || s.Size <= 0 {
		l.refuse(at, "an element of %d bytes, where 1 to %d are possible", s.Size, maxElementSize)
	}
	s.element.typ = element
	for _, f := range leavesOf(element, l.pkg) {
		c := l.newCell(unknown(describe(f.typ)))
		if lane, ok := laneType(f.typ); ok {
			c.initial = l.node(Operation{Op: Load, Type: lane, Stream: s, Bits: uint64(f.offset)})
		}
		c.stream, c.written = s, l.newCell(l.truth(false))
		s.element.cells = append(s.element.cells, c)
	}
	l.Streams = append(l.Streams, s)
	return s
}

func (l *lowering) load(p place) (v value) {
	if l.reads == nil {
		l.reads = map[*cell]leaf{}
	}
	for _, c := range p.cells {
		if c.stream != nil && l.stored {
			c.stream.readLate = true
		}
		l.reads[c] = l.now.get(c)
		v = append(v, l.now.get(c))
	}
	return v
}

func (l *lowering) store(at ast.Node, p place, v value) {
	if types.IsInterface(p.typ) {
		l.refuse(at, "an interface")
	}
	for i, c := range p.cells {
		switch {
		case c.fixed:
			l.refuse(at, "a store to memory that all elements share")
		case c.stream != nil && l.form != Each:
			l.refuse(at, "a store to a slice, in a function with a result")
		case c.stream != nil:
			l.now.set(c.written, l.truth(true))
			l.stored, c.stream.storedAt, c.stream.storedIn = true, at, l.Func
		}
		l.now.set(c, v[i])
	}
}

// holding returns a new variable with a value.
func (l *lowering) holding(at ast.Node, t types.Type, v value) place {
	p := l.variable(t)
	l.store(at, p, v)
	return p
}

// unusable refuses a leaf that is not what an operation needs.
func (l *lowering) unusable(at ast.Node, x leaf) {
	if construct, ok := x.(unknown); ok {
		l.refuse(at, "%s", construct)
	}
	l.refuse(at, "an operation on a slice or pointer")
}

// follow returns what p points at if it holds a pointer, and otherwise p.
func (l *lowering) follow(at ast.Node, p place) place {
	pointer, ok := p.typ.Underlying().(*types.Pointer)
	if !ok {
		return p
	}
	switch to := l.load(p)[0].(type) {
	case *place:
		return place{pointer.Elem(), to.cells}
	case path:
		expression := string(to)
		if _, selects := pointer.Elem().Underlying().(*types.Struct); !selects {
			expression = "(*" + expression + ")"
		}
		return l.guarded(Guard{Path: string(to)}, expression, pointer.Elem())
	default:
		l.unusable(at, to)
		return p
	}
}

// member returns the field of p that a list of indices leads to.
func (l *lowering) member(at ast.Node, p place, indices []int) place {
	for _, index := range indices {
		p = l.follow(at, p)
		fields, cells := p.typ.Underlying().(*types.Struct), p.cells
		for i := range index {
			cells = cells[leafCount(fields.Field(i).Type()):]
		}
		t := fields.Field(index).Type()
		p = place{t, cells[:leafCount(t)]}
	}
	return p
}

// item returns an element of the array in p.
func (l *lowering) item(at ast.Node, p place, index *Node) place {
	array := p.typ.Underlying().(*types.Array)
	switch {
	case !isShort(array):
		l.refuse(at, "an array of more than %d numbers", maxLeaves)
	case index.Op != Const:
		l.refuse(at, "an array index that is not constant")
	case uint64(index.extended()) >= uint64(array.Len()):
		l.refuse(at, "an index out of range")
	}
	n := leafCount(array.Elem())
	return place{array.Elem(), p.cells[int(index.Bits)*n:][:n]}
}

// place evaluates an expression as far as its address. One that has none gets a new variable.
func (l *lowering) place(e ast.Expr) place {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		p, local := l.variables[l.Info.ObjectOf(e)]
		if !local {
			l.refuse(e, "%s, which is no local variable or constant", e.Name)
		}
		return p
	case *ast.StarExpr:
		return l.follow(e, l.place(e.X))
	case *ast.SelectorExpr:
		selection := l.Info.Selections[e]
		if selection == nil || selection.Kind() != types.FieldVal {
			l.refuse(e, "%s, which is no field or constant", types.ExprString(e))
		}
		return l.member(e, l.place(e.X), selection.Index())
	case *ast.IndexExpr:
		p := l.follow(e, l.place(e.X))
		switch t := p.typ.Underlying().(type) {
		case *types.Array:
			return l.item(e, p, l.count(e.Index))
		case *types.Slice:
			return l.element(e, l.slice(e, l.load(p)), t.Elem())
		}
		l.refuse(e, "an index into %s", describe(p.typ))
	}
	return l.holding(e, l.TypeOf(e), l.value(e))
}

func (l *lowering) slice(at ast.Node, v value) string {
	expression, ok := v[0].(path)
	if !ok {
		l.unusable(at, v[0])
	}
	return string(expression)
}
