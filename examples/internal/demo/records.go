package demo

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A record is the fields of a line, or of several if a quoted field has line breaks.
type record struct {
	fields      []string // without the spaces around them, or empty ones at the end
	text        string   // the first line
	line, lines int      // the number of that line, and how many there are
	separator   rune
	err         error // a misplaced quote
}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^"\n])"?[\t;, ]*(?:\n|$)`)

// splitRecords returns the records that are not blank, and the file's separator.
func splitRecords(text string, layout Layout) ([]record, rune, error) {
	// Files that were joined keep their byte order marks.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(strings.TrimSuffix(text, "\x1a"))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return nil, 0, fmt.Errorf("line %d has a NUL byte, so the file is binary, or UTF-16 with no byte order mark; save it as CSV in UTF-8", strings.Count(before, "\n")+1)
	}
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separator := []rune(match[1])[0]
		return readRecords("\n"+text[len(match[0]):], layout, separator, math.MaxInt), separator, nil
	}
	separator := chooseSeparator(text, layout)
	return readRecords(text, layout, separator, math.MaxInt), separator, nil
}

// chooseSeparator scores each separator by the records that it gives the right
// width, and those that it makes rows. Commas and spaces are common inside
// fields, so one later in the list must do twice as well as one before it.
func chooseSeparator(text string, layout Layout) rune {
	const sample = 200
	best, bestScore := ',', 0
	for _, separator := range "\t;, " {
		// With one column, commas are the default: any other choice would read the pair 1,5 as a number.
		if separator != ',' && !strings.ContainsRune(text, separator) || separator == ' ' && layout.width() == 1 {
			continue
		}
		score, splits := 0, false
		for _, r := range readRecords(text, layout, separator, sample) {
			splits = splits || strings.ContainsRune(r.text, separator)
			if len(r.fields) == layout.width() && !layout.isComment(r) {
				if layout.check(r) == nil {
					score += 2
				} else if separator != ' ' {
					score++
				}
			} else if len(r.fields) > layout.width() && bestScore == 0 && r.hasNumbers() {
				best = separator // so that an error counts the fields of a table that is too wide
			}
		}
		if score > 0 && score >= 2*bestScore && (splits || separator == ',') {
			best, bestScore = separator, score
		}
	}
	return best
}

// hasNumbers reports whether some field is a number. Between spaces, which also part words, all must be.
func (r record) hasNumbers() bool {
	if r.separator == ' ' {
		return !slices.ContainsFunc(r.fields, func(field string) bool { return !isNumber(field) })
	}
	return slices.ContainsFunc(r.fields, isNumber)
}

// readRecords returns the first records of text that are not blank, up to limit.
func readRecords(text string, layout Layout, separator rune, limit int) (records []record) {
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.FieldsPerRecord = separator, -1
	in.TrimLeadingSpace = separator != '\t' // which would swallow an empty field between tabs
	for line, start := 1, 0; len(records) < limit; {
		fields, err := in.Read()
		fault, isFault := errors.AsType[*csv.ParseError](err)
		if err != nil && !isFault {
			break
		}
		read := text[start:in.InputOffset()]
		start += len(read)
		content := strings.TrimLeft(read, "\n")
		first, _, _ := strings.Cut(content, "\n")
		r := record{text: strings.TrimSpace(first), separator: separator}
		r.line, r.lines = line+len(read)-len(content), strings.Count(strings.TrimSuffix(content, "\n"), "\n")+1
		line = r.line + r.lines
		if isFault {
			r.err = fault.Err
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if r.fields = slices.Clip(fields); len(fields) > 0 || isFault || layout.width() == 1 && r.text == `""` {
			records = append(records, r)
		}
	}
	return records
}
