package cudacpp

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/godpp/godpp/internal/translate/source"
)

// A cell stands for a variable or a part of one, or for memory from outside the function.
// An array and all its elements are one cell.
type cell struct {
	*object
	fields  map[int]*cell
	targets []*cell // what a pointer or slice in the cell may refer to
}

// An object is what the cells of one variable have in common.
type object struct {
	name string
	// depth counts the blocks and calls around it, so a deeper object dies sooner. Outside memory has 0.
	depth int
	// reach is the depth of the deepest object that it may point to. That is its own depth, except
	// for a loop's variable, which dies with each iteration but hands its value on to the next.
	reach    int
	readOnly bool
	written  bool
}

func newCell(name string, depth int) *cell {
	return &cell{object: &object{name: name, depth: depth, reach: depth}}
}

func (c *cell) field(i int) *cell {
	if c.fields == nil {
		c.fields = map[int]*cell{}
	}
	if c.fields[i] == nil {
		c.fields[i] = &cell{object: c.object}
	}
	return c.fields[i]
}

func pointerTo(targets ...*cell) []*cell { return []*cell{{object: &object{}, targets: targets}} }

func targetsOf(cells []*cell) (targets []*cell) {
	for _, c := range cells {
		for _, target := range c.targets {
			if !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// tracePointers finds what each pointer and slice of a translated function may refer to, and so
// which of the caller's memory it may write. It refuses a pointer that may outlive its variable,
// since a GPU has no heap to move that to. It ignores the order of statements, and tells each
// call of a helper from the others.
func tracePointers(f *source.Func) (writes []string, writesParam bool) {
	var args [][]*cell
	var held, passed []*cell
	if t := f.ReceiverType(); t != nil {
		receiver := newCell("", 0)
		receiver.readOnly = true
		held = addSlices(receiver, pointee(t), "")
		if args = append(args, []*cell{receiver}); isPointer(t) {
			args[0] = pointerTo(receiver)
		}
	}
	for range f.Signature().Params().Len() {
		passed = append(passed, newCell("", 0))
		args = append(args, pointerTo(passed[len(passed)-1]))
	}
	root := newFrame(f, new(true))
	for *root.grew {
		*root.grew = false
		root.run(args, 0)
	}
	for _, c := range held {
		if c.written {
			writes = append(writes, c.name)
		}
	}
	return writes, slices.ContainsFunc(passed, func(c *cell) bool { return c.written })
}

// addSlices gives each slice in c its own outside memory, which is named by its path.
func addSlices(c *cell, t types.Type, path string) (memory []*cell) {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		c.targets = []*cell{newCell(path, 0)}
		return c.targets
	case *types.Array:
		return addSlices(c, t.Elem(), path)
	case *types.Struct:
		for i := range t.NumFields() {
			memory = append(memory, addSlices(c.field(i), t.Field(i).Type(), join(path, t.Field(i).Name()))...)
		}
	}
	return memory
}

// A frame is a function as it is reached by one chain of calls.
type frame struct {
	*source.Func
	grew    *bool // whether any cell has a new target
	depth   int
	cells   map[any]*cell // by variable, or by the node that makes a nameless one
	callees map[*ast.CallExpr]*frame
	results *cell // has a field for each
}

func newFrame(f *source.Func, grew *bool) *frame {
	return &frame{Func: f, grew: grew, cells: map[any]*cell{}, callees: map[*ast.CallExpr]*frame{}}
}

func (f *frame) cell(key any) *cell {
	if f.cells[key] == nil {
		name := "a new value"
		if v, ok := key.(*types.Var); ok {
			name = v.Name()
		}
		f.cells[key] = newCell(name, f.depth)
	}
	return f.cells[key]
}

func (f *frame) run(args [][]*cell, callerDepth int) {
	f.depth = callerDepth
	f.results = f.cell(f.Decl)
	f.depth++
	signature := f.Object.Signature()
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	for i, v := range params {
		f.assign(f.Decl, []*cell{f.cell(v)}, args[i])
	}
	for v := range signature.Results().Variables() {
		f.cell(v)
	}
	for _, s := range f.Decl.Body.List {
		f.statement(s)
	}
}

func (f *frame) assign(node ast.Node, to, from []*cell) {
	for _, dst := range to {
		if dst.readOnly {
			refuse(f.Func, node, "a write to the receiver itself, which a GPU has a copy of: keep the value in a slice")
		}
		dst.written = true
		for _, src := range from {
			f.copyTargets(node, dst, src)
		}
	}
}

func (f *frame) copyTargets(node ast.Node, dst, src *cell) {
	for _, target := range src.targets {
		if target.depth > dst.reach {
			refuse(f.Func, node, "a pointer or slice that may outlive %s", target.name)
		}
		if !slices.Contains(dst.targets, target) {
			dst.targets, *f.grew = append(dst.targets, target), true
		}
	}
	for _, i := range slices.Sorted(maps.Keys(src.fields)) {
		f.copyTargets(node, dst.field(i), src.fields[i])
	}
}

// nested visits statements and expressions in a block of their own.
func (f *frame) nested(nodes ...ast.Node) {
	f.depth++
	for _, node := range nodes {
		switch node := node.(type) {
		case ast.Stmt:
			f.statement(node)
		case ast.Expr:
			f.depth++
			f.eval(node)
			f.depth--
		}
	}
	f.depth--
}

func nodes[T ast.Node](list []T) []ast.Node {
	all := make([]ast.Node, len(list))
	for i, node := range list {
		all[i] = node
	}
	return all
}

func (f *frame) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		f.nested(nodes(s.List)...)
	case *ast.LabeledStmt:
		f.statement(s.Stmt)
	case *ast.IfStmt:
		f.nested(s.Init, s.Cond, s.Body, s.Else)
	case *ast.SwitchStmt:
		f.nested(s.Init, s.Tag, s.Body)
	case *ast.CaseClause:
		f.nested(append(nodes(s.List), nodes(s.Body)...)...)
	case *ast.ForStmt:
		f.forStatement(s)
	case *ast.RangeStmt:
		f.depth++
		over := f.eval(s.X)
		if t := f.TypeOf(s.X); isSlice(t) || isPointer(t) {
			over = targetsOf(over)
		}
		f.depth++
		f.assign(s, f.eval(s.Key), nil)
		f.assign(s, f.eval(s.Value), over)
		f.statement(s.Body)
		f.depth -= 2
	case *ast.ExprStmt:
		f.eval(s.X)
	case *ast.IncDecStmt:
		f.assign(s, f.eval(s.X), nil)
	case *ast.AssignStmt:
		f.assignAll(s, s.Lhs, s.Rhs)
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				f.assignAll(spec, identifiers(spec.Names), spec.Values)
			}
		}
	case *ast.ReturnStmt:
		values := f.evalAll(s.Results)
		for i, v := range slices.Collect(f.Object.Signature().Results().Variables()) {
			if s.Results == nil {
				values = append(values, []*cell{f.cell(v)})
			}
			f.assign(s, []*cell{f.results.field(i)}, values[i])
		}
	}
}

func (f *frame) forStatement(s *ast.ForStmt) {
	f.nested(s.Init)
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
		for _, name := range init.Lhs {
			for _, c := range f.eval(name) {
				c.depth = c.reach + 1
			}
		}
	}
	f.depth++
	f.nested(s.Cond, s.Body)
	f.depth++
	f.nested(s.Post)
	f.depth -= 2
}

func (f *frame) assignAll(node ast.Node, left, right []ast.Expr) {
	values := f.evalAll(right)
	for i, e := range left {
		if to := f.eval(e); values != nil {
			f.assign(node, to, values[i])
		}
	}
}

// evalAll evaluates a list of expressions, or one call with several results.
func (f *frame) evalAll(exprs []ast.Expr) (values [][]*cell) {
	for _, e := range exprs {
		cells := f.eval(e)
		if tuple, ok := f.TypeOf(e).(*types.Tuple); ok {
			for i := range tuple.Len() {
				values = append(values, fieldOfEach(cells, i))
			}
		} else {
			values = append(values, cells)
		}
	}
	return values
}

func fieldOfEach(cells []*cell, i int) []*cell {
	fields := make([]*cell, len(cells))
	for j, c := range cells {
		fields[j] = c.field(i)
	}
	return fields
}

// follow is [function.fields] for cells.
func follow(cells []*cell, t types.Type, path []int) ([]*cell, types.Type) {
	for _, i := range path {
		if isPointer(t) {
			cells = targetsOf(cells)
		}
		cells, t = fieldOfEach(cells, i), pointee(t).Underlying().(*types.Struct).Field(i).Type()
	}
	return cells, t
}

// eval returns the cells that may hold the value of e.
func (f *frame) eval(e ast.Expr) []*cell {
	if isBlank(e) || f.Info.Types[e].Value != nil {
		return nil
	}
	switch e := e.(type) {
	case *ast.Ident:
		if v, ok := f.Info.ObjectOf(e).(*types.Var); ok {
			return []*cell{f.cell(v)}
		}
	case *ast.ParenExpr:
		return f.eval(e.X)
	case *ast.StarExpr:
		return targetsOf(f.eval(e.X))
	case *ast.SelectorExpr:
		cells, _ := follow(f.eval(e.X), f.TypeOf(e.X), f.Info.Selections[e].Index())
		return cells
	case *ast.IndexExpr:
		f.eval(e.Index)
		return f.elements(e.X)
	case *ast.SliceExpr:
		f.eval(e.Low)
		f.eval(e.High)
		f.eval(e.Max)
		return pointerTo(f.elements(e.X)...)
	case *ast.UnaryExpr:
		if cells := f.eval(e.X); e.Op == token.AND {
			return pointerTo(cells...)
		}
	case *ast.BinaryExpr:
		f.nested(e.X, e.Y)
	case *ast.CompositeLit:
		return f.composite(e)
	case *ast.CallExpr:
		return f.call(e)
	}
	return nil
}

func (f *frame) elements(e ast.Expr) []*cell {
	if t := f.TypeOf(e); isSlice(t) || isPointer(t) {
		return targetsOf(f.eval(e))
	}
	return f.eval(e)
}

func (f *frame) composite(e *ast.CompositeLit) []*cell {
	c, t := f.cell(e), f.TypeOf(e)
	for i, element := range e.Elts {
		part := c
		if under, ok := pointee(t).Underlying().(*types.Struct); ok {
			i, element = fieldOf(under, i, element)
			part = c.field(i)
		} else if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
		}
		f.assign(element, []*cell{part}, f.eval(element))
	}
	cells := []*cell{c}
	if isSlice(pointee(t)) {
		cells = pointerTo(cells...)
	}
	if isPointer(t) {
		cells = pointerTo(cells...)
	}
	return cells
}

func (f *frame) call(e *ast.CallExpr) []*cell {
	if f.Info.Types[e.Fun].IsType() {
		if isSlice(f.TypeOf(e.Args[0])) && !isSlice(f.TypeOf(e)) {
			return f.elements(e.Args[0])
		}
		return f.eval(e.Args[0])
	}
	c, static := f.Callee(e)
	if !static {
		return f.builtin(e)
	}
	args := f.arguments(e, c)
	if known, found := intrinsics[c.Name]; found {
		if known.trace == nil {
			return nil
		}
		return known.trace(f, e, args)
	}
	if f.callees[e] == nil {
		helper, _ := f.Helper(e, c) // it has been translated
		f.callees[e] = newFrame(helper, f.grew)
	}
	callee := f.callees[e]
	callee.run(args, f.depth)
	if c.Object.Signature().Results().Len() == 1 {
		return []*cell{callee.results.field(0)}
	}
	return []*cell{callee.results}
}

// arguments is [function.arguments] for cells.
func (f *frame) arguments(e *ast.CallExpr, c source.Callee) [][]*cell {
	args := f.evalAll(e.Args)
	signature := f.TypeOf(e.Fun).Underlying().(*types.Signature)
	if last := signature.Params().Len() - 1; signature.Variadic() && !e.Ellipsis.IsValid() {
		rest := f.cell(e)
		f.assign(e, []*cell{rest}, slices.Concat(args[last:]...))
		args = append(args[:last], pointerTo(rest))
	}
	receiver := c.Object.Signature().Recv()
	if receiver == nil {
		return args
	}
	var t types.Type
	if c.Receiver != nil {
		args, t = slices.Insert(args, 0, f.eval(c.Receiver)), f.TypeOf(c.Receiver)
	} else {
		t = signature.Params().At(0).Type()
	}
	args[0], t = follow(args[0], t, c.Embedded)
	switch wanted := isPointer(receiver.Type()); {
	case wanted && !isPointer(t):
		args[0] = pointerTo(args[0]...)
	case !wanted && isPointer(t):
		args[0] = targetsOf(args[0])
	}
	return args
}

func (f *frame) builtin(e *ast.CallExpr) []*cell {
	name := builtinIn(f.Func, e)
	if name == "new" {
		c := f.cell(e)
		if !f.Info.Types[e.Args[0]].IsType() {
			f.assign(e, []*cell{c}, f.eval(e.Args[0]))
		}
		return pointerTo(c)
	}
	switch args := f.evalAll(e.Args); name {
	case "copy":
		f.assign(e, targetsOf(args[0]), targetsOf(args[1]))
	case "clear":
		f.assign(e, targetsOf(args[0]), nil)
	}
	return nil
}
