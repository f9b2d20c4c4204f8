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
	Types     []*types.Named
	// Builtins are predeclared functions that a new file of the package could hide.
	Builtins []string

	file    *File
	visited []*Func
	seen    map[types.Type]bool
}

// maxInstances ends the walk through a generic function that calls itself on ever larger types.
const maxInstances = 4096

// Dependencies returns what the marked functions of f depend on, in an order that the source alone decides.
func (f *File) Dependencies() *Dependencies {
	d := &Dependencies{Files: []*File{f}, file: f, seen: map[types.Type]bool{}}
	marked, _ := f.Marked() // an error has been reported where that file is generated
	for _, fn := range marked {
		d.addFunc(fn)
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
	ast.Inspect(fn.Decl, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if callee, static := fn.Callee(node); static {
				// A generic helper of another package may call back into this one.
				if helper, err := fn.Helper(node, callee); err == nil {
					d.addFunc(helper)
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

func (d *Dependencies) addObject(object types.Object) {
	switch object := object.(type) {
	case *types.Builtin:
		if name := object.Name(); name == "min" || name == "max" {
			add(&d.Builtins, name)
		}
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
	switch t := t.(type) {
	case *types.Alias:
		d.addFile(t.Obj())
		d.addType(t.Rhs())
	case *types.Named:
		if file := d.file.program.fileOf(t.Obj()); file == nil || file.isLibrary() || types.IsInterface(t) {
			break
		}
		d.addFile(t.Obj())
		isGeneric := t.TypeParams().Len() > t.TypeArgs().Len()
		if !isGeneric && d.file.CanName(t) && !slices.ContainsFunc(d.Types, func(known *types.Named) bool { return types.Identical(known, t) }) {
			d.Types = append(d.Types, t)
		}
		d.addType(t.Underlying())
	}
	for _, part := range parts(t) {
		d.addType(part)
	}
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
