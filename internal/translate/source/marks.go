package source

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// Mark is the directive that asks for a function to be compiled.
const Mark = "//godpp:compile"

// Marked returns the file's marked functions. A generic one is there once for each
// instantiation that its package names. A mark that can have no effect is an error.
func (f *File) Marked() ([]*Func, error) {
	if f.marked == nil && f.err == nil {
		f.marked, f.err = f.findMarked()
	}
	return f.marked, f.err
}

func (f *File) findMarked() ([]*Func, error) {
	owners := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range f.Syntax.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok && decl.Doc != nil {
			owners[decl.Doc] = decl
		}
	}
	marked := []*Func{}
	for _, group := range f.Syntax.Comments {
		found := false
		for _, comment := range group.List {
			text := strings.TrimSpace(comment.Text)
			if !strings.HasPrefix(text, "//godpp:") && text != "// "+Mark[2:] {
				continue
			}
			if problem := f.misplaced(text, owners[group]); problem != "" {
				return nil, fmt.Errorf("%s:%d: %s", f.Path, f.program.fset.Position(comment.Pos()).Line, problem)
			}
			found = true
		}
		if found {
			marked = append(marked, f.instances(owners[group])...)
		}
	}
	return marked, nil
}

// misplaced says why a directive on decl, which may be nil, cannot be followed.
func (f *File) misplaced(directive string, decl *ast.FuncDecl) string {
	switch {
	case directive != Mark:
		return fmt.Sprintf("%q is not a directive: write %s", directive, Mark)
	case decl == nil:
		return Mark + " must stand directly above a function or method; for a function literal, declare a method on what it captures"
	case decl.Body == nil:
		return decl.Name.Name + " has no body in Go"
	case decl.Name.Name == "_" || decl.Name.Name == "init" && decl.Recv == nil:
		return decl.Name.Name + " cannot be passed as a function"
	case f.UsesCgo():
		return `a file that imports "C" cannot hold a marked function: move ` + decl.Name.Name + " to another file"
	}
	return ""
}

// IsMarked reports whether the function's declaration has the mark.
func (f *Func) IsMarked() bool {
	return f.Decl.Doc != nil && slices.ContainsFunc(f.Decl.Doc.List, func(c *ast.Comment) bool { return strings.TrimSpace(c.Text) == Mark })
}

// instances returns a declared function, or if it is generic, its instantiations.
// One that has none is returned as it is declared, so that it can be reported and stamped.
func (f *File) instances(decl *ast.FuncDecl) []*Func {
	declared := f.program.bind(f, decl, nil)
	if !declared.IsGeneric() {
		return []*Func{declared}
	}
	owner := types.Object(declared.Object)
	if receiver := declared.ReceiverType(); receiver != nil {
		owner = namedOf(receiver).Obj()
	}
	var found []*Func
	for name, instance := range f.Package.TypesInfo.Instances {
		args := slices.Collect(instance.TypeArgs.Types())
		if f.Package.TypesInfo.Uses[name] == owner && f.buildsWith(f.program.fileAt(f.Package, name.Pos())) &&
			!slices.ContainsFunc(args, func(t types.Type) bool { return !f.CanName(t) }) {
			found = append(found, f.program.bind(f, decl, args))
		}
	}
	if len(found) == 0 {
		return []*Func{declared}
	}
	slices.SortFunc(found, func(a, b *Func) int { return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.ID(), b.ID())) })
	var distinct []*Func
	for _, instance := range found {
		if !slices.ContainsFunc(distinct, instance.Same) {
			distinct = append(distinct, instance)
		}
	}
	return distinct
}

// namedOf returns the declared type of a receiver.
func namedOf(receiver types.Type) *types.Named {
	if pointer, ok := types.Unalias(receiver).(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	named, _ := types.Unalias(receiver).(*types.Named)
	return named
}
