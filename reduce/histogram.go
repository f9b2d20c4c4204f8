package reduce

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Histogram overwrites counts with the number of elements in each of
// len(counts) equal bins on [lo, hi), which must be finite and not empty. It
// skips NaN and elements out of range. Edges are never rounded: x is in bin
// floor((x-lo) * len(counts) / (hi-lo)), worked out exactly.
//
// A count that C cannot hold is an error. Each worker takes scratch memory for
// its own bins, and many bins on few elements get few workers.
func Histogram[C op.Integer, T op.Real](p policy.Policy, counts []C, src []T, lo, hi float64) error {
	const fn = "reduce.Histogram"
	if err := jobs.Reach(p, fn, jobs.Slice("counts", counts), jobs.Slice("src", src)); err != nil {
		return err
	}
	switch {
	case math.IsInf(lo, 0) || math.IsInf(hi, 0) || !(lo < hi):
		return check.Invalid(fn, "lo is %v and hi is %v, but they must be finite, with lo < hi", lo, hi)
	case len(counts) == 0:
		return check.Invalid(fn, "len(counts) is 0, so there are no bins")
	}
	if p.IsGPU() {
		return histogramOnGPU(p, fn, counts, src, lo, hi)
	}
	return tally(p, fn, counts, src, newBinner[T](lo, hi, len(counts)))
}

// HistogramEdges is [Histogram] on the bins [edges[i], edges[i+1]). edges has
// len(counts)+1 entries, which rise strictly. The work is O(n log len(edges)).
func HistogramEdges[C op.Integer, T op.Real](p policy.Policy, counts []C, src, edges []T) error {
	const fn = "reduce.HistogramEdges"
	if err := jobs.Reach(p, fn, jobs.Slice("counts", counts), jobs.Slice("src", src), jobs.Slice("edges", edges)); err != nil {
		return err
	}
	if len(counts) == 0 || len(edges) != len(counts)+1 {
		return check.Invalid(fn, "len(edges) is %d but len(counts) is %d; there must be a bin, and one more edge than bins", len(edges), len(counts))
	}
	if err := check.First(check.Disjoint(fn, "counts", counts, "edges", edges), check.Disjoint(fn, "counts", counts, "src", src)); err != nil {
		return err
	}
	if p.IsGPU() {
		return histogramEdgesOnGPU(p, fn, counts, src, edges)
	}
	if err := checkEdges(p, fn, edges); err != nil {
		return err
	}
	return tally(p, fn, counts, src, byEdges[T](edges))
}

// histogramEdgesOnGPU checks a copy of the edges on the host.
func histogramEdgesOnGPU[C op.Integer, T op.Real](p policy.Policy, fn string, counts []C, src, edges []T) error {
	gpu, copied := backend.To(p, fn), make([]T, len(edges))
	if err := gpu.Copy(backend.Of(copied), backend.Named("edges", edges)); err != nil {
		return err
	}
	if err := checkEdges(policy.Seq.WithContext(p.Context()), fn, copied); err != nil {
		return err
	}
	return gpu.HistogramEdges(describeCounts(fn, counts), backend.Named("src", src), backend.Of(copied))
}

func checkEdges[T op.Real](p policy.Policy, fn string, edges []T) error {
	fall, err := jobs.Find(p, jobs.Builtin[T](fn, len(edges)-1), func(lo, hi int) int {
		for i := lo; i < hi; i++ {
			if rises := edges[i] < edges[i+1]; !rises {
				return i - lo
			}
		}
		return -1
	})
	if fall >= 0 {
		return check.Invalid(fn, "edges[%d] is %v and edges[%d] is %v, which is no rise", fall, edges[fall], fall+1, edges[fall+1])
	}
	return err
}

// Bincount overwrites counts[v] with the number of elements equal to v. An
// element outside [0, len(counts)), or a count that C cannot hold, is an error.
// Scratch memory is as for [Histogram].
func Bincount[C, T op.Integer](p policy.Policy, counts []C, src []T) error {
	const fn = "reduce.Bincount"
	if err := jobs.Reach(p, fn, jobs.Slice("counts", counts), jobs.Slice("src", src)); err != nil {
		return err
	}
	if p.IsGPU() {
		return bincountOnGPU(p, fn, counts, src)
	}
	return tally(p, fn, counts, src, byValue[T]{})
}

// A counter puts elements into bins.
type counter[T any] interface {
	// count adds src to bins. It returns the index of the first element that it refuses, or -1.
	count(bins []int, src []T) int
}

type byEdges[T op.Real] []T

func (edges byEdges[T]) count(bins []int, src []T) int {
	var places [kernel.SearchBatch]int
	for batch := range slices.Chunk(src, len(places)) {
		kernel.Search(places[:], edges, batch, true)
		for _, place := range places[:len(batch)] {
			if bin := uint(place - 1); bin < uint(len(bins)) {
				bins[bin]++
			}
		}
	}
	return -1
}

type byValue[T op.Integer] struct{}

func (byValue[T]) count(bins []int, src []T) int {
	done := 0
	for ; done+4 <= len(src); done += 4 {
		four := (*[4]T)(src[done:])
		a, b, c, d, n := uint64(four[0]), uint64(four[1]), uint64(four[2]), uint64(four[3]), uint64(len(bins))
		if a >= n || b >= n || c >= n || d >= n {
			break
		}
		bins[a]++
		bins[b]++
		bins[c]++
		bins[d]++
	}
	for i, v := range src[done:] {
		if uint64(v) >= uint64(len(bins)) {
			return done + i
		}
		bins[v]++
	}
	return -1
}

// tally counts into scratch memory, so that counts is untouched on an error.
func tally[C op.Integer, T any, By counter[T]](p policy.Policy, fn string, counts []C, src []T, by By) error {
	if err := check.Disjoint(fn, "counts", counts, "src", src); err != nil {
		return err
	}
	job := jobs.Builtin[T](fn, len(src))
	if len(counts) > job.TileSize || !jobs.FitsInline(p, job) {
		return tallyTiles(p, job, counts, src, by)
	}
	bins := policy.Borrow[int](p, len(counts))
	defer bins.Return()
	clear(bins.Data)
	if refused := by.count(bins.Data, src); refused >= 0 {
		return errOutOfRange(fn, src, refused, len(counts))
	}
	if err := checkCounts[C](fn, bins.Data, len(src)); err != nil {
		return err
	}
	narrow(counts, bins.Data)
	return nil
}

func tallyTiles[C op.Integer, T any, By counter[T]](p policy.Policy, job policy.Job, counts []C, src []T, by By) error {
	const padding = 16 // keeps two workers' bins off one cache line
	stride := len(counts) + padding
	workers := min(p.Workers(), max(len(src)/stride, 1))
	private := policy.Borrow[int](p, workers*stride)
	defer private.Return()
	binsOf := func(worker int) []int { return private.Data[worker*stride:][:len(counts)] }

	err := p.Run(jobs.Builtin[int](job.Name, len(private.Data)), func(t policy.Tile) { clear(private.Data[t.Lo:t.Hi]) })
	if err != nil {
		return err
	}
	refused := slices.Repeat([]int{len(src)}, workers)
	err = p.WithWorkers(workers).Run(job, func(t policy.Tile) {
		if i := by.count(binsOf(t.Worker), src[t.Lo:t.Hi]); i >= 0 {
			refused[t.Worker] = min(refused[t.Worker], t.Lo+i)
		}
	})
	if err != nil {
		return err
	}
	if first := slices.Min(refused); first < len(src) {
		return errOutOfRange(job.Name, src, first, len(counts))
	}

	total := binsOf(0)
	overBins := policy.Job{Name: job.Name, N: len(counts), TileSize: max(tiling.Size()/workers, 1), MinPerWorker: tiling.MinPerWorker() / workers}
	largest, err := foldTiles(p, overBins, kernel.Max[int](), func(lo, hi int) kernel.Carry[int] {
		for worker := 1; worker < workers; worker++ {
			kernel.Axpy(total[lo:hi], binsOf(worker)[lo:hi], 1)
		}
		return partialOf(kernel.Greatest(total[lo:hi]))
	})
	if err = check.First(err, check.Fits[C](job.Name, "counts", max(largest, 0))); err != nil {
		return err
	}
	return p.Run(overBins, func(t policy.Tile) { narrow(counts[t.Lo:t.Hi], total[t.Lo:t.Hi]) })
}

func checkCounts[C op.Integer](fn string, bins []int, elements int) error {
	if limit := kernel.Min[C]().Identity(); uint64(elements) <= uint64(limit) {
		return nil
	}
	return check.Fits[C](fn, "counts", kernel.Greatest(bins))
}

func narrow[C op.Integer](counts []C, bins []int) {
	for i, n := range bins {
		counts[i] = C(n)
	}
}

func errOutOfRange[T any](fn string, src []T, i, bins int) error {
	return check.Invalid(fn, "src[%d] is %v, outside [0, len(counts)), which is [0, %d)", i, src[i], bins)
}
