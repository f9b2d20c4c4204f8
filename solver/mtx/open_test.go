package mtx_test

import (
	"archive/tar"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/solver/mtx"
)

// archived returns a tar archive, given each file's name and then its content.
func archived(t *testing.T, files ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for ; len(files) > 0; files = files[2:] {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: files[0], Size: int64(len(files[1]))}))
		_, err := io.WriteString(w, files[1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestArchives(t *testing.T) {
	other := kinds["array"].text
	archive := archived(t, "a/", "", "a/a_b.mtx", other, "a/._a.mtx", "\x00", "./a/a.mtx", clean, "a/a_x.mtx", other)
	mustard := general + "%" + strings.Repeat(" ", 255-len(general)) + "mustard\n" + clean[len(general):]
	for _, file := range []string{archive, zipped(archive), mustard} {
		require.Equal(t, contents(mustRead(t, clean)), contents(mustRead(t, file)))
	}

	damaged := []byte(zipped(archive))
	damaged[len(damaged)-8]++
	_, err := read(string(damaged))
	require.ErrorContains(t, err, "checksum")
	_, err = read(archived(t, "a/a.mtx", clean)[:520])
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = read(archived(t, "a/a.mtx", clean, "b/b.mtx", other))
	require.ErrorContains(t, err, `both "a/a.mtx" and "b/b.mtx"`)
}

func TestOtherFormatsAreNamed(t *testing.T) {
	const boeing = "A title                KEY\r\n     3     1     1     1\r\nRUA      1     1     1     0\r\n(16I5) (16I5) (4E20.12)\r\n"
	for _, c := range []struct{ file, format string }{
		{boeing, "Harwell-Boeing"},
		{zipped(strings.ToLower(boeing)), "Rutherford-Boeing"},
		{zipped(archived(t, "a/a.rb", boeing)), "Rutherford-Boeing"},
		{archived(t, "a.txt", clean), "tar archive with no name/name.mtx"},
		{"PK\x03\x04\x14\x00", ".zip"},
		{"BZh91AY&SY", ".bz2"},
		{"\xfd7zXZ\x00", ".xz"},
		{"MATLAB 5.0 MAT-file", ".mat"},
		{zipped(zipped(clean)), "gzip file inside"},
	} {
		_, err := read(c.file)
		requireFault(t, err, 1, c.format)
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		_, err := read(inUTF16(clean, order))
		requireFault(t, err, 1, "UTF-16 with no byte order mark")
	}
}

type stuckReader struct{}

func (stuckReader) Read([]byte) (int, error) { return 0, nil }

func TestStuckReader(t *testing.T) {
	_, err := mtx.Read(io.MultiReader(strings.NewReader(clean+strings.Repeat("\n", 1000)), stuckReader{}))
	require.ErrorIs(t, err, io.ErrNoProgress)
}

func TestGzipInPiecesAndPadded(t *testing.T) {
	text := kinds["array"].text
	file := zipped(text[:20]) + zipped("") + zipped(text[20:]) + strings.Repeat("\x00", 1000)
	require.Equal(t, contents(mustRead(t, text)), contents(mustRead(t, file)))
	_, err := read(file + "something that is not gzip")
	require.ErrorContains(t, err, "gzip: invalid header")
}
