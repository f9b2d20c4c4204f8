package generate

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// An inlining is how the loops call one function.
//
// Go inlines a named function only if it is tiny, but a function literal with one call
// may be ten times as long. So each loop declares a literal with a copy of the body.
type inlining struct {
	receiver string  // the name under which the copy uses it, if it does
	literal  string  // or else an expression for the function itself
	line     string  // a directive that gives the copy the source's line numbers
	mentions nameSet // what the literal refers to outside itself, which a loop must not hide
	short    bool    // whether Go would inline it at several calls
}

const (
	// maxNodes is the size of syntax tree from which Go may not inline a literal, and a call costs little.
	maxNodes = 700
	// shortNodes is that size for a literal with several calls.
	shortNodes = 120

	// resumeLines stands for the directive that ends a copy, until its own line is known.
	resumeLines = "/*line godpp:1*/"
)

// declare returns the statement that gives the function a name.
func (in inlining) declare(name string) string {
	if in.line == "" {
		return name + " := " + in.literal
	}
	return fmt.Sprintf("%s %s := %s\n%s", in.line, name, in.literal, resumeLines)
}

// inline returns the copy of f's body. If Go could not inline one, it returns the reason too.
func (g *goFile) inline(f function, text []byte, self string) (inlining, error) {
	in := inlining{mentions: nameSet{}}
	nodes := 0
	for range ast.Preorder(f.Decl.Body) {
		nodes++
	}
	in.short = nodes <= shortNodes
	if err := whyNotCopied(f, nodes); err != nil {
		in.literal = g.directCall(f, self)
		for _, word := range words(in.literal) {
			in.mentions[word] = word != self
		}
		return in, err
	}

	offset := func(pos token.Pos) int { return f.File.Position(pos).Offset }
	copied, line := offset(f.Decl.Type.Params.Opening), f.File.Position(f.Decl.Type.Params.Opening).Line
	in.literal = "func"
	replace := func(from, to token.Pos, with string) {
		in.literal += string(text[copied:offset(from)]) + with
		copied = offset(to)
	}
	receiver := f.Object.Signature().Recv()
	var visit func(node ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if callee, static := f.Callee(node); static && callee.Name == "cmp.Compare" && isComparator(f.Signature()) && isNumber(callee.TypeArgs[0]) {
				if _, inferred := node.Fun.(*ast.SelectorExpr); inferred {
					replace(node.Fun.Pos(), node.Fun.End(), g.runtime()+".Compare")
					for _, arg := range node.Args {
						ast.Inspect(arg, visit)
					}
					return false
				}
			}
		case *ast.SelectorExpr:
			ast.Inspect(node.X, visit)
			return false
		case *ast.Ident:
			if object := f.Info.Uses[node]; receiver != nil && object == receiver {
				in.receiver, in.mentions[node.Name] = node.Name, true
			} else if object != nil && g.mention(f, object) {
				in.mentions[node.Name] = true
			}
		}
		return true
	}
	ast.Inspect(f.Decl.Type, visit)
	if receiver != nil && changes(f, receiver) {
		replace(f.Decl.Body.Lbrace, f.Decl.Body.Lbrace+1, fmt.Sprintf("{ %[1]s := %[1]s;", receiver.Name()))
		line = max(line-1, 1)
	}
	ast.Inspect(f.Decl.Body, visit)
	replace(f.Decl.End(), f.Decl.End(), "")
	in.line = fmt.Sprintf("/*line %s:%d*/", f.File.Name(), line)
	return in, nil
}

// mention imports what a copy needs to refer to an object, and reports whether that is declared outside the function.
func (g *goFile) mention(f function, object types.Object) bool {
	if name, ok := object.(*types.PkgName); ok {
		g.used[importSpec{name.Imported().Path(), name.Name()}] = true
		return true
	}
	pkg := object.Pkg()
	if pkg != nil && pkg != f.Object.Pkg() && object.Parent() == pkg.Scope() {
		g.used[importSpec{pkg.Path(), "."}] = true
	}
	return pkg == nil || object.Parent() == pkg.Scope()
}

func whyNotCopied(f function, nodes int) error {
	if len(f.TypeArgs) > 0 {
		return errors.New("it is generic, so its loops call it directly, and Go inlines it if it is short")
	}
	if nodes > maxNodes {
		return errors.New("it is too long to gain, so its loops call it directly")
	}
	for node := range ast.Preorder(f.Decl.Body) {
		switch node.(type) {
		case *ast.DeferStmt, *ast.GoStmt:
			return f.Refuse(node, "Go inlines no function with a defer or go statement")
		}
	}
	if receiver := f.Object.Signature().Recv(); receiver != nil && receiver.Name() != "_" {
		if types.Universe.Lookup(receiver.Name()) != nil && slices.Contains(words(loopText), receiver.Name()) {
			return f.Refuse(f.Decl, "the receiver's name hides %s", receiver.Name())
		}
		for node := range ast.Preorder(f.Decl.Type) {
			if name, ok := node.(*ast.Ident); ok && name.Name == receiver.Name() {
				return f.Refuse(node, "the receiver's name hides %s", name.Name)
			}
		}
	}
	return nil
}

// directCall returns an expression for f that Go resolves when it compiles.
func (g *goFile) directCall(f function, self string) string {
	if f.ReceiverType() == nil {
		return g.reference(f, self)
	}
	var params, args []string
	for param := range f.Signature().Params().Variables() {
		args = append(args, fmt.Sprint("arg", len(args)))
		params = append(params, args[len(args)-1]+" "+g.typeName(param.Type()))
	}
	call := fmt.Sprintf("%s(%s)", g.reference(f, self), strings.Join(args, ", "))
	if f.Signature().Results().Len() > 0 {
		call = "return " + call
	}
	return fmt.Sprintf("func(%s) %s { %s }", strings.Join(params, ", "), g.results(f.Signature()), call)
}

// reference returns the expression that a program passes to an algorithm.
func (g *goFile) reference(f function, self string) string {
	switch {
	case f.ReceiverType() != nil:
		return self + ".receiver." + f.Object.Name()
	case len(f.TypeArgs) == 0:
		return f.Object.Name()
	}
	return f.Object.Name() + "[" + g.typeList(f.TypeArgs) + "]"
}

func (g *goFile) typeList(list []types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = g.typeName(t)
	}
	return strings.Join(names, ", ")
}

func (g *goFile) results(s *types.Signature) string {
	if s.Results().Len() > 1 {
		return "(" + g.typeList(typesOf(s.Results())) + ")"
	}
	return g.typeList(typesOf(s.Results()))
}

// changes reports whether f may change its own copy of a variable. Then each call needs a fresh one.
func changes(f function, variable *types.Var) bool {
	// inside reports whether e is the variable or a part of it, with no pointer between.
	var inside func(e ast.Expr) bool
	holds := func(e ast.Expr) bool {
		switch f.TypeOf(e).Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Map:
			return false
		}
		return inside(e)
	}
	inside = func(e ast.Expr) bool {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			return f.Info.Uses[e] == variable
		case *ast.SelectorExpr:
			return f.Info.Selections[e] != nil && holds(e.X)
		case *ast.IndexExpr:
			return holds(e.X)
		}
		return false
	}
	for node := range ast.Preorder(f.Decl.Body) {
		changed := false
		switch node := node.(type) {
		case *ast.AssignStmt:
			changed = slices.ContainsFunc(node.Lhs, inside)
		case *ast.IncDecStmt:
			changed = inside(node.X)
		case *ast.RangeStmt:
			changed = inside(node.Key) || inside(node.Value)
		case *ast.UnaryExpr:
			changed = node.Op == token.AND && inside(node.X)
		case *ast.SliceExpr:
			changed = holds(node.X)
		case *ast.SelectorExpr:
			if selection := f.Info.Selections[node]; selection != nil && selection.Kind() == types.MethodVal {
				_, byPointer := selection.Obj().Type().(*types.Signature).Recv().Type().Underlying().(*types.Pointer)
				_, isPointer := f.TypeOf(node.X).Underlying().(*types.Pointer)
				changed = byPointer && !isPointer && inside(node.X)
			}
		}
		if changed {
			return true
		}
	}
	return false
}
