// Command peers times godpp beside native and Go libraries, on Linux.
//
//	go -C bench/peers run .                 # everything; rewrites docs/performance.md
//	go -C bench/peers run . -run '^scan/'   # some rows; leaves the docs alone
//	go -C bench/peers run . -matrices '/data/*.mtx'   # the sparse solvers on your own files
//
// docs/performance.md describes the method, and -h the flags.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/bench/peers/internal/report"
	"github.com/godpp/godpp/bench/peers/internal/rows"
)

func main() {
	err := run(os.Args[1:], rows.All(), os.Stdout)
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

const defaultRounds = 5

// A comparison is one run of the command.
type comparison struct {
	selected            *regexp.Regexp // nil for every row
	matrices            []string       // files whose rows replace the usual ones
	rounds              int
	out, page           string
	list, build, resume bool
	stop                time.Duration
	tools               native.Toolchain
	log                 io.Writer
}

func parse(args []string, log io.Writer) (*comparison, error) {
	c := &comparison{log: log, tools: native.Toolchain{Log: log}}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	flags := flag.NewFlagSet("peers", flag.ContinueOnError)
	flags.SetOutput(log)
	flags.Func("run", "measure only the rows whose names match this `regexp`, and leave the docs alone", func(s string) (err error) {
		c.selected, err = regexp.Compile(s)
		return err
	})
	flags.Func("matrices", "compare the sparse solvers on the Matrix Market files that match this `pattern`, and leave the docs alone", func(s string) error {
		paths, err := filepath.Glob(s)
		if err == nil && len(paths) == 0 {
			err = errors.New("no file matches; a relative path starts from bench/peers")
		}
		c.matrices = append(c.matrices, paths...)
		return err
	})
	flags.Func("prefix", "a `folder` whose include and lib come before the system's, such as a conda environment", func(s string) (err error) {
		if _, err = os.Stat(s); err == nil {
			c.tools.Prefix, err = filepath.Abs(s)
		}
		return err
	})
	flags.IntVar(&c.rounds, "rounds", defaultRounds, "the turns that each contestant gets")
	flags.StringVar(&c.out, "out", "results", "the `folder` where the results of runs add up, with their report and charts")
	flags.StringVar(&c.page, "page", "../../docs/performance.md", "the `file` to rewrite once every row has a result")
	flags.BoolVar(&c.resume, "resume", false, "skip the rows that have a result")
	flags.DurationVar(&c.stop, "stop", 0, "start no more rows after this long; -resume goes on from there")
	flags.BoolVar(&c.list, "list", false, "only list the rows")
	flags.BoolVar(&c.build, "build", false, "only build the harnesses, and print the peers' versions")
	flags.StringVar(&c.tools.Compiler, "cxx", "g++", "the C++ compiler")
	flags.StringVar(&c.tools.Cache, "cache", filepath.Join(cache, "godpp", "peers"), "the `folder` for harnesses; empty it after upgrading a peer")
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("%q is not a flag; select rows with -run", flags.Arg(0))
	case c.rounds < 1:
		return nil, fmt.Errorf("-rounds is %d, and must be at least 1", c.rounds)
	}
	return c, nil
}

func run(args []string, all []rows.Row, log io.Writer) error {
	c, err := parse(args, log)
	if err != nil {
		return err
	}
	if c.matrices != nil {
		if all, err = rows.OnFiles(c.matrices, func(path string, why error) { c.printf("Skipping %s: %v\n", path, why) }); err != nil {
			return err
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(r rows.Row) bool { return c.selected != nil && !c.selected.MatchString(r.Name()) })
	switch {
	case len(chosen) == 0:
		return fmt.Errorf("no row matches `%s`; -list names them, and the ^ in a size is written \\^", c.selected)
	case c.list:
		for _, r := range chosen {
			c.printf("%s\n", r.Name())
		}
	case c.build:
		for _, p := range native.All {
			if h := c.tools.Harness(p); h.Missing == "" {
				c.printf("%s: %s\n", p.Name, h.Version)
			}
		}
	default:
		return c.compare(chosen, all)
	}
	return nil
}

func (c *comparison) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.log, format, args...) }

func (c *comparison) compare(chosen, all []rows.Row) error {
	store, err := report.Load(c.out)
	if err != nil {
		return err
	}
	chosen = slices.DeleteFunc(chosen, func(r rows.Row) bool {
		_, done := store[r.Name()]
		return c.resume && done
	})
	if err := c.measure(chosen, store); err != nil {
		return err
	}
	lines := store.Lines(all)
	if err := report.Write(c.out, lines); err != nil {
		return err
	}
	c.printf("%d of %d rows have a result, in %s.\n", len(lines), len(all), filepath.Join(c.out, "report.md"))
	if c.selected != nil || c.matrices != nil || len(lines) < len(all) {
		return nil
	}
	c.printf("Rewriting %s.\n", c.page)
	return report.Publish(c.page, lines)
}

// measure saves each row's result as soon as it has one. A row that fails has none, and the others go on.
func (c *comparison) measure(chosen []rows.Row, store report.Store) error {
	arena, err := native.NewArena()
	if err != nil {
		return err
	}
	defer func() { _ = arena.Close() }()
	var failures []error
	start := time.Now()
	for k, r := range chosen {
		if c.stop > 0 && k > 0 && time.Since(start) > c.stop {
			break
		}
		result, err := r.Measure(&c.tools, arena, c.rounds)
		c.printf("%3d/%d %3.0fs  ", k+1, len(chosen), time.Since(start).Seconds())
		if err != nil {
			delete(store, r.Name())
			failures = append(failures, fmt.Errorf("%s: %w", r.Name(), err))
			c.printf("%v\n", failures[len(failures)-1])
		} else {
			store[r.Name()] = report.Record{Result: result, Command: c.command(), Hardware: hardware(), Versions: versions(&c.tools)}
			c.printf("%v\n", report.Line{Row: r, Record: store[r.Name()]})
		}
		if err := store.Save(c.out); err != nil {
			return err
		}
	}
	return errors.Join(failures...)
}

// command returns the command that repeats the measurements.
func (c *comparison) command() string {
	command := "go -C bench/peers run ."
	if c.tools.Prefix != "" {
		command += " -prefix DIR"
	}
	if c.matrices != nil {
		command += " -matrices PATTERN"
	}
	if c.rounds != defaultRounds {
		command += fmt.Sprint(" -rounds ", c.rounds)
	}
	return command
}
