package main

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestMain(m *testing.M) {
	startBeam()
	os.Exit(m.Run())
}

func TestDirect(t *testing.T) { requireAgreement(t, "direct") }

// The last two jobs have batches with fewer rows than there are neighbors or unknowns.
func requireAgreement(t *testing.T, runner string) {
	for p, j := range map[policy.Policy]job{
		policy.Par:    {rows: 10_001, shards: 3, batchRows: 1000},
		policy.Seq:    {rows: 100, shards: 1, batchRows: 7},
		policy.Device: {rows: 70, shards: 1000, batchRows: math.MaxInt64},
	} {
		j.runner, j.out = runner, t.TempDir()
		if _, err := run(t.Context(), p, j); err != nil {
			t.Errorf("%v, %+v: %v", p, j, err)
		}
	}
}

func TestSearchIsExact(t *testing.T) {
	// The greatest sums that there can be, and more equal vectors than there are places.
	data := bytes.Repeat([]byte{255}, 15*dimension)
	demotest.Succeeds(t, readVectors(shard{0, 200, 200}, func(batch vectors) { data = append(data, batch.Bytes...) }))
	queries := slices.Concat(make([]byte, dimension), data[14*dimension:17*dimension])
	const cut = 4
	got := mergeNeighbors(
		demo.Must(search(policy.Par, vectors{cut, data[cut*dimension:]}, queries)),
		demo.Must(search(policy.Par, vectors{0, data[:cut*dimension]}, queries)))

	for i, query := range slices.Collect(slices.Chunk(queries, dimension)) {
		want := make([]neighbor, len(data)/dimension)
		for at, b := range data {
			d, n := int64(b)-int64(query[at%dimension]), &want[at/dimension]
			n.ID, n.Distance = int64(at/dimension), n.Distance+d*d
		}
		slices.SortStableFunc(want, func(a, b neighbor) int { return cmp.Compare(a.Distance, b.Distance) })
		if !slices.Equal(got.ByQuery[i], want[:k]) {
			t.Errorf("query %d has the neighbors %v, not %v", i, got.ByQuery[i], want[:k])
		}
	}
}

// fitChanged fits 200 batches, after a change to each row.
func fitChanged(t *testing.T, change func(row []float64)) ([]float64, error) {
	var r equations
	demotest.Succeeds(t, readEquations(shard{0, 20_000, 100}, func(batch equations) {
		for row := range slices.Chunk(batch.Values, width) {
			change(row)
		}
		r = demo.Must(mergeTriangles(r, demo.Must(triangle(policy.Seq, batch))))
	}))
	return solve(policy.Seq, r)
}

func TestFitRecoversBadlyScaledCoefficients(t *testing.T) {
	want := []float64{20 - 0.05*1.8e9, 0.05e-9}
	for j := 2; j < unknowns; j++ {
		want = append(want, 1/unit(j))
	}
	got, err := fitChanged(t, func(row []float64) { // b without the noise
		row[unknowns] = 20 + want[1]*(row[1]-1.8e18)
		for j := 2; j < unknowns; j++ {
			row[unknowns] += want[j] * row[j]
		}
	})
	demotest.Succeeds(t, err)
	for j := range want {
		if !(math.Abs(got[j]/want[j]-1) < 1e-6) {
			t.Errorf("coefficient %d is %v, not %v", j, got[j], want[j])
		}
	}
}

func TestFitRefusesBadData(t *testing.T) {
	_, err := fitChanged(t, func(row []float64) { row[5] = row[1] / 1e9 }) // the time again, in seconds
	demotest.Fails(t, err, "only 31 of the 32 unknowns")
	_, err = triangle(policy.Seq, equations{slices.Repeat([]float64{math.NaN()}, width)})
	demotest.Fails(t, err, "NaN")
}

func TestBadFlags(t *testing.T) {
	for want, j := range map[string]job{
		"-rows is 31":        {"direct", t.TempDir(), 31, 1, 1},
		"-shards is 0":       {"direct", t.TempDir(), 100, 0, 1},
		"-batch is -1":       {"direct", t.TempDir(), 100, 1, -1},
		`-runner is "other"`: {"other", t.TempDir(), 100, 1, 1},
	} {
		_, err := run(t.Context(), policy.Par, j)
		demotest.Fails(t, err, want)
	}
}

// BenchmarkKernels times one batch on one core, with no Beam.
func BenchmarkKernels(b *testing.B) {
	const rows = 4096
	var v vectors
	var e equations
	run := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
	demo.Check(readVectors(shard{0, rows, rows}, func(batch vectors) { v = batch }))
	demo.Check(readEquations(shard{0, rows, rows}, func(batch equations) { e = batch }))
	queries := v.Bytes[:queryCount*dimension]
	found, r := demo.Must(search(policy.Seq, v, queries)), demo.Must(triangle(policy.Seq, e))
	run("search", func() { demo.Must(search(policy.Seq, v, queries)) })
	run("mergeNeighbors", func() { mergeNeighbors(found, found) })
	run("triangle", func() { demo.Must(triangle(policy.Seq, e)) })
	run("mergeTriangles", func() { demo.Must(mergeTriangles(r, r)) })
}
