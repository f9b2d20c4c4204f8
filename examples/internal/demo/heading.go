package demo

import (
	"fmt"
	"regexp"
	"slices"
)

var (
	// label matches a field whose first letter comes before any digit, as in "x1" but not "5 kg".
	label = regexp.MustCompile(`^[^\pL\pN]*\pL`)
	// missing and errorCell match what people and spreadsheets put in place of a number.
	missing   = regexp.MustCompile(`^(?i:n[./]?a\.?|[+-]?(nan|inf|infinity)|null|nil|none|missing|unknown|tb[acd]|error|[a-z]{3} [\d.,]+[.,]\d\d)$`)
	errorCell = regexp.MustCompile(`^#(N/[ABD]|NV|[A-Z]+(/0)?[!?]|##+)([\t;, ]*$|[\t;,]| +[-+\d#])`)

	nameHeading = regexp.MustCompile(`^(?i:(.*[ _])?names?|(item|product|article|category|label|key|description|account|customer|region|city|country|department)s?)$`)
	totalName   = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)
	year        = regexp.MustCompile(`^(19|20)\d\d$`)
	recentYear  = regexp.MustCompile(`^20(0[1-9]|[1-4]\d)$`)
)

// isValue reports whether a field is a number, or stands for one.
func isValue(field string) bool {
	return isNumber(field) || missing.MatchString(field) || errorCell.MatchString(field)
}

// isWords reports whether a field is text that does not stand for a number.
func isWords(field string) bool { return label.MatchString(field) && !isValue(field) }

// hasHeading reports whether r starts with a word that heads a column of names.
func (l Layout) hasHeading(r record) bool {
	return l.Named && len(r.fields) == l.width() && nameHeading.MatchString(r.fields[0])
}

// hasLabels reports whether r has words in all the columns of numbers.
func (l Layout) hasLabels(r record) bool {
	switch {
	case r.err != nil || len(r.fields) < l.width():
		return false
	case len(r.fields) > l.width(): // as "x (m)  y (m)" has between spaces
		return r.separator == ' ' && !slices.ContainsFunc(r.fields, isValue)
	}
	return !slices.ContainsFunc(r.fields[l.firstNumber():], func(field string) bool { return !isWords(field) })
}

// skipHeading returns the records after the header and the titles above it.
// With no header, a title cannot be told from a row that lacks its numbers, so nothing is skipped.
func (t *Table) skipHeading(records []record, layout Layout, hint string) ([]record, error) {
	header, err := findHeader(records, layout, hint)
	if err != nil || header < 0 {
		return records, err
	}
	for _, r := range records[:header] {
		if r.lines > 1 && r.err != nil { // an open quote, which has swallowed the lines after it
			return records, nil
		}
		t.skip(r, "a title")
	}
	t.skip(records[header], "the header")
	return records[header+1:], nil
}

// findHeader returns the index of the header, or -1.
func findHeader(records []record, layout Layout, hint string) (int, error) {
	if hint == "no" {
		return -1, nil
	}
	// Below a record of the table's width, such as the header, "Pen,free" is a faulty
	// row. A blank line between them shows that the first was a title.
	header, inTable := -1, false
	for i, r := range records {
		if layout.check(r) == nil {
			return headerWithNumbers(records, i, header, layout, hint)
		}
		if i > 0 && r.line > records[i-1].line+records[i-1].lines {
			inTable = header >= 0 && layout.hasHeading(records[header])
		}
		full := len(r.fields) == layout.width()
		switch {
		case hint == "yes" && full && header < 0,
			layout.hasLabels(r) && !inTable,
			layout.hasHeading(r) && !isValue(r.fields[1]):
			header = i
		case slices.ContainsFunc(r.fields, isValue) && (full || r.separator != ' '):
			return header, nil
		}
		inTable = inTable || full
	}
	return header, nil
}

// headerWithNumbers decides whether records[first], the first that would pass as a row,
// is a header such as "name,2024". If not, it returns above, the header found so far.
func headerWithNumbers(records []record, first, above int, layout Layout, hint string) (int, error) {
	r := records[first]
	switch {
	case layout.hasHeading(r) && year.MatchString(r.fields[1]) && (above < 0 || !layout.hasHeading(records[above])):
		return first, nil
	case above >= 0:
		return above, nil
	case hint == "yes":
		return first, nil
	case layout.Named && recentYear.MatchString(r.fields[1]) &&
		!slices.ContainsFunc(records[first+1:], func(other record) bool { return len(other.fields) > 0 && other.fields[0] == r.fields[0] }):
		return -1, fmt.Errorf("line %d: %.60q may be a row, or a header with a year; say which with -header yes or -header no", r.line, r.text)
	}
	return -1, nil
}
