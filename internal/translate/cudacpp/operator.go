package cudacpp

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/godpp/godpp/internal/base/registry"
)

func (f *function) unary(e *ast.UnaryExpr) string {
	x := f.value(e.X)
	switch e.Op {
	case token.AND:
		if _, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit); isLiteral {
			x.text = f.temp(x.typ, x.text)
		}
		return addressOf(x.text)
	case token.NOT:
		return "!" + paren(x.text)
	case token.XOR:
		return f.narrowed(x.typ, "~"+paren(x.text))
	case token.SUB:
		if is(x.typ, types.IsInteger) {
			return call("go::neg", x.text)
		}
		return "-" + paren(x.text)
	}
	return x.text
}

// narrowed undoes C++'s promotion of a small integer to int.
func (f *function) narrowed(t types.Type, x string) string {
	if sizes.Sizeof(t) < 4 {
		return call(f.cType(t), x)
	}
	return x
}

func (f *function) binary(e *ast.BinaryExpr) string {
	switch e.Op {
	case token.LAND, token.LOR:
		return f.logical(f.expr(e.X), e.Op, func() string { return f.evaluate(e.Y) })
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return f.compare(f.valueAs(e.X, f.TypeOf(e.Y)), e.Op, f.valueAs(e.Y, f.TypeOf(e.X)))
	}
	return f.arithmetic(f.value(e.X), e.Op, e.OpPos, f.rightOperand(e.Op, e.Y))
}

// logical returns x && y or x || y. The statements that y emits run only if its value is needed.
func (f *function) logical(x string, op token.Token, y func() string) string {
	var right string
	visible := len(f.visible)
	lines := f.capture(func() { right = y() })
	if len(lines) == 0 {
		return infix(x, op.String(), right)
	}
	inner := len(f.visible)
	result := f.temp(boolType, x) // named while y's variables are in scope, so that none hides it
	f.visible = append(f.visible[:visible], f.visible[inner:]...)
	condition := result
	if op == token.LOR {
		condition = "!" + result
	}
	f.braces("if ("+condition+")", append(lines, line{text: result + " = " + right + ";"}))
	return result
}

func (f *function) compare(x value, op token.Token, y value) string {
	switch x.typ.Underlying().(type) {
	case *types.Slice: // one of which is nil
		return infix(member(x.text, "data"), op.String(), member(y.text, "data"))
	case *types.Basic, *types.Pointer:
		if !is(x.typ, types.IsComplex) && f.libraryType(x.typ) == "" {
			return infix(x.text, op.String(), y.text)
		}
	}
	f.needEquality(x.typ)
	equal := infix(x.text, "==", y.text)
	if op == token.NEQ {
		return "!" + paren(equal)
	}
	return equal
}

func (f *function) rightOperand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		return f.index(e)
	}
	return f.value(e)
}

var integerFunctions = map[token.Token]string{
	token.ADD: "go::add", token.SUB: "go::sub", token.MUL: "go::mul", token.QUO: "go::div", token.REM: "go::rem",
	token.SHL: "go::shl", token.SHR: "go::shr",
}

// arithmetic uses C++'s operator where that means the same, and otherwise the prelude's function.
func (f *function) arithmetic(x value, op token.Token, pos token.Pos, y value) string {
	if !is(x.typ, types.IsInteger) {
		return infix(x.text, op.String(), y.text)
	}
	wraps := is(x.typ, types.IsUnsigned) && sizes.Sizeof(x.typ) >= 4
	same := true
	switch op {
	case token.AND_NOT:
		op, y.text = token.AND, "~"+paren(y.text)
	case token.ADD, token.SUB, token.MUL:
		same = wraps
	case token.QUO, token.REM:
		if y.constant == nil || constant.Sign(y.constant) == 0 {
			y.text = f.once(y.typ, y.text)
			f.panicIf(pos, registry.Divide, y.text+" == 0")
		}
		same = is(x.typ, types.IsUnsigned) || y.constant != nil && constant.Sign(y.constant) > 0
	case token.SHL, token.SHR:
		if y.constant == nil && !is(y.typ, types.IsUnsigned) {
			y.text = f.once(y.typ, y.text)
			f.panicIf(pos, registry.Shift, y.text+" < 0")
		}
		width := value{constant: constant.MakeInt64(8 * sizes.Sizeof(x.typ))}
		if isKnown(y, token.GTR, width) {
			y.text = width.constant.String()
		}
		same = isKnown(y, token.LSS, width) && (wraps || op == token.SHR)
	}
	if same {
		return f.narrowed(x.typ, infix(x.text, op.String(), y.text))
	}
	return call(integerFunctions[op], x.text, y.text)
}

// exactInFloat32 has the functions that give a float32 the same result by way of a float64,
// which is slow on a GPU, as they do directly.
var exactInFloat32 = wordSet("math.Sqrt math.Abs math.Floor math.Ceil math.Trunc math.Round math.RoundToEven")

func (f *function) conversion(e *ast.CallExpr) string {
	to, arg := f.TypeOf(e), e.Args[0]
	cType := f.cType(to)
	if v := f.Info.Types[arg].Value; v != nil && v.Kind() != constant.String {
		return f.literal(v, to) // to was a type parameter
	}
	if name, operand := f.float32Call(arg); operand != nil && cType == "f32" {
		return call("go::math::"+name+"32", f.expr(operand))
	}
	x := f.valueAs(arg, to)
	switch {
	case f.cType(x.typ) == cType:
		return x.text
	case isSlice(x.typ):
		return f.sliceToArray(x, to, e.Lparen)
	case is(to, types.IsComplex):
		return call("go::toComplex<"+cType+">", x.text)
	case is(to, types.IsInteger) && is(x.typ, types.IsFloat):
		return call("go::toInteger<"+cType+">", x.text)
	case sizes.Sizeof(to) < min(4, sizes.Sizeof(x.typ)):
		return call("go::wrap<"+cType+">", x.text)
	}
	return call(cType, x.text)
}

// float32Call matches math.F(float64(x)), where x is a float32 and F is in exactInFloat32.
func (f *function) float32Call(e ast.Expr) (name string, x ast.Expr) {
	outer, ok := ast.Unparen(e).(*ast.CallExpr)
	if _, made := f.hoisted[outer]; !ok || made {
		return "", nil
	}
	if c, _ := f.Callee(outer); exactInFloat32[c.Name] {
		inner, ok := ast.Unparen(outer.Args[0]).(*ast.CallExpr)
		if ok && f.Info.Types[inner.Fun].IsType() && f.cType(f.TypeOf(inner.Args[0])) == "f32" {
			return c.Object.Name(), inner.Args[0]
		}
	}
	return "", nil
}

func (f *function) sliceToArray(x value, to types.Type, pos token.Pos) string {
	if isPointer(to) {
		f.refuse("a conversion of a slice to a pointer")
	}
	n := lengthOf(value{typ: to}).text
	x.text = f.once(x.typ, x.text)
	f.check(pos, registry.Site{Kind: registry.ShortSlice}, "badBound", n, lengthOf(x).text)
	if f.cType(to) == emptyType {
		return f.zero(to)
	}
	return call("go::toArray<"+n+">", x.text)
}
