package sanitize

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/grid"
)

// A Kind says what has been found. Package device documents each, under the same name and text.
type Kind string

// The kinds of finding.
const (
	Race          Kind = "race"
	UnwrittenRead Kind = "unwritten read"
	UseAfterFree  Kind = "use after free"
	WrongMask     Kind = "wrong mask"
	ReturnedLanes Kind = "returned lanes"
	Uncoalesced   Kind = "uncoalesced access"
	BankConflict  Kind = "bank conflict"
)

// IsBug reports whether a finding of this kind fails its launch.
func (k Kind) IsBug() bool {
	return k == Race || k == UnwrittenRead || k == UseAfterFree || k == WrongMask
}

// ErrBug is wrapped by the error of a launch that has a bug.
var ErrBug = errors.New("the sanitizer found a bug")

// A Key is what makes two findings the same one.
type Key struct {
	Kind   Kind
	Kernel string
	Site   diag.Site
}

// A Finding is how often something was seen, with one example.
type Finding struct {
	Key
	Count  int
	Block  grid.Dim
	Thread *grid.Dim // nil in the block form
	Detail string
}

func (f Finding) String() string {
	text := fmt.Sprintf("%v: %s in %s: %s", f.Site, f.Kind, diag.Place(f.Kernel, f.Block, f.Thread), f.Detail)
	if f.Count > 1 {
		text += fmt.Sprintf(" (%d times)", f.Count)
	}
	return text
}

// Findings is a list with one entry for each Key. The zero value is empty.
type Findings struct {
	mu    sync.Mutex
	list  []Finding
	index map[Key]int
}

// Take empties the list and returns what it held.
func (fs *Findings) Take() []Finding {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	taken := fs.list
	fs.list, fs.index = nil, nil
	return taken
}

// add counts f. The entry keeps its first example, or with lowestBlock, the one from the lowest block.
func (fs *Findings) add(f Finding, lowestBlock bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	i, known := fs.index[f.Key]
	if !known {
		if fs.index == nil {
			fs.index = make(map[Key]int)
		}
		fs.index[f.Key], fs.list = len(fs.list), append(fs.list, f)
		return
	}
	old := &fs.list[i]
	count := old.Count + f.Count
	if lowestBlock && blockPrecedes(f.Block, old.Block) {
		*old = f
	}
	old.Count = count
}

func blockPrecedes(a, b grid.Dim) bool {
	return slices.Compare([]int{a.Z, a.Y, a.X}, []int{b.Z, b.Y, b.X}) < 0
}
