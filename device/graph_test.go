package device_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func instantiate(t *testing.T, g *device.Graph) *device.GraphExec {
	t.Helper()
	x, err := g.Instantiate()
	require.NoError(t, err)
	return x
}

func dot(t *testing.T, g *device.Graph) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, g.WriteDOT(&text))
	return text.String()
}

func TestGraphOfEveryKindOfNode(t *testing.T) {
	d := withSMs(t, 2)
	x, y, total := make([]int, 8), make([]int, 8), 0
	child := d.NewGraph()
	child.AddThreadKernel(line(2, 4), func(th *device.Thread) { x[th.GlobalID()] *= 10 })

	g := d.NewGraph()
	fill := device.AddFill(g, x, 1)
	add := g.AddKernel(named("add", 8, 1), func(b *device.Block) { x[b.ID()] += b.ID() }, fill)
	copied := device.AddCopy(g, y, x, g.AddChild(child, add))
	g.AddCall("", do(func() { total += y[7] }), g.AddCooperativeKernel(line(3, 1), (*device.Thread).SyncGrid, copied))
	exec := instantiate(t, g)
	require.Zero(t, d.Counters().Launches)
	require.Len(t, g.Nodes(), 6)
	g.AddCall("too late", func() error { return io.EOF })
	child.AddCall("too late", func() error { return io.EOF })

	s := stream(t, d)
	require.NoError(t, d.LaunchGraph(exec))
	for range 4 {
		require.NoError(t, s.LaunchGraph(exec))
	}
	require.NoError(t, s.Synchronize())
	require.Equal(t, 5*80, total)
	require.Equal(t, map[string]int64{"add": 5, "kernel": 10}, d.Counters().LaunchesByName)
	require.NoError(t, d.LaunchGraph(instantiate(t, d.NewGraph())))
}

func TestRandomGraphsKeepTheirOrder(t *testing.T) {
	d, random := withSMs(t, 2), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		const n = 40
		g, runs, before := d.NewGraph(), make([]int, n), make([][]int, n)
		for i := range n {
			g.AddKernel(line(1, 1), func(*device.Block) {
				runs[i]++
				for _, j := range before[i] {
					assert.Equal(t, runs[i], runs[j])
				}
			})
		}
		nodes, rank := g.Nodes(), random.Perm(n)
		for range random.IntN(4 * n) {
			if from, to := random.IntN(n), random.IntN(n); rank[from] < rank[to] {
				g.AddEdge(nodes[from], nodes[to])
				before[to] = append(before[to], from)
			}
		}
		exec := instantiate(t, g)
		require.NoError(t, d.LaunchGraph(exec))
		require.NoError(t, d.LaunchGraph(exec))
		require.Equal(t, table(n, func(int) int { return 2 }), runs)
	}
}

func TestBranchesRunTogether(t *testing.T) {
	d := withSMs(t, 2)
	g := d.NewGraph()
	var together sync.WaitGroup
	root := g.AddCall("", do(func() { together.Add(4) }))
	for range 4 {
		g.AddKernel(line(1, 1), func(*device.Block) {
			together.Done()
			together.Wait()
		}, root)
	}
	require.NoError(t, d.LaunchGraph(instantiate(t, g)))
}

func TestFailedNodeStopsTheGraph(t *testing.T) {
	d := withSMs(t, 2)
	for failing := range 2 {
		var fail func() error
		g := d.NewGraph()
		roots := []*device.Node{g.AddKernel(line(1, 1), func(*device.Block) {}), g.AddKernel(line(1, 1), func(*device.Block) {})}
		g.AddCall("", do(func() { t.Error("ran after a failure") }), roots[1-failing], g.AddCall("", func() error { return fail() }, roots[failing]))
		exec := instantiate(t, g)

		fail = func() error { return io.EOF }
		require.ErrorIs(t, d.LaunchGraph(exec), io.EOF)
		fail = func() error { panic("in a node") }
		require.Equal(t, "in a node", raised(t, func() { _ = d.LaunchGraph(exec) }).Value)
		fail = do(runtime.Goexit)
		require.True(t, exits(func() { _ = d.LaunchGraph(exec) }))
	}
}

func TestInstantiateRefusesBadGraphs(t *testing.T) {
	d, nothing := withSMs(t, 1), do(func() {})
	for words, build := range map[string]func(*device.Graph){
		`cycle: node 1 (host "a") -> node 2 (host "b") -> node 3 (host "c") -> node 1 (host "a")`: func(g *device.Graph) {
			a := g.AddCall("a", nothing, g.AddCall("root", nothing))
			g.AddEdge(g.AddCall("c", nothing, g.AddCall("b", nothing, a)), a)
		},
		`cycle: node 1 (host "a") -> node 1`: func(g *device.Graph) {
			tail, a := g.AddCall("tail", nothing), g.AddCall("a", nothing)
			g.AddEdge(a, a)
			g.AddEdge(a, tail)
		},
		"another graph":   func(g *device.Graph) { g.AddCall("", nothing, d.NewGraph().AddCall("", nothing)) },
		"a node is nil":   func(g *device.Graph) { g.AddCall("", nothing, nil) },
		"has no threads":  func(g *device.Graph) { g.AddKernel(line(1, 0), func(*device.Block) {}) },
		"len(dst) is 1":   func(g *device.Graph) { device.AddCopy(g, []int{1}, nil) },
		"the graph is ni": func(g *device.Graph) { g.AddChild(nil) },
	} {
		g := d.NewGraph()
		build(g)
		_, err := g.Instantiate()
		requireInvalid(t, err, words)
		require.Contains(t, dot(t, g), "n0 [label=")
	}
	exec := instantiate(t, d.NewGraph())
	requireInvalid(t, withSMs(t, 1).LaunchGraph(exec), "another device")
	require.NoError(t, d.Close())
	requireInvalid(t, d.LaunchGraph(exec), "closed")
}

func TestDOT(t *testing.T) {
	d := withSMs(t, 1)
	child, g := d.NewGraph(), d.NewGraph()
	device.AddFill(child, make([]int32, 3), 1)
	kernel := g.AddKernel(named(`say "hi"`, 2, 32), func(*device.Block) {})
	g.AddChild(d.NewGraph(), g.AddChild(child, kernel, kernel))
	require.Equal(t, `digraph {
	node [shape=box];
	n0 [label="say \"hi\"\ngrid (2, 1, 1), block (32, 1, 1)"];
	subgraph cluster_n1 {
		n1 [label="graph"];
		n1_0 [label="fill\n12 bytes"];
		n1 -> n1_0 [style=dashed];
	}
	subgraph cluster_n2 {
		n2 [label="graph"];
	}
	n0 -> n1;
	n1_0 -> n2;
}
`, dot(t, g))
}

func TestDOTDrawsANameAsText(t *testing.T) {
	for name, want := range map[string]string{
		`a&lt;b & \N`:             `"a&amp;lt;b &amp; \\N"`,
		"a\x00\x1b\r\t\x7f\nb":    `"a\\x00\\x1b\\r\\t\\x7f\nb"`,
		"é\xff\u202e\uffff":       `"é\\xff\\u202e\\uffff"`,
		strings.Repeat("x", 5000): `"` + strings.Repeat("x", 4096) + `" + "` + strings.Repeat("x", 904) + `"`,
	} {
		g := device.Default().NewGraph()
		g.AddCall(name, do(func() {}))
		require.Contains(t, dot(t, g), "\tn0 [label="+want+"];\n")
	}
}

func TestCaptureOfManyWaitsKeepsItsOrder(t *testing.T) {
	const n = 100
	d := withSMs(t, 2)
	main, sides := stream(t, d), table(n, func(int) *device.Stream { return stream(t, d) })
	var calls atomic.Int32
	var e device.Event
	require.NoError(t, main.BeginCapture())
	for round := range int32(2) { // every call of the second round follows every call of the first
		require.NoError(t, main.Record(&e))
		for _, side := range sides {
			require.NoError(t, side.Wait(&e))
			require.NoError(t, side.Call("", do(func() { assert.Equal(t, round, (calls.Add(1)-1)/n) })))
		}
		for _, side := range sides {
			require.NoError(t, errors.Join(side.Record(&e), main.Wait(&e)))
		}
	}
	g, err := main.EndCapture()
	require.NoError(t, err)
	require.NoError(t, d.LaunchGraph(instantiate(t, g)))
	require.EqualValues(t, 2*n, calls.Load())
	require.Equal(t, 3*n, strings.Count(dot(t, g), "->"), "into one point, out of it, and along each stream")

	nodes := g.Nodes()
	require.Len(t, nodes, 2*n)
	g.AddEdge(nodes[n+1], nodes[0])
	_, err = g.Instantiate()
	requireInvalid(t, err, `cycle: node 0 (host "host") -> node 101 (host "host") -> node 0`)
}

func TestCaptureForkAndJoin(t *testing.T) {
	d := withSMs(t, 2)
	main, side := stream(t, d), stream(t, d)
	var fork, join device.Event
	x, left, right, total := 0, 0, 0, 0
	require.NoError(t, main.BeginCapture())
	require.NoError(t, main.LaunchN(1, func(int) { x++ }))
	require.NoError(t, main.Record(&fork))
	require.NoError(t, side.Wait(&fork))
	require.NoError(t, main.LaunchN(1, func(int) { left = 10 * x }))
	require.NoError(t, side.LaunchN(1, func(int) { right = 100 * x }))
	require.NoError(t, side.Record(&join))
	require.NoError(t, main.Wait(&join))
	require.NoError(t, main.Call("", do(func() { total += left + right })))

	requireInvalid(t, main.Synchronize(), "stream 1 is capturing")
	requireInvalid(t, side.Synchronize(), "stream 2 is capturing")
	requireInvalid(t, join.Synchronize(), "recorded in a capture")
	requireInvalid(t, main.BeginCapture(), "capturing already")
	_, err := side.EndCapture()
	requireInvalid(t, err, "began in stream 1")

	g, err := main.EndCapture()
	require.NoError(t, err)
	require.NoError(t, side.Synchronize())
	require.Zero(t, x)
	require.Contains(t, dot(t, g), "\tn0 -> n1;\n\tn0 -> n2;\n\tn1 -> n3;\n\tn2 -> n3;\n}")
	requireInvalid(t, side.Wait(&join), "capture that has ended")

	exec := instantiate(t, g)
	require.NoError(t, side.LaunchGraph(exec))
	require.NoError(t, side.LaunchGraph(exec))
	require.NoError(t, side.Synchronize())
	require.Equal(t, 330, total)
}

func TestCaptureRefusesLooseEnds(t *testing.T) {
	d := withSMs(t, 1)
	main, side := stream(t, d), stream(t, d)
	_, err := main.EndCapture()
	requireInvalid(t, err, "not capturing")

	var outside, fork device.Event
	require.NoError(t, side.Record(&outside))
	require.NoError(t, main.BeginCapture())
	requireInvalid(t, main.Wait(&outside), "outside that capture")
	require.NoError(t, main.Record(&fork))
	require.NoError(t, side.Wait(&fork))
	require.NoError(t, side.Call("stray", do(func() {})))
	_, err = main.EndCapture()
	requireInvalid(t, err, `has not waited for node 0 (host "stray")`)
	require.NoError(t, main.Synchronize())
	require.NoError(t, side.Synchronize())
}

func TestClosingAJoinedStreamKeepsTheCapture(t *testing.T) {
	d := withSMs(t, 1)
	main, side, calls := stream(t, d), stream(t, d), 0
	var fork, join device.Event
	require.NoError(t, errors.Join(
		main.BeginCapture(), main.Record(&fork),
		side.Wait(&fork), side.Call("", do(func() { calls++ })), side.Record(&join), side.Close(),
		main.Wait(&join), main.Call("", do(func() { calls++ })),
	))
	g, err := main.EndCapture()
	require.NoError(t, err)
	require.NoError(t, d.Synchronize())
	require.Zero(t, calls)
	require.NoError(t, d.LaunchGraph(instantiate(t, g)))
	require.Equal(t, 2, calls)
}
