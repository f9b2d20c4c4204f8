package gokernel

import (
	"math"

	"github.com/godpp/godpp/device"
)

// A Batch is Count systems, one after another: row-major matrices in A, and right-hand sides in B. Each is
// solved for a random probe too, whose solution shows about the condition number (Skeel, 1979).
type Batch[T Float] struct {
	A, B              []T
	Count, Rows, Cols int
	Symmetric         bool // only the upper triangles count
	// Sides holds each right-hand side and then its probe, for the solutions to overwrite.
	Sides []T
	// Failed is not zero for a system that the library or a kernel has given up.
	Failed []int32
}

// at returns element (i, j) of system k.
func (b Batch[T]) at(k, i, j int) float64 {
	if b.Symmetric && j < i {
		i, j = j, i
	}
	return float64(b.A[(k*b.Rows+i)*b.Cols+j])
}

// probe returns a number of magnitude 1/2 to 1, which follows no pattern in i.
func probe(i int) float64 {
	x := float64(int64(randomAt(0, i))) * 0x1p-64
	return x + math.Copysign(0.5, x)
}

// LoadBatch prepares a batch for cuBLAS, with a thread for each row of each system.
type LoadBatch[T Float] struct {
	Batch Batch[T]
	Work  []T // gets the matrices, column-major
	// Pointers gets the address of each matrix in Work, then of each right-hand side in Sides, and then of each probe.
	Pointers                            []int
	WorkAddress, SidesAddress, ElemSize int
}

//godpp:compile
func (l LoadBatch[T]) run(t *device.Thread) {
	b, m, n := l.Batch, l.Batch.Rows, l.Batch.Cols
	k, i := t.GlobalID()/m, t.GlobalID()%m
	if k >= b.Count {
		return
	}
	sum := 0.0
	for j := range n {
		x := b.at(k, i, j)
		l.Work[(k*n+j)*m+i], sum = T(x), sum+math.Abs(x)
	}
	b.Sides[2*k*m+i], b.Sides[(2*k+1)*m+i] = b.B[k*m+i], T(probe(i)*sum)
	if i == 0 {
		l.Pointers[k] = l.WorkAddress + k*m*n*l.ElemSize
		l.Pointers[b.Count+k] = l.SidesAddress + 2*k*m*l.ElemSize
		l.Pointers[2*b.Count+k] = l.SidesAddress + (2*k+1)*m*l.ElemSize
	}
}

// CheckBatch copies the solutions that it can vouch for to X, with a thread for each system.
// It lists the other systems in Doubtful, after their number, in no order.
type CheckBatch[T Float] struct {
	Batch    Batch[T]
	X        []T
	Doubtful []int64
	Epsilon  float64
}

//godpp:compile
func (c CheckBatch[T]) run(t *device.Thread) {
	b, k := c.Batch, t.GlobalID()
	if k >= b.Count {
		return
	}
	x := b.Sides[2*k*b.Rows:][:b.Cols]
	if b.Failed[k] == 0 && c.isWellConditioned(k) && c.isAccurate(k, x) && (!b.Symmetric || c.isSymmetric(k)) {
		copy(c.X[k*b.Cols:], x)
	} else {
		c.Doubtful[1+device.AtomicAdd(&c.Doubtful[0], 1)] = int64(k)
	}
}

// isWellConditioned leaves a wide margin, since a probe can be nearly orthogonal to the direction that is amplified.
func (c CheckBatch[T]) isWellConditioned(k int) bool {
	for _, y := range c.Batch.Sides[(2*k+1)*c.Batch.Rows:][:c.Batch.Cols] {
		if !(float64(y)*float64(y)*c.Epsilon < 1) {
			return false
		}
	}
	return true
}

// isAccurate holds each row of a square system to its own terms. In a fit, no row may be heavy, and the residual
// must be orthogonal to the image of the probe's solution. cuBLAS squares the elements, so those must be moderate too.
func (c CheckBatch[T]) isAccurate(k int, x []T) bool {
	b, sizes, terms := c.Batch, weights{least: math.MaxFloat64}, weights{least: math.MaxFloat64}
	y, product, productTerms := b.Sides[(2*k+1)*b.Rows:], 0.0, 0.0
	for i := range b.Rows {
		residual := float64(b.B[k*b.Rows+i])
		size, term, image, imageTerm := 0.0, math.Abs(residual), 0.0, 0.0
		for j, v := range x {
			a := b.at(k, i, j)
			residual, size, term = residual-a*float64(v), size+math.Abs(a), term+math.Abs(a*float64(v))
			image, imageTerm = image+a*float64(y[j]), imageTerm+math.Abs(a*float64(y[j]))
		}
		if !(term <= math.MaxFloat64) || b.Rows == b.Cols && math.Abs(residual) > float64(4*b.Cols+16)*c.Epsilon*term {
			return false
		}
		sizes, terms = sizes.with(size), terms.with(term)
		product, productTerms = product+image*residual, productTerms+imageTerm*term
	}
	limit, tall := 1/math.Sqrt(math.Sqrt(c.Epsilon)), b.Rows >= 2*b.Cols
	return b.Rows == b.Cols || c.isModerate(sizes.greatest) && c.isModerate(terms.greatest) &&
		sizes.areEven(limit, tall) && terms.areEven(limit, tall) && math.Abs(product) <= float64(4*b.Cols+16)*c.Epsilon*productTerms
}

func (c CheckBatch[T]) isModerate(size float64) bool {
	return size >= c.Epsilon*c.Epsilon && size*c.Epsilon*c.Epsilon <= 1
}

// isSymmetric reports whether the lower triangle is all zero, or the exact mirror of the upper.
func (c CheckBatch[T]) isSymmetric(k int) bool {
	n, zero, mirror := c.Batch.Cols, true, true
	a := c.Batch.A[k*n*n:]
	for i := range n {
		for j := range i {
			zero, mirror = zero && a[i*n+j] == 0, mirror && a[i*n+j] == a[j*n+i]
		}
	}
	return zero || mirror
}

// weights describes the sizes of the rows that are not zero.
type weights struct {
	least, greatest  float64
	exponents, count int
}

func exponentOf(size float64) int { return int(math.Float64bits(size) >> 52) }

func (w weights) with(size float64) weights {
	if size == 0 {
		return w
	}
	return weights{min(w.least, size), max(w.greatest, size), w.exponents + exponentOf(size), w.count + 1}
}

// areEven reports whether no row is limit times another. In a tall matrix a few light rows do no harm, so there the geometric mean serves.
func (w weights) areEven(limit float64, tall bool) bool {
	return w.greatest/limit <= w.least || tall && exponentOf(w.greatest/limit)*w.count <= w.exponents
}
