package mtx

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file's start is enough to tell its format.
const headBytes = 512

// openText returns a file's text in UTF-8, from inside gzip and tar if they are there.
func openText(file *countingReader) (io.Reader, error) {
	in, head, err := peek(file)
	if err == nil && strings.HasPrefix(head, "\x1f\x8b") {
		unzipped, zipErr := gzip.NewReader(in)
		if zipErr != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", zipErr)
		}
		in, head, err = peek(&countingReader{ctx: file.ctx, r: gzipMembers{unzipped, in}})
	}
	if err == nil && isTar(head) {
		member, tarErr := openMember(in)
		if tarErr != nil {
			return nil, tarErr
		}
		in, head, err = peek(member)
	}
	if err != nil {
		return nil, err
	}
	if format, advice := otherFormat(head); format != "" {
		return nil, unsupportedFormat(format, advice)
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
}

// gzipMembers reads each member of a gzip file, and skips the zeros with which tar may pad it.
type gzipMembers struct {
	member *gzip.Reader
	file   *bufio.Reader // what member reads
}

func (g gzipMembers) Read(dst []byte) (int, error) {
	for {
		g.member.Multistream(false)
		n, err := g.member.Read(dst)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		next := byte(0)
		for next == 0 {
			if next, err = g.file.ReadByte(); err != nil {
				return n, err
			}
		}
		_ = g.file.UnreadByte() // which cannot fail after ReadByte
		if err := g.member.Reset(g.file); err != nil || n > 0 {
			return n, err
		}
	}
}

// peek returns a buffered form of r, and the first bytes that it will give.
func peek(r io.Reader) (*bufio.Reader, string, error) {
	in := bufio.NewReaderSize(r, 1<<15)
	head, err := in.Peek(headBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, string(head), err
}

func isTar(head string) bool {
	const magicAt = 257
	magic := head[min(magicAt, len(head)):]
	return strings.HasPrefix(magic, "ustar\x00") || strings.HasPrefix(magic, "ustar  \x00")
}

const (
	unpack        = "unpack it first"
	convert       = "convert it, or fetch its Matrix Market form"
	harwellBoeing = "in Harwell-Boeing or Rutherford-Boeing format"
)

var signatures = []struct{ magic, format, advice string }{
	{"PK\x03\x04", "a .zip archive", unpack},
	{"PK\x05\x06", "a .zip archive", unpack},
	{"7z\xbc\xaf", "a .7z archive", unpack},
	{"BZh", "compressed with bzip2 (.bz2)", unpack},
	{"\xfd7zXZ", "compressed with .xz", unpack},
	{"\x28\xb5\x2f\xfd", "compressed with zstd (.zst)", unpack},
	{"\x1f\x8b", "a gzip file inside another file", unpack},
	{"MATLAB 5.0 MAT", "a MATLAB .mat file", convert},
	{"MATLAB 7.3 MAT", "a MATLAB .mat file", convert},
	{"\x89HDF", "in HDF5 format", convert},
	{"\x93NUMPY", "a NumPy .npy file", convert},
}

// otherFormat names the format of a file that starts with head, if it is a known one that cannot be read.
func otherFormat(head string) (format, advice string) {
	for _, s := range signatures {
		if strings.HasPrefix(head, s.magic) {
			return s.format, s.advice
		}
	}
	// These have a title, a line of counts, and a line that starts with a type such as RUA.
	if lines := strings.SplitN(strings.ToLower(head), "\n", 3); len(lines) == 3 && strings.Trim(lines[1], "0123456789 \r") == "" {
		if kind, _, _ := strings.Cut(lines[2], " "); len(kind) == 3 &&
			strings.ContainsAny(kind[:1], "rcipq") && strings.ContainsAny(kind[1:2], "suhzr") && strings.ContainsAny(kind[2:], "ae") {
			return harwellBoeing, convert
		}
	}
	return "", ""
}

func unsupportedFormat(format, advice string) error {
	return fmt.Errorf("the file is %s, not Matrix Market text; %s: %w", format, advice, errors.ErrUnsupported)
}

// A member reads name/name.mtx from a tar archive, which is where the SuiteSparse
// collection puts a matrix. The files beside it hold right-hand sides and the like.
type member struct {
	archive *tar.Reader
	stream  io.Reader // what archive reads
	name    string
	err     error
}

func openMember(stream io.Reader) (*member, error) {
	m := &member{archive: tar.NewReader(stream), stream: stream}
	name, other, err := m.seek()
	switch {
	case errors.Is(err, io.EOF) && path.Ext(other) == ".rb":
		return nil, unsupportedFormat("a tar archive of "+quote(other)+", "+harwellBoeing, convert)
	case errors.Is(err, io.EOF):
		return nil, unsupportedFormat("a tar archive with no name/name.mtx in it", unpack)
	}
	m.name = name
	return m, err
}

// seek moves to the next name/name.mtx. It also returns the last file that it passed.
func (m *member) seek() (name, other string, err error) {
	for {
		h, err := m.archive.Next()
		if err != nil {
			return "", other, fmt.Errorf("in the tar archive: %w", err)
		}
		if h.Typeflag != tar.TypeReg {
			continue
		}
		if strings.EqualFold(path.Base(h.Name), path.Base(path.Dir(h.Name))+".mtx") {
			return h.Name, other, nil
		}
		other = h.Name
	}
}

// Read reports the member's end only once the rest of the archive is known to be sound.
func (m *member) Read(dst []byte) (n int, err error) {
	if m.err == nil {
		if n, m.err = m.archive.Read(dst); errors.Is(m.err, io.EOF) {
			m.err = m.finish()
		}
	}
	return n, m.err
}

// finish returns io.EOF, unless the archive has a second matrix or is damaged.
func (m *member) finish() error {
	second, _, err := m.seek()
	if err == nil {
		return fmt.Errorf("the tar archive holds both %s and %s; %s", quote(m.name), quote(second), unpack)
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := io.Copy(io.Discard, m.stream); err != nil { // gzip's checksum comes last
		return err
	}
	return io.EOF
}

// A countingReader counts the bytes that it reads, and stops when its context
// is cancelled. Every loop over a file's bytes, in gzip and tar too, reads from one.
type countingReader struct {
	ctx   context.Context
	r     io.Reader
	bytes int64
}

func (c *countingReader) Read(dst []byte) (int, error) {
	const maxEmptyReads = 100
	for range maxEmptyReads {
		if err := c.ctx.Err(); err != nil {
			return 0, err
		}
		if n, err := c.r.Read(dst); n > 0 || err != nil || len(dst) == 0 {
			c.bytes += int64(n)
			return n, err
		}
	}
	return 0, io.ErrNoProgress
}
