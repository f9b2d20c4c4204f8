package scratch

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/godpp/godpp/internal/base/raw"
)

const hugePage = 2 << 20

// AdviseHugePages asks for huge pages under a new, large slice. They make its
// first touch about ten times faster, and scattered writes miss the TLB less.
//
// The advice belongs to the addresses, where Go will later put other objects,
// so it is withdrawn when the slice has been collected.
func AdviseHugePages[T any](s []T) {
	if bytes := len(s) * raw.SizeOf[T](); bytes >= 2*hugePage && hugePagesOnRequest() {
		start := raw.Address(s)
		pages := pageRange{(start + hugePage - 1) / hugePage, (start + uintptr(bytes)) / hugePage}
		pages.request()
		runtime.AddCleanup(&s[0], pageRange.withdraw, pages)
	}
}

// hugePagesOnRequest reports whether Linux gives huge pages only where they are
// asked for, and the program has not turned them off. In the other modes advice
// gains nothing, and withdrawing it would not restore the default.
var hugePagesOnRequest = sync.OnceValue(func() bool {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return strings.Contains(string(mode), "[madvise]") && !disablesHugePages(os.Getenv("GODEBUG"))
})

// disablesHugePages reads disablethp as the runtime does: the last setting counts.
func disablesHugePages(godebug string) (disables bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, found := strings.CutPrefix(setting, "disablethp="); found {
			disables = value != "0"
		}
	}
	return disables
}

// A pageRange is the huge pages numbered from lo up to hi.
type pageRange struct{ lo, hi uintptr }

// requests counts the slices that asked for each page. There can be two, because
// Go may reuse an address before the cleanup of its last owner has run.
var requests = struct {
	sync.Mutex
	byPage map[uintptr]int
}{byPage: map[uintptr]int{}}

func (r pageRange) request() {
	requests.Lock()
	defer requests.Unlock()
	for page := r.lo; page < r.hi; page++ {
		requests.byPage[page]++
	}
	r.advise(syscall.MADV_HUGEPAGE)
}

func (r pageRange) withdraw() {
	requests.Lock()
	defer requests.Unlock()
	for page := r.lo; page < r.hi; page++ {
		if requests.byPage[page]--; requests.byPage[page] == 0 {
			delete(requests.byPage, page)
			pageRange{page, page + 1}.advise(syscall.MADV_NOHUGEPAGE)
		}
	}
}

func (r pageRange) advise(advice uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.lo*hugePage, (r.hi-r.lo)*hugePage, advice) // only a hint
}
