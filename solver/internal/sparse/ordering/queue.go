package ordering

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A rankQueue yields the item of least rank, and of those the one added last.
// Each rank is a ring through a node of its own, so no step needs a branch.
type rankQueue struct {
	nodes []ringNode // the items, then the ranks that have been used so far
	items uint32
	least uint32 // the node of a rank below which all are empty
}

type ringNode struct{ before, after uint32 }

// newRankQueue returns an empty queue. Ranks past the given number count as the last.
func newRankQueue(t *call.Scratch, items, ranks int) rankQueue {
	return rankQueue{nodes: call.Take[ringNode](t, items+min(ranks, csr.MaxDim))[:items], items: uint32(items), least: uint32(items)}
}

// add enters an item that is not in the queue.
func (q *rankQueue) add(item, rank int32) {
	head := q.items + uint32(rank)
	if uint(head) >= uint(len(q.nodes)) {
		head = min(head, uint32(cap(q.nodes)-1))
		for node := uint32(len(q.nodes)); node <= head; node++ {
			q.nodes = append(q.nodes, ringNode{node, node})
		}
	}
	nodes := q.nodes
	first := raw.At(nodes, uint(head)).after
	*raw.At(nodes, uint(item)) = ringNode{head, first}
	raw.At(nodes, uint(head)).after, raw.At(nodes, uint(first)).before = uint32(item), uint32(item)
	q.least = min(q.least, head)
}

// exclude makes an item one that is never added, and that it is harmless to remove.
func (q *rankQueue) exclude(item int32) { q.nodes[item] = ringNode{uint32(item), uint32(item)} }

func (q *rankQueue) remove(item int32) {
	node := *raw.At(q.nodes, uint(item))
	raw.At(q.nodes, uint(node.before)).after, raw.At(q.nodes, uint(node.after)).before = node.after, node.before
}

// first returns the next item without removing it, or csr.None.
func (q *rankQueue) first() int32 {
	for ; uint(q.least) < uint(len(q.nodes)); q.least++ {
		if item := q.nodes[q.least].after; item != q.least {
			return int32(item)
		}
	}
	return csr.None
}
