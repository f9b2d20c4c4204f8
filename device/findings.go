package device

import (
	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/device/internal/sanitize"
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
func (k FindingKind) IsBug() bool { return sanitize.Kind(k).IsBug() }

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
	key := sanitize.Key{Kind: sanitize.Kind(f.Kind), Kernel: f.Kernel, Site: diag.Site{File: f.File, Line: f.Line}}
	return sanitize.Finding{Key: key, Count: f.Count, Block: grid.Dim(f.Block), Thread: (*grid.Dim)(f.Thread), Detail: f.Detail}.String()
}

// Findings returns what the sanitizer has found in the launches that have ended
// since the last call. It is empty unless [Config.Sanitize] is set.
func (d *Device) Findings() []Finding {
	if d.core.Sanitizer == nil {
		return nil
	}
	var found []Finding
	for _, f := range d.core.Sanitizer.Findings.Take() {
		found = append(found, Finding{
			Kind: FindingKind(f.Kind), Kernel: f.Kernel, File: f.Site.File, Line: f.Site.Line, Count: f.Count,
			Block: Dim(f.Block), Thread: (*Dim)(f.Thread), Detail: f.Detail,
		})
	}
	return found
}
