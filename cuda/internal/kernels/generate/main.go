// Generate compiles the kernels to kernels.ptx with the nvcc of CUDA 12. It
// leaves a file that is up to date alone, and then needs no nvcc.
package main

import (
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
	nvcc, err := exec.LookPath("nvcc")
	switch {
	case err != nil && kernels.IsCurrent():
		log.Print("kernels.ptx: skipped: there is no nvcc, and the file has the hash of the current source")
	case err != nil:
		log.Fatalf("kernels.ptx is older than its source, and compiling it needs the nvcc of CUDA 12: %v", err)
	case kernels.IsCurrent():
		log.Print("kernels.ptx: skipped: the file has the hash of the current source (empty it to compile anyway)")
	default:
		if err := compile(nvcc); err != nil {
			log.Fatal(err)
		}
	}
}

func compile(nvcc string) error {
	dir, err := os.MkdirTemp("", "kernels")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	unit, out := filepath.Join(dir, "kernels.cu"), filepath.Join(dir, "kernels.ptx")
	if err := os.WriteFile(unit, []byte(kernels.Unit()), 0o666); err != nil {
		return err
	}
	command := exec.Command(nvcc, append(kernels.Flags, "--ptx", "--gpu-architecture=compute_75", "-Isrc", "-o", out, unit)...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("nvcc: %w", err)
	}
	ptx, err := os.ReadFile(out)
	if err != nil {
		return err
	}
	return os.WriteFile("kernels.ptx", []byte(tidy(string(ptx))), 0o666)
}

// tidy drops comments and padding. It also lowers the version to that of CUDA
// 12.0, so that every driver since can load the file: nothing newer is used.
func tidy(ptx string) string {
	lines := []string{kernels.Stamp()}
	for line := range strings.Lines(regexp.MustCompile(`(?m)^\.version .*`).ReplaceAllString(ptx, ".version 8.0")) {
		code, _, _ := strings.Cut(line, "//")
		if words := strings.Fields(code); len(words) > 0 {
			lines = append(lines, strings.ReplaceAll(strings.Join(words, " "), ", ", ","))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
