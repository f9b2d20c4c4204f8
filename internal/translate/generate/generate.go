// Package generate writes the Go files that hold the compiled forms of marked functions.
//
// For x.go it writes x.godpp.go. The go command reads a platform from a file's name only
// up to the first dot, so x_linux.godpp.go is built where x_linux.go is.
package generate

import (
	"bytes"
	"fmt"
	"go/format"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/sortkey"
	"github.com/godpp/godpp/internal/translate/source"
)

// A Result is what the generator made of a program.
type Result struct {
	// Files has the text of each file to write, by its path.
	Files   map[string][]byte
	Reports []Report

	program *source.Program
}

// A Report says what one marked function became.
type Report struct {
	Where, Name string
	Became      []string // such as "inlined"
	Missed      []string // such as "not a key: x.go:4: a loop"
}

// note records that the function has a form, or else why not.
func (r *Report) note(form string, refusal error) {
	if refusal == nil {
		r.Became = append(r.Became, form)
	} else {
		r.Missed = append(r.Missed, fmt.Sprintf("not %s: %v", form, refusal))
	}
}

// Program translates every marked function of the program. It writes nothing.
func Program(program *source.Program) (*Result, error) {
	result := &Result{Files: map[string][]byte{}, program: program}
	declared := map[string]nameSet{} // by import path
	// Tests come last, so that they change no name in the rest.
	for _, tests := range []bool{false, true} {
		for _, file := range program.Files {
			if file.IsTest() != tests {
				continue
			}
			if declared[file.Package.PkgPath] == nil {
				declared[file.Package.PkgPath] = nameSet{}
			}
			if err := result.add(file, declared[file.Package.PkgPath]); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

// A function is a marked one, on its way to being generated.
type function struct {
	*source.Func
	loops  string // the name of the generated type
	report *Report
}

func (r *Result) add(file *source.File, declared nameSet) error {
	marked, err := file.Marked()
	if len(marked) == 0 {
		return err
	}
	text, err := file.Text()
	if err != nil {
		return err
	}
	out, vector := newGoFile(file, declared), newVectorFiles(file, declared)
	var registrations, declarations strings.Builder
	for _, f := range marked {
		fn := function{Func: f, report: &Report{Where: file.Where(f.Decl.Pos()), Name: f.Name()}}
		if f.IsGeneric() {
			fn.report.Missed = []string{"only a helper: it is generic, and its package names no instantiation of it"}
		} else {
			fn.loops = out.declare(f.Name())
			declarations.WriteString(out.loopsType(fn, text))
			vector.add(fn)
			statement, constants := out.registration(fn)
			registrations.WriteString(statement)
			declarations.WriteString(constants)
		}
		r.Reports = append(r.Reports, *fn.report)
	}
	start, err := out.initialization(registrations.String())
	if err != nil {
		return err
	}
	path := outputPath(file, ".go")
	if r.Files[path], err = out.finish(path, "", start+declarations.String()); err != nil {
		return err
	}
	return vector.save(r.Files)
}

// registration returns the statement that enters a function, with its forms other than loops, and the constants that it needs.
func (g *goFile) registration(f function) (statement, constants string) {
	compiled := g.runtime()
	forms := fmt.Sprintf("Name: %q,\n", f.Object.Pkg().Name()+"."+f.Name())
	if isComparator(f.Signature()) {
		keys, err := sortkey.Find(f.Func)
		if f.report.note("a key", err); err == nil {
			forms += fmt.Sprintf("Keys: []%s.Key{\n%s},\n", compiled, keyLiterals(keys))
		}
	}
	gpu, constants := g.gpuForm(f)
	return fmt.Sprintf("%s.Register(file, (*%s).Func, %[1]s.Forms{\n%[3]sGPU: %s,\n})\n", compiled, f.loops, forms, gpu), constants
}

func keyLiterals(keys []registry.Key) (text string) {
	for _, key := range keys {
		text += fmt.Sprintf("{Field: %q%s%s},\n", key.Field, optional(key.Descending, ", Descending: true"), optional(key.NoNaN, ", NoNaN: true"))
	}
	return text
}

// A goFile is a generated Go file that is being written.
type goFile struct {
	source   *source.File
	declared nameSet // by the generated files of the package
	imports
}

func newGoFile(file *source.File, declared nameSet) *goFile {
	return &goFile{file, declared, newImports(file)}
}

// declare returns a new name at the top level of the package.
func (g *goFile) declare(about string) string {
	name := unused("godpp"+camelCase(about), func(name string) bool { return g.declared[name] || g.taken[name] })
	g.declared[name] = true
	return name
}

func (g *goFile) runtime() string { return g.use(source.Module+"/compiled", "compiled") }

func (g *goFile) typeName(t types.Type) string { return types.TypeString(t, g.qualifier) }

// header returns the comments that start a generated file, which is built under the source's constraint and the given one.
func header(file *source.File, constraint string) string {
	text := fmt.Sprintf("%s from %s, in format %d. DO NOT EDIT.\n\n", source.Header, file.Name(), registry.Format)
	switch own := file.Constraint(); {
	case own != nil && constraint != "":
		constraint = fmt.Sprintf("(%s) && %s", own, constraint)
	case own != nil:
		constraint = own.String()
	case constraint == "":
		return text
	}
	return text + "//go:build " + constraint + "\n\n"
}

// finish returns the whole file, formatted.
func (g *goFile) finish(path, constraint, declarations string) ([]byte, error) {
	text, err := format.Source(fmt.Appendf(nil, "%spackage %s\n\n%s\n%s", header(g.source, constraint), g.source.Package.Name, g.declaration(), declarations))
	if err == nil {
		text, err = format.Source(text) // once a signature is broken into lines, gofmt breaks the body too
	}
	if err != nil {
		return nil, fmt.Errorf("the generator is at fault: %s:%w", path, err)
	}
	lines := bytes.Split(text, []byte("\n"))
	for i, line := range lines {
		if string(bytes.TrimSpace(line)) == resumeLines {
			lines[i] = fmt.Appendf(nil, "\t/*line %s:%d*/", filepath.Base(path), i+1)
		}
	}
	return bytes.Join(lines, []byte("\n")), nil
}
