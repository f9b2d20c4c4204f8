package source

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/types"
	"io"
	"slices"
	"strings"
)

// Dependencies are what a translation of some functions of one file was made from.
// While none of them changes, the translation means what the functions do.
type Dependencies struct {
	// Files are in the functions' own package.
	Files []*File
	// Foreign are the files of other packages that hold a marked helper.
	Foreign []*File
	// Constants and Types are those that the functions' file can name. They may
	// depend on other packages, or on build tags.
	Constants []*types.Const
	Types     []types.Type
	// Promotions are the calls of an embedded field's method, which a new method could hide.
	Promotions []Promotion
	// Builtins are predeclared functions that a new file of the package could hide.
	Builtins []string

	file      *File
	visited   []*Func
	seen      map[types.Type]bool
	calls     []Callee
	mentioned map[types.Object]bool // the package's types that the functions name
}

// A Promotion is a method that a struct type has from a field embedded at some depth, from 1 up.
type Promotion struct {
	Type   types.Type
	Method string
	Depth  int
}

// maxInstances ends the walk through a generic function that calls itself on ever larger types.
const maxInstances = 4096

// Dependencies returns what the marked functions of f depend on, in an order that the source alone decides.
func (f *File) Dependencies() *Dependencies {
	d := &Dependencies{Files: []*File{f}, file: f, seen: map[types.Type]bool{}, mentioned: map[types.Object]bool{}}
	marked, _ := f.Marked() // an error has been reported where that file is generated
	for _, fn := range marked {
		d.addFunc(fn)
	}
	d.Types = slices.DeleteFunc(d.Types, func(t types.Type) bool { return !d.canName(t) })
	for _, call := range d.calls {
		p, found := d.promotion(call)
		if found && !slices.ContainsFunc(d.Promotions, func(q Promotion) bool { return q.Method == p.Method && types.Identical(q.Type, p.Type) }) {
			d.Promotions = append(d.Promotions, p)
		}
	}
	return d
}

func add[T comparable](list *[]T, x T) {
	if !slices.Contains(*list, x) {
		*list = append(*list, x)
	}
}

func (d *Dependencies) addFunc(fn *Func) {
	if slices.ContainsFunc(d.visited, fn.Same) || len(d.visited) == maxInstances {
		return
	}
	d.visited = append(d.visited, fn)
	if fn.File.Package == d.file.Package {
		add(&d.Files, fn.File)
	} else if fn.IsMarked() {
		add(&d.Foreign, fn.File)
	}
	for _, arg := range fn.TypeArgs {
		d.addType(arg)
	}
	ast.Inspect(fn.Decl, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if callee, static := fn.Callee(node); static {
				// A generic helper of another package may call back into this one.
				helper, err := fn.Helper(node, callee)
				if err == nil {
					d.addFunc(helper)
				}
				if err == nil || mayBeBuiltIn(callee) {
					d.calls = append(d.calls, callee)
				}
			}
		case *ast.Ident:
			d.addObject(fn.Info.Uses[node])
		}
		if e, ok := node.(ast.Expr); ok {
			d.addType(fn.TypeOf(e))
		}
		return true
	})
}

// mayBeBuiltIn reports whether a translator may have its own form of a method.
func mayBeBuiltIn(c Callee) bool {
	path := c.Object.Pkg().Path()
	return path == "sync/atomic" || strings.HasPrefix(path, Module+"/device")
}

func (d *Dependencies) addObject(object types.Object) {
	switch object := object.(type) {
	case *types.Builtin:
		if name := object.Name(); name == "min" || name == "max" {
			add(&d.Builtins, name)
		}
	case *types.TypeName:
		if own := d.file.Package.Types; object.Parent() == own.Scope() {
			d.mentioned[object] = true
		}
		d.addType(object.Type())
	case *types.Const:
		if object.Pkg() == nil || object.Parent() != object.Pkg().Scope() || strings.HasPrefix(object.Pkg().Path()+"/", "math/") && d.file.program.fileOf(object).isLibrary() {
			return
		}
		if object.Pkg() == d.file.Package.Types || d.file.canSee(object) {
			add(&d.Constants, object)
			d.addFile(object)
		}
	}
}

func (d *Dependencies) addFile(object types.Object) {
	if file := d.file.program.fileOf(object); file != nil && file.Package == d.file.Package && !file.UsesCgo() {
		add(&d.Files, file)
	}
}

func (d *Dependencies) addType(t types.Type) {
	if t == nil || d.seen[t] {
		return
	}
	d.seen[t] = true
	if t, isDeclared := t.(declaredType); isDeclared && !types.IsInterface(t) {
		if file := d.file.program.fileOf(t.Obj()); file != nil && !file.isLibrary() {
			d.addDeclared(t)
		}
	}
	if alias, ok := t.(*types.Alias); ok {
		d.addFile(alias.Obj())
		d.addType(alias.Rhs())
	}
	for _, part := range parts(t) {
		d.addType(part)
	}
}

// A declaredType is a named type or an alias.
type declaredType interface {
	types.Type
	Obj() *types.TypeName
	TypeParams() *types.TypeParamList
	TypeArgs() *types.TypeList
}

func (d *Dependencies) addDeclared(t declaredType) {
	d.addFile(t.Obj())
	isKnown := slices.ContainsFunc(d.Types, func(known types.Type) bool {
		return known.(declaredType).Obj() == t.Obj() && types.Identical(known, t)
	})
	if !isKnown && t.TypeParams().Len() == t.TypeArgs().Len() {
		d.Types = append(d.Types, t)
	}
	if named, ok := t.(*types.Named); ok {
		d.addType(named.Underlying())
	}
}

// canName is [File.CanName], with the types that the functions name themselves.
// Every build of the functions has those, though each may declare them in another file.
func (d *Dependencies) canName(t types.Type) bool {
	return d.file.canWrite(t, func(object types.Object) bool { return d.mentioned[object] || d.file.canSee(object) })
}

// promotion returns the outermost type that can be named, among those that a call's method is promoted to.
func (d *Dependencies) promotion(c Callee) (p Promotion, found bool) {
	if !c.Object.Exported() && c.Object.Pkg() != d.file.Package.Types {
		return p, false // its own package watches it
	}
	outer := c.operand
	for i, field := range c.Embedded {
		if pointer, ok := outer.Underlying().(*types.Pointer); ok {
			outer = pointer.Elem()
		}
		if d.canName(outer) {
			return Promotion{outer, c.Object.Name(), len(c.Embedded) - i}, true
		}
		outer = outer.Underlying().(*types.Struct).Field(field).Type()
	}
	return p, false
}

// buildsWith reports whether other is in every build that f is in, as far as their names and constraints show.
func (f *File) buildsWith(other *File) bool {
	if other == f {
		return true
	}
	if limit := other.Constraint(); limit != nil && fmt.Sprint(limit) != fmt.Sprint(f.Constraint()) {
		return false
	}
	// A name such as x_linux.go is a constraint too. No such name matches a platform that does not exist.
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	everywhere, _ := nowhere.MatchFile("", other.Name())
	return everywhere && (f.IsTest() || !other.IsTest())
}
