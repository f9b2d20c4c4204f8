package cudacpp

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// A value is a C++ expression that has no effect and cannot panic.
type value struct {
	text     string
	typ      types.Type
	constant constant.Value // or nil
}

var one = constant.MakeInt64(1)

func texts(values []value) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = v.text
	}
	return all
}

// evaluate translates an expression that is no part of another.
func (f *function) evaluate(e ast.Expr) string {
	f.hoist(e)
	return f.expr(e)
}

// hoist makes the calls in the expressions of one statement, in order, if any has an effect.
// Nothing can then change a variable between a check and the use that it guards.
func (f *function) hoist(exprs ...ast.Expr) {
	if !slices.ContainsFunc(exprs, f.hasEffect) {
		return
	}
	for _, e := range exprs {
		f.inspect(e, func(e ast.Expr) bool {
			switch e := e.(type) {
			case *ast.CallExpr:
				if f.Info.Types[e.Fun].IsType() {
					return true
				}
				f.hoistOperands(e)
			case *ast.BinaryExpr:
				if e.Op != token.LAND && e.Op != token.LOR {
					return true
				}
				f.hoist(e.X)
			default:
				return true
			}
			if _, done := f.hoisted[e]; !done {
				f.hoisted[e] = f.result(f.TypeOf(e), f.expr(e), e)
			}
			return false
		})
	}
}

// result keeps the value x of a hoisted expression, unless that is in a variable of its own already.
func (f *function) result(t types.Type, x string, e ast.Expr) string {
	if c, ok := e.(*ast.CallExpr); ok && f.callHasEffect(c) {
		return x
	}
	return f.temp(t, x)
}

func (f *function) hoistOperands(e *ast.CallExpr) {
	c, _ := f.Callee(e)
	f.hoist(append([]ast.Expr{c.Receiver}, e.Args...)...)
}

// inspect visits the expressions in e that are evaluated when the program runs.
func (f *function) inspect(e ast.Expr, visit func(ast.Expr) bool) {
	if e == nil {
		return
	}
	ast.Inspect(e, func(node ast.Node) bool {
		e, ok := node.(ast.Expr)
		if _, isFunc := node.(*ast.FuncLit); !ok || isFunc {
			return false
		}
		return f.Info.Types[e].Value == nil && visit(e)
	})
}

func (f *function) hasEffect(e ast.Expr) (found bool) {
	f.inspect(e, func(e ast.Expr) bool {
		c, ok := e.(*ast.CallExpr)
		found = found || ok && f.callHasEffect(c)
		return !found
	})
	return found
}

func (f *function) constant(v constant.Value, t types.Type) value {
	return value{f.literal(v, t), t, v}
}

func (f *function) value(e ast.Expr) value {
	return value{f.expr(e), types.Default(f.TypeOf(e)), f.Info.Types[e].Value}
}

// valueAs is value where a t is expected, which gives nil its type.
func (f *function) valueAs(e ast.Expr, t types.Type) value {
	if f.Info.Types[e].IsNil() {
		return value{text: f.zero(t), typ: t}
	}
	return f.value(e)
}

// values evaluates a list of expressions, or one call with several results.
func (f *function) values(exprs []ast.Expr, expected func(i int) types.Type) (values []value) {
	for i, e := range exprs {
		if tuple, ok := f.TypeOf(e).(*types.Tuple); ok {
			results := f.once(tuple, f.expr(e))
			for v := range tuple.Variables() {
				values = append(values, value{text: member(results, "v"+strconv.Itoa(len(values))), typ: v.Type()})
			}
		} else if f.Info.Types[e].IsNil() {
			values = append(values, f.valueAs(e, expected(i)))
		} else {
			values = append(values, f.value(e))
		}
	}
	return values
}

// expr emits the checks that e needs, and returns the rest. Its calls have been hoisted.
func (f *function) expr(e ast.Expr) string {
	if x, found := f.hoisted[e]; found {
		return x
	}
	defer f.at(e)()
	if v := f.Info.Types[e].Value; v != nil {
		return f.literal(v, f.TypeOf(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.expr(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return f.place(e, nil)
	case *ast.SliceExpr:
		return f.sliceExpr(e)
	case *ast.CompositeLit:
		return f.composite(e)
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	case *ast.CallExpr:
		return f.call(e)
	case *ast.FuncLit:
		f.refuse("a function literal")
	case *ast.TypeAssertExpr:
		f.refuse("a type assertion")
	}
	f.refuse("a function value")
	return ""
}

func (f *function) composite(e *ast.CompositeLit) string {
	t := f.TypeOf(e)
	if isPointer(t) { // an element whose &T is left out
		return addressOf(f.temp(pointee(t), f.compositeOf(e, pointee(t))))
	}
	return f.compositeOf(e, t)
}

func (f *function) compositeOf(e *ast.CompositeLit, t types.Type) string {
	cType := f.cType(t)
	if under, ok := t.Underlying().(*types.Struct); ok {
		if len(e.Elts) == 0 {
			return f.zero(t)
		}
		return f.structLiteral(e, under, f.structure(t))
	}
	elements := f.elements(e, elementOf(t))
	if isSlice(t) {
		return f.sliceOf(elementOf(t), elements)
	}
	if cType == emptyType || int64(len(elements)) < arrayIn(t).Len() {
		if zero := f.zero(t); cType == emptyType || elements == nil {
			return zero
		}
	}
	return cType + "{{" + list(elements) + "}}"
}

// elements returns those of an array or slice literal, up to the last that it gives.
func (f *function) elements(e *ast.CompositeLit, t types.Type) (elements []string) {
	i := 0
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := constant.Int64Val(constant.ToInt(f.Info.Types[pair.Key].Value))
			i, element = int(key), pair.Value
		}
		for len(elements) < i {
			elements = append(elements, f.zero(t))
		}
		elements = slices.Replace(elements, i, min(i+1, len(elements)), f.valueAs(element, t).text)
		i++
	}
	return elements
}

// sliceOf returns a slice of a new array, which lasts until the end of the block.
func (f *function) sliceOf(t types.Type, elements []string) string {
	array := types.NewArray(t, max(int64(len(elements)), 1))
	whole := call("go::whole", f.temp(array, "{{"+list(elements)+"}}"))
	if len(elements) == 0 {
		return call("go::slice", whole, "0", "0", "0")
	}
	return whole
}

// fieldOf returns the index of the field that element i of a struct literal sets, and its value.
func fieldOf(t *types.Struct, i int, element ast.Expr) (int, ast.Expr) {
	if pair, ok := element.(*ast.KeyValueExpr); ok {
		return slices.IndexFunc(slices.Collect(t.Fields()), func(v *types.Var) bool { return v.Name() == pair.Key.(*ast.Ident).Name }), pair.Value
	}
	return i, element
}

func (f *function) structLiteral(e *ast.CompositeLit, t *types.Struct, s *structure) string {
	given := make([]string, t.NumFields())
	for i, element := range e.Elts {
		if i, element = fieldOf(t, i, element); i < 0 {
			f.refuse("a literal that sets a promoted field")
		}
		given[i] = f.valueAs(element, t.Field(i).Type()).text
	}
	var members []string
	for i, x := range given {
		if x == "" || t.Field(i).Name() == "_" {
			x = f.zero(t.Field(i).Type())
		}
		if s.fields[i] != "" {
			members = append(members, x)
		}
	}
	return s.name + "{" + list(members) + "}"
}
