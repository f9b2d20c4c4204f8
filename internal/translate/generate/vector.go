package generate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/translate/avx2"
	"github.com/godpp/godpp/internal/translate/dataflow"
	"github.com/godpp/godpp/internal/translate/source"
)

// The race detector does not see what assembly reads and writes.
const vectorConstraint = "amd64 && !purego && !race"

// vectorParams has the parameters of each form's method. Package callback says what the methods must do.
var vectorParams = map[dataflow.Form]string{
	dataflow.Map:      "dst []$R, src []$A",
	dataflow.Map2:     "dst []$R, a []$A, b []$B",
	dataflow.Tabulate: "dst []$R, lo int",
	dataflow.Each:     "lo, hi int",
}

// vectorFiles are the Go and assembly files for the vector forms of one source file.
type vectorFiles struct {
	*goFile
	methods  strings.Builder
	assembly avx2.File
	obstacle string // to any assembly for the file
}

func newVectorFiles(file *source.File, declared nameSet) *vectorFiles {
	v := &vectorFiles{goFile: newGoFile(file, declared)}
	switch {
	case file.IsTest():
		v.obstacle = "a test file, which can have no assembly of its own"
	case slices.ContainsFunc(slices.Concat(file.Package.GoFiles, file.Package.IgnoredFiles), importsC):
		v.obstacle = "a package that uses cgo, which can have no Go assembly"
	case file.Package.TypesSizes.Sizeof(types.Typ[types.Int]) != 8:
		v.obstacle = "the constants of a 32-bit platform: run go generate for a 64-bit one"
	}
	return v
}

func importsC(path string) bool {
	syntax, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
	return err == nil && slices.ContainsFunc(syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// add writes the vector forms of a function, and reports on them if its signature suits any.
func (v *vectorFiles) add(f function) {
	loops, named := loopsFor(f.Signature(), false)
	loops = slices.DeleteFunc(loops, func(loop string) bool { return vectorParams[dataflow.Form(loop)] == "" })
	if len(loops) == 0 || isComparator(f.Signature()) && !isInt(named["A"]) {
		return
	}
	if v.obstacle != "" {
		f.report.note("vectorised", f.Refuse(f.Decl, "%s", v.obstacle))
		return
	}
	var refusal error // the last form's, which is the one that takes the most
	for _, name := range loops {
		var loop *dataflow.Loop
		if loop, refusal = dataflow.Lower(f.Func, dataflow.Form(name)); refusal == nil && avx2.OnlyShuffles(loop) {
			refusal = f.Refuse(f.Decl, "a struct whose fields cost more to rearrange than vectors would save")
		} else if refusal == nil {
			v.method(f, dataflow.Form(name), loop, named)
		}
	}
	f.report.note("vectorised", refusal)
}

// method writes a routine, and the method that calls it on as many elements as are safe.
func (v *vectorFiles) method(f function, form dataflow.Form, loop *dataflow.Loop, named map[string]types.Type) {
	name := v.declare(fmt.Sprint(f.Name(), " ", form, "AVX2"))
	routine, compiled := v.assembly.Add(name, loop), v.runtime()
	printf := func(format string, args ...any) { fmt.Fprintf(&v.methods, format, args...) }
	giveUpIf := func(conditions []string) {
		if len(conditions) > 0 {
			printf("if %s {\nreturn 0\n}\n", strings.Join(conditions, " ||\n"))
		}
	}

	printf("\nfunc (l *%s) %sAVX2(%s) (done int) {\n", f.loops, form, v.expand(vectorParams[form], inlining{}, named, "l"))
	giveUpIf(failedGuards(loop, compiled))
	var lengths []string
	if form == dataflow.Each {
		lengths = []string{"hi-lo"}
	}
	variables := map[*dataflow.Stream]string{}
	for i, s := range loop.Streams {
		if variables[s] = s.Slice; s.Start != "" {
			variables[s] = avx2.Name(s.Slice, i)
			printf("%s := %s.From(%s, %s)\n", variables[s], compiled, s.Slice, s.Start)
		}
		lengths = append(lengths, "len("+variables[s]+")")
	}
	printf("n := %s.Steps(%d, %s)\n", compiled, routine.Step, strings.Join(lengths, ", "))
	giveUpIf(append([]string{"n == 0"}, overlaps(loop, variables, compiled)...))

	var params, args []string
	for _, p := range routine.Params {
		if p.Stream != nil {
			p.Value = fmt.Sprintf("%s.Start(%s)", compiled, variables[p.Stream])
		}
		params, args = append(params, p.Name+" "+p.Type), append(args, p.Value)
	}
	printf("return %s(%s)\n}\n\n//go:noescape\nfunc %[1]s(%[3]s) (done int)\n", name, strings.Join(args, ", "), strings.Join(params, ", "))
}

// failedGuards returns the conditions under which something that the loop reads just once does not exist.
func failedGuards(loop *dataflow.Loop, compiled string) (conditions []string) {
	for _, guard := range loop.Guards {
		if guard.Index == "" {
			conditions = append(conditions, guard.Path+" == nil")
		} else {
			conditions = append(conditions, fmt.Sprintf("%s.From(%s, %s) == nil", compiled, guard.Path, guard.Index))
		}
	}
	return conditions
}

// overlaps returns the conditions under which the loop's stores could change what it reads, or each other.
func overlaps(loop *dataflow.Loop, variables map[*dataflow.Stream]string, compiled string) (conditions []string) {
	for i, written := range loop.Streams {
		if len(written.Stores) == 0 {
			continue
		}
		unless := func(test, other string) {
			conditions = append(conditions, fmt.Sprintf("!%s.%s(%s, %s[:n])", compiled, test, other, variables[written]))
		}
		for j, other := range loop.Streams {
			if other.MayBeStoredOver() {
				unless("InPlaceOrApart", variables[other]+"[:n]")
			} else if len(other.Stores) == 0 || j < i {
				unless("Apart", variables[other]+"[:n]")
			}
		}
		for _, guard := range loop.Guards {
			if guard.Index == "" {
				unless("Outside", guard.Path)
			} else {
				unless("Outside", "&"+guard.Path+"["+guard.Index+"]")
			}
		}
	}
	return conditions
}

// save adds the two files to a result's, unless no function has a vector form.
func (v *vectorFiles) save(files map[string][]byte) (err error) {
	if text := v.assembly.Text(); text != "" {
		files[outputPath(v.source, "_amd64.s")] = []byte(header(v.source, vectorConstraint) + text)
		path := outputPath(v.source, "_amd64.go")
		files[path], err = v.finish(path, vectorConstraint, v.methods.String())
	}
	return err
}
