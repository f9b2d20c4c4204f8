package cudacpp

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// A function is the translation of one instantiation of a Go function.
type function struct {
	*unit
	*source.Func
	name   string
	done   bool
	panics bool // it takes the fault as its first argument
	writes bool // it has an effect besides its results and a panic

	node      ast.Node // the one being translated
	openTypes []types.Type
	variables map[*types.Var]string
	changed   map[*types.Var]bool // assigned to after its declaration, or pointed to
	visible   []string            // the C++ names in scope
	hoisted   map[ast.Expr]string // calls that have been made, and where their results are
	targets   []*target           // of break and continue, from the outside in
	labels    []string
	temps     int

	lines []line
}

// A line is one line of C++.
type line struct {
	depth int
	text  string
	pos   token.Pos // of the Go statement that starts here, if one does
}

// maxOpenCalls ends a generic recursion, in which no instantiation repeats.
const maxOpenCalls = 100

// function returns the translation of fn, which is not done if fn is recursive.
func (u *unit) function(fn *source.Func) *function {
	open := 0
	for _, known := range u.functions {
		if !known.done {
			open++
		}
		if known.Same(fn) || open == maxOpenCalls {
			return known
		}
	}
	f := &function{unit: u, Func: fn, node: fn.Decl, variables: map[*types.Var]string{}, hoisted: map[ast.Expr]string{}}
	u.functions = append(u.functions, f)
	f.name = u.names.newGlobal(flatten(fn.Name()))
	f.findChanged()
	params := f.parameters()
	result := f.cType(fn.Signature().Results())
	body := f.capture(f.body)
	if f.panics {
		params = slices.Insert(params, 0, "go::Fault& fault")
	}
	f.lines = []line{{text: fmt.Sprintf("GO_FUNC %s %s {", result, call(f.name, params...)), pos: fn.Decl.Pos()}}
	f.indented(body)
	f.emit("}")
	u.decls = append(u.decls, f.text())
	f.done = true
	return f
}

func (f *function) parameters() (params []string) {
	signature := f.Object.Signature()
	if v := signature.Recv(); v != nil {
		cType := f.cType(f.Substitute(v.Type()))
		if f.Same(f.root) && !f.changed[v] && !isPointer(v.Type()) {
			cType = "const " + cType + "&" // nothing else can change it, and a copy of an array is slow
		}
		params = append(params, cType+" "+f.declare(v))
	}
	for v := range signature.Params().Variables() {
		params = append(params, f.cType(f.Substitute(v.Type()))+" "+f.declare(v))
	}
	return params
}

func (f *function) body() {
	results := f.Object.Signature().Results()
	for v := range results.Variables() {
		if v.Name() != "" {
			f.define(v, f.zero(f.Substitute(v.Type())))
		}
	}
	statements := f.Decl.Body.List
	f.statements(statements)
	if results.Len() > 0 {
		if _, ok := statements[len(statements)-1].(*ast.ReturnStmt); !ok {
			f.emit("return {};") // never reached, which C++ may not see
		}
	}
}

// findChanged notes the variables that may not keep their first value.
func (f *function) findChanged() {
	f.changed = map[*types.Var]bool{}
	note := func(places ...ast.Expr) {
		for _, e := range places {
			if v := f.variableAround(e); v != nil {
				f.changed[v] = true
			}
		}
	}
	ast.Inspect(f.Decl.Body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			note(node.Lhs...)
		case *ast.IncDecStmt:
			note(node.X)
		case *ast.RangeStmt:
			note(node.Key, node.Value)
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				note(node.X)
			}
		case *ast.SliceExpr:
			if t := f.TypeOf(node.X); !isSlice(t) && !isPointer(t) {
				note(node.X)
			}
		case *ast.CallExpr:
			if c, static := f.Callee(node); static && c.Receiver != nil && isPointer(c.Object.Signature().Recv().Type()) && !isPointer(f.TypeOf(c.Receiver)) {
				note(c.Receiver)
			}
		}
		return true
	})
}

// variableAround returns the variable that e uses and is a part of, or nil.
func (f *function) variableAround(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := f.Info.Uses[e].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if s := f.Info.Selections[e]; s != nil && !s.Indirect() {
			return f.variableAround(e.X)
		}
	case *ast.IndexExpr:
		if _, ok := f.TypeOf(e.X).Underlying().(*types.Array); ok {
			return f.variableAround(e.X)
		}
	}
	return nil
}

func (f *function) refuse(format string, args ...any) { refuse(f.Func, f.node, format, args...) }

// at makes node the subject of refusals, until the result is called.
func (f *function) at(node ast.Node) (restore func()) {
	outer := f.node
	f.node = node
	return func() { f.node = outer }
}

func (f *function) newName(name string) string {
	name = f.names.newLocal(name, func(s string) bool { return slices.Contains(f.visible, s) })
	f.visible = append(f.visible, name)
	return name
}

func (f *function) declare(v *types.Var) string {
	f.variables[v] = f.newName(v.Name())
	return f.variables[v]
}

func (f *function) define(v *types.Var, value string) {
	f.emit("%s %s = %s;", f.cType(f.Substitute(v.Type())), f.declare(v), value)
}

// temp evaluates x now, into a new variable.
func (f *function) temp(t types.Type, x string) string {
	cType := f.cType(t)
	f.temps++
	name := f.newName(fmt.Sprint("t", f.temps))
	f.emit("%s %s = %s;", cType, name, x)
	return name
}

var simple = regexp.MustCompile(`^[\w.]+$`)

// once returns x in a form that is cheap to repeat, and that no other thread can
// change between its check and its use.
func (f *function) once(t types.Type, x string) string {
	if simple.MatchString(x) || isSlice(t) && simple.MatchString(strings.ReplaceAll(x, "->", ".")) {
		return x
	}
	return f.temp(t, x)
}

func (f *function) emit(format string, args ...any) {
	f.lines = append(f.lines, line{text: fmt.Sprintf(format, args...)})
}

// capture returns the lines that write emits, and does not keep them.
func (f *function) capture(write func()) []line {
	outer := f.lines
	f.lines = nil
	write()
	inner := f.lines
	f.lines = outer
	return inner
}

// scope is capture for lines that will be inside braces.
func (f *function) scope(write func()) []line {
	visible := len(f.visible)
	defer func() { f.visible = f.visible[:visible] }()
	return f.capture(write)
}

func (f *function) indented(lines []line) {
	for _, l := range lines {
		l.depth++
		f.lines = append(f.lines, l)
	}
}

// braces emits a block after a head such as "if (x)".
func (f *function) braces(head string, body []line) {
	f.emit("%s", strings.TrimSpace(head+" {"))
	f.indented(body)
	f.emit("}")
}

// text returns the lines, with a directive wherever a statement would otherwise have the wrong number.
func (f *function) text() string {
	var b strings.Builder
	next := 0
	for i, l := range f.lines {
		if i == 0 {
			next = f.File.Position(l.pos).Line
			fmt.Fprintf(&b, "#line %d %s\n", next, strconv.QuoteToASCII(f.File.Name()))
		} else if l.pos.IsValid() && f.File.Position(l.pos).Line != next {
			next = f.File.Position(l.pos).Line
			fmt.Fprintf(&b, "#line %d\n", next)
		}
		b.WriteString(strings.Repeat("  ", l.depth) + l.text + "\n")
		next++
	}
	return b.String()
}

// leave returns the statement that ends the function after a panic.
func (f *function) leave() string {
	f.panics = true
	if f.Object.Signature().Results().Len() == 0 {
		return "return;"
	}
	return "return {};"
}

// fault returns the first two arguments of a C++ function that may panic at pos.
func (f *function) fault(pos token.Pos, s registry.Site) string {
	s.Where = f.File.Where(pos)
	return fmt.Sprint("fault, ", f.site(s))
}

// check emits a call of one of the prelude's tests, and a return if that finds a panic.
func (f *function) check(pos token.Pos, s registry.Site, test string, operands ...string) {
	f.emit("if (go::%s(%s, %s)) %s", test, f.fault(pos, s), list(operands), f.leave())
}

func (f *function) panicIf(pos token.Pos, kind, condition string, operands ...string) {
	f.check(pos, registry.Site{Kind: kind}, "panics", append([]string{condition}, operands...)...)
}
