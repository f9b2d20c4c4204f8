package generate

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/godpp/godpp/internal/translate/source"
)

type nameSet map[string]bool

// unused returns name, with a number after it if it is taken.
func unused(name string, taken func(string) bool) string {
	free := name
	for i := 2; taken(free); i++ {
		free = name + strconv.Itoa(i)
	}
	return free
}

// words returns the identifiers and numbers in text.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

func camelCase(text string) (joined string) {
	for _, word := range words(strings.ReplaceAll(text, "_", " ")) {
		first, size := utf8.DecodeRuneInString(word)
		joined += string(unicode.ToUpper(first)) + word[size:]
	}
	return joined
}

// imports are those of a generated file. A package has the name there that the source
// gives it, so that a function's body can be copied as it is.
type imports struct {
	own      *types.Package
	inSource map[string]string // names by import path
	taken    nameSet           // all that the source's file mentions or its package declares
	used     map[importSpec]bool
}

type importSpec struct{ path, name string }

func newImports(file *source.File) imports {
	m := imports{file.Package.Types, map[string]string{}, nameSet{"file": true}, map[importSpec]bool{}}
	for _, name := range m.own.Scope().Names() {
		m.taken[name] = true
	}
	for node := range ast.Preorder(file.Syntax) {
		if name, ok := node.(*ast.Ident); ok {
			m.taken[name.Name] = true
		}
	}
	for _, spec := range file.Syntax.Imports {
		if name := file.Package.TypesInfo.PkgNameOf(spec); name != nil && name.Name() != "_" && name.Name() != "." {
			m.inSource[name.Imported().Path()], m.taken[name.Name()] = name.Name(), true
		}
	}
	return m
}

// use imports a package, and returns its name.
func (m imports) use(importPath, preferred string) string {
	name := m.inSource[importPath]
	if name == "" {
		name = unused(preferred, func(name string) bool { return m.taken[name] })
		m.inSource[importPath], m.taken[name] = name, true
	}
	m.used[importSpec{importPath, name}] = true
	return name
}

func (m imports) qualifier(pkg *types.Package) string {
	if pkg == m.own {
		return ""
	}
	return m.use(pkg.Path(), pkg.Name())
}

// declaration returns the import block, with the standard library first.
func (m imports) declaration() string {
	var standard, others string
	for _, spec := range slices.SortedFunc(maps.Keys(m.used), func(a, b importSpec) int { return strings.Compare(a.path+" "+a.name, b.path+" "+b.name) }) {
		line := strconv.Quote(spec.path) + "\n"
		if host, _, _ := strings.Cut(spec.path, "/"); strings.Contains(host, ".") {
			others += spec.alias() + line
		} else {
			standard += spec.alias() + line
		}
	}
	if len(m.used) == 0 {
		return ""
	}
	return fmt.Sprintf("import (\n%s\n%s)\n", standard, others)
}

func (s importSpec) alias() string {
	if s.name == path.Base(s.path) {
		return ""
	}
	return s.name + " "
}
