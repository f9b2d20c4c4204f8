// Command apistubs prints the exported API of the module in the current folder,
// as Go declarations with no bodies. Each package follows a line "-- folder --".
//
// Of what is hidden it keeps only what a user's program can depend on: whether a
// struct is comparable, what it embeds, and the names of sealing methods.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	exports := map[string]string{}
	for _, line := range goList("-deps", "-export", "-f", "{{.ImportPath}}={{.Export}}", "./...") {
		pkg, file, _ := strings.Cut(line, "=")
		exports[pkg] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exports[pkg]) })

	a := api{module: goList("-m")[0], packages: map[string]*stubs{}, sealing: map[string]bool{}}
	for _, name := range goList("-f", `{{if and (ne .Name "main") .GoFiles}}{{.ImportPath}}{{end}}`, "./...") {
		if slices.Contains(strings.Split(name, "/"), "internal") {
			continue
		}
		pkg, err := loader.Import(name)
		if err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				a.add(pkg.Scope().Lookup(name))
			}
		}
	}
	a.print()
}

func goList(args ...string) []string {
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		log.Fatal("go list: ", err)
	}
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == '\n' })
}

type api struct {
	module   string
	packages map[string]*stubs // by import path
	sealing  map[string]bool   // the unexported methods of interfaces, by their IDs
}

// stubs is one package's part of the API.
type stubs struct {
	pkg     *types.Package
	objects map[string]types.Object
	imports map[string]string // the path for each local name
}

// add takes in an object of the module, and every type that its declaration names.
func (a *api) add(o types.Object) {
	if o.Pkg() == nil || !strings.HasPrefix(o.Pkg().Path()+"/", a.module+"/") {
		return
	}
	s := a.packages[o.Pkg().Path()]
	if s == nil {
		s = &stubs{o.Pkg(), map[string]types.Object{}, map[string]string{}}
		a.packages[o.Pkg().Path()] = s
	}
	if s.objects[o.Name()] != nil {
		return
	}
	s.objects[o.Name()] = o
	a.visit(o.Type())
	switch t := o.Type().(type) {
	case *types.Alias:
		a.visitParams(t.TypeParams())
		a.visit(t.Rhs())
	case *types.Named:
		if t.Obj() != o {
			break
		}
		a.visitParams(t.TypeParams())
		a.visit(t.Underlying())
		for m := range t.Methods() {
			if m.Exported() {
				a.visit(m.Type())
			}
		}
	}
}

func (a *api) visitParams(params *types.TypeParamList) {
	for p := range params.TypeParams() {
		a.visit(p.Constraint())
	}
}

func (a *api) visit(t types.Type) {
	switch t := t.(type) {
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		a.add(t.Obj())
		for arg := range t.TypeArgs().Types() {
			a.visit(arg)
		}
	case *types.Map:
		a.visit(t.Key())
		a.visit(t.Elem())
	case interface{ Elem() types.Type }:
		a.visit(t.Elem())
	case *types.Signature:
		a.visitParams(t.TypeParams())
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			a.visit(v.Type())
		}
	case *types.Struct:
		for f := range t.Fields() {
			if isVisible(f) {
				a.visit(f.Type())
			}
		}
	case *types.Union:
		for term := range t.Terms() {
			a.visit(term.Type())
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			a.visit(embedded)
		}
		for m := range t.ExplicitMethods() {
			if m.Exported() {
				a.visit(m.Type())
			} else {
				a.sealing[m.Id()] = true
			}
		}
	}
}

func isVisible(field *types.Var) bool { return field.Exported() || field.Embedded() }

func (a *api) print() {
	for _, name := range slices.Sorted(maps.Keys(a.packages)) {
		s := a.packages[name]
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(s.objects)) {
			lines = append(lines, s.declare(s.objects[name], a.sealing)...)
		}
		fmt.Printf("-- .%s --\npackage %s\n", strings.TrimPrefix(name, a.module), s.pkg.Name())
		for _, local := range slices.Sorted(maps.Keys(s.imports)) {
			if local == path.Base(s.imports[local]) {
				fmt.Printf("import %q\n", s.imports[local])
			} else {
				fmt.Printf("import %s %q\n", local, s.imports[local])
			}
		}
		fmt.Printf("%s\n\n", strings.Join(lines, "\n"))
	}
}

func (s *stubs) qualify(pkg *types.Package) string {
	if pkg.Path() == s.pkg.Path() {
		return ""
	}
	local := pkg.Name()
	for s.imports[local] != "" && s.imports[local] != pkg.Path() {
		local += "_"
	}
	s.imports[local] = pkg.Path()
	return local
}

func (s *stubs) text(t types.Type) string { return types.TypeString(t, s.qualify) }

func (s *stubs) method(m *types.Func) string {
	if !m.Exported() {
		return m.Name() + "()"
	}
	return m.Name() + strings.TrimPrefix(s.text(m.Type()), "func")
}

func (s *stubs) declare(o types.Object, sealing map[string]bool) []string {
	if c, ok := o.(*types.Const); ok {
		if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return []string{fmt.Sprintf("const %s = %s", c.Name(), c.Val().ExactString())}
		}
		return []string{fmt.Sprintf("const %s %s = %s", c.Name(), s.text(c.Type()), c.Val().ExactString())}
	}
	named, ok := o.Type().(*types.Named)
	if !ok || named.Obj() != o {
		return []string{types.ObjectString(o, s.qualify)}
	}
	var methods []string
	for m := range named.Methods() {
		if m.Exported() || sealing[m.Id()] {
			methods = append(methods, fmt.Sprintf("func (%s) %s", s.text(m.Signature().Recv().Type()), s.method(m)))
		}
	}
	slices.Sort(methods)
	return slices.Insert(methods, 0, fmt.Sprintf("type %s %s", s.text(named), s.definition(named.Underlying())))
}

func (s *stubs) definition(t types.Type) string {
	var members []string
	switch t := t.(type) {
	case *types.Struct:
		for f := range t.Fields() {
			if f.Embedded() {
				members = append(members, s.text(f.Type()))
			} else if f.Exported() {
				members = append(members, f.Name()+" "+s.text(f.Type()))
			}
		}
		if len(members) < t.NumFields() {
			members = append(members, map[bool]string{true: "_ struct{}", false: "_ [0]func()"}[types.Comparable(t)])
		}
		return "struct{" + strings.Join(members, "; ") + "}"
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			members = append(members, s.text(embedded))
		}
		for m := range t.ExplicitMethods() {
			members = append(members, s.method(m))
		}
		return "interface{" + strings.Join(members, "; ") + "}"
	}
	return s.text(t)
}
