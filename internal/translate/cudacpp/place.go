package cudacpp

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/godpp/godpp/internal/base/registry"
)

// place translates a variable, a field, an element or what a pointer points to.
// If later is not nil, the place stays the same whatever is assigned meanwhile,
// and its checks are added to later, to be emitted just before its use.
func (f *function) place(e ast.Expr, later *[]line) string {
	defer f.at(e)()
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.place(e.X, later)
	case *ast.Ident:
		return f.variable(e)
	case *ast.StarExpr:
		return f.deref(f.value(e.X), e.Pos(), later).text
	case *ast.SelectorExpr:
		selection := f.Info.Selections[e]
		if selection == nil {
			return f.variable(e.Sel)
		}
		if selection.Kind() != types.FieldVal {
			f.refuse("a function value")
		}
		return f.fields(f.owner(e.X, later), selection.Index(), e.Sel.Pos(), later).text
	case *ast.IndexExpr:
		f.cType(f.TypeOf(e.X))
		x := f.owner(e.X, later)
		if isSlice(x.typ) {
			x.text = f.operand(x, later)
		} else if isPointer(x.typ) {
			x = f.deref(x, e.Lbrack, later)
		}
		return f.element(f.indexable(x, e.Lbrack), f.index(e.Index), e.Lbrack, later)
	}
	return f.expr(e)
}

func (f *function) variable(name *ast.Ident) string {
	v, ok := f.Info.Uses[name].(*types.Var)
	switch {
	case f.Info.Types[name].IsNil():
		f.refuse("a nil of no type")
	case !ok:
		f.refuse("a function value")
	case f.variables[v] == "":
		f.refuse("the package-level variable %s", name.Name)
	}
	return f.variables[v]
}

// owner returns the operand of a selector or an index expression.
func (f *function) owner(e ast.Expr, later *[]line) value {
	t := f.TypeOf(e)
	if isPointer(t) || isSlice(t) {
		return f.value(e)
	}
	return value{text: f.place(e, later), typ: t}
}

// operand evaluates a pointer, a slice or an index on which a place depends.
func (f *function) operand(x value, later *[]line) string {
	switch {
	case x.constant != nil:
		return x.text
	case later != nil:
		return f.temp(x.typ, x.text)
	}
	return f.once(x.typ, x.text)
}

func (f *function) checkLater(later *[]line, check func()) {
	if later == nil {
		check()
	} else {
		*later = append(*later, f.capture(check)...)
	}
}

func (f *function) deref(p value, pos token.Pos, later *[]line) value {
	f.cType(pointee(p.typ)) // refuses a copy of a device.Thread
	if later != nil || f.assumed.nilPointers {
		p.text = f.operand(p, later)
	}
	if f.assumed.nilPointers {
		f.checkLater(later, func() { f.panicIf(pos, registry.Nil, p.text+" == nullptr") })
	}
	return value{text: "*" + paren(p.text), typ: pointee(p.typ)}
}

// fields follows a path of field indices from x, through any pointers on the way.
func (f *function) fields(x value, path []int, pos token.Pos, later *[]line) value {
	for _, i := range path {
		if isPointer(x.typ) {
			if later != nil { // the pointer is read now, so the way to it is checked now
				f.lines, *later = append(f.lines, *later...), nil
			}
			x = f.deref(x, pos, later)
		}
		text := call("go::empty", x.text)
		if name := f.structure(x.typ).fields[i]; name != "" {
			text = member(x.text, name)
		}
		x = value{text: text, typ: x.typ.Underlying().(*types.Struct).Field(i).Type()}
	}
	return x
}

// indexable returns the slice x, or the array that x is or points to.
func (f *function) indexable(x value, pos token.Pos) value {
	if isPointer(x.typ) {
		x = f.deref(x, pos, nil)
	}
	if f.cType(x.typ) == emptyType {
		f.refuse("an element of an array that has no size")
	}
	return x
}

// index translates an index or a bound, which may have any integer type.
func (f *function) index(e ast.Expr) value {
	if v := f.Info.Types[e].Value; v != nil {
		return value{constant.ToInt(v).ExactString(), intType, v}
	}
	return f.value(e)
}

func lengthOf(x value) value {
	if array := arrayIn(x.typ); array != nil {
		return value{fmt.Sprint(array.Len()), intType, constant.MakeInt64(array.Len())}
	}
	return value{text: member(x.text, "len"), typ: intType}
}

func (f *function) element(x, i value, pos token.Pos, later *[]line) string {
	i.text = f.operand(i, later)
	if n := lengthOf(x); !isKnown(i, token.LSS, n) {
		site := registry.Site{Kind: registry.Index, Unsigned: is(i.typ, types.IsUnsigned)}
		f.checkLater(later, func() { f.check(pos, site, "badIndex", i.text, n.text) })
	}
	return paren(x.text) + "[" + i.text + "]"
}

// isKnown reports whether x and y are constants that compare so.
func isKnown(x value, op token.Token, y value) bool {
	return x.constant != nil && y.constant != nil && constant.Compare(x.constant, op, y.constant)
}

func (f *function) sliceExpr(e *ast.SliceExpr) string {
	x := f.value(e.X)
	kinds := []string{registry.SliceLow, registry.SliceCapacity, registry.SliceLength}
	exprs := []ast.Expr{e.Low, e.High}
	if e.Slice3 {
		kinds = []string{registry.Slice3Low, registry.Slice3High, registry.Slice3Capacity, registry.Slice3Length}
		exprs = append(exprs, e.Max)
	}
	var length, capacity value
	if isSlice(x.typ) {
		x.text = f.once(x.typ, x.text)
		length, capacity = lengthOf(x), value{text: member(x.text, "cap"), typ: intType}
	} else {
		x = f.indexable(x, e.Lbrack)
		x.text, length, capacity = call("go::whole", x.text), lengthOf(x), lengthOf(x)
		kinds[len(exprs)-1] = kinds[len(exprs)]
	}
	if e.Low == nil && e.High == nil {
		return x.text
	}
	bounds := []value{{text: "0"}, length, capacity, capacity}[:len(exprs)+1]
	for i, bound := range exprs {
		if bound != nil {
			bounds[i] = f.index(bound)
			bounds[i].text = f.operand(bounds[i], nil)
		}
	}
	for i := len(exprs) - 1; i >= 0; i-- {
		if exprs[i] != nil && !isKnown(bounds[i], token.LEQ, bounds[i+1]) {
			site := registry.Site{Kind: kinds[i], Unsigned: is(bounds[i].typ, types.IsUnsigned)}
			f.check(e.Lbrack, site, "badBound", bounds[i].text, bounds[i+1].text)
		}
	}
	return call("go::slice", x.text, list(texts(bounds[:len(exprs)])))
}
