package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/vector"
)

// The fit is by tall-skinny QR. The triangle R of a QR factorization of [A b] has the same
// least-squares solution as the rows that it came from. So it can stand for them, and two
// triangles, one above the other, reduce in the same way. Summing AᵀA would square the
// condition number, and leave no digit of a fit to timestamps.

const (
	unknowns = 32
	width    = unknowns + 1

	// dependent is how near the others a column may come, for its own length, before it counts as
	// their combination. A merge adds rounding errors of about 1e-16.
	dependent = 1e-11
)

// equations is rows of [A b], one after another: a batch, or the triangle that stands for some.
type equations struct{ Values []float64 }

func (e equations) matrix() dense.Matrix[float64] {
	return dense.New(len(e.Values)/width, width, e.Values)
}

func init() {
	register.Function2x1(readEquations)
	register.Emitter1[equations]()
	register.DoFn2x2[context.Context, equations, equations, error](&triangleFn{})
	register.Function2x2(mergeTriangles)
}

// reduceShards is the pipeline. Only triangles pass between workers, and one is left for [solve].
func reduceShards(s beam.Scope, p policy.Policy, shards []shard) beam.PCollection {
	batches := beam.ParDo(s, readEquations, spread(s, shards))
	return beam.Combine(s, mergeTriangles, beam.ParDo(s, &triangleFn{p.String()}, batches))
}

// unit returns the size of a sensor's readings, which is from 1e-15 to 1e14.
func unit(column int) float64 { return math.Pow10(column - 17) }

// readEquations makes up a shard's rows, where a real job would read them. Each has a constant, a time in
// Unix nanoseconds within one minute, and 30 sensors. b rises by 0.05 a second, and by 1 for each sensor's unit.
func readEquations(s shard, emit func(equations)) error {
	var units [width]float64
	for j := range units {
		units[j] = unit(j)
	}
	for first, n := range s.batches() {
		batch := equations{make([]float64, n*width)}
		if err := vector.FillUniform(policy.Par, batch.Values, -1, 1, uint64(first)); err != nil {
			return err
		}
		for row := range slices.Chunk(batch.Values, width) {
			seconds, noise := 30*row[1], 0.01*row[unknowns]
			b := 20 + 0.05*seconds + noise
			for j := 2; j < unknowns; j++ {
				b += row[j]
				row[j] *= units[j]
			}
			row[0], row[1], row[unknowns] = 1, 1.8e18+1e9*seconds, b
		}
		emit(batch)
	}
	return nil
}

type triangleFn struct{ Policy string }

func (f *triangleFn) ProcessElement(ctx context.Context, batch equations) (equations, error) {
	p := policy.Par.WithContext(ctx)
	if err := p.Set(f.Policy); err != nil {
		return equations{}, err
	}
	return triangle(p, batch)
}

// triangle is the kernel. It factors a copy, because Beam forbids a change to an element.
func triangle(p policy.Policy, e equations) (equations, error) {
	qr, err := dense.QR(p, e.matrix())
	if err != nil {
		return equations{}, err
	}
	return equations{qr.R().Data}, nil
}

func mergeTriangles(a, b equations) (equations, error) {
	return triangle(policy.Seq, equations{slices.Concat(a.Values, b.Values)})
}

// split returns A and b, in the memory of e.
func (e equations) split() (a, b dense.Matrix[float64]) {
	ab := e.matrix()
	return ab.Slice(0, ab.Rows, 0, unknowns), ab.Slice(0, ab.Rows, unknowns, width)
}

// solve returns the least-squares solution from a triangle. That carries the rounding of
// every merge, which the solver cannot know. So it is given a tolerance, and columns of equal length.
func solve(p policy.Policy, r equations) ([]float64, error) {
	a, b := equations{slices.Clone(r.Values)}.split()
	var lengths [unknowns]float64
	for j := range lengths {
		for i := range a.Rows {
			lengths[j] = math.Hypot(lengths[j], a.At(i, j))
		}
		for i := range a.Rows {
			a.Row(i)[j] /= cmp.Or(lengths[j], 1)
		}
	}
	x, rank, err := dense.LeastSquaresMatrix(p, a, b, dependent)
	if err != nil {
		return nil, err
	}
	if rank < unknowns {
		return nil, fmt.Errorf("the rows decide only %d of the %d unknowns", rank, unknowns)
	}
	for j, length := range lengths {
		x.Data[j] /= length
	}
	return x.Data, nil
}
