package registry

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/godpp/godpp/internal/base/raw"
)

// Format is the version of the generator's output. Every earlier one is still read.
const Format = 1

// Origin says what one generated file was made from. It is compiled.Origin.
type Origin struct {
	// Format is the version of the generated code.
	Format int
	// Name is the import path and name of the file with the marks.
	Name string
	// ID changes whenever anything else here does.
	ID string
	// Sources are the files that were read, as they are in this build.
	Sources embed.FS
	// Hashes are those of the files as they were then.
	Hashes map[string]string
	// Imports has the Name and ID of each file of another package that a helper came from.
	Imports map[string]string
	// Unchanged says whether the constants and layouts in this build are those that were used.
	Unchanged bool
}

// A Stamp tells whether a generated file still matches its source.
type Stamp struct {
	id    string
	check func() error
}

// NewStamp enters a generated file. It is checked when one of its functions is first used.
func NewStamp(o Origin) *Stamp {
	s := &Stamp{o.ID, sync.OnceValue(o.check)}
	mu.Lock()
	defer mu.Unlock()
	stamps[o.Name] = s
	return s
}

// Hash returns the hash of a source file. Line endings do not count, since git may change them.
func Hash(text []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	return fmt.Sprintf("%x", sum[:16])
}

func (o Origin) check() error {
	stale := func(format string, args ...any) error {
		return fmt.Errorf("the code generated for %s is stale, since %s: run go generate", o.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case o.Format < 1 || o.Format > Format:
		return stale("it has format %d and this godpp reads up to %d", o.Format, Format)
	case !closuresAreAsExpected():
		return errors.New("this Go compiler lays out method values in a way that godpp does not know")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Hashes)) {
		if text, err := o.Sources.ReadFile(name); err != nil || Hash(text) != o.Hashes[name] {
			return stale("%s has changed", name)
		}
	}
	if !o.Unchanged {
		return stale("a constant or a type that it uses has changed")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Imports)) {
		mu.Lock()
		imported := stamps[name]
		mu.Unlock()
		if imported == nil {
			return fmt.Errorf("%s has a helper from %s, which has no generated code: run go generate there", o.Name, name)
		}
		if err := imported.check(); err != nil {
			return err
		}
		if imported.id != o.Imports[name] {
			return stale("%s has changed", name)
		}
	}
	return nil
}

type probe struct {
	small int8
	words [3]uint64
}

func (p probe) byValue() int8    { return p.small }
func (p *probe) byPointer() int8 { return p.small }

// closuresAreAsExpected reports whether a method value is its code's address and then its
// receiver. Go does not promise that.
var closuresAreAsExpected = sync.OnceValue(func() bool {
	a, b := probe{1, [3]uint64{2, 3, 4}}, probe{5, [3]uint64{6, 7, 8}}
	first, second, pointer := raw.ClosureOf(a.byValue), raw.ClosureOf(b.byValue), raw.ClosureOf(a.byPointer)
	return first.Code() == second.Code() && first.Code() != pointer.Code() &&
		*raw.Receiver[probe](first) == a && *raw.Receiver[probe](second) == b && *raw.Receiver[*probe](pointer) == &a
})
