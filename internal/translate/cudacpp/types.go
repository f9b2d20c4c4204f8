package cudacpp

import (
	"fmt"
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"
)

var sizes = types.SizesFor("gc", "amd64")

var basicTypes = map[types.BasicKind]string{
	types.Bool: "bool", types.Int: "i64", types.Uint: "u64", types.Uintptr: "u64",
	types.Int8: "i8", types.Int16: "i16", types.Int32: "i32", types.Int64: "i64",
	types.Uint8: "u8", types.Uint16: "u16", types.Uint32: "u32", types.Uint64: "u64",
	types.Float32: "f32", types.Float64: "f64", types.Complex64: "c64", types.Complex128: "c128",
}

var (
	boolType = types.Typ[types.Bool]
	intType  = types.Typ[types.Int]
)

const emptyType = "go::Empty"

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// arrayIn returns the array that t is or points to, or nil.
func arrayIn(t types.Type) *types.Array {
	array, _ := pointee(t).Underlying().(*types.Array)
	return array
}

// elementOf returns the element type of a slice, an array or a pointer to one.
func elementOf(t types.Type) types.Type {
	return pointee(t).Underlying().(interface{ Elem() types.Type }).Elem()
}

// contains reports whether a value of type t has a part, other than a struct or an array, that matches.
func contains(t types.Type, matches func(types.Type) bool) bool {
	switch under := t.Underlying().(type) {
	case *types.Array:
		return contains(under.Elem(), matches)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(under.Fields()), func(f *types.Var) bool { return contains(f.Type(), matches) })
	}
	return matches(t)
}

// isPlain reports whether t is made of numbers and bools alone.
func isPlain(t types.Type) bool {
	return !contains(t, func(part types.Type) bool { return !is(part, types.IsNumeric|types.IsBoolean) })
}

func typeString(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// cType returns the C++ type that has the layout of t, and declares it if need be.
func (f *function) cType(t types.Type) string {
	if name := f.libraryType(t); name != "" {
		return name
	}
	switch under := types.Default(t).Underlying().(type) {
	case *types.Basic:
		if name, found := basicTypes[under.Kind()]; found {
			return name
		}
		if is(under, types.IsString) {
			f.refuse("a string")
		}
	case *types.Pointer:
		return f.inside(t, under.Elem()) + "*"
	case *types.Slice:
		if element := f.inside(t, under.Elem()); element != emptyType {
			return "go::Slice<" + element + ">"
		}
		f.refuse("a slice whose elements have no size")
	case *types.Array:
		if element := f.cType(under.Elem()); element != emptyType && under.Len() > 0 {
			return fmt.Sprintf("go::Array<%s, %d>", element, under.Len())
		}
		return emptyType
	case *types.Struct:
		return f.structure(t).name
	case *types.Tuple:
		return f.tupleType(under)
	case *types.Map:
		f.refuse("a map")
	case *types.Chan:
		f.refuse("a channel")
	case *types.Signature:
		f.refuse("a function value")
	case *types.Interface:
		f.refuse("an interface")
	}
	f.refuse("a value of type %s", typeString(t))
	return ""
}

// inside is cType for what the pointer or slice type outer refers to.
func (f *function) inside(outer, t types.Type) string {
	if slices.ContainsFunc(f.openTypes, func(open types.Type) bool { return types.Identical(open, outer) }) {
		f.refuse("the recursive type %s", typeString(t))
	}
	f.openTypes = append(f.openTypes, outer)
	defer func() { f.openTypes = f.openTypes[:len(f.openTypes)-1] }()
	return f.cType(t)
}

func (f *function) tupleType(t *types.Tuple) string {
	switch t.Len() {
	case 0:
		return "void"
	case 1:
		return f.cType(t.At(0).Type())
	case 2:
		return "go::Tuple<" + f.cType(t.At(0).Type()) + ", " + f.cType(t.At(1).Type()) + ">"
	}
	members := make([]string, t.Len())
	for i := range members {
		members[i] = fmt.Sprintf("%s v%d", f.cType(t.At(i).Type()), i)
	}
	key := "results " + list(members)
	if f.structs[key] == nil {
		f.structs[key] = &structure{name: f.declareStruct("Results", "", members)}
	}
	return f.structs[key].name
}

// A structure is a C++ struct. Go's structs with the same fields share one, so that they convert freely.
type structure struct {
	name        string
	fields      []string // "" for one of size 0, which C++ cannot express
	hasEquality bool
}

func (f *function) structure(t types.Type) *structure {
	under := t.Underlying().(*types.Struct)
	fields := slices.Collect(under.Fields())
	var key string
	for _, field := range fields {
		key += fmt.Sprintf("%s %s %d;", f.cType(field.Type()), field.Name(), sizes.Alignof(field.Type()))
	}
	switch {
	case fullName(t) == halfPackage+".Half2":
		return &structure{"go::half::Half2", []string{"bits"}, true}
	case f.isKernel && key == "i64 X 8;i64 Y 8;i64 Z 8;":
		return &structure{"go::device::Dim", []string{"X", "Y", "Z"}, true}
	}
	if known := f.structs[key]; known != nil {
		return known
	}
	s := &structure{name: emptyType, fields: make([]string, len(fields))}
	f.structs[key] = s
	if sizes.Sizeof(t) == 0 {
		return s
	}
	var members []string
	var end int64
	add := func(cType, name string) string {
		name = f.names.newLocal(name, func(n string) bool {
			return slices.ContainsFunc(members, func(m string) bool { return strings.HasSuffix(m, " "+n) })
		})
		members = append(members, cType+" "+name)
		return name
	}
	// Go aligns a field of size 0 too, and pads after one that comes last.
	alignment := ""
	for i, offset := range sizes.Offsetsof(fields) {
		fieldType := f.cType(fields[i].Type())
		if fieldType == emptyType {
			alignment = fmt.Sprintf("alignas(%d) ", sizes.Alignof(t))
			continue
		}
		if alignment != "" && offset > end {
			fieldType = fmt.Sprintf("alignas(%d) %s", min(offset&-offset, sizes.Alignof(t)), fieldType)
		}
		s.fields[i], end = add(fieldType, fields[i].Name()), offset+sizes.Sizeof(fields[i].Type())
	}
	if rest := sizes.Sizeof(t) - end; alignment != "" && rest > 0 {
		add(fmt.Sprintf("go::Array<u8, %d>", rest), "padding")
	}
	name := "Struct"
	if named, ok := types.Unalias(t).(*types.Named); ok {
		name = flatten(types.TypeString(named, func(*types.Package) string { return "" }))
	}
	s.name = f.declareStruct(name, alignment, members)
	return s
}

func (u *unit) declareStruct(name, alignment string, members []string) string {
	name = u.names.newGlobal(name)
	u.decls = append(u.decls, fmt.Sprintf("struct %s%s {\n  %s;\n};\n", alignment, name, strings.Join(members, ";\n  ")))
	return name
}

// needEquality declares operator== for the structs in t.
func (f *function) needEquality(t types.Type) {
	if f.libraryType(t) != "" {
		f.refuse("a comparison of values of type %s", typeString(t))
	}
	switch under := t.Underlying().(type) {
	case *types.Array:
		f.needEquality(under.Elem())
	case *types.Struct:
		s := f.structure(t)
		if s.hasEquality || s.name == emptyType {
			return
		}
		s.hasEquality = true
		var tests []string
		for i, name := range s.fields {
			if name != "" && under.Field(i).Name() != "_" {
				f.needEquality(under.Field(i).Type())
				tests = append(tests, fmt.Sprintf("x_.%s == y_.%[1]s", name))
			}
		}
		if tests == nil {
			tests = []string{"true"}
		}
		f.decls = append(f.decls, fmt.Sprintf("GO_FUNC bool operator==(const struct %s& x_, const struct %[1]s& y_) { return %s; }\n", s.name, strings.Join(tests, " && ")))
	}
}

// zero returns the zero value of t.
func (f *function) zero(t types.Type) string {
	name := f.cType(t)
	if f.libraryType(t) != "" {
		return name + "{}"
	}
	f.found.nilPointers = f.found.nilPointers || contains(t, isPointer)
	switch {
	case isPointer(t):
		return "(" + name + ")nullptr"
	case is(t, types.IsBoolean):
		return "false"
	case is(t, types.IsInteger|types.IsFloat):
		return f.literal(constant.MakeInt64(0), t)
	}
	return name + "{}"
}

// literal returns a constant as a C++ expression of exactly the type t.
func (f *function) literal(v constant.Value, t types.Type) string {
	name := f.cType(t)
	switch name {
	case "bool":
		return v.String()
	case "f32", "f64":
		return floatLiteral(v, name == "f32")
	case "c64", "c128":
		return name + "{" + floatLiteral(constant.Real(v), name == "c64") + ", " + floatLiteral(constant.Imag(v), name == "c64") + "}"
	}
	digits := constant.ToInt(v).ExactString()
	suffix, found := map[string]string{"i32": "", "u32": "u", "i64": "LL", "u64": "ULL"}[name]
	switch {
	case digits == strconv.FormatInt(math.MinInt64, 10):
		return "i64(1ULL << 63)"
	case !found || name == "i32" && digits == strconv.Itoa(math.MinInt32):
		return call(name, digits)
	}
	return digits + suffix
}

func floatLiteral(v constant.Value, single bool) string {
	x, _ := constant.Float64Val(constant.ToFloat(v))
	bits, suffix := 64, ""
	if single {
		rounded, _ := constant.Float32Val(constant.ToFloat(v))
		x, bits, suffix = float64(rounded), 32, "f"
	}
	if x == 0 {
		return "0.0" + suffix // no constant is -0
	}
	digits := strconv.FormatFloat(x, 'g', -1, bits)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return digits + suffix
}
