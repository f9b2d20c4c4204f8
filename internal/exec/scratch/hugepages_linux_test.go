package scratch

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/godpp/godpp/internal/base/raw"
)

func TestAdviceEndsWithItsSlice(t *testing.T) {
	if !hugePagesOnRequest() {
		t.Skip("huge pages are not given on request here")
	}
	data := make([]byte, 4*hugePage)
	middle := raw.Address(data) + 2*hugePage
	advised := func() bool {
		mappings, err := os.ReadFile("/proc/self/smaps")
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`(?ms)^([0-9a-f]+)-([0-9a-f]+) .*?^VmFlags:([^\n]*)`).FindAllStringSubmatch(string(mappings), -1) {
			lo, _ := strconv.ParseUint(m[1], 16, 64)
			hi, _ := strconv.ParseUint(m[2], 16, 64)
			if lo <= uint64(middle) && uint64(middle) < hi {
				return strings.Contains(m[3], " hg")
			}
		}
		return false
	}
	AdviseHugePages(data)
	if !advised() {
		t.Skip("the advice has no effect here, as under an emulator")
	}
	runtime.KeepAlive(data)
	for deadline := time.Now().Add(time.Minute); advised(); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the heap still asks for huge pages")
		}
	}
}

func TestGODEBUGDisablesHugePages(t *testing.T) {
	for godebug, want := range map[string]bool{
		"": false, "disablethp=1": true, "gctrace=1,disablethp=1": true, "disablethp=1,disablethp=0": false, "notdisablethp=1": false,
	} {
		if got := disablesHugePages(godebug); got != want {
			t.Errorf("GODEBUG=%s: got %t, want %t", godebug, got, want)
		}
	}
}
