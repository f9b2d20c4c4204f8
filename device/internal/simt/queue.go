package simt

// A queue is a ring of threads, first in and first out.
type queue struct {
	ring       []*Thread // its length is a power of two
	head, tail int
}

func (q *queue) init(capacity int) {
	size := 1
	for size < capacity {
		size *= 2
	}
	q.ring = make([]*Thread, size)
}

func (q *queue) len() int { return q.tail - q.head }

func (q *queue) clear() { q.head = q.tail }

func (q *queue) push(t *Thread) {
	q.ring[q.tail&(len(q.ring)-1)] = t
	q.tail++
}

func (q *queue) pop() *Thread {
	t := q.ring[q.head&(len(q.ring)-1)]
	q.head++
	return t
}
