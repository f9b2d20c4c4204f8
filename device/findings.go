package device

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// A FindingKind says what the sanitizer has found.
type FindingKind string

// The kinds of bug.
const (
	Race          FindingKind = "race"           // between threads of a block, with no synchronisation between
	UnwrittenRead FindingKind = "unwritten read" // of shared memory
	UseAfterFree  FindingKind = "use after free" // of a buffer, or of shared memory whose block has ended
	WrongMask     FindingKind = "wrong mask"     // it leaves out the caller, or a shuffle's source
)

// The kinds of advice, which do not fail a launch.
const (
	ReturnedLanes FindingKind = "returned lanes" // a mask names them, which is legal but often not meant
	Uncoalesced   FindingKind = "uncoalesced access"
	BankConflict  FindingKind = "bank conflict"
)

// IsBug reports whether a finding of this kind fails its launch.
func (k FindingKind) IsBug() bool {
	return k == Race || k == UnwrittenRead || k == UseAfterFree || k == WrongMask
}

// A Finding is something that the sanitizer has seen at one line of one kernel.
type Finding struct {
	Kind   FindingKind
	Kernel string
	File   string
	Line   int
	Count  int // how often

	// Of the first time, in the lowest block of its launch:
	Block  Dim
	Thread *Dim // nil in the block form
	Detail string

	_ struct{}
}

// String returns the finding as one line.
func (f Finding) String() string {
	text := fmt.Sprintf("%s:%d: %s in %s: %s", path.Base(f.File), f.Line, f.Kind, place(f.Kernel, f.Block, f.Thread), f.Detail)
	if f.Count > 1 {
		text += fmt.Sprintf(" (%d times)", f.Count)
	}
	return text
}

// Findings returns what the sanitizer has found in the launches that have ended
// since the last call. It is empty unless [Config.Sanitize] is set.
func (d *Device) Findings() []Finding {
	d.findings.mu.Lock()
	defer d.findings.mu.Unlock()
	list := d.findings.list
	d.findings.list = nil
	return list
}

// findings is a list with one entry for each kind, kernel and line.
type findings struct {
	mu       sync.Mutex
	list     []Finding
	absorbed bool // whether these are the findings of a launch that has ended
}

func (fs *findings) addUnlessAbsorbed(f Finding) (added bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if !fs.absorbed {
		fs.addLocked(f, false)
	}
	return !fs.absorbed
}

// add counts f, and keeps its example if it is the first, or with byBlock, from a lower block.
func (fs *findings) add(f Finding, byBlock bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.addLocked(f, byBlock)
}

func (fs *findings) addLocked(f Finding, byBlock bool) {
	i := slices.IndexFunc(fs.list, func(old Finding) bool {
		return old.Kind == f.Kind && old.Line == f.Line && old.File == f.File && old.Kernel == f.Kernel
	})
	if i < 0 {
		fs.list = append(fs.list, f)
		return
	}
	old := &fs.list[i]
	count := old.Count + f.Count
	if byBlock && blockPrecedes(f.Block, old.Block) {
		*old = f
	}
	old.Count = count
}

func blockPrecedes(a, b Dim) bool {
	return slices.Compare([]int{a.Z, a.Y, a.X}, []int{b.Z, b.Y, b.X}) < 0
}

// absorb adds the findings of a launch, and returns the error for its bugs.
func (fs *findings) absorb(fn string, launch *findings) error {
	launch.mu.Lock()
	defer launch.mu.Unlock()
	launch.absorbed = true
	var bugs strings.Builder
	for _, f := range launch.list {
		fs.add(f, false)
		if f.Kind.IsBug() {
			fmt.Fprintf(&bugs, "\n\t%v", f)
		}
	}
	if bugs.Len() == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w:%s", fn, ErrSanitizer, bugs.String())
}
