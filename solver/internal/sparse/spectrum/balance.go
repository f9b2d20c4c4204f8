package spectrum

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

const (
	maxNewtonSteps = 16
	osborneSweeps  = 2 // after each Newton step
	// damping keeps a weighted Laplacian positive definite through rounding.
	damping = 1e-12
)

// A balancer seeks the diagonal similarity that minimizes the sum of the magnitudes
// in each block. Where a similarity can make them symmetric, that is the one. Unlike the sum
// of their squares, it also suits the lowest eigenvalues of a Markov chain or an upwind scheme.
//
// Osborne's iteration (1960) moves a scale by one row a sweep, so a chain of n rows
// takes it n² sweeps. Here each step solves with the Laplacian of the matrix's
// graph instead: first to fit the logarithms of the entries by least squares,
// which does not depend on the units given, and then for Newton's method on the norm.
type balancer struct {
	*Matrix
	logs      *sparse   // the base-2 logarithms of the magnitudes, without the diagonal
	x         []float64 // those of the similarity
	laplacian *sparse
	factor    cholesky
}

// regraded returns m, or a copy that is balanced relative to its diagonal. In a graded matrix the norm
// sees only the large rows, so making it least can leave the small ones far larger than they need be.
func (m *Matrix) regraded() (*Matrix, error) {
	const oversize, worthwhile = 0x1p16, 8
	e, err := m.equilibrate(0)
	if err != nil {
		return nil, err
	}
	grades, suspect := make([]float64, len(m.diagonal)), false
	for i, v := range m.diagonal {
		size := cmp.Or(math.Abs(v), e.sizes[i])
		grades[i], suspect = math.Log2(size)/2, suspect || oversize*size < e.sizes[i] && !m.isolated(i)
	}
	if !suspect {
		return m, nil
	}
	similarity, _, err := m.balance(grades)
	if errors.Is(err, solver.ErrNotPositiveDefinite) {
		return m, nil
	} else if err != nil {
		return nil, err
	}
	other := *m
	other.balanced, other.unrounded = &sparse{Pattern: m.balanced.Pattern, Val: slices.Clone(m.balanced.Val)}, nil
	m.scale(other.balanced, func(i int) int { return -similarity[i] }, similarity)
	if !(csr.MaxAbs(other.balanced.Val) < ldexp(1, maxExponent)) {
		return m, m.call.Err()
	}
	if err := other.measure(false); err != nil {
		return nil, err
	}
	f, err := other.equilibrate(0)
	if err != nil {
		return nil, err
	}
	bitsSaved := 0.0
	for i := range similarity {
		similarity[i] += m.similarity[i]
		bitsSaved += math.Log2(e.sizes[i]) - math.Log2(f.sizes[i])
	}
	if other.similarity = similarity; bitsSaved < worthwhile {
		return m, nil
	}
	return &other, nil
}

// orUnbalanced runs f on m. No one similarity suits all the eigenvalues of a matrix that is far from
// normal, so if f fails for that reason, it runs again in A's own units, as long as those are about as good.
func (m *Matrix) orUnbalanced(f func(*Matrix) error) error {
	const asGood = 16
	failure := f(m)
	if !untrusted(failure) || m.symmetric || slices.Min(m.similarity) == slices.Max(m.similarity) {
		return failure
	}
	other := *m
	other.balanced, other.similarity, other.unrounded = m.keep(m.whole, m.blockOf), make([]int, len(m.similarity)), nil
	if err := other.measure(false); err != nil {
		return err
	}
	for i := range m.diagonal {
		if csr.SumAbs(other.envelope.RowValues(i)) > asGood*csr.SumAbs(m.envelope.RowValues(i)) {
			return failure
		}
	}
	if err := f(&other); !untrusted(err) {
		return err
	}
	return failure
}

func untrusted(err error) bool {
	return errors.Is(err, solver.ErrIllConditioned) || errors.Is(err, solver.ErrNoConvergence)
}

// balance returns the exponents of the similarity that balances m.balanced, once its entries (i, j)
// are divided by 2^(grades[i] + grades[j]). It also returns the factors that rounding them left out, if any.
func (m *Matrix) balance(grades []float64) (exponents []int, unrounded []float64, err error) {
	a, mirrored := m.balanced, true
	exponents = make([]int, a.Rows)
	b := &balancer{Matrix: m, logs: blank(a.Rows, len(a.Val)), x: make([]float64, a.Rows)}
	m.eachRow(a, func(i int, columns []int32, values []float64) {
		for k, j := range columns {
			if int(j) != i {
				b.logs.Idx, b.logs.Val = append(b.logs.Idx, j), append(b.logs.Val, math.Log2(math.Abs(values[k]))-grades[i]-grades[j])
				mirrored = mirrored && math.Abs(values[k]) == math.Abs(a.At(int(j), i))
			}
		}
		b.logs.Ptr[i+1] = len(b.logs.Idx)
	})
	if m.call.Err() != nil || mirrored {
		return exponents, nil, m.call.Err()
	}
	graph, err := a.Symmetrized(m.call)
	if err != nil {
		return nil, nil, err
	}
	b.laplacian = &sparse{Pattern: *graph, Val: make([]float64, len(graph.Idx))}
	tree, _, err := ordering.ForCholesky(m.call, graph, m.ordering, nil)
	if err != nil {
		return nil, nil, err
	}
	if b.factor, err = m.analyzeCholesky(tree); err != nil {
		return nil, nil, err
	}
	err = b.fitLogarithms()
	for step, done := 0, b.mirrors(); step < maxNewtonSteps && !done && err == nil; step++ {
		done, err = b.newtonStep()
	}
	for i, x := range b.x {
		exponents[i] = int(math.Round(x))
		b.x[i] = math.Exp2(x - math.Round(x))
	}
	return exponents, b.x, cmp.Or(err, m.call.Err())
}

// mirrors reports whether each balanced entry is about as large as its mirror image, which leaves little to gain.
func (b *balancer) mirrors() bool {
	const bits = 0.5
	mirrored := true
	b.eachEdge(func(at, i, j int) {
		if mirrored {
			opposite, found := b.logs.Find(j, i)
			mirrored = found && math.Abs(b.logs.Val[at]-b.logs.Val[opposite]+2*(b.x[j]-b.x[i])) <= bits
		}
	})
	return mirrored
}

// eachEdge calls f on each entry off the diagonal, with its position in b.logs.
func (b *balancer) eachEdge(f func(at, i, j int)) {
	b.eachRow(b.logs, func(i int, columns []int32, _ []float64) {
		for k, j := range columns {
			f(b.logs.Ptr[i]+k, i, int(j))
		}
	})
}

// leastSquares returns, for each list of gaps, the x that minimizes the sum over
// the entries of weight·(gap + x[j] - x[i])². The first row of each block stays near zero.
func (b *balancer) leastSquares(weights []float64, damping float64, gaps ...[]float64) ([][]float64, error) {
	l, degree := b.laplacian, make([]float64, len(b.x))
	clear(l.Val)
	b.eachEdge(func(at, i, j int) {
		for _, ends := range [2][2]int{{i, j}, {j, i}} {
			k, _ := l.Find(ends[0], ends[1])
			l.Val[k] -= weights[at]
			degree[ends[0]] += weights[at]
		}
	})
	grounded := make([]bool, b.blocks)
	for i, d := range degree {
		k, _ := l.Find(i, i)
		if l.Val[k] = d * (1 + damping); d == 0 || damping == 0 && !grounded[b.blockOf[i]] {
			l.Val[k], grounded[b.blockOf[i]] = d+1, true
		}
	}
	if err := b.call.Err(); err != nil {
		return nil, err
	}
	solve, err := b.factor(l)
	solutions := make([][]float64, len(gaps))
	for n := 0; n < len(gaps) && err == nil; n++ {
		x := make([]float64, len(b.x))
		b.eachEdge(func(at, i, j int) {
			x[i] += weights[at] * gaps[n][at]
			x[j] -= weights[at] * gaps[n][at]
		})
		solutions[n], err = x, solve(*b.call, x, x)
	}
	return solutions, err
}

// fitLogarithms brings the entries of each block as near as it can to one level, which it also fits.
func (b *balancer) fitLogarithms() error {
	ones := slices.Repeat([]float64{1}, len(b.logs.Val))
	fits, err := b.leastSquares(ones, 0, b.logs.Val, ones)
	if err != nil {
		return err
	}
	ofLogs, ofOnes := fits[0], fits[1]
	products, squares := make([]float64, b.blocks), make([]float64, b.blocks)
	b.eachEdge(func(at, i, j int) {
		unit := 1 + ofOnes[j] - ofOnes[i]
		products[b.blockOf[i]] += unit * (b.logs.Val[at] + ofLogs[j] - ofLogs[i])
		squares[b.blockOf[i]] += unit * unit
	})
	for i, block := range b.blockOf {
		if squares[block] > 0 {
			b.x[i] = ofLogs[i] - products[block]/squares[block]*ofOnes[i]
		}
	}
	return b.call.Err()
}

// magnitudes returns that of each balanced entry, over the largest in its block.
func (b *balancer) magnitudes() []float64 {
	const leastLog = -800 // so that none underflows
	sizes, largest := make([]float64, len(b.logs.Val)), slices.Repeat([]float64{math.Inf(-1)}, b.blocks)
	b.eachEdge(func(at, i, j int) {
		sizes[at] = b.logs.Val[at] + b.x[j] - b.x[i]
		largest[b.blockOf[i]] = max(largest[b.blockOf[i]], sizes[at])
	})
	b.eachEdge(func(at, i, _ int) { sizes[at] = math.Exp2(max(sizes[at]-largest[b.blockOf[i]], leastLog)) })
	return sizes
}

// sweep takes half of Osborne's step in all rows at once. Unlike Newton's, that
// step is long where a row is far out of balance.
func (b *balancer) sweep() {
	sizes, rows, columns := b.magnitudes(), make([]float64, len(b.x)), make([]float64, len(b.x))
	b.eachEdge(func(at, i, j int) {
		rows[i] += sizes[at]
		columns[j] += sizes[at]
	})
	for i := range b.x {
		if rows[i] > 0 && columns[i] > 0 {
			b.x[i] += math.Log2(rows[i]/columns[i]) / 4
		}
	}
}

// newtonStep improves the similarity, and reports whether there is nothing more to gain.
func (b *balancer) newtonStep() (done bool, err error) {
	const negligible = 0.25 // beside the rounding of x to whole numbers
	sizes := b.magnitudes()
	steps, err := b.leastSquares(sizes, damping, slices.Repeat([]float64{1 / math.Ln2}, len(sizes)))
	if err != nil {
		return false, err
	}
	step := steps[0]
	if !(csr.MaxAbs(step) > negligible) {
		return true, nil
	}
	norm := func(length float64) (sum float64) {
		b.eachEdge(func(at, i, j int) { sum += sizes[at] * math.Exp2(length*(step[j]-step[i])) })
		return sum
	}
	length, limit := 1.0, norm(0)*(1+damping)
	best := norm(length)
	for ; !(best <= limit) && b.call.Err() == nil; best = norm(length) {
		length /= 2
	}
	for longer := norm(2 * length); longer < best*(1-damping); longer = norm(2 * length) {
		length, best = 2*length, longer
	}
	micro.AddScaled(b.x, length, step)
	for range osborneSweeps {
		b.sweep()
	}
	return false, b.call.Err()
}
