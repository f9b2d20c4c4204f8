package dataflow

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// value evaluates an expression with one result.
func (l *lowering) value(e ast.Expr) value {
	l.step(e)
	if c := l.Info.Types[e].Value; c != nil {
		return value{l.constant(e, l.TypeOf(e), c)}
	}
	defer l.annotate(len(l.nodes), types.ExprString(e))
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.value(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return l.load(l.place(e))
	case *ast.UnaryExpr:
		return value{l.unary(e)}
	case *ast.BinaryExpr:
		return value{l.binary(e)}
	case *ast.CallExpr:
		return l.call(e)[0]
	case *ast.CompositeLit:
		return l.composite(e)
	case *ast.SliceExpr:
		l.refuse(e, "a slice expression")
	case *ast.FuncLit:
		l.refuse(e, "a function literal")
	}
	l.refuse(e, "the expression %s", types.ExprString(e))
	return nil
}

// values evaluates a list of expressions, which may be one call with several results.
func (l *lowering) values(list []ast.Expr) (values []value) {
	for _, e := range list {
		if _, several := l.Info.TypeOf(e).(*types.Tuple); !several {
			values = append(values, l.value(e))
		} else if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
			first := len(l.nodes)
			values = l.call(call)
			l.annotate(first, types.ExprString(e))
		} else {
			l.refuse(e, "the expression %s", types.ExprString(e))
		}
	}
	return values
}

// number evaluates a bool or a real number.
func (l *lowering) number(e ast.Expr) *Node {
	l.lane(e, l.TypeOf(e))
	return l.numberIn(e, l.value(e))
}

func (l *lowering) numberIn(at ast.Node, v value) *Node {
	n, ok := v[0].(*Node)
	if !ok {
		l.unusable(at, v[0])
	}
	return n
}

// count evaluates an index or a shift count, which if constant may be written as a float.
func (l *lowering) count(e ast.Expr) *Node {
	if c := l.Info.Types[e].Value; c != nil {
		return l.constant(e, types.Typ[types.Uint64], c)
	}
	return l.number(e)
}

func (l *lowering) lane(at ast.Node, t types.Type) Type {
	lane, ok := laneType(t)
	if !ok {
		l.refuse(at, "%s", describe(t))
	}
	return lane
}

func (l *lowering) constant(at ast.Node, t types.Type, c constant.Value) *Node {
	lane := l.lane(at, t)
	switch lane {
	case Boolean:
		return l.truth(constant.BoolVal(c))
	case Float32:
		x, _ := constant.Float32Val(constant.ToFloat(c))
		return l.Float(lane, float64(x)+0) // no constant is -0
	case Float64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return l.Float(lane, x+0)
	}
	bits, _ := constant.Uint64Val(constant.BinaryOp(constant.ToInt(c), token.AND, constant.MakeUint64(lane.Ones())))
	return l.Const(lane, bits)
}

func (l *lowering) unary(e *ast.UnaryExpr) leaf {
	switch e.Op {
	case token.AND:
		p := l.place(e.X)
		return &p
	case token.SUB:
		return l.Negate(l.number(e.X))
	case token.NOT, token.XOR:
		return l.Not(l.number(e.X))
	}
	return l.number(e.X) // which refuses a channel
}

func (l *lowering) binary(e *ast.BinaryExpr) *Node {
	x := l.number(e.X)
	switch e.Op {
	case token.LAND:
		return l.Binary(And, x, l.onlyIf(x, e.Y))
	case token.LOR:
		return l.Binary(Or, x, l.onlyIf(l.Not(x), e.Y))
	}
	return l.operate(e, e.Op, x, l.rightOperand(e.Op, e.Y))
}

func (l *lowering) rightOperand(op token.Token, e ast.Expr) *Node {
	if op == token.SHL || op == token.SHR {
		return l.count(e)
	}
	return l.number(e)
}

// onlyIf evaluates a bool where c holds. Elsewhere its result is arbitrary.
func (l *lowering) onlyIf(c *Node, e ast.Expr) *Node {
	otherwise := l.branch(c)
	if l.now != nil {
		c = l.number(e)
	}
	l.join(l.now, otherwise)
	return c
}

var plainOperators = map[token.Token]Op{
	token.ADD: Add, token.SUB: Sub, token.MUL: Mul, token.AND: And, token.OR: Or, token.XOR: Xor,
}

// operate applies a binary operator that evaluates both its operands.
func (l *lowering) operate(at ast.Node, op token.Token, x, y *Node) *Node {
	switch op {
	case token.EQL:
		return l.Compare(Equal, x, y)
	case token.NEQ:
		return l.Not(l.Compare(Equal, x, y))
	case token.LSS:
		return l.Compare(Less, x, y)
	case token.GTR:
		return l.Compare(Less, y, x)
	case token.LEQ:
		return l.Compare(LessEqual, x, y)
	case token.GEQ:
		return l.Compare(LessEqual, y, x)
	case token.AND_NOT:
		return l.Binary(And, x, l.Not(y))
	case token.SHL:
		return l.shift(Shl, x, y)
	case token.SHR:
		return l.shift(Shr, x, y)
	case token.QUO:
		return l.divide(at, x, y)
	case token.REM:
		if x.Type.Kind == Unsigned && y.Op == Const && y.Bits != 0 && y.Bits&(y.Bits-1) == 0 {
			return l.With(And, x, y.Bits-1)
		}
		return l.Binary(Sub, x, l.Binary(Mul, l.divide(at, x, y), y))
	case token.ADD, token.SUB:
		l.MayFuse = l.MayFuse || x.Type.Kind == Float && (x.product || y.product)
	}
	return l.Binary(plainOperators[op], x, y)
}

func (l *lowering) shift(op Op, x, count *Node) *Node {
	l.stopIf(l.Compare(Less, count, l.Const(count.Type, 0)))
	count = l.Bitcast(count.Type.As(Unsigned), count)
	if count.Type.Size > x.Type.Size {
		count = l.With(Min, count, x.Type.Width())
	}
	return l.Binary(op, x, l.Convert(x.Type.As(Unsigned), count))
}

func (l *lowering) divide(at ast.Node, x, y *Node) *Node {
	if x.Type.IsInteger() {
		if x.Type.Size == 8 && y.Op != Const {
			l.refuse(at, "a 64-bit division by a variable")
		}
		l.stopIf(l.Compare(Equal, y, l.Const(y.Type, 0)))
	}
	return l.Binary(Div, x, y)
}

func (l *lowering) composite(e *ast.CompositeLit) value {
	p := l.variable(l.TypeOf(e))
	fields, isStruct := p.typ.Underlying().(*types.Struct)
	if _, isArray := p.typ.Underlying().(*types.Array); !isStruct && !isArray {
		l.refuse(e, "a literal for %s", describe(p.typ))
	}
	index := 0
	for _, element := range e.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			if element = pair.Value; isStruct {
				for index = 0; fields.Field(index).Name() != pair.Key.(*ast.Ident).Name; {
					index++
				}
			} else {
				index = int(l.count(pair.Key).Bits)
			}
		}
		if v := l.value(element); !isStruct {
			l.store(element, l.item(element, p, l.Const(Int64, uint64(index))), v)
		} else if fields.Field(index).Name() != "_" {
			l.store(element, l.member(element, p, []int{index}), v)
		}
		index++
	}
	return l.load(p)
}
