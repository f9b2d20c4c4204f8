package hashing

import (
	"math/bits"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
)

// A Field is one column of a key that may have several. Its nulls are equal to each other and to nothing else.
type Field struct {
	Keys  Keys
	Valid column.Bitmap
}

// Nullable reports whether the field may have nulls.
func (f Field) Nullable() bool { return f.Valid.Bytes != nil }

// Width returns the bytes that the fields take side by side. Being null or not takes one.
func Width(fields ...Field) (width int) {
	for _, f := range fields {
		width += f.Keys.Width() + kernel.Bit(f.Nullable())
	}
	return width
}

// Concat returns fields as one column whose width is that of a Code, and at least the given one.
// They fit in MaxConcat, and none is Digested, unless it is alone and has no nulls.
func Concat(least int, fields ...Field) Keys {
	used := Width(fields...)
	width := max(1<<bits.Len(uint(used-1)), least)
	if len(fields) == 1 && !fields[0].Nullable() && used == width {
		return fields[0].Keys
	}
	return concatenated{fields, width}
}

type concatenated struct {
	fields []Field
	width  int
}

func (k concatenated) Len() int   { return k.fields[0].Keys.Len() }
func (k concatenated) Width() int { return k.width }

func (k concatenated) Encode(f *Format, buffer []byte, lo, hi int) []byte {
	codes, spare := buffer[:(hi-lo)*k.width], buffer[BufferBytes/2:]
	clear(codes)
	rest := codes
	for _, field := range k.fields {
		var valid []bool
		if field.Nullable() {
			var flags [Batch]bool
			valid = masks.Flags(flags[:hi-lo], field.Valid, lo)
			spread(rest, k.width, raw.Slice[uint8](valid), nil)
			rest = rest[1:]
		}
		width := field.Keys.Width()
		switch from := field.Keys.Encode(f, spare, lo, hi); width {
		case 1:
			spread(rest, k.width, from, valid)
		case 2:
			spread(rest, k.width, raw.Slice[uint16](from), valid)
		case 4:
			spread(rest, k.width, raw.Slice[uint32](from), valid)
		case 8:
			spread(rest, k.width, raw.Slice[uint64](from), valid)
		default:
			for i := range hi - lo {
				if valid == nil || valid[i] {
					copy(rest[i*k.width:], from[i*width:][:width])
				}
			}
		}
		rest = rest[width:]
	}
	return codes
}

// spread stores each word, or 0 if it is not valid, stride bytes after the last. valid may be nil.
func spread[W uint8 | uint16 | uint32 | uint64](codes []byte, stride int, words []W, valid []bool) {
	_ = codes[(len(words)-1)*stride+raw.SizeOf[W]()-1]
	step, to := uint(stride), func(at uint) *W { return raw.Pointer[W](raw.At(codes, at)) }
	if valid == nil {
		at := uint(0)
		for ; len(words) >= 4; words, at = words[4:], at+4*step {
			*to(at), *to(at + step), *to(at + 2*step), *to(at + 3*step) = words[0], words[1], words[2], words[3]
		}
		for i, w := range words {
			*to(at + uint(i)*step) = w
		}
		return
	}
	for i, w := range words {
		*to(uint(i) * step) = w & -W(kernel.Bit(valid[i]))
	}
}
