package demo

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// ReadText reads r to its end. A byte order mark is dropped, and UTF-16 after one becomes UTF-8.
// Accents are composed, so that the two ways to spell é compare equal.
func ReadText(r io.Reader) (string, error) {
	data, err := io.ReadAll(transform.NewReader(r, encoding.BOMOverride(transform.Nop)))
	return norm.NFC.String(string(data)), err
}

// Printable returns a user's text fit for one line of a terminal: as it is, or
// quoted if it holds a line break, an escape code or another control character.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
