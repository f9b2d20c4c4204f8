package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/isa"
)

var chosenSetting = regexp.MustCompile(`\[(\w+)\]`)

func hardware() string {
	c := cpuid.CPU
	parts := []string{fmt.Sprintf("%d cores of %s (family %d, model %d)", runtime.NumCPU(), strings.TrimSpace(c.BrandName), c.Family, c.Model)}
	parts = append(parts, isa.Active().String())
	if runtime.GOMAXPROCS(0) != runtime.NumCPU() {
		parts = append(parts, fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)))
	}
	return strings.Join(parts, ", ")
}

// versions describes the system, the Go peers, and the native ones that have been asked for so far.
func versions(tools *native.Toolchain) map[string]string {
	v := tools.Versions()
	v["Go"] = runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH
	setting, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // not every kernel has it
	if match := chosenSetting.FindSubmatch(setting); match != nil {
		v["Transparent huge pages"] = string(match[1])
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if name, ok := goPeers[module.Path]; ok {
				v[name] = module.Version
			}
		}
	}
	return v
}

var goPeers = map[string]string{"gonum.org/v1/gonum": "gonum", "github.com/viterin/vek": "vek", "github.com/twotwotwo/sorts": "twotwotwo/sorts"}
