// Generate compiles each family of kernels to its file in ptx, with the nvcc of CUDA 12.
// It leaves a file that has the hash of its source alone, and then needs no nvcc. With
// -check it always compiles, writes nothing, and fails if a file is not what it made.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/godpp/godpp/cuda/internal/kernels"
)

func main() {
	log.SetFlags(0)
	check := flag.Bool("check", false, "compare the PTX with a fresh compilation")
	flag.Parse()
	for _, family := range kernels.Families {
		file := filepath.Join("ptx", family.Name+".ptx")
		if err := run(family, file, *check); err != nil {
			log.Fatal(file, ": ", err)
		}
	}
}

func run(family kernels.Family, file string, check bool) error {
	if !check && family.IsCurrent() {
		return nil
	}
	ptx, err := compile(family)
	if err != nil {
		return err
	}
	if !check {
		return os.WriteFile(file, []byte(ptx), 0o666)
	}
	committed, err := os.ReadFile(file)
	if err == nil && string(committed) != ptx {
		err = errors.New("it is not what this nvcc makes of the source: empty it, and run go generate with the nvcc that .ci/run names")
	}
	return err
}

func compile(family kernels.Family) (string, error) {
	dir, err := os.MkdirTemp("", "kernels")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	unit, out := filepath.Join(dir, "kernels.cu"), filepath.Join(dir, "kernels.ptx")
	if err := os.WriteFile(unit, []byte(family.Unit()), 0o666); err != nil {
		return "", err
	}
	command := exec.Command("nvcc", append(kernels.Flags, "--ptx", "--gpu-architecture=compute_75", "-Isrc", "-o", out, unit)...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("compiling it with the nvcc of CUDA 12: %w", err)
	}
	ptx, err := os.ReadFile(out)
	return family.Stamp() + "\n" + tidy(string(ptx)), err
}

// tidy drops comments and padding, and shortens labels. It also lowers the version to that of CUDA
// 12.0, so that every driver since can load the file: nothing newer is used.
func tidy(ptx string) string {
	ptx = regexp.MustCompile(`\$L__BB\d+_`).ReplaceAllLiteralString(ptx, "$L") // a label is local to its kernel
	var lines []string
	for line := range strings.Lines(regexp.MustCompile(`(?m)^\.version .*`).ReplaceAllString(ptx, ".version 8.0")) {
		code, _, _ := strings.Cut(line, "//")
		if words := strings.Fields(code); len(words) > 0 {
			lines = append(lines, strings.ReplaceAll(strings.Join(words, " "), ", ", ","))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
