package reduce

import (
	"fmt"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// A KeyColumn is a column of keys of any comparable type, which may have nulls. Make one with
// [Key] or [PackedKey]. It refers to its data, and copies nothing.
type KeyColumn struct {
	length       int
	field        hashing.Field
	memory       [2][]byte // to find overlaps
	markHeads    func(heads []bool, lo int)
	checkOffsets func(p policy.Policy, fn, name string) error // or nil
	describe     func(name string) backend.Array              // nil for packed strings
}

// Key returns keys as a column. They are equal as by ==.
func Key[K comparable](keys []K) KeyColumn {
	return KeyColumn{
		length:    len(keys),
		field:     hashing.Field{Keys: hashing.Of(keys), Valid: column.Ones(len(keys))},
		memory:    [2][]byte{raw.Slice[byte](keys)},
		markHeads: func(heads []bool, lo int) { kernel.MarkHeads(heads, keys, lo) },
		describe:  func(name string) backend.Array { return backend.Named(name, keys) },
	}
}

// PackedKey returns packed strings as a column. A function that takes it refuses bad offsets.
func PackedKey[O column.Offset](keys column.Strings[O]) KeyColumn {
	return KeyColumn{
		length: keys.Len(),
		field:  hashing.Field{Keys: hashing.OfStrings(keys), Valid: column.Ones(keys.Len())},
		memory: [2][]byte{raw.Slice[byte](keys.Offsets), keys.Bytes},
		markHeads: func(heads []bool, lo int) {
			for i := range heads {
				heads[i] = lo+i == 0 || keys.At(lo+i) != keys.At(lo+i-1)
			}
		},
		checkOffsets: func(p policy.Policy, fn, name string) error { return segments.CheckStrings(p, fn, name, keys) },
	}
}

// Nullable returns c with a null in each row that has a zero in valid. As in SQL's
// GROUP BY, nulls are equal to each other, whatever lies under them, and to nothing else.
func (c KeyColumn) Nullable(valid column.Bitmap) KeyColumn {
	c.field.Valid = valid
	return c
}

// markRuns sets heads[i] to whether row lo+i starts a run of equal keys, or of nulls.
func (c KeyColumn) markRuns(p policy.Policy, heads []bool, lo int) {
	if c.markHeads(heads, lo); !c.field.Nullable() {
		return
	}
	if lo == 0 {
		heads, lo = heads[1:], 1
	}
	flags := policy.Borrow[bool](p, len(heads)+1)
	defer flags.Return()
	valid := masks.Flags(flags.Data, c.field.Valid, lo-1)
	for i, changes := range heads {
		heads[i] = kernel.Bit(changes)&kernel.Bit(valid[i])|kernel.Bit(valid[i] != valid[i+1]) != 0
	}
}

func columnName(i int) string { return fmt.Sprintf("columns[%d]", i) }

// checkColumns refuses columns that are malformed, differ in length, or overlap the named output.
func checkColumns(p policy.Policy, fn string, columns []KeyColumn, outputName string, output []byte) error {
	for i, c := range columns {
		if c.length != columns[0].length {
			return check.Invalid(fn, "columns[%d] has %d keys but columns[0] has %d", i, c.length, columns[0].length)
		}
		if err := c.check(p, fn, columnName(i), outputName, output); err != nil {
			return err
		}
	}
	for i, c := range columns { // these are launches, so they come last
		if c.checkOffsets != nil {
			if err := c.checkOffsets(p, fn, columnName(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c KeyColumn) check(p policy.Policy, fn, name, outputName string, output []byte) error {
	if c.markHeads == nil {
		return check.Invalid(fn, "%s is the zero KeyColumn", name)
	}
	if p.IsGPU() && c.describe == nil {
		return backend.Unsupported(fn, "%s has strings: use policy.Par", name)
	}
	if err := masked.Check(p, fn, "the bitmap of "+name, c.field.Valid, name, c.length); err != nil {
		return err
	}
	for _, memory := range [][]byte{c.memory[0], c.memory[1], masks.Used(c.field.Valid)} {
		if raw.Overlap(output, memory) {
			return check.Invalid(fn, "%s overlaps %s", outputName, name)
		}
		if err := jobs.Reach(p, fn, jobs.Slice(name, memory)); err != nil {
			return err
		}
	}
	return nil
}
