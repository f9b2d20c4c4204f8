package gokernel

import "github.com/godpp/godpp/device"

// Group is how many neighbouring nodes have one cut among them.
const Group = 32

// A List is cut into pieces, each of which one thread walks (Helman and JáJá, 1999).
type List[I Unit] struct {
	Next []I
	Sign I // the sign bit, or 0 for an unsigned type
	Head int
}

// after returns the node after one, and whether there is such a node.
func (l List[I]) after(node int) (next uint64, exists bool) {
	to := l.Next[node]
	return uint64(to), to&l.Sign == 0 && uint64(to) != uint64(node)
}

// cut returns the node at which a piece starts. It is drawn at random, so that no regular list has a long piece.
func (l List[I]) cut(piece int) int {
	if piece == l.Head/Group {
		return l.Head
	}
	return min(piece*Group+int(mix(uint64(piece))%Group), len(l.Next)-1)
}

// CheckList searches for a link past the last node. It sets the one element of Tangled if a link leads
// to the head, or two to one node. Otherwise every walk ends. Reached has a bit for each node, and starts as zeros.
type CheckList[I Unit] struct {
	First            Search
	Reached, Tangled []uint32
	List             List[I]
}

//godpp:compile
func (k CheckList[I]) run(t *device.Thread) {
	found := uint64(None)
	if node := t.GlobalID(); node < len(k.List.Next) {
		switch next, exists := k.List.after(node); {
		case !exists:
		case next >= uint64(len(k.List.Next)):
			found = uint64(node)
		case int(next) == k.List.Head || device.AtomicOr(device.Global(t, k.Reached).Addr(int(next/32)), 1<<(next%32))>>(next%32)&1 != 0:
			device.AtomicStore(device.Global(t, k.Tangled).Addr(0), 1)
		}
	}
	k.First.report(t, found)
}

// A Piece is the Length nodes from a cut up to the start of the piece Next, or if that is -1, to the end.
type Piece struct{ Length, Next int64 }

// WalkList measures each piece. With Ranks it writes those instead, from pieces that all reach the end.
type WalkList[I Unit] struct {
	Ranks  []I
	Pieces []Piece
	List   List[I]
}

//godpp:compile
func (k WalkList[I]) run(t *device.Thread) {
	piece, pieces := t.GlobalID(), device.Global(t, k.Pieces)
	if piece >= len(k.Pieces) {
		return
	}
	walked, rank := Piece{Next: -1}, int64(0)
	if len(k.Ranks) > 0 {
		rank = int64(len(k.Ranks)) - pieces.At(piece).Length
	}
	for node, more := k.List.cut(piece), true; more; walked.Length++ {
		if len(k.Ranks) > 0 {
			device.Global(t, k.Ranks).Set(node, I(rank+walked.Length))
		}
		next, exists := k.List.after(node)
		if node, more = int(next), exists; more && node == k.List.cut(int(next/Group)) {
			walked.Next, more = int64(next/Group), false
		}
	}
	if len(k.Ranks) == 0 {
		pieces.Set(piece, walked)
	}
}

// JoinPieces is one round of pointer jumping: each piece takes in the next.
type JoinPieces struct{ Dst, Src []Piece }

//godpp:compile
func (k JoinPieces) run(t *device.Thread) {
	if i := t.GlobalID(); i < len(k.Src) {
		piece := k.Src[i]
		if piece.Next >= 0 {
			next := k.Src[piece.Next]
			piece = Piece{piece.Length + next.Length, next.Next}
		}
		device.Global(t, k.Dst).Set(i, piece)
	}
}
