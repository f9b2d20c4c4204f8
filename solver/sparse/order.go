package sparse

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// An Ordering is a way to choose the order of elimination, which decides a
// factor's size. It works on the graph of A + Aᵀ, or for QR on that of AᵀA.
type Ordering int

// The orderings.
const (
	// OrderAuto starts from OrderAMF, or from OrderColumnAMD for QR and for LU of
	// a very unsymmetric pattern with little fill. If that leaves enough work to repay nested
	// dissection, it tries that too, and keeps the better.
	OrderAuto Ordering = Ordering(ordering.Auto)
	// OrderNatural keeps the matrix's own order.
	OrderNatural Ordering = Ordering(ordering.Natural)
	// OrderAMD is approximate minimum degree, with dense rows last.
	OrderAMD Ordering = Ordering(ordering.AMD)
	// OrderAMF is approximate minimum fill. It takes as long as OrderAMD, and usually gives a smaller factor.
	OrderAMF Ordering = Ordering(ordering.AMF)
	// OrderColumnAMD orders AᵀA greedily without forming it, which bounds the fill
	// of QR, and of LU whatever its pivots. It leaves dense rows out of account.
	OrderColumnAMD Ordering = Ordering(ordering.ColumnAMD)
	// OrderRCM is reverse Cuthill-McKee, which gives a narrow band.
	OrderRCM Ordering = Ordering(ordering.RCM)
	// OrderNestedDissection splits the graph at small separators, in parallel. It suits large meshes.
	OrderNestedDissection Ordering = Ordering(ordering.Dissection)
)

// String returns the ordering's name, such as "AMD".
func (o Ordering) String() string {
	return nameOf("Ordering", int(o), "auto", "natural", "AMD", "AMF", "column AMD", "RCM", "nested dissection")
}

// Order returns a's columns in the order to eliminate them, for [Permute] or
// [Options.Permutation]. It orders A + Aᵀ if a is square, and AᵀA if it is not or
// the ordering is [OrderColumnAMD].
func Order[T Number](p policy.Policy, a *CSR[T], o Ordering) ([]int, error) {
	const fn = "sparse.Order"
	c, err := call.Begin(p, fn, Options{Ordering: o}.valid(fn), csr.Readable(fn, "a", a.open()))
	if err != nil {
		return nil, err
	}
	result, err := ordering.OfMatrix(c, &a.open().Pattern, ordering.Method(o))
	if err != nil {
		return nil, err
	}
	return csr.Widen(result.Order), nil
}

// Match pairs as many columns as it can with distinct rows in which they have a
// stored entry, preferring large ones. It returns each column's row, or -1, and
// the number paired, which is the structural rank. If all are, Permute(p, a, rows, nil)
// has an entry at every place on the diagonal. It usually takes linear time.
func Match[T Number](p policy.Policy, a *CSR[T]) (rows []int, rank int, err error) {
	const fn = "sparse.Match"
	c, err := call.Begin(p, fn, csr.Readable(fn, "a", a.open()))
	if err != nil {
		return nil, 0, err
	}
	rowOf, err := ordering.Match(c, nil, a.open())
	if err != nil {
		return nil, 0, err
	}
	for _, i := range rowOf {
		if i != csr.None {
			rank++
		}
	}
	return csr.Widen(rowOf), rank, nil
}
