package sortkey

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func (v value) child(name string) value {
	if v.element == 0 {
		return value{}
	}
	return value{element: v.element, field: strings.TrimPrefix(v.field+"."+name, ".")}
}

// through follows the fields of the given indices from v, which is a t.
func (v value) through(t types.Type, indices []int) value {
	for _, i := range indices {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		field := t.Underlying().(*types.Struct).Field(i)
		v, t = v.child(field.Name()), field.Type()
	}
	return v
}

func (fr frame) refuse(e ast.Expr) (value, error) {
	return value{}, fr.f.Refuse(e, "%s, which is neither a field nor a comparison of one", types.ExprString(e))
}

func (fr frame) values(list []ast.Expr) (values []value, err error) {
	values = make([]value, len(list))
	for i := 0; err == nil && i < len(list); i++ {
		values[i], err = fr.value(list[i])
	}
	return values, err
}

func (fr frame) constant(e ast.Expr) (constant.Value, error) {
	v, err := fr.value(e)
	if err == nil && v.known == nil {
		_, err = fr.refuse(e)
	}
	return v.known, err
}

func (fr frame) value(e ast.Expr) (value, error) {
	if known := fr.f.Info.Types[e].Value; known != nil && is(fr.f.TypeOf(e), types.IsInteger|types.IsBoolean) {
		return value{known: known}, nil
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return fr.value(e.X)
	case *ast.StarExpr:
		return fr.value(e.X)
	case *ast.Ident:
		if v, local := fr.locals[fr.f.Info.Uses[e]]; local {
			return v, nil
		}
	case *ast.SelectorExpr:
		if selection := fr.f.Info.Selections[e]; selection != nil && selection.Kind() == types.FieldVal {
			v, err := fr.value(e.X)
			return v.through(fr.f.TypeOf(e.X), selection.Index()), err
		}
	case *ast.IndexExpr:
		if _, isArray := fr.f.TypeOf(e.X).Underlying().(*types.Array); isArray && fr.f.Info.Types[e.Index].Value != nil {
			v, err := fr.value(e.X)
			return v.child(constant.ToInt(fr.f.Info.Types[e.Index].Value).ExactString()), err
		}
	case *ast.UnaryExpr:
		if e.Op == token.NOT || e.Op == token.SUB {
			x, err := fr.constant(e.X)
			if err != nil {
				return value{}, err
			}
			return fr.exact(e, constant.UnaryOp(e.Op, x, 0))
		}
	case *ast.BinaryExpr:
		return fr.binary(e)
	case *ast.CallExpr:
		return fr.apply(e)
	}
	return fr.refuse(e)
}

// exact returns the result of arithmetic on constants, unless the type of e might wrap it.
func (fr frame) exact(e ast.Expr, result constant.Value) (value, error) {
	if result.Kind() == constant.Int && (is(fr.f.TypeOf(e), types.IsUnsigned) || constant.BitLen(result) > 7) {
		return fr.refuse(e)
	}
	return value{known: result}, nil
}

func (fr frame) binary(e *ast.BinaryExpr) (value, error) {
	if e.Op == token.LAND || e.Op == token.LOR {
		left, err := fr.constant(e.X)
		if err != nil || constant.BoolVal(left) == (e.Op == token.LOR) {
			return value{known: left}, err
		}
		return fr.value(e.Y)
	}
	operands, err := fr.values([]ast.Expr{e.X, e.Y})
	if err != nil {
		return value{}, err
	}
	x, y := operands[0], operands[1]
	compares, constants := is(fr.f.TypeOf(e), types.IsBoolean), x.known != nil && y.known != nil
	switch {
	case compares && constants:
		return value{known: constant.MakeBool(constant.Compare(x.known, e.Op, y.known))}, nil
	case compares:
		relation, err := fr.relation(e, e.X, x, y)
		if err != nil {
			return value{}, err
		}
		fr.byOperator[x.field] = fr.byOperator[x.field] || is(fr.f.TypeOf(e.X), types.IsFloat)
		return value{known: constant.MakeBool(constant.Compare(relation, e.Op, constant.MakeInt64(0)))}, nil
	case constants && (e.Op == token.ADD || e.Op == token.SUB || e.Op == token.MUL):
		return fr.exact(e, constant.BinaryOp(x.known, e.Op, y.known))
	case e.Op == token.SUB && x.element != 0 && x.field == y.field:
		return value{}, fr.f.Refuse(e, "%s, which can overflow: use cmp.Compare", types.ExprString(e))
	}
	return fr.refuse(e)
}

// relation returns -1, 0 or 1 for the comparison e of x, which is the value of operand, with y.
func (fr frame) relation(e, operand ast.Expr, x, y value) (constant.Value, error) {
	if x.element+y.element != first+second || x.field != y.field || !is(fr.f.TypeOf(operand), types.IsOrdered) {
		return nil, fr.f.Refuse(e, "%s, which does not compare one number or string of the two elements", types.ExprString(e))
	}
	relation, chosen := fr.relations[x.field]
	if !chosen {
		return nil, undecided{x.field}
	}
	if x.element == second {
		relation = -relation
	}
	return constant.MakeInt64(int64(relation)), nil
}

// keepsOrder reports whether converting between two types changes no comparison, on any platform.
func keepsOrder(from, to types.Type) bool {
	const class = types.IsInteger | types.IsUnsigned | types.IsFloat | types.IsString
	a, _ := from.Underlying().(*types.Basic)
	b, _ := to.Underlying().(*types.Basic)
	return a != nil && b != nil && (a.Kind() == b.Kind() ||
		a.Info()&class == b.Info()&class && types.SizesFor("gc", "amd64").Sizeof(a) <= types.SizesFor("gc", "386").Sizeof(b))
}

func (fr frame) apply(e *ast.CallExpr) (value, error) {
	if fr.f.Info.Types[e.Fun].IsType() && keepsOrder(fr.f.TypeOf(e.Args[0]), fr.f.TypeOf(e)) {
		return fr.value(e.Args[0])
	}
	callee, static := fr.f.Callee(e)
	if !static || e.Ellipsis.IsValid() || len(e.Args) < callee.Object.Signature().Params().Len() && callee.Name != "cmp.Or" {
		return fr.refuse(e)
	}
	args, err := fr.arguments(e.Args)
	if err != nil {
		return value{}, err
	}
	switch callee.Name {
	case "cmp.Compare", "strings.Compare", "cmp.Less":
		relation, err := fr.relation(e, e.Args[0], args[0], args[1])
		if err == nil && callee.Name == "cmp.Less" {
			relation = constant.MakeBool(constant.Sign(relation) < 0)
		}
		return value{known: relation}, err
	case "cmp.Or":
		for _, arg := range args {
			if arg.known == nil || arg.known.Kind() != constant.Int {
				return fr.refuse(e)
			}
			if constant.Sign(arg.known) != 0 {
				return arg, nil
			}
		}
		return value{known: constant.MakeInt64(0)}, nil
	}
	helper, err := fr.f.Helper(e, callee)
	var receiver value
	if err == nil && callee.Receiver != nil {
		receiver, err = fr.value(callee.Receiver)
		receiver = receiver.through(fr.f.TypeOf(callee.Receiver), callee.Embedded)
	}
	if err != nil {
		return value{}, err
	}
	return fr.call(helper, receiver, args)
}

// arguments is values, with addresses allowed. Nothing can be assigned through one.
func (fr frame) arguments(list []ast.Expr) ([]value, error) {
	operands := make([]ast.Expr, len(list))
	for i, e := range list {
		if operands[i] = e; isAddress(e) {
			operands[i] = e.(*ast.UnaryExpr).X
		}
	}
	return fr.values(operands)
}

func isAddress(e ast.Expr) bool {
	unary, ok := e.(*ast.UnaryExpr)
	return ok && unary.Op == token.AND
}
