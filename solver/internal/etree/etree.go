// Package etree predicts the shape of a Cholesky factor from a graph and an
// order, and schedules work on the resulting tree.
package etree

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
)

// A Tree is an elimination tree, numbered in postorder, with the number of
// entries in each column of the factor.
type Tree struct {
	Graph    *csr.Pattern
	Order    []int32 // the graph's vertex for each column
	Position []int32 // the inverse of Order
	Parent   []int32 // csr.None for a root
	Count    []int32 // entries in each column, the diagonal included

	Entries int64   // the sum of Count
	Flops   float64 // the sum of its squares
}

// New returns the tree for eliminating the vertices of a symmetric pattern in
// the given order, or in one with the same fill. It takes nearly linear time.
func New(p policy.Policy, g *csr.Pattern, order []int32) (*Tree, error) {
	poll := csr.NewPoller(p)
	parent, err := parents(&poll, g, order)
	if err != nil {
		return nil, err
	}
	post := Postorder(parent)
	renamed := csr.Invert(post)
	t := &Tree{Graph: g, Order: make([]int32, len(order)), Parent: csr.Unset(len(order))}
	for k, old := range post {
		t.Order[k] = order[old]
		if up := parent[old]; up != csr.None {
			t.Parent[k] = renamed[up]
		}
	}
	t.Position = csr.Invert(t.Order)
	return t, t.countColumns(&poll)
}

// parents is Liu's algorithm (1986), with path compression.
func parents(poll *csr.Poller, g *csr.Pattern, order []int32) ([]int32, error) {
	position := csr.Invert(order)
	parent := csr.Unset(len(order))
	top := csr.Identity(len(order)) // an ancestor, or the column itself for a root so far
	for k := range int32(len(order)) {
		neighbours := g.Row(int(order[k]))
		for _, v := range neighbours {
			for i := position[v]; i < k; {
				up := top[i]
				top[i] = k
				if up == i {
					parent[i] = k
					break
				}
				i = up
			}
		}
		if err := poll.Spend(len(neighbours)); err != nil {
			return nil, err
		}
	}
	return parent, nil
}

// Postorder lists the nodes of a forest in which a parent has a higher number
// than its children, so that each subtree is contiguous and ends with its root.
// Of a node's children, the one with the largest subtree comes last.
func Postorder(parent []int32) []int32 {
	n := len(parent)
	size, heaviest := make([]int32, n), csr.Unset(n)
	for i, up := range parent {
		size[i]++
		if up != csr.None {
			size[up] += size[i]
			if h := heaviest[up]; h == csr.None || size[i] >= size[h] {
				heaviest[up] = int32(i)
			}
		}
	}
	post := make([]int32, n)
	free := make([]int32, n) // the end of the places left for a node's lighter children
	place := make([]int32, n)
	freeForRoots := int32(n)
	for i := n - 1; i >= 0; i-- {
		switch up := parent[i]; {
		case up == csr.None:
			place[i] = freeForRoots - 1
			freeForRoots -= size[i]
		case heaviest[up] == int32(i):
			place[i] = place[up] - 1
		default:
			place[i] = free[up] - 1
			free[up] -= size[i]
		}
		post[place[i]] = int32(i)
		free[i] = place[i]
		if h := heaviest[i]; h != csr.None {
			free[i] -= size[h]
		}
	}
	return post
}

// countColumns follows Gilbert, Ng and Peyton (1994). Row i of the factor is a
// subtree, so column j's count is the number of those subtrees that hold j. Each
// adds one at its leaves, and takes one back where two successive leaves' paths
// meet and above its root; a sum over descendants then gives the counts.
func (t *Tree) countColumns(poll *csr.Poller) error {
	n := len(t.Order)
	count := make([]int32, n)
	firstDescendant := csr.Identity(n)
	for j, up := range t.Parent {
		if int(firstDescendant[j]) == j {
			count[j]++
		}
		if up != csr.None {
			firstDescendant[up] = min(firstDescendant[up], firstDescendant[j])
			count[up]--
		}
	}
	type rowState struct{ lastEntry, lastLeaf int32 } // each one more than a column, or 0
	rows := make([]rowState, n)
	finished := csr.Identity(n) // disjoint sets: a finished column points towards its first unfinished ancestor
	for j := range int32(n) {
		neighbours := t.Graph.Row(int(t.Order[j]))
		for _, v := range neighbours {
			i := t.Position[v]
			if i <= j {
				continue
			}
			row := &rows[i]
			if row.lastEntry <= firstDescendant[j] {
				count[j]++
				if row.lastLeaf != 0 {
					count[find(finished, row.lastLeaf-1)]--
				}
				row.lastLeaf = j + 1
			}
			row.lastEntry = j + 1
		}
		if up := t.Parent[j]; up != csr.None {
			finished[j] = up
		}
		if err := poll.Spend(len(neighbours)); err != nil {
			return err
		}
	}
	for j, up := range t.Parent {
		if up != csr.None {
			count[up] += count[j]
		}
		t.Entries += int64(count[j])
		t.Flops += float64(count[j]) * float64(count[j])
	}
	t.Count = count
	return nil
}

// find returns the name of i's set, and halves the path to it.
func find(sets []int32, i int32) int32 {
	for sets[i] != i {
		sets[i] = sets[sets[i]]
		i = sets[i]
	}
	return i
}
