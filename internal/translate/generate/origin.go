package generate

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// An origin is all that a file's generated code was made from.
type origin struct {
	*source.Dependencies
	name, id        string
	hashes, imports map[string]string
}

// originOf must give the same id in every release, since one package's generated code holds that of another's.
func originOf(file *source.File) (origin, error) {
	o := origin{
		Dependencies: file.Dependencies(),
		name:         file.Package.PkgPath + "/" + file.Name(),
		hashes:       map[string]string{},
		imports:      map[string]string{},
	}
	var facts []string
	for _, read := range o.Files {
		text, err := read.Text()
		if err != nil {
			return o, err
		}
		o.hashes[read.Name()] = registry.Hash(text)
		facts = append(facts, o.hashes[read.Name()])
	}
	for _, foreign := range o.Foreign {
		imported, err := originOf(foreign)
		if err != nil {
			return o, err
		}
		o.imports[imported.name] = imported.id
		facts = append(facts, imported.id)
	}
	for _, c := range o.Constants {
		facts = append(facts, c.Name()+"="+c.Val().ExactString()+" "+kindOf(c))
	}
	for _, p := range o.Promotions {
		facts = append(facts, fmt.Sprint(layout(p.Type, nil), ".", p.Method, " ", p.Depth))
	}
	for _, t := range o.Types {
		facts = append(facts, layout(t, nil))
	}
	slices.Sort(facts)
	o.id = registry.Hash([]byte(strings.Join(facts, "\n")))
	return o, nil
}

// initialization returns the embedded sources, and the init function that ends with the given statements.
func (g *goFile) initialization(statements string) (string, error) {
	o, err := originOf(g.source)
	if err != nil {
		return "", err
	}
	for _, read := range o.Files {
		if err := checkEmbeddable(read); err != nil {
			return "", err
		}
	}
	sources := g.declare("sources " + strings.TrimSuffix(g.source.Name(), ".go"))
	patterns := ""
	for _, name := range slices.Sorted(maps.Keys(o.hashes)) {
		patterns += " " + strconv.Quote(strings.NewReplacer("[", `\[`).Replace(name))
	}
	text := fmt.Sprintf("// If these files change, the code below is not used until go generate has run again.\n//\n//go:embed%s\nvar %s %s.FS\n\n",
		patterns, sources, g.use("embed", "embed"))
	for _, name := range o.Builtins {
		text += fmt.Sprintf("const _ = %s(0) // which is still Go's own\n\n", name)
	}

	fields := fmt.Sprintf("Format: %d,\nName: %q,\nID: %q,\nSources: %s,\nHashes: %s,\n", registry.Format, o.name, o.id, sources, mapLiteral(o.hashes))
	if len(o.imports) > 0 {
		fields += "Imports: " + mapLiteral(o.imports) + ",\n"
	}
	var tests []string
	for _, c := range o.Constants {
		name := strings.TrimPrefix(g.qualifier(c.Pkg())+"."+c.Name(), ".")
		test := constantTest(name, c)
		if isNumber(c.Type()) { // 7/2 is not 7/2.0. Times 0, a constant of any size fits its default type.
			test += fmt.Sprintf(" && %s.TypeOf(0*%s).Kind() == %[1]s.%[3]s", g.use("reflect", "reflect"), name, camelCase(kindOf(c)))
		}
		tests = append(tests, test)
	}
	for _, p := range o.Promotions {
		declarations, test := g.promotionTest(p)
		text, tests = text+declarations, append(tests, test)
	}
	for _, t := range o.Types {
		tests = append(tests, fmt.Sprintf("%s.Layout[%s]() == %q", g.runtime(), g.typeName(t), registry.Hash([]byte(layout(t, nil)))))
	}
	if len(tests) == 0 {
		tests = []string{"true"}
	}
	variable := "file := "
	if statements == "" {
		variable = ""
	}
	return text + fmt.Sprintf("func init() {\n%s%s.NewFile(%[2]s.Origin{\n%sUnchanged: %s,\n})\n%s}\n",
		variable, g.runtime(), fields, strings.Join(tests, " &&\n"), statements), nil
}

// checkEmbeddable refuses a file that the go command compiles, but would not embed.
func checkEmbeddable(file *source.File) error {
	if module.CheckFilePath(file.Name()) != nil {
		return fmt.Errorf("%s holds code of a marked function, and Go embeds no file of that name: rename it", file.Path)
	}
	info, err := os.Lstat(file.Path)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s holds code of a marked function, and Go embeds no symbolic link: put a copy there", file.Path)
	}
	return err
}

// kindOf returns the basic type of a variable that is declared by assigning c to it.
func kindOf(c *types.Const) string { return layout(types.Default(c.Type()).Underlying(), nil) }

// promotionTest returns an expression that is true while no method hides a promoted one, and the declarations that it needs.
// Reflection cannot see an unexported method. So the type is embedded beside a rival, whose method of
// the same name is one level less deep. The pair has the rival's method only while the type has none as shallow.
func (g *goFile) promotionTest(p source.Promotion) (declarations, test string) {
	about := g.typeName(p.Type) + " " + p.Method
	outer, rival, function := g.declare(about+" outer"), g.declare(about+" rival"), g.declare(about+" is promoted")
	method := fmt.Sprintf("%s(%s)", p.Method, rival)
	declarations = fmt.Sprintf("type %s = %s\n\ntype %s struct{}\n\nfunc (%[3]s) %s {}\n\n", outer, g.typeName(p.Type), rival, method)
	for range p.Depth - 1 {
		inner := rival
		rival = g.declare(about + " rival")
		declarations += fmt.Sprintf("type %s struct{ %s }\n\n", rival, inner)
	}
	return declarations + fmt.Sprintf(`// %s reports whether %s.%s is still an embedded field's method.
func %[1]s() bool {
var pair interface{} = (*struct{ %[4]s; %s })(nil)
_, unhidden := pair.(interface{ %s })
return unhidden
}

`, function, g.typeName(p.Type), p.Method, outer, rival, method), function + "()"
}

func mapLiteral(m map[string]string) string {
	text := "map[string]string{\n"
	for _, key := range slices.Sorted(maps.Keys(m)) {
		text += fmt.Sprintf("%q: %q,\n", key, m[key])
	}
	return text + "}"
}

// constantTest returns an expression that is true while c has its present value, and compiles on every platform.
func constantTest(name string, c *types.Const) string {
	value, kind := c.Val(), c.Type().Underlying().(*types.Basic)
	switch info := kind.Info(); {
	case info&types.IsBoolean != 0 && constant.BoolVal(value):
		return "bool(" + name + ")"
	case info&types.IsBoolean != 0:
		return "!bool(" + name + ")"
	case info&types.IsComplex != 0:
		return fmt.Sprintf("real(%s) == %s && imag(%[1]s) == %[3]s", name, floatLiteral(constant.Real(value)), floatLiteral(constant.Imag(value)))
	case info&types.IsFloat != 0:
		return name + " == " + floatLiteral(value)
	case kind.Kind() == types.Int && constant.BitLen(value) > 31:
		name = "int64(" + name + ")"
	case (kind.Kind() == types.Uint || kind.Kind() == types.Uintptr) && constant.BitLen(value) > 32:
		name = "uint64(" + name + ")"
	}
	return name + " == " + value.ExactString()
}

func floatLiteral(value constant.Value) string {
	nearest, _ := constant.Float64Val(value)
	short := strconv.FormatFloat(nearest, 'g', -1, 64)
	if constant.Compare(constant.MakeFromLiteral(short, token.FLOAT, 0), token.EQL, value) {
		return short
	}
	if numerator, denominator, isRatio := strings.Cut(value.ExactString(), "/"); isRatio {
		return numerator + ".0/" + denominator + ".0"
	}
	if exact := value.ExactString(); !strings.Contains(exact, "p") {
		return exact + ".0"
	}
	return value.ExactString()
}

// layout is registry.Layout for a type's declaration.
func layout(t types.Type, inside []types.Type) string {
	name := ""
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if registry.IsOpaque(named.Obj().Pkg().Path()) {
			return "device"
		}
		if slices.ContainsFunc(inside, func(outer types.Type) bool { return types.Identical(outer, t) }) {
			return named.Obj().Name()
		}
		name, inside = named.Obj().Name()+" ", append(inside, t)
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return name + "*" + layout(t.Elem(), inside)
	case *types.Slice:
		return name + "[]" + layout(t.Elem(), inside)
	case *types.Array:
		return fmt.Sprintf("%s[%d]%s", name, t.Len(), layout(t.Elem(), inside))
	case *types.Struct:
		fields := make([]string, t.NumFields())
		for i := range fields {
			fields[i] = t.Field(i).Name() + " " + layout(t.Field(i).Type(), inside)
		}
		return name + "{" + strings.Join(fields, "; ") + "}"
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return name + "unsafe.Pointer"
		}
		return name + types.Typ[t.Kind()].Name() // uint8, not byte
	case *types.Map:
		return name + "map"
	case *types.Chan:
		return name + "chan"
	case *types.Signature:
		return name + "func"
	default:
		return name + "interface"
	}
}
