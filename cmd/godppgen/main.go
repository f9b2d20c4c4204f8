// Godppgen compiles the functions and methods that are marked with //godpp:compile, so that
// godpp's algorithms run them at full speed on every core and on a GPU.
//
// Usage:
//
//	godppgen [-check] [-v] [-tags list] [packages]
//
// With no package it takes the current folder, as it does under
//
//	//go:generate go run github.com/godpp/godpp/cmd/godppgen
//
// It writes files named *.godpp* beside the source. Commit them. Without them, or after
// the source has changed, a program is still correct. docs/compile.md has the rest.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/godpp/godpp/internal/translate/generate"
	"github.com/godpp/godpp/internal/translate/source"
)

type options struct {
	check, verbose bool
	tags           string
}

func main() {
	var o options
	flag.BoolVar(&o.check, "check", false, "write nothing, and fail if a generated file is stale")
	flag.BoolVar(&o.verbose, "v", false, "say what each function became, and if not, why")
	flag.StringVar(&o.tags, "tags", "", "build tags, separated by commas")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: godppgen [-check] [-v] [-tags list] [packages]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(os.Stdout, "", o, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "godppgen:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, dir string, o options, patterns []string) error {
	var buildFlags []string
	if o.tags != "" {
		buildFlags = []string{"-tags=" + o.tags}
	}
	program, err := source.Load(dir, buildFlags, patterns...)
	if err != nil {
		return err
	}
	if len(program.Dirs) == 0 {
		return errors.New("found no package: run it inside a Go module")
	}
	result, err := generate.Program(program)
	if err != nil {
		return err
	}
	if o.verbose {
		if _, err := io.WriteString(out, describe(result.Reports)); err != nil {
			return err
		}
	}
	if !o.check {
		return result.Write()
	}
	stale, err := result.Stale()
	if len(stale) > 0 {
		return fmt.Errorf("these files are stale, so run go generate:\n\t%s", strings.Join(stale, "\n\t"))
	}
	return err
}

func describe(reports []generate.Report) (text string) {
	if len(reports) == 0 {
		return "no function is marked with " + source.Mark + "\n"
	}
	for _, r := range reports {
		text += strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", r.Where, r.Name, strings.Join(r.Became, ", ")), " ") + "\n"
		for _, missed := range r.Missed {
			text += "\t" + missed + "\n"
		}
	}
	return text
}
