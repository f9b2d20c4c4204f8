package scratch

import (
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"
)

func TestAdviceEndsWithItsSlice(t *testing.T) {
	advised := func() bool {
		mappings, err := os.ReadFile("/proc/self/smaps")
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`VmFlags:.* hg`).Match(mappings)
	}
	if !hugePagesOnRequest() {
		t.Skip("huge pages are not given on request here")
	}
	data := make([]byte, 4*hugePage)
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
