package mtx_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
)

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// An endless reader repeats its text, and counts the bytes that it has given.
type endless struct {
	text  string
	given int
}

func repeating(text string) *endless { return &endless{text: strings.Repeat(text, 1<<12/len(text)+1)} }

func (e *endless) Read(dst []byte) (int, error) {
	n := copy(dst, e.text[e.given%len(e.text):])
	e.given += n
	return n, nil
}

func after(head string, r io.Reader) io.Reader { return io.MultiReader(strings.NewReader(head), r) }

func TestSizeLineIsNotTrusted(t *testing.T) {
	require.Less(t, allocated(func() {
		for _, text := range []string{general + "30000000 30000000 9000000000000\n1 1 1\n", banner + "array real general\n30000000 30000000\n1\n"} {
			_, err := read(text)
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	}), uint64(8<<20))
}

func TestBlankLinesHoldNoMemory(t *testing.T) {
	testkit.SkipIfShort(t)
	var scratch policy.Scratch // which ends up with all that was borrowed at one time
	_, err := mtx.ReadWith[float64](policy.Seq.WithScratch(&scratch), strings.NewReader(clean+strings.Repeat("\n", 12<<20)), mtx.ReadOptions{})
	require.NoError(t, err)
	require.Less(t, scratch.Bytes(), 48<<20)
}

func TestLimits(t *testing.T) {
	limited := func(o mtx.ReadOptions) error {
		return testkit.ErrorOf(mtx.ReadWith[float64](policy.Seq, strings.NewReader(clean), o))
	}
	require.NoError(t, limited(mtx.ReadOptions{MaxDim: 3, MaxEntries: 3, MaxBytes: 2*8 + 3*64}))
	for name, o := range map[string]mtx.ReadOptions{"MaxDim": {MaxDim: 2}, "MaxEntries": {MaxEntries: 2}, "MaxBytes": {MaxBytes: 3 * 64}} {
		require.ErrorIs(t, limited(o), mtx.ErrTooLarge)
		require.ErrorContains(t, limited(o), name)
	}
	testkit.Invalid(t, limited(mtx.ReadOptions{MaxBytes: -1}), "MaxBytes is -1")

	testkit.SkipIfShort(t)
	entries := repeating("1 1 1\n")
	_, err := mtx.Read(after(general+"2 2 9000000000000\n", entries))
	requireFault(t, err, 2, "MaxEntries")
	require.Less(t, entries.given, 5<<20)

	// Gzip streams may be joined, which saves compressing 200 MB here.
	ones := repeating(zipped(strings.Repeat("1\n", 1<<20)))
	_, err = mtx.Read(after(zipped(banner+"array real symmetric\n14000 14000\n"), ones))
	require.ErrorIs(t, err, mtx.ErrTooLarge)
	require.Less(t, ones.given, 40<<10)
}

func TestRepeatsDoNotPileUp(t *testing.T) {
	testkit.SkipIfShort(t)
	const lines = 2_000_000
	var cycle strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&cycle, 1, 1000+i)
	}
	for body, positions := range map[string]int{"1 1\n": 1, cycle.String(): 1000} {
		var scratch policy.Scratch
		file := after(banner+fmt.Sprintf("coordinate pattern general\n9999 9999 %d\n", lines), io.LimitReader(repeating(body), int64(lines/positions*len(body))))
		a, err := mtx.ReadWith[float64](policy.Seq.WithScratch(&scratch), file, mtx.ReadOptions{MaxBytes: 20 << 20})
		require.NoError(t, err)
		testkit.Identical(t, testkit.Make(positions, func(int) float64 { return float64(lines / positions) }), a.Values())
		require.Less(t, scratch.Bytes(), 40<<20, "holding every line would take 64 MB")
	}
}

func TestSumsOfRepeats(t *testing.T) {
	file := func(values ...string) string {
		return fmt.Sprintf("%scoordinate real skew-symmetric\n2 2 %d\n2 1 %s", banner, len(values), strings.Join(values, "\n2 1 "))
	}
	testkit.Identical(t, []float64{-2, 2}, mustRead(t, file("1", "1e100", "1", "-1e100")).Values())
	testkit.Identical(t, []float64{0, math.Copysign(0, -1)}, mustRead(t, file("-0", "-0")).Values())
	testkit.Identical(t, []float64{math.Inf(-1), math.Inf(1)}, mustRead(t, file("1", "inf", "1")).Values())
	_, err := read(file("1e308", "1e308"))
	requireFault(t, err, 4, "row 1, column 2 is too large")
	_, err = mtx.ReadWith[float32](policy.Seq, strings.NewReader(file("3e38", "3e38")), mtx.ReadOptions{})
	requireFault(t, err, 4, "too large")

	testkit.SkipIfShort(t) // the rest is merged part way through, with more to come on both sides
	text := general + "3 1 500004\n2 1 1e9\n" + strings.Repeat("2 1 0.1\n", 500_000) + "3 1 7\n2 1 -1e9\n1 1 5\n"
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		a, err := mtx.ReadWith[float32](p, strings.NewReader(text), mtx.ReadOptions{})
		require.NoError(t, err)
		testkit.Identical(t, []float32{5, 50_000, 7}, a.Values())
	})
}

func TestEndlessInputIsCancelled(t *testing.T) {
	for _, c := range []struct{ head, body string }{
		{general + "%", "comment "},
		{clean + "%", "comment "},
		{general, "% comment\n"},
		{clean, "\n"},
		{zipped(clean), zipped("")},
		{archived(t, "other", "")[:512], archived(t, "other", "")[:512]},
	} {
		var looks atomic.Int64
		looks.Store(10)
		body := repeating(c.body)
		_, err := mtx.ReadWith[float64](policy.Seq.WithContext(testkit.Countdown(t.Context(), &looks)), after(c.head, body), mtx.ReadOptions{})
		require.Same(t, context.Canceled, err)
		require.Less(t, body.given, 1<<19)
	}
}

func TestInterruptedAtEveryLook(t *testing.T) {
	a := mustRead(t, kinds["duplicates"].text)
	testkit.Interrupt(t, 1000, func(p policy.Policy) ([]float64, error) {
		var file strings.Builder
		if err := mtx.WriteWith(p, &file, a, mtx.WriteOptions{Comment: "a\nb"}); err != nil {
			return nil, err
		}
		read, err := mtx.ReadWith[float64](p, strings.NewReader(kinds["duplicates"].text), mtx.ReadOptions{})
		if err != nil {
			return nil, err
		}
		return append(read.Values(), float64(file.Len())), nil
	})
}

func TestManyCommentLines(t *testing.T) {
	a, o := mustRead(t, clean), mtx.WriteOptions{Comment: strings.Repeat("a line\n", 30_000)}
	require.Less(t, allocated(func() { require.NoError(t, mtx.WriteWith(policy.Seq, io.Discard, a, o)) }), uint64(4*len(o.Comment)))
}
