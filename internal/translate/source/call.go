package source

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A Callee is the function or method that a call is known to reach.
type Callee struct {
	// Name is as [types.Func.FullName] gives it for the declaration, such as "math.Sqrt".
	Name     string
	Object   *types.Func
	TypeArgs []types.Type
	// Receiver is the operand of a method call, and Embedded the indices of the fields
	// that lead from it to the method's own receiver. Receiver is nil for a function, and
	// for a method expression, whose first argument it is.
	Receiver ast.Expr
	Embedded []int

	operand     types.Type // in which the method was looked up
	byTypeParam bool       // the caller's own package may never reach it
}

// Callee resolves a call in the function's body. It reports false for a conversion, a
// built-in function, and a call of a function value or an interface's method.
func (f *Func) Callee(call *ast.CallExpr) (c Callee, static bool) {
	fun := ast.Unparen(call.Fun)
	switch indexed := fun.(type) {
	case *ast.IndexExpr:
		fun = ast.Unparen(indexed.X)
	case *ast.IndexListExpr:
		fun = ast.Unparen(indexed.X)
	}
	name, _ := fun.(*ast.Ident)
	selector, _ := fun.(*ast.SelectorExpr)
	if selector != nil {
		name = selector.Sel
	}
	object, static := f.Info.Uses[name].(*types.Func)
	if !static {
		return c, false
	}
	if selection := f.Info.Selections[selector]; selection != nil {
		// The operand's type may have been a type parameter, so look the method up again.
		c.operand = f.Substitute(selection.Recv())
		method, path, _ := types.LookupFieldOrMethod(c.operand, true, object.Pkg(), object.Name())
		if object, static = method.(*types.Func); !static || types.IsInterface(object.Signature().Recv().Type()) {
			return c, false
		}
		c.TypeArgs = slices.Collect(namedOf(object.Signature().Recv().Type()).TypeArgs().Types())
		c.Embedded = path[:len(path)-1]
		c.byTypeParam = object.Origin() != selection.Obj().(*types.Func).Origin()
		if selection.Kind() == types.MethodVal {
			c.Receiver = selector.X
		}
	}
	c.TypeArgs = append(c.TypeArgs, f.substituteAll(f.Info.Instances[name].TypeArgs)...)
	c.Object = object.Origin()
	c.Name = c.Object.FullName()
	return c, true
}

// Helper returns the body of what a call reaches, for a translator that has no built-in
// form of it. It refuses a helper whose edits the generated code could not notice.
func (f *Func) Helper(call *ast.CallExpr, c Callee) (*Func, error) {
	file := f.File.program.fileOf(c.Object)
	var decl *ast.FuncDecl
	for _, d := range file.Syntax.Decls {
		if d, ok := d.(*ast.FuncDecl); ok && d.Name.Pos() == c.Object.Pos() {
			decl = d
		}
	}
	helper := f.File.program.bind(file, decl, c.TypeArgs)
	helper.root = f.root
	name := c.Object.Pkg().Name() + "." + f.File.program.bind(file, decl, nil).Name()
	switch {
	case file.isLibrary():
		return nil, f.Refuse(call, "a call of %s", name)
	case decl.Body == nil || file.UsesCgo():
		return nil, f.Refuse(call, "a call of %s, which is not written in Go alone", name)
	case (file.Package != f.File.Package || c.byTypeParam) && c.Object.Pkg() != f.root && !helper.IsMarked():
		return nil, f.Refuse(call, "a call of %s, which is in another package: mark it with %s and run go generate there", name, Mark)
	case !f.File.buildsWith(file):
		return nil, f.Refuse(call, "a call of %s, whose file %s is not in every build", name, file.Name())
	}
	return helper, nil
}

// isLibrary reports whether the file belongs to Go's standard library or to godpp's.
func (f *File) isLibrary() bool {
	rest, ours := strings.CutPrefix(f.Package.PkgPath, Module+"/")
	folder, _, _ := strings.Cut(rest, "/")
	return f.Package.Module == nil && f.Package.PkgPath != "command-line-arguments" || ours && slices.Contains([]string{"device", "op", "policy"}, folder) && !f.IsTest()
}
