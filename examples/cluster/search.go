package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A vector is 128 bytes, like an image descriptor or a quantized embedding. Every sum
// below is then a whole number under 2^24, which float32 holds exactly, so the search is exact.
const dimension, k = 128, 10

type (
	// vectors is a batch, one vector after another. Their ids count up from First.
	vectors struct {
		First int64
		Bytes []byte
	}
	// A neighbor is a vector's id, and the square of its distance from a query.
	neighbor struct{ ID, Distance int64 }
	// neighbors has the k nearest for each query, nearest first, and then by id.
	neighbors struct{ ByQuery [][]neighbor }
)

func init() {
	register.Function2x1(readVectors)
	register.Emitter1[vectors]()
	register.DoFn2x2[context.Context, vectors, neighbors, error](&searchFn{})
	register.Function2x1(mergeNeighbors)
}

// searchShards is the pipeline. The queries go to every worker, and only their neighbors come back.
func searchShards(s beam.Scope, p policy.Policy, shards []shard, queries []byte) beam.PCollection {
	batches := beam.ParDo(s, readVectors, spread(s, shards))
	return beam.Combine(s, mergeNeighbors, beam.ParDo(s, &searchFn{p.String(), queries}, batches))
}

// readVectors makes up a shard's vectors, where a real job would read them.
func readVectors(s shard, emit func(vectors)) error {
	for first, n := range s.batches() {
		batch := vectors{first, make([]byte, n*dimension)}
		if err := vector.FillUniform(policy.Par, batch.Bytes, 0, math.MaxUint8, uint64(first)); err != nil {
			return err
		}
		emit(batch)
	}
	return nil
}

type searchFn struct {
	Policy  string
	Queries []byte
}

func (f *searchFn) ProcessElement(ctx context.Context, batch vectors) (neighbors, error) {
	p := policy.Par.WithContext(ctx)
	if err := p.Set(f.Policy); err != nil {
		return neighbors{}, err
	}
	return search(p, batch, f.Queries)
}

// search is the kernel. As |q-v|² is |q|² + |v|² - 2q·v, one matrix product gives every distance.
func search(p policy.Policy, batch vectors, queries []byte) (neighbors, error) {
	m, n := len(queries)/dimension, len(batch.Bytes)/dimension
	floats, products := policy.Borrow[float32](p, (m+n)*dimension), policy.Borrow[float32](p, m*n)
	defer floats.Return()
	defer products.Return()
	q, v := dense.New(m, dimension, floats.Data[:m*dimension]), dense.New(n, dimension, floats.Data[m*dimension:])
	qSquares, err := widen(p, q, queries)
	if err != nil {
		return neighbors{}, err
	}
	vSquares, err := widen(p, v, batch.Bytes)
	if err != nil {
		return neighbors{}, err
	}
	distances := dense.New(m, n, products.Data)
	if err := dense.MulAdd(p, distances, -2, q, dense.AsIs, v, dense.Transposed, 0); err != nil {
		return neighbors{}, err
	}
	found := make([][]neighbor, m)
	return neighbors{found}, vector.TryForEach(p, m, func(i int) error {
		row, best := distances.Row(i), make([]int32, min(k, n))
		if err := vector.Axpy(policy.Seq, row, 1, vSquares); err != nil {
			return err
		}
		if err := sort.BottomKIndices(policy.Seq, best, row); err != nil {
			return err
		}
		for _, j := range best {
			found[i] = append(found[i], neighbor{batch.First + int64(j), int64(qSquares[i] + row[j])})
		}
		return nil
	})
}

// widen sets the rows of dst to the vectors, and returns their squared lengths.
func widen(p policy.Policy, dst dense.Matrix[float32], bytes []byte) ([]float32, error) {
	squares := make([]float32, dst.Rows)
	return squares, vector.Tabulate(p, squares, func(i int) float32 {
		row, square := dst.Row(i), 0
		for j, b := range bytes[i*dimension:][:len(row)] {
			row[j] = float32(b)
			square += int(b) * int(b)
		}
		return float32(square)
	})
}

// mergeNeighbors gives the same result in whatever order a runner merges the batches.
func mergeNeighbors(a, b neighbors) neighbors {
	merged := make([][]neighbor, len(a.ByQuery))
	for i := range merged {
		both := slices.Concat(a.ByQuery[i], b.ByQuery[i])
		slices.SortFunc(both, func(x, y neighbor) int { return cmp.Or(cmp.Compare(x.Distance, y.Distance), cmp.Compare(x.ID, y.ID)) })
		merged[i] = both[:min(k, len(both))]
	}
	return neighbors{merged}
}
