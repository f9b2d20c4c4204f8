package ordering

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

// A Method is a way to order. Package sparse documents each, and has the same numbers.
type Method int

// The methods.
const (
	Auto Method = iota
	Natural
	AMD
	AMF
	ColumnAMD
	RCM
	Dissection
	methods // how many there are

	// Greedy is Auto without nested dissection, for [ForLU] alone.
	Greedy
)

// A Result is an order, and how it was found.
type Result struct {
	Order  []int32
	Method Method // never Auto
	// Estimates of the entries below the diagonal of the factor, and of the sum of the squares of its columns' lengths, or zeros.
	Entries int64
	Flops   float64
}

// dissectionCost is the number of flops of a dense kernel that take as long
// as nested dissection does for each entry of a graph, over the share of flops
// that it tends to save.
const dissectionCost = 24_000

// OfGraph orders a graph by any method but Auto.
func OfGraph(c *call.Call, g *csr.Pattern, method Method) (r Result, err error) {
	switch method {
	case AMD, AMF:
		r, err = MinimumDegree(c, g, method == AMF)
	case ColumnAMD:
		t := c.Scratch()
		defer t.Release()
		var columns *csr.Pattern
		if columns, err = g.Transpose(c, t); err == nil {
			r, err = ColumnMinimumDegree(c, g, columns, LeastFill)
		}
	case RCM:
		r.Order, err = ReverseCuthillMcKee(c, g)
	case Dissection:
		r.Order, err = NestedDissection(c, g)
	default:
		r.Order = csr.Identity(nil, g.Rows)
	}
	r.Method = method
	return r, err
}

// OfMatrix orders A + Aᵀ if A is square and the method allows, and otherwise AᵀA.
func OfMatrix(c *call.Call, a *csr.Pattern, method Method) (Result, error) {
	var tree *etree.Tree
	var err error
	switch {
	case a.Rows == a.Cols && method != ColumnAMD:
		if a, err = a.Symmetrized(c); err != nil {
			return Result{}, err
		}
		if method != Auto {
			return OfGraph(c, a, method)
		}
		tree, method, err = ForCholesky(c, a, Auto, nil)
	case method == Auto:
		tree, method, err = ForQR(c, nil, a, Auto, nil)
	default:
		return OfColumns(c, a, method)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{Order: tree.Order, Method: method}, nil
}

// ForCholesky orders a graph, or takes the given order, and returns its tree.
func ForCholesky(c *call.Call, g *csr.Pattern, method Method, given []int32) (*etree.Tree, Method, error) {
	return forGraph(c, g, method, Result{Order: given, Method: method}, 1)
}

// ForFronts is [ForCholesky] for multifrontal LU. It need not find again the order in known, if that has one.
func ForFronts(c *call.Call, g *csr.Pattern, method Method, known Result) (*etree.Tree, Method, error) {
	return forGraph(c, g, method, known, 2)
}

// forGraph orders g for a factorization that takes as long as so many of Cholesky's.
func forGraph(c *call.Call, g *csr.Pattern, method Method, known Result, effort float64) (*etree.Tree, Method, error) {
	return choose(method, AMF, dissectionCost/effort*float64(len(g.Idx)), func(method Method) (*etree.Tree, error) {
		if known.Order != nil && known.Method == method {
			return etree.New(c, g, known.Order)
		}
		r, err := OfGraph(c, g, method)
		if err != nil {
			return nil, err
		}
		return etree.New(c, g, r.Order)
	})
}

// choose turns Auto into a greedy method, and then, if the factorization would
// take more flops than cost, into nested dissection if that does better.
func choose(method, greedy Method, cost float64, try func(Method) (*etree.Tree, error)) (*etree.Tree, Method, error) {
	if method != Auto {
		tree, err := try(method)
		return tree, method, err
	}
	tree, err := try(greedy)
	if err != nil || tree.Flops <= cost {
		return tree, greedy, err
	}
	dissected, err := try(Dissection)
	if err != nil || dissected.Flops < tree.Flops {
		return dissected, Dissection, err
	}
	return tree, greedy, nil
}

// ForQR orders the columns of A, or takes the given order, and returns the tree of AᵀA.
// Its graph is in memory from t.
func ForQR(c *call.Call, t *call.Scratch, a *csr.Pattern, method Method, given []int32) (*etree.Tree, Method, error) {
	products := 0.0 // a bound on the entries of AᵀA
	for i := range a.Rows {
		products += float64(len(a.Row(i))) * float64(len(a.Row(i)))
	}
	return choose(method, ColumnAMD, dissectionCost/8*products, func(method Method) (*etree.Tree, error) {
		r, err := Result{Order: given}, error(nil)
		if given == nil {
			r, err = OfColumns(c, a, method)
		}
		if err != nil {
			return nil, err
		}
		return etree.New(c, stars(t, a, r.Order), r.Order)
	})
}

// OfColumns orders the columns of A for AᵀA, by any method but Auto.
func OfColumns(c *call.Call, a *csr.Pattern, method Method) (Result, error) {
	switch method {
	case Natural:
		return Result{Order: csr.Identity(nil, a.Cols), Method: method}, nil
	case ColumnAMD:
		return OfGraph(c, a, method)
	}
	g, err := normalGraph(c, a)
	if err != nil {
		return Result{}, err
	}
	return OfGraph(c, g, method)
}

// normalGraph returns the pattern of AᵀA, without what A's dense rows add.
func normalGraph(c *call.Call, a *csr.Pattern) (*csr.Pattern, error) {
	columns, err := a.Transpose(c, nil)
	if err != nil {
		return nil, err
	}
	limit := denseLimit(a.Cols)
	g := &csr.Pattern{Rows: a.Cols, Cols: a.Cols, Ptr: make([]int, a.Cols+1)}
	seen := csr.Unset(nil, a.Cols)
	for j := range int32(a.Cols) {
		for _, i := range columns.Row(int(j)) {
			row := a.Row(int(i))
			if len(row) > limit {
				continue
			}
			for _, other := range row {
				if seen[other] != j {
					seen[other], g.Idx = j, append(g.Idx, other)
				}
			}
			if err := c.Spend(len(row)); err != nil {
				return nil, err
			}
		}
		slices.Sort(g.Idx[g.Ptr[j]:])
		g.Ptr[j+1] = len(g.Idx)
	}
	return g, nil
}

// stars returns a graph with the same filled graph as AᵀA under the given order,
// and no more edges than A has entries. A row of A is a clique in AᵀA, but
// eliminating the row's first column makes that clique, so only its edges are needed.
func stars(t *call.Scratch, a *csr.Pattern, order []int32) *csr.Pattern {
	hubs := FirstColumns(t, a, csr.Invert(t, order))
	b := csr.NewBuilder(t, a.Cols, a.Cols)
	for i, k := range hubs {
		for _, j := range a.Row(i) {
			b.Count(order[k])
			b.Count(j)
		}
	}
	b.Start()
	for i, k := range hubs {
		for _, j := range a.Row(i) {
			b.Add(order[k], j)
			b.Add(j, order[k])
		}
	}
	return new(b.Pattern())
}

// FirstColumns returns the least position of a column in each row, or a.Cols for an empty row.
func FirstColumns(t *call.Scratch, a *csr.Pattern, position []int32) []int32 {
	first := call.Take[int32](t, a.Rows)
	for i := range first {
		least := int32(a.Cols)
		for _, j := range a.Row(i) {
			least = min(least, position[j])
		}
		first[i] = least
	}
	return first
}

// ForLU orders a square matrix with a full diagonal. Auto expects the pivots
// to stay on the diagonal, and so orders A + Aᵀ, only if A is nearly symmetric.
func ForLU(c *call.Call, a *csr.Pattern, method Method) (Result, error) {
	if method == ColumnAMD {
		return OfGraph(c, a, method)
	}
	t := c.Scratch()
	defer t.Release()
	g, free := a, method == Auto || method == Greedy
	if !a.Symmetric(c) {
		transposed, err := a.Transpose(c, t)
		if err == nil {
			g, err = a.Union(c, t, transposed)
		}
		if err != nil {
			return Result{}, err
		}
		if free && 2*(len(g.Idx)-a.Rows) > 3*(len(a.Idx)-a.Rows) {
			r, err := ColumnMinimumDegree(c, a, transposed, LeastFill)
			r.Method = ColumnAMD
			return r, err
		}
	}
	if !free {
		return OfGraph(c, g, method)
	}
	r, err := OfGraph(c, g, AMF)
	// Left-looking LU is about ten times slower a flop than a dense kernel, and does twice as many.
	if err != nil || method == Greedy || r.Entries < 8*int64(len(g.Idx)) {
		return r, err
	}
	tree, method, err := forGraph(c, g, Auto, r, 20)
	if err != nil {
		return Result{}, err
	}
	return Result{tree.Order, method, tree.Entries - int64(g.Rows), tree.Flops}, nil
}
