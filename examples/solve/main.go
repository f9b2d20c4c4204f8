// Solve reads a sparse matrix A from a Matrix Market file, solves A*x = b for
// b = A times ones, and says how that went. Without a file it solves Poisson's
// equation on a grid.
//
//	go run ./examples/solve [-png picture.png] [FILE.mtx]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

type matrix = *sparse.CSR[float64]

type settings struct {
	policy        policy.Policy
	file, picture string
	grid          int
	quietFor      time.Duration // before progress is shown
}

func main() {
	log.SetFlags(0)
	s := settings{policy: policy.Par, quietFor: time.Second / 2}
	flag.Var(&s.policy, "policy", "seq, par or device")
	flag.StringVar(&s.picture, "png", "", "draw the patterns of A and its factor in this `file`")
	flag.IntVar(&s.grid, "grid", 300, "the side of the grid to solve on when there is no file")
	flag.Parse()
	if flag.NArg() > 1 {
		log.Fatal("usage: solve [flags] [FILE.mtx], with the flags first")
	}
	s.file = flag.Arg(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Stderr, s)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out, progress io.Writer, s settings) error {
	p, start := s.policy.WithContext(ctx), time.Now()
	a, err := load(p, s)
	if err != nil {
		return err
	}
	loadTime := time.Since(start)
	rows, cols := a.Dims()
	text := fmt.Sprintf("matrix          %d x %d, %d entries\n", rows, cols, a.NNZ())
	b := make([]float64, rows)
	if err := sparse.MulVec(p, b, a, slices.Repeat([]float64{1}, cols)); err != nil {
		return err
	}

	show := func(format string, args ...any) {
		if time.Since(start) >= s.quietFor {
			_, _ = fmt.Fprintf(progress, "\r%-16s\r", fmt.Sprintf(format, args...)) // only a courtesy
		}
	}
	watched := p.WithContext(solver.WithProgress(ctx, func(at solver.Progress) {
		show("%s %.0f%%", at.Stage, 100*float64(at.Done)/float64(max(at.Total, 1)))
	}))
	x, r, err := sparse.SolveWith(watched, a, b, sparse.Options{})
	show("")
	if x != nil { // an ill-conditioned matrix gives a solution and an error
		text += fmt.Sprintf("method          %v, ordered by %v\n", r.Method, r.Ordering) +
			fmt.Sprintf("fill            %d entries, %.1f times A's, in %.1f MB\n", r.Entries, float64(r.Entries)/float64(max(a.NNZ(), 1)), float64(r.Bytes)/1e6) +
			fmt.Sprintf("time (ms)       load %.1f, analyze %.1f, factor %.1f, solve %.1f, condition %.1f\n",
				ms(loadTime), ms(r.AnalyzeTime), ms(r.FactorTime), ms(r.SolveTime), ms(r.ConditionTime)) +
			fmt.Sprintf("backward error  %.1e (refinements: %d)\n", r.BackwardError, r.Refinements) +
			fmt.Sprintf("condition       %.1e, after scaling\n", r.Condition)
	}
	_, errOut := io.WriteString(out, text)
	if x != nil && s.picture != "" {
		err = errors.Join(err, draw(p, s.picture, a, r.Method))
	}
	return errors.Join(err, errOut)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1e3 }

func load(p policy.Policy, s settings) (matrix, error) {
	if s.file == "" {
		return poisson(p, s.grid)
	}
	data, err := os.Open(s.file)
	if err != nil {
		return nil, err
	}
	a, err := mtx.ReadWith[float64](p, data, mtx.ReadOptions{})
	return a, errors.Join(err, data.Close())
}

// poisson returns the five-point Laplacian on a square grid.
func poisson(p policy.Policy, side int) (matrix, error) {
	const maxSide = 5000
	if side < 1 || side > maxSide {
		return nil, fmt.Errorf("-grid is %d, but must be from 1 to %d", side, maxSide)
	}
	n := side * side
	i, j, v := make([]int, 0, 5*n), make([]int, 0, 5*n), make([]float64, 0, 5*n)
	for k := range n {
		i, j, v = append(i, k), append(j, k), append(v, 4)
		if k%side > 0 {
			i, j, v = append(i, k, k-1), append(j, k-1, k), append(v, -1, -1)
		}
		if k >= side {
			i, j, v = append(i, k, k-side), append(j, k-side, k), append(v, -1, -1)
		}
	}
	return sparse.FromTriplets(p, n, n, i, j, v)
}
