//go:build suitesparse

package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

type matrix = *sparse.CSR[float64]

// A run does a task once, and returns the entries in its factor.
type run func() (int64, error)

var (
	choleskyTasks = []string{"amd", "dissection", "cholesky"}
	luTasks       = []string{"lu", "refactor", "qr"}
)

func main() {
	selected := flag.String("run", "", "a regular expression for task/matrix")
	rounds := flag.Int("rounds", 3, "how many times the two sides take turns")
	flag.Parse()
	c := comparison{regexp.MustCompile(*selected), *rounds}

	fmt.Printf("%-42s %10s %10s %6s %10s %10s %6s\n", "task/matrix", "godpp ms", "peer ms", "ratio", "entries", "peer's", "ratio")
	for _, grid := range []struct {
		name  string
		sides []int
		tasks []string
	}{{"500x500", []int{500, 500}, choleskyTasks}, {"40x40x40", []int{40, 40, 40}, choleskyTasks}, {"200x200", []int{200, 200}, luTasks}} {
		t := testmatrix.Laplacian(grid.sides...)
		c.both(grid.name, must(sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V)), grid.tasks)
	}
	for _, name := range flag.Args() {
		a := must(mtx.ReadFile(name))
		tasks := luTasks
		rows, cols := a.Dims()
		switch _, report, err := sparse.SolveWith(policy.Par, a, make([]float64, rows), sparse.Options{}); {
		case err != nil:
			continue // singular
		case rows < cols:
			continue // SPQR's C interface finds a basic solution, which is another problem than that of least norm
		case report.Method == sparse.MethodCholesky:
			tasks = choleskyTasks
		case report.Method == sparse.MethodQR:
			tasks = []string{"qr"}
		}
		c.both(strings.TrimSuffix(filepath.Base(name), ".mtx"), a, tasks)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

type comparison struct {
	selected *regexp.Regexp
	rounds   int
}

// both compares on a, and on a with its rows and columns shuffled, alike if it is square.
func (c comparison) both(name string, a matrix, tasks []string) {
	rows, cols := a.Dims()
	shuffle := func(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }
	c.compare(name, a, tasks)
	c.compare(name+"/shuffled", must(sparse.Permute(policy.Par, a, shuffle(rows), shuffle(cols))), tasks)
}

func (c comparison) compare(name string, a matrix, tasks []string) {
	for _, task := range tasks {
		if !c.selected.MatchString(task + "/" + name) {
			continue
		}
		p := must(newPeer(a))
		ours, theirs := sides(task, a, p)
		var times [2][]float64
		var entries [2]int64
		for range c.rounds {
			for side, f := range []run{ours, theirs} {
				// Let the collector and OpenBLAS's spinning threads leave the cores.
				runtime.GC()
				if side == 0 && (task == "cholesky" || task == "qr") {
					time.Sleep(120 * time.Millisecond)
				}
				for turn := time.Now(); time.Since(turn) < 30*time.Millisecond; {
					start := time.Now()
					entries[side] = must(f())
					times[side] = append(times[side], time.Since(start).Seconds()*1e3)
				}
			}
		}
		p.free()
		our, their := median(times[0]), median(times[1])
		fmt.Printf("%-42s %10.3f %10.3f %6.2f %10d %10d %6.2f\n", task+"/"+name, our, their, our/their,
			entries[0], entries[1], float64(entries[0])/float64(entries[1]))
	}
}

func median(s []float64) float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// sides returns the two runs of a task. The orderings are an analysis alone, a
// refactorization includes a solve, and the rest go from analysis to solution.
func sides(task string, a matrix, p *peer) (ours, theirs run) {
	rows, _ := a.Dims()
	b := slices.Repeat([]float64{1}, rows)
	switch task {
	case "amd":
		return analyze(a, sparse.OrderAMD), p.analyze(cholmodAMD)
	case "dissection":
		return analyze(a, sparse.OrderNestedDissection), p.analyze(cholmodMETIS)
	case "cholesky":
		return solve(sparse.Cholesky[float64], a, b), p.cholesky(cholmodDefault)
	case "lu":
		return solve(sparse.LU[float64], a, b), p.lu
	case "qr":
		return solve(sparse.QR[float64], a, b), p.qr
	}
	must(p.lu())
	s, x := must(refactor.New(policy.Par, a)), make([]float64, rows)
	return func() (int64, error) {
		if err := s.Refactor(policy.Par, a); err != nil {
			return 0, err
		}
		return s.Entries(), s.SolveInto(policy.Par, x, b)
	}, p.refactor
}

func analyze(a matrix, o sparse.Ordering) run {
	return func() (int64, error) {
		return must(sparse.AnalyzeCholesky(policy.Par, a, sparse.Options{Ordering: o})).Stats().Entries, nil
	}
}

type factors interface {
	Solve(policy.Policy, []float64) ([]float64, error)
	Stats() sparse.Stats
}

func solve[F factors](factor func(policy.Policy, matrix) (F, error), a matrix, b []float64) run {
	return func() (int64, error) {
		f := must(factor(policy.Par, a))
		_, err := f.Solve(policy.Par, b)
		return f.Stats().Entries, err
	}
}
