// Graph captures work from two streams, algorithms included, and replays it.
// It prints the graph for Graphviz, and with -trace writes a timeline for Perfetto.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

var traceFile = flag.String("trace", "", "write a timeline to this `file`")

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// capture returns a graph that adds 1 to each of x, then on two branches adds
// the sum of x to total and copies x to snapshot.
func capture(first, second *device.Stream, x, snapshot []int, total *int) (*device.Graph, error) {
	var fork, join device.Event
	err := errors.Join(
		first.BeginCapture(),
		first.LaunchN(len(x), func(i int) { x[i]++ }),
		first.Record(&fork),

		second.Wait(&fork),
		device.CopyAsync(second, snapshot, x),
		second.Record(&join),

		policy.Enqueue(first, func(p policy.Policy) error {
			sum, err := reduce.Sum(p, x)
			*total += sum
			return err
		}),
		first.Wait(&join),
	)
	if err != nil {
		return nil, err
	}
	return first.EndCapture()
}

func run() error {
	const n, replays = 50_000, 10
	d := device.Default()
	first, errFirst := d.NewStream()
	second, errSecond := d.NewStream()
	profiler, err := device.StartProfiler(d)
	if err = errors.Join(errFirst, errSecond, err); err != nil {
		return err
	}
	defer profiler.Stop()

	x, snapshot, total := make([]int, n), make([]int, n), 0
	graph, err := capture(first, second, x, snapshot, &total)
	if err != nil {
		return err
	}
	exec, err := graph.Instantiate()
	if err != nil {
		return err
	}
	for range replays {
		if err := first.LaunchGraph(exec); err != nil {
			return err
		}
	}
	if err := first.Synchronize(); err != nil {
		return err
	}
	if want := n * replays * (replays + 1) / 2; total != want || snapshot[n-1] != replays {
		return fmt.Errorf("the total is %d and the snapshot ends with %d, not %d and %d", total, snapshot[n-1], want, replays)
	}

	if *traceFile != "" {
		var trace bytes.Buffer
		if err := errors.Join(profiler.WriteTrace(&trace), os.WriteFile(*traceFile, trace.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return graph.WriteDOT(os.Stdout)
}
