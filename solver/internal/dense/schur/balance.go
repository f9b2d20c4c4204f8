package schur

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Units that differ by no more than alike, in bits, are as good as each other.
const alike = 2

// closeCall is a difference between two error bounds, in bits, that says little about the errors.
const closeCall = 4

// balanceAndSolve finds the Schur form of the block in units that suit its eigenvalues.
//
// The first choice does not depend on the units of A. But balancing can also make eigenvalues
// far more sensitive (Watkins, 2006), and nothing shows that beforehand. So if the choice is
// unlike A's own units and its eigenvalues prove sensitive, it has to compete with others.
func (b *block) balanceAndSolve(c *call.Call, a matrix, want goal) {
	index, given := b.index, b.units
	fitted := fitLogarithms(c, a, index)
	b.units = slices.Clone(fitted)
	b.reduceNorm(c, a)
	tried := [][]int{b.units}
	if distance(b.units, given) <= alike {
		b.solve(c, a, want)
		return
	}
	want = max(want, wantTriangle)
	ordinary := 1 + math.Log2(float64(len(index))) // about what a random matrix loses
	bound := b.solveWithBound(c, a, want)
	for _, choice := range []struct {
		units  []int
		reduce bool
	}{{fitted, false}, {given, false}, {given, true}} {
		if c.Err() != nil {
			return
		}
		other := block{index: index, units: slices.Clone(choice.units)}
		if choice.reduce {
			other.reduceNorm(c, a)
		} else {
			other.load(c, a)
		}
		isTried := slices.ContainsFunc(tried, func(units []int) bool { return distance(units, other.units) <= alike })
		if isTried || bound-other.logNorm() < ordinary {
			continue
		}
		// The bounds of defective values are large and erratic in any units, so a winner must save half the digits lost.
		margin := max(1, (bound-b.logNorm())/2)
		// But A's own units win a close call if its norm is no worse in them, since only there is every residual sure to be small.
		if distance(other.units, given) <= alike && other.logNorm() <= b.logNorm()+alike {
			margin = -closeCall
		}
		tried = append(tried, other.units)
		if own := other.solveWithBound(c, a, want); own < bound-margin {
			*b, bound = other, own
		}
	}
}

// distance returns the logarithm of the condition number of the similarity between two sets of units.
func distance(a, b []int) int {
	least, most := math.MaxInt, math.MinInt
	for i := range a {
		least, most = min(least, a[i]-b[i]), max(most, a[i]-b[i])
	}
	return most - least
}

func (b *block) logNorm() float64 { return float64(b.level) + math.Log2(frobenius(b.T)) }

// frobenius returns the norm of a matrix whose largest element is near 1.
func frobenius(a matrix) float64 {
	squares := 0.0
	for i := range a.Rows {
		squares += micro.Dot(a.Row(i), a.Row(i))
	}
	return math.Sqrt(squares)
}

// solveWithBound solves the block, and returns the logarithm of its eigenvalues' error bound
// over epsilon: halfway between that of the worst one and their mean.
func (b *block) solveWithBound(c *call.Call, a matrix, want goal) float64 {
	if b.solve(c, a, want); c.Err() != nil {
		return 0
	}
	triangle, values := Form{T: b.T}, b.Values()
	xt, yt := triangle.RightVectors(c, values), triangle.LeftVectors(c, values)
	var worst, sum, count float64
	for k := 0; k < len(values) && c.Spend(len(values)) == nil; k += b.sizeFrom(k) {
		x, y := vectorAt(xt, values, k), vectorAt(yt, values, k)
		var product complex128
		for i := k; i < k+b.sizeFrom(k); i++ { // where neither is zero
			product += x.at(i) * complex(real(y.at(i)), -imag(y.at(i)))
		}
		lost := -math.Log2(max(magnitude(product)/x.norm()/y.norm(), epsilon))
		worst, sum, count = max(worst, lost), sum+lost, count+1
	}
	return b.logNorm() + (worst+sum/count)/2
}

// treeUnits returns units in which the elements along a spanning tree of the block lie in [1, 2).
// Whatever similarity by powers of two A has been through, the block is the same in these.
func treeUnits(c *call.Call, a matrix, index []int) []int {
	units, seen, queue := make([]int, len(index)), make([]bool, len(index)), []int{0}
	seen[0] = true
	for at := 0; len(queue) < len(index) && c.Spend(len(index)) == nil; at++ {
		i := queue[at]
		for j, from := range index {
			if v := a.At(index[i], from); v != 0 && !seen[j] {
				units[j], seen[j], queue = units[i]-exponent(v), true, append(queue, j)
			}
		}
	}
	return units
}

// fitLogarithms returns the units that bring the logarithms of the elements off the diagonal nearest
// to one level, by least squares. It takes a solve with the Laplacian of the block's graph, and so
// balances a long chain at once, where an iteration over the rows would stall far from the answer.
func fitLogarithms(c *call.Call, a matrix, index []int) []int {
	n, units := len(index), treeUnits(c, a, index)
	laplacian, loan := linalg.Temp[float64](c, n, n)
	defer loan.Return()
	// The excess of each row over its column, in the sum of the logarithms and in their number.
	excess := linalg.New[float64](2, n)
	logs, counts, degrees := excess.Row(0), excess.Row(1), make([]float64, n)
	var sum, count float64
	linalg.Scale(linalg.Upper, laplacian, 0)
	for i := 0; i < n && c.Spend(8*n) == nil; i++ {
		row := a.Row(index[i])
		for j, from := range index {
			if v := row[from]; v != 0 && j != i {
				e := exponent(v)
				log := float64(e+units[j]-units[i]) + math.Log(math.Abs(ldexp(v, -e)))*math.Log2E
				logs[i], logs[j], sum = logs[i]+log, logs[j]-log, sum+log
				counts[i], counts[j], count = counts[i]+1, counts[j]-1, count+1
				degrees[i], degrees[j] = degrees[i]+1, degrees[j]+1
				laplacian.Data[min(i, j)*laplacian.RowStride+max(i, j)]--
			}
		}
	}
	degrees[0]++ // which keeps the first unit as it is
	micro.Scatter(laplacian.Data, laplacian.RowStride+1, degrees)
	quiet, fits := c.Quiet(), linalg.Clone(c, excess)
	factor.Cholesky(&quiet, laplacian)
	factor.SolveCholesky(&quiet, laplacian, fits.T())
	if c.Fail(quiet.Err()); c.Err() != nil {
		return units
	}
	level := (sum - micro.Dot(fits.Row(1), logs)) / (count - micro.Dot(fits.Row(1), counts))
	for i := range units {
		units[i] += int(math.Round(fits.At(0, i) - level*fits.At(1, i)))
	}
	c.Report("balance", n, n)
	return units
}

// reduceNorm changes one unit at a time while that clearly shrinks its row and column, and leaves the
// block loaded. Their lengths include the diagonal, beside which there is nothing
// to gain and much to lose (James, Langou and Lowery, 2014).
func (b *block) reduceNorm(c *call.Call, a matrix) {
	const mostLoads, mostSweeps, worthwhile = 8, 64, 0.9
	n := len(b.index)
	column := make([]float64, n)
	sweep := func() (moved bool) {
		for i := 0; i < n && c.Spend(4*n) == nil; i++ {
			micro.Gather(column, b.T.Data[i:], b.T.RowStride)
			across, down := max(micro.Norm(b.T.Row(i)), tiny), max(micro.Norm(column), tiny)
			e := int(math.Round(math.Log2(across/down) / 2))
			if math.Hypot(ldexp(across, -e), ldexp(down, e)) < worthwhile*math.Hypot(across, down) {
				diagonal := column[i]
				micro.Scale(column, ldexp(1, e))
				micro.Scale(b.T.Row(i), ldexp(1, -e))
				column[i] = diagonal
				micro.Scatter(b.T.Data[i:], b.T.RowStride, column)
				b.units[i] += e
				moved = true
			}
		}
		return moved
	}
	// Loading again brings back the elements that had underflowed.
	b.load(c, a)
	for loads := 0; loads < mostLoads && sweep(); loads++ {
		for range mostSweeps {
			if !sweep() {
				break
			}
		}
		b.load(c, a)
	}
}
