package sparse

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// A cardPlan is how to arrange a matrix for cuSOLVER, which factors it in the order that it is given.
type cardPlan struct {
	rows, order []int32 // the original of each row, and of each column
	stats       Stats
}

// planForCard also refuses what cuSOLVER must not be given.
func planForCard(c *call.Call, method Method, a *csr.Matrix[float64], o Options) (cardPlan, error) {
	wanted, given, err := o.resolve(c, a.Cols)
	if err != nil {
		return cardPlan{}, err
	}
	planner := planQR
	if method == MethodCholesky {
		planner = planCholesky
	}
	plan, err := planner(c, a, wanted, given)
	if err != nil {
		return cardPlan{}, err
	}
	if plan.stats.Entries > math.MaxInt32 {
		return cardPlan{}, backend.Unsupported(c.Name(), "the factor has %d entries, and cuSOLVER's limit is 2^31-1: use policy.Par", plan.stats.Entries)
	}
	const entryBytes = 12
	plan.stats.Method, plan.stats.Rank = method, a.Cols
	return plan, c.Afford(entryBytes * plan.stats.Entries)
}

func planCholesky(c *call.Call, a *csr.Matrix[float64], wanted ordering.Method, given []int32) (cardPlan, error) {
	graph, err := a.Symmetrized(c)
	if err != nil {
		return cardPlan{}, err
	}
	tree, used, err := ordering.ForCholesky(c, graph, wanted, given)
	if err != nil {
		return cardPlan{}, err
	}
	return cardPlan{tree.Order, tree.Order, Stats{Ordering: Ordering(used), Entries: tree.Entries, Flops: tree.Flops}}, nil
}

// Near either limit cuSOLVER's QR takes seconds, and cannot be cancelled. A dense row or a tall band
// gets there with a few thousand columns, which the methods of a CPU solve in milliseconds.
const (
	maxQREntries = 1 << 24
	maxQRFlops   = 1 << 34
)

func tooLargeForQR(c *call.Call, what string, size, limit float64) error {
	return backend.Unsupported(c.Name(), "this matrix needs cuSOLVER's sparse QR, which is too slow past %.3g %s, and it has %.3g: use GMRES, LSQR or policy.Par", limit, what, size)
}

// planQR orders the rows too. cuSOLVER reflects column k onto row k, whether or not that has an entry there.
// If it has none, the reflector joins parts of the matrix that the order of the columns kept apart, and the factors fill in.
func planQR(c *call.Call, a *csr.Matrix[float64], wanted ordering.Method, given []int32) (cardPlan, error) {
	rowOf, rank, err := Match(c.Policy(), seal(*a))
	if err != nil {
		return cardPlan{}, err
	}
	if rank < a.Cols {
		return cardPlan{}, fmt.Errorf("%s: %w: its pattern allows a rank of only %d of %d", c.Name(), solver.ErrSingular, rank, a.Cols)
	}
	tree, used, err := ordering.ForQR(c, nil, &a.Pattern, wanted, given)
	if err != nil {
		return cardPlan{}, err
	}
	plan := cardPlan{make([]int32, 0, a.Rows), tree.Order, Stats{Ordering: Ordering(used), Entries: tree.Entries}}
	matched := make([]bool, a.Rows)
	for _, j := range tree.Order {
		plan.rows, matched[rowOf[j]] = append(plan.rows, int32(rowOf[j])), true
	}
	// A row takes part in the reflector of its first column, and in those of that column's
	// ancestors, until it is the one on the diagonal (George, Liu and Ng, 1988).
	lengths := make([]int64, a.Cols+1) // the last counts the empty rows
	for i := range a.Rows {
		if !matched[i] {
			plan.rows = append(plan.rows, int32(i))
		}
		first := int32(a.Cols)
		for _, j := range a.Row(i) {
			first = min(first, tree.Position[j])
		}
		lengths[first]++
	}
	for k, parent := range tree.Parent {
		plan.stats.Entries += lengths[k] - 1
		plan.stats.Flops += 4 * float64(lengths[k]) * float64(tree.Count[k])
		if parent != csr.None {
			lengths[parent] += lengths[k] - 1
		}
	}
	switch {
	case plan.stats.Entries > maxQREntries:
		return cardPlan{}, tooLargeForQR(c, "entries in the factors", float64(plan.stats.Entries), maxQREntries)
	case plan.stats.Flops > maxQRFlops:
		return cardPlan{}, tooLargeForQR(c, "operations", plan.stats.Flops, maxQRFlops)
	}
	return plan, c.Spend(len(a.Idx))
}
