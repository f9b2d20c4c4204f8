// Command tour counts the words in some files under each policy, checks the
// counts against a plain Go map, and prints the commonest words and the times.
//
//	go run ./examples/tour [-top n] [file or folder ...]
//
// With no files it reads the comments of the Go source under GOROOT.
package main

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

func main() {
	top := flag.Int("top", 10, "how many words to print")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: tour [-top n] [file or folder ...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *top); err != nil {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, paths []string, top int) error {
	if top < 0 {
		return fmt.Errorf("-top is %d, which is negative", top)
	}
	text, files, notes, err := readText(paths)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, "%sCounting the words in %d files, %.1f MB, on %d cores. Times are the best of three.\n\n", notes, files, float64(len(text))/1e6, runtime.GOMAXPROCS(0)); err != nil {
		return err
	}

	var want map[string]int32
	plain := fastest(func() { want = countPlainly(text) })
	times := []string{"\tms\tspeed\t", timesRow("Go map", plain, plain)}
	c := newCounter(text)
	var got tally
	for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		took := fastest(func() { got, err = c.count(p) })
		if err == nil {
			err = got.check(want)
		}
		if err != nil {
			return fmt.Errorf("under %v: %w", p, err)
		}
		times = append(times, timesRow(p.String(), took, plain))
	}

	if err := sort.Pairs(policy.Par, got.words, got.counts); err != nil { // so that ties are in alphabetical order
		return err
	}
	if err := sort.PairsDescending(policy.Par, got.counts, got.words); err != nil {
		return err
	}
	commonest := []string{"count\t  word"}
	for i := range min(top, len(got.words)) {
		commonest = append(commonest, fmt.Sprintf("%d\t  %s", got.counts[i], got.words[i]))
	}
	_, err = fmt.Fprintf(out, "%s\n%s\n%d words, %d of them distinct. Every policy agrees with the map.\n",
		table(commonest), table(times), got.total, len(got.words))
	return err
}

// fastest returns the best time of three, since the first run pays for new memory.
func fastest(f func()) time.Duration {
	best := time.Duration(math.MaxInt64)
	for range 3 {
		start := time.Now()
		f()
		best = min(best, time.Since(start))
	}
	return max(best, 1)
}

func timesRow(name string, took, plain time.Duration) string {
	return fmt.Sprintf("%s\t%.1f\t%.1fx\t", name, took.Seconds()*1000, plain.Seconds()/took.Seconds())
}

func table(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(w, strings.Join(rows, "\n")) // a Builder cannot fail
	_ = w.Flush()
	return text.String()
}
