package conformance

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/collective"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A workload of the soak test makes its input, calls the library, and checks each answer that it gets.
type workload struct {
	name         string
	run          func(*round) error
	asynchronous bool // its callbacks have no caller for Goexit to end
}

var workloads = []workload{
	{name: "any call", run: (*round).anyCall},
	{name: "vector", run: (*round).permutations},
	{name: "scan", run: (*round).scans},
	{name: "reduce", run: (*round).reductions},
	{name: "compact", run: (*round).filters},
	{name: "sort numbers", run: func(r *round) error { return sorts(r, testkit.Numbers[int32](r.Source, r.n)) }},
	{name: "sort strings", run: func(r *round) error { return sorts(r, r.strings(r.n/4)) }},
	{name: "dense", run: (*round).denseSolves},
	{name: "sparse", run: (*round).sparseSolves},
	{name: "threads", run: (*round).threads},
	{name: "streams", run: (*round).streams, asynchronous: true},
	{name: "device memory", run: (*round).memory},
}

// inTurn runs steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// expect returns a function that passes on a call's error, or else compares its result with want.
func expect[T comparable](r *round, what string, want ...T) func([]T, error) error {
	return func(got []T, err error) error {
		if err == nil && !slices.EqualFunc(want, got, func(a, b T) bool { return a == b || a != a && b != b }) {
			r.wrong("a wrong answer from " + what)
		}
		return err
	}
}

func one[T any](x T, err error) ([]T, error) { return []T{x}, err }

func itself(i int) int { return i }

// indices has the element type of calls_test.go, since each further type compiles the algorithms anew.
func indices(n int) []int32 { return testkit.Make(n, func(i int) int32 { return int32(i) }) }

// strings returns elements that hold pointers, and often recur.
func (r *round) strings(n int) []string {
	return testkit.Make(n, func(int) string { return strconv.Itoa(r.IntN(n)) })
}

// anyCall reaches every algorithm, but checks only how it ends.
func (r *round) anyCall() error {
	hooked, all := callbackCalls(r.n%3000), everyCall(r.n%3000)
	name := testkit.Pick(r.Source, slices.Sorted(maps.Keys(all))...)
	if hooked[name] != nil {
		return hooked[name](r.p, r.hook)
	}
	return all[name](r.p)
}

func (r *round) permutations() error {
	src, order, dst, back := r.strings(r.n), indices(r.n), make([]string, r.n), make([]string, r.n)
	return inTurn(
		func() error { return vector.Shuffle(r.p, order, order, r.Uint64()) },
		func() error { return vector.Gather(r.p, dst, src, order) },
		func() error { return vector.Transform(r.p, dst, dst, func(s string) string { r.hook(); return s }) },
		func() error { return expect(r, "Scatter", src...)(back, vector.Scatter(r.p, back, dst, order)) },
	)
}

func (r *round) scans() error {
	steps, heads, floats := r.Affines(r.n), r.Flags(r.n), testkit.Numbers[float32](r.Source, r.n)
	want, sums := slices.Clone(steps), make([]float32, r.n)
	for i := 1; i < r.n; i++ {
		if !heads[i] {
			want[i] = want[i-1].Then(steps[i])
		}
	}
	then := op.Func(testkit.Affine{A: 1}, func(f, g testkit.Affine) testkit.Affine { r.hook(); return f.Then(g) })
	return inTurn(
		func() error { return scan.Inclusive(policy.Seq, sums, floats, op.Sum[float32]()) },
		func() error {
			return expect(r, "Inclusive", sums...)(floats, scan.Inclusive(r.p, floats, floats, op.Sum[float32]()))
		},
		func() error {
			return expect(r, "SegmentedInclusive", want...)(steps, scan.SegmentedInclusive(r.p, steps, steps, heads, then))
		},
	)
}

func (r *round) reductions() error {
	keys, counts := testkit.Small[int32](r.Source, r.n, r.n/3+1), make([]int32, r.n/3+1)
	total, distinct := int32(0), []int32(nil)
	for _, key := range keys {
		if total, counts[key] = total+key, counts[key]+1; counts[key] == 1 {
			distinct = append(distinct, key)
		}
	}
	add, got := op.Func(0, func(a, b int32) int32 { r.hook(); return a + b }), make([]int32, len(counts))
	return inTurn(
		func() error { return expect(r, "Sum", total)(one(reduce.Sum(r.p, keys))) },
		func() error { return expect(r, "Bincount", counts...)(got, reduce.Bincount(r.p, got, keys)) },
		func() error {
			_, sizes, err := reduce.GroupBy(r.p, nil, nil, keys, slices.Repeat([]int32{1}, r.n), add)
			return expect(r, "GroupBy", testkit.Make(len(distinct), func(i int) int32 { return counts[distinct[i]] })...)(sizes, err)
		},
		func() error { return expect(r, "Reduce", total)(one(reduce.Reduce(r.p, keys, add))) },
	)
}

func (r *round) filters() error {
	src, runs := r.strings(r.n), testkit.RunKeys[int32](r.Flags(r.n))
	odd := func(s string) bool { return s[len(s)-1]%2 == 1 }
	want, firsts := slices.DeleteFunc(slices.Clone(src), func(s string) bool { return !odd(s) }), slices.Compact(slices.Clone(runs))
	return inTurn(
		func() error {
			values, counts, err := compact.RunLengthEncode[int32, int32](r.p, nil, nil, runs)
			if err != nil {
				return err
			}
			return expect(r, "Expand", runs...)(compact.Expand(r.p, nil, values, counts))
		},
		func() error { return expect(r, "Unique", firsts...)(compact.Unique(r.p, runs[:0], runs)) },
		func() error {
			return expect(r, "If", want...)(compact.If(r.p, src[:0], src, func(s string) bool { r.hook(); return odd(s) }))
		},
	)
}

func sorts[K cmp.Ordered](r *round, source []K) error {
	n, compare := len(source), func(a, b K) int { r.hook(); return cmp.Compare(a, b) }
	order := indices(n)
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(source[i], source[j]), int(i-j)) })
	want := testkit.Make(n, func(i int) K { return source[order[i]] })
	keys, compared, paired, tags := slices.Clone(source), slices.Clone(source), slices.Clone(source), indices(n)
	defer func() { // however it ends, nothing is lost
		for _, s := range [][]K{keys, compared} {
			_ = expect(r, "an interrupted sort", want...)(slices.Sorted(slices.Values(s)), nil)
		}
		_ = expect(r, "interrupted pairs", testkit.Make(n, func(i int) K { return source[tags[i]] })...)(paired, nil)
	}()
	least := make([]K, r.IntN(n+1)/8)
	return inTurn(
		func() error { return expect(r, "Keys", want...)(keys, sort.Keys(r.p, keys)) },
		func() error { return expect(r, "Pairs", order...)(tags, sort.Pairs(r.p, paired, tags)) },
		func() error {
			return expect(r, "BottomK", want[:len(least)]...)(least, sort.BottomK(r.p, least, source))
		},
		func() error { return expect(r, "Union", want...)(sort.Union(r.p, nil, want, least)) },
		func() error {
			return expect(r, "StableFunc", want...)(compared, sort.StableFunc(r.p, compared, compare))
		},
	)
}

// system returns a positive definite matrix, and the right side whose solution is ones.
func system(rows, cols int) (a *testmatrix.Triplets, b []float64) {
	a, b = testmatrix.Laplacian(rows, cols), make([]float64, rows*cols)
	for k, v := range a.V {
		b[a.I[k]] += v
	}
	return a, b
}

func (r *round) expectOnes(what string, n int) func([]float64, error) error {
	return func(x []float64, err error) error {
		rounded := testkit.Make(len(x), func(i int) float64 { return math.Round(x[i] * 1e4) })
		return expect(r, what, slices.Repeat([]float64{1e4}, n)...)(rounded, err)
	}
}

func (r *round) denseSolves() error {
	t, b := system(r.n%11+1, r.n/20_000+r.n%7+1)
	n := len(b)
	a := dense.New[float64](n, n, nil)
	for k, v := range t.V {
		a.Data[t.I[k]*a.Stride+t.J[k]] += v
	}
	return inTurn(
		func() error { return r.expectOnes("dense.Solve", n)(dense.Solve(r.p, a, b)) },
		func() error { return r.expectOnes("dense.LeastSquares", n)(dense.LeastSquares(r.p, a, b)) },
		func() error {
			factors, err := dense.Cholesky(r.p, a)
			if err != nil {
				return err
			}
			return vector.TryForEach(r.p, 3, func(int) error {
				r.hook()
				return r.expectOnes("dense.Cholesky", n)(factors.Solve(policy.Par, b))
			})
		},
		func() error { // its eigenvalues are its singular values, in the opposite order
			values, err := dense.SingularValues(r.p, a)
			if err != nil {
				return err
			}
			eigen, err := dense.Eigenvalues(r.p, a)
			return r.expectOnes("the dense spectra", n)(testkit.Make(len(eigen), func(i int) float64 { return eigen[i] / values[n-1-i] }), err)
		},
	)
}

func (r *round) sparseSolves() error {
	t, b := system(r.n%23+1, r.n/4000+r.n%19+1)
	n := len(b)
	a, err := sparse.FromTriplets(r.p, n, n, t.I, t.J, t.V)
	if err != nil {
		return err
	}
	product := sparse.OperatorFunc[float64](func(p policy.Policy, y, x []float64) error {
		return inTurn(
			func() error { return vector.ForEach(p, 1, func(int) { r.hook() }) },
			func() error { return sparse.MulVec(p, y, a, x) })
	})
	return inTurn(
		func() error { return r.expectOnes("sparse.Solve", n)(sparse.Solve(r.p, a, b)) },
		func() error { return r.expectOnes("sparse.LeastSquares", n)(sparse.LeastSquares(r.p, a, b)) },
		func() error {
			s, err := refactor.New(r.p, a)
			if err != nil {
				return err
			}
			return inTurn(func() error { return s.Refactor(r.p, a) }, func() error { return r.expectOnes("refactor", n)(s.Solve(r.p, b)) })
		},
		func() error {
			x := make([]float64, n)
			return r.expectOnes("sparse.CG", n)(x, testkit.ErrorOf(sparse.CG(r.p, x, product, b, sparse.IterativeOptions[float64]{})))
		},
	)
}

// threads sums the threads' IDs through shared memory, a warp, a lock and a grid barrier.
func (r *round) threads() error {
	shape := device.Shape{Grid: device.Dim{X: r.n%4 + 1}, Block: device.Dim{X: 32 * (r.n%3 + 1)}, Context: r.p.Context()}
	n, total := shape.Grid.X*shape.Block.X, 0
	var lock device.Mutex
	seen := make([]int, n)
	return expect(r, "a cooperative kernel", slices.Repeat([]int{n * (n - 1) / 2}, n)...)(seen, r.device.LaunchCooperative(shape, func(t *device.Thread) {
		ids := device.Shared[int](t, 0, shape.Block.X)
		ids.Set(t.ID(), t.GlobalID())
		t.Sync()
		r.hook()
		if sum := collective.WarpReduce(t.Warp(device.FullMask), ids.At(ids.Len()-1-t.ID()), op.Sum[int]()); t.Lane() == 0 {
			lock.Lock(t)
			total += sum
			lock.Unlock(t)
		}
		t.SyncGrid()
		seen[t.GlobalID()] = total
	}))
}

// streams captures a fill and a scan, and replays them before another stream's kernel.
func (r *round) streams() error {
	var first, second *device.Stream
	var scanned device.Event
	xs := make([]int, r.n)
	return expect(r, "two streams", testkit.Make(r.n, itself)...)(xs, inTurn(
		func() (err error) { first, err = r.device.NewStream(); return err },
		func() (err error) { second, err = r.device.NewStream(); return err },
		func() error { return first.BeginCapture() },
		func() error { return device.FillAsync(first, xs, 1) },
		func() error {
			return policy.Enqueue(first, func(p policy.Policy) error { return scan.Inclusive(p, xs, xs, op.Sum[int]()) })
		},
		func() error {
			graph, err := first.EndCapture()
			if err != nil {
				return err
			}
			exec, err := graph.Instantiate()
			if err != nil {
				return err
			}
			return first.LaunchGraph(exec)
		},
		func() error { return first.Record(&scanned) },
		func() error { return second.Wait(&scanned) },
		func() error { return second.LaunchN(r.n, func(i int) { r.hook(); xs[i]-- }) },
		func() error { return first.Close() },
		func() error { return second.Close() },
	))
}

func (r *round) memory() error {
	buffer, err := device.AllocCached[int](r.device, r.n)
	if err != nil {
		return err
	}
	defer buffer.Free()
	managed, err := vector.NewManaged[int](r.n)
	if err != nil {
		return err
	}
	defer managed.Free()
	view, err := managed.Acquire(vector.On(r.device), 0, r.n, vector.ReadWrite)
	if err != nil {
		return err
	}
	defer view.Release()
	return expect(r, "a cached buffer, which starts as zeros", testkit.Make(r.n, itself)...)(view.Data, inTurn(
		func() error { return r.device.LaunchN(r.n, func(i int) { r.hook(); buffer.Slice()[i] += i }) },
		func() error { return vector.Copy(r.p, view.Data, buffer.Slice()) },
	))
}
