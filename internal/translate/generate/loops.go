package generate

import (
	_ "embed" // for the loops
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"slices"
	"strings"
)

// loopText has each loop after a line "-- Name --". Package callback says what they must do.
//
//go:embed loops.txt
var loopText string

func loopTemplate(name string) string {
	_, text, _ := strings.Cut(strings.ReplaceAll(loopText, "\r", ""), "-- "+name+" --\n")
	text, _, _ = strings.Cut(text, "\n-- ")
	return text
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

func isInt(t types.Type) bool  { return types.Identical(t, types.Typ[types.Int]) }
func isBool(t types.Type) bool { return types.Identical(t, types.Typ[types.Bool]) }

func isNumber(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}

func isComparator(s *types.Signature) bool {
	in, out := typesOf(s.Params()), typesOf(s.Results())
	return len(in) == 2 && len(out) == 1 && types.Identical(in[0], in[1]) && isInt(out[0])
}

// loopsFor returns the loops of every algorithm that takes a function with the signature, and
// the types that they call A, B and R. short says that the function can be called from several places.
func loopsFor(s *types.Signature, short bool) (loops []string, named map[string]types.Type) {
	in, out := typesOf(s.Params()), typesOf(s.Results())
	when := func(suits bool, names ...string) {
		if suits {
			loops = append(loops, names...)
		}
	}
	named = map[string]types.Type{}
	for i, t := range in {
		named[string(rune('A'+i))] = t
	}
	if len(out) > 0 {
		named["R"] = out[0]
	}
	switch shape := [2]int{len(in), len(out)}; {
	case s.Variadic():
	case shape == [2]int{1, 0}:
		when(isInt(in[0]), "Each")
	case shape == [2]int{1, 1} && isInt(in[0]) && types.Identical(out[0], types.Universe.Lookup("error").Type()):
		loops = []string{"Try"}
	case shape == [2]int{1, 1}:
		loops = []string{"Map"}
		when(isInt(in[0]), "Tabulate")
		when(isBool(out[0]), "Find")
		row, fromRow := types.Unalias(in[0]).(*types.Pointer)
		if field, toField := types.Unalias(out[0]).(*types.Pointer); fromRow && toField {
			loops, named["Row"], named["Field"] = append(loops, "Get", "Set"), row.Elem(), field.Elem()
		}
	case shape == [2]int{1, 2}:
		when(isInt(in[0]) && isBool(out[1]), "Select")
	case shape == [2]int{2, 0}:
		_, isSlice := types.Unalias(in[1]).(*types.Slice)
		when(isInt(in[0]) && isSlice, "Write")
	case shape == [2]int{2, 1}:
		operator := types.Identical(in[0], in[1]) && types.Identical(in[0], out[0])
		loops = []string{"Map2"}
		when(isBool(out[0]), "Find2")
		when(isInt(out[0]), "Search")
		when(isComparator(s), "SortedPrefix", "Insert", "MergeEnds", "Walk", "Extreme")
		when(operator, "Fold", "Scan", "ScanSegments", "ScanSwapped", "Accumulate")
		when(operator && short, "Fold4", "Scan4")
	}
	return loops, named
}

// loopsType returns the type whose methods are f's loops. text is that of f's file.
func (g *goFile) loopsType(f function, text []byte) string {
	signature := f.Signature()
	own := slices.Concat(words(types.TypeString(signature, (*types.Package).Name)), words(f.Name()))
	for node := range ast.Preorder(f.Decl) {
		if name, ok := node.(*ast.Ident); ok {
			own = append(own, name.Name)
		}
	}
	self := unused("l", func(name string) bool { return slices.Contains(own, name) })

	fields := "struct{}"
	if receiver := f.ReceiverType(); receiver != nil {
		fields = "struct{ receiver " + g.typeName(receiver) + " }"
	}
	params := g.typeList(typesOf(signature.Params()))
	if signature.Variadic() {
		last := signature.Params().At(signature.Params().Len() - 1).Type()
		params = strings.TrimSuffix(params, g.typeName(last)) + "..." + g.typeName(last.(*types.Slice).Elem())
	}
	out := fmt.Sprintf("\n// %s has the loops of %s.\ntype %[1]s %[3]s\n\nfunc (%s *%[1]s) Func() func(%[5]s) %s { return %s }\n",
		f.loops, f.Name(), fields, self, params, g.results(signature), g.reference(f, self))

	if loops, _ := loopsFor(signature, false); len(loops) == 0 {
		f.report.note("inlined", errors.New("no algorithm calls a function with its signature once for each element"))
		return out
	}
	in, err := g.inline(f, text, self)
	f.report.note("inlined", err)
	loops, named := loopsFor(signature, in.short)
	for _, word := range words(params + " " + g.results(signature)) {
		in.mentions[word] = true
	}
	for _, loop := range loops {
		out += fmt.Sprintf("\nfunc (%s *%s) %s%s", self, f.loops, loop, g.expand(loopTemplate(loop), in, named, self))
	}
	return out
}

// expand fills in a loop. In its text, $A is a type, $compiled that package, ${:f} the
// declaration of the function as f, and any other $name a variable of the loop's own.
func (g *goFile) expand(template string, in inlining, named map[string]types.Type, self string) string {
	local := func(name string) string {
		return unused(name, func(name string) bool { return in.mentions[name] || name == self })
	}
	bound := in.receiver == ""
	return os.Expand(template, func(name string) string {
		switch function, declares := strings.CutPrefix(name, ":"); {
		case declares && !bound:
			bound = true
			return fmt.Sprintf("%s := %s.receiver\n%s", in.receiver, self, in.declare(local(function)))
		case declares:
			return in.declare(local(function))
		case name == "compiled":
			return g.runtime()
		case named[name] != nil:
			return g.typeName(named[name])
		}
		return local(name)
	})
}
