// Package etree predicts the shape of a Cholesky factor from a graph and an
// order, and schedules work on the resulting tree.
package etree

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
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
func New(c *call.Call, g *csr.Pattern, order []int32) (*Tree, error) {
	temp := c.Scratch()
	defer temp.Release()
	n := len(order)
	parent, err := parents(c, temp, g, order)
	if err != nil {
		return nil, err
	}
	t := &Tree{Graph: g, Order: make([]int32, n), Position: make([]int32, n), Parent: make([]int32, n)}
	place := postorderPlaces(temp, parent)
	for old, k := range place {
		t.Order[k], t.Position[order[old]], t.Parent[k] = order[old], k, csr.None
		if up := parent[old]; up != csr.None {
			t.Parent[k] = place[up]
		}
	}
	temp.Release()
	return t, t.countColumns(c, temp)
}

// parents is Liu's algorithm (1986), with path compression.
func parents(c *call.Call, temp *call.Scratch, g *csr.Pattern, order []int32) ([]int32, error) {
	position, parent := csr.Invert(temp, order), csr.Unset(temp, len(order))
	top := csr.Identity(temp, len(order)) // an ancestor, or the column itself for a root so far
	for k := range int32(len(order)) {
		neighbours := g.Row(int(order[k]))
		for _, v := range neighbours {
			for i := *raw.At(position, uint(v)); i < k; {
				up := *raw.At(top, uint(i))
				*raw.At(top, uint(i)) = k
				if up == i {
					parent[i] = k
					break
				}
				i = up
			}
		}
		if err := c.Spend(len(neighbours)); err != nil {
			return nil, err
		}
	}
	return parent, nil
}

// Postorder lists the nodes of a forest in which a parent has a higher number
// than its children, so that each subtree is contiguous and ends with its root.
// Of a node's children, the one with the largest subtree comes last.
func Postorder(temp *call.Scratch, parent []int32) []int32 {
	return csr.Invert(temp, postorderPlaces(temp, parent))
}

// postorderPlaces returns the inverse of [Postorder].
func postorderPlaces(temp *call.Scratch, parent []int32) []int32 {
	type node struct {
		descendants         int32
		heaviest, heavySize int32 // its last child, and the nodes in that one's subtree
		free                int32 // the end of the places left for its other children
	}
	nodes := call.Zeros[node](temp, len(parent))
	for i, up := range parent {
		if size := nodes[i].descendants + 1; up != csr.None {
			above := &nodes[up]
			if above.descendants += size; size >= above.heavySize {
				above.heaviest, above.heavySize = int32(i), size
			}
		}
	}
	place, freeForRoots := call.Take[int32](temp, len(parent)), int32(len(parent))
	for i := len(parent) - 1; i >= 0; i-- {
		own := &nodes[i]
		switch up := parent[i]; {
		case up == csr.None:
			place[i] = freeForRoots - 1
			freeForRoots -= own.descendants + 1
		case nodes[up].heaviest == int32(i):
			place[i] = place[up] - 1
		default:
			place[i] = nodes[up].free - 1
			nodes[up].free -= own.descendants + 1
		}
		own.free = place[i] - own.heavySize
	}
	return place
}

// countColumns follows Gilbert, Ng and Peyton (1994). Row i of the factor is a
// subtree, so column j's count is the number of those subtrees that hold j. Each
// adds one at its leaves, and takes one back where two successive leaves' paths
// meet and above its root; a sum over descendants then gives the counts.
func (t *Tree) countColumns(c *call.Call, temp *call.Scratch) error {
	n := len(t.Order)
	count := make([]int32, n)
	firstDescendant := csr.Identity(temp, n)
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
	rows := call.Zeros[rowState](temp, n)
	finished := csr.Identity(temp, n) // disjoint sets: a finished column points towards its first unfinished ancestor
	for j := range int32(n) {
		neighbours := t.Graph.Row(int(t.Order[j]))
		for _, v := range neighbours {
			i := *raw.At(t.Position, uint(v))
			if i <= j {
				continue
			}
			row := raw.At(rows, uint(i))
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
		if err := c.Spend(len(neighbours)); err != nil {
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
