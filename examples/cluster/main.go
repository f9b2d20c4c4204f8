// Command cluster uses godpp as the kernel inside each worker of Apache Beam. It searches
// sharded vectors for nearest neighbors, and fits a linear model by tall-skinny QR,
// and checks each against one call on all the data. See docs/cluster.md.
//
// It is a module of its own, so that godpp does not depend on Beam:
//
//	go -C examples/cluster run .
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/vector"
)

const (
	queryCount = 100
	minRows    = 2 * unknowns
	maxRows    = 10_000_000 // The check holds every row on this machine, at about 1 kB each.
	maxShards  = 10_000     // The list of shards travels inside the pipeline.
)

// A job is the flags.
type job struct {
	runner, out             string
	rows, shards, batchRows int64
}

func main() {
	var j job
	flag.StringVar(&j.runner, "runner", "direct", "direct or, if built with -tags prism, prism or universal")
	flag.StringVar(&j.out, "out", "", "a folder for the results, which every worker can write (default: a temporary one)")
	flag.Int64Var(&j.rows, "rows", 500_000, "the number of vectors, and of equations")
	flag.Int64Var(&j.shards, "shards", 8, "the number of parts that workers take")
	flag.Int64Var(&j.batchRows, "batch", 4096, "the rows in one call of a kernel")
	demo.Main("cluster [flags]", func(p policy.Policy, file string) (report string, err error) {
		if file != "" {
			return "", errors.New("cluster makes its own data, and reads no file")
		}
		startBeam()
		if j.out == "" {
			if j.out, err = os.MkdirTemp("", "cluster"); err != nil {
				return "", err
			}
			defer func() { err = errors.Join(err, os.RemoveAll(j.out)) }()
		}
		return run(context.Background(), p, j)
	})
}

// startBeam does not return in a process that a runner started as a worker.
func startBeam() {
	beam.Init()
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
}

func run(ctx context.Context, p policy.Policy, j job) (string, error) {
	if j.rows < minRows || j.rows > maxRows {
		return "", fmt.Errorf("-rows is %d, which is not from %d to %d", j.rows, minRows, maxRows)
	}
	if j.shards < 1 || j.shards > maxShards {
		return "", fmt.Errorf("-shards is %d, which is not from 1 to %d", j.shards, maxShards)
	}
	if j.batchRows < 1 {
		return "", fmt.Errorf("-batch is %d, which is not positive", j.batchRows)
	}
	shards := split(j.rows, j.shards, j.batchRows)
	searched, err := runSearch(ctx, p, j, shards)
	if err != nil {
		return "", err
	}
	fitted, err := runFit(ctx, p, j, shards)
	return searched + "\n" + fitted, err
}

func runSearch(ctx context.Context, p policy.Policy, j job, shards []shard) (string, error) {
	queries := make([]byte, queryCount*dimension)
	demo.Check(vector.FillUniform(p, queries, 0, math.MaxUint8, math.MaxUint64))

	start := time.Now()
	got, err := execute[neighbors](ctx, j, func(s beam.Scope) beam.PCollection { return searchShards(s, p, shards, queries) })
	if err != nil {
		return "", err
	}
	onBeam, start := time.Since(start), time.Now()
	all := make([]byte, 0, j.rows*dimension)
	for _, s := range shards {
		demo.Check(readVectors(s, func(batch vectors) { all = append(all, batch.Bytes...) }))
	}
	want := demo.Must(search(p, vectors{0, all}, queries))
	if !slices.EqualFunc(got.ByQuery, want.ByQuery, slices.Equal) {
		return "", errors.New("the neighbors differ from those found on one machine")
	}
	nearest := got.ByQuery[0][0]
	return fmt.Sprintf("Search: the nearest to the first of %d queries is vector %d, at %.1f. One machine finds the same %d for each.\n%s",
		queryCount, nearest.ID, math.Sqrt(float64(nearest.Distance)), k, j.times(onBeam, time.Since(start))), nil
}

func runFit(ctx context.Context, p policy.Policy, j job, shards []shard) (string, error) {
	start := time.Now()
	r, err := execute[equations](ctx, j, func(s beam.Scope) beam.PCollection { return reduceShards(s, p, shards) })
	if err != nil {
		return "", err
	}
	got, err := solve(p, r)
	if err != nil {
		return "", err
	}
	onBeam, start := time.Since(start), time.Now()
	all := make([]float64, 0, j.rows*width)
	for _, s := range shards {
		demo.Check(readEquations(s, func(batch equations) { all = append(all, batch.Values...) }))
	}
	a, b := equations{all}.split()
	want, _, err := dense.LeastSquaresMatrix(p, a, b, 0)
	if err != nil {
		return "", err
	}
	difference := 0.0 // Each coefficient is held to its own size, however small.
	for i, x := range want.Data {
		difference = max(difference, math.Abs(got[i]/x-1))
	}
	if !(difference <= 1e-5) {
		return "", fmt.Errorf("a coefficient differs from that found on one machine by %.1g of itself", difference)
	}
	return fmt.Sprintf("Fit: the trend is %.6f a second. One machine finds the same %d coefficients, each to %.0e of itself.\n%s",
		got[1]*1e9, unknowns, difference, j.times(onBeam, time.Since(start))), nil
}

func (j job) times(onBeam, alone time.Duration) string {
	return fmt.Sprintf("  %d rows took %v on the %s runner, and %v in one call.", j.rows, onBeam.Round(time.Millisecond), j.runner, alone.Round(time.Millisecond))
}
