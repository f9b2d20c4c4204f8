package demo

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Layout is the columns that an example expects.
type Layout struct {
	Named   bool // whether a row starts with a name
	Numbers int  // how many numbers follow
}

// String describes a row.
func (l Layout) String() string {
	text := "a number"
	if l.Numbers != 1 {
		text = fmt.Sprint(l.Numbers, " numbers")
	}
	if l.Named {
		return "a name and " + text
	}
	return text
}

func (l Layout) width() int { return l.firstNumber() + l.Numbers }

func (l Layout) firstNumber() int {
	if l.Named {
		return 1
	}
	return 0
}

// A Table is the rows of a file, by column.
type Table struct {
	Names   []string    // if the layout has them
	Numbers [][]float64 // all finite

	file  string
	rows  []record
	notes []string // what was skipped
}

// hints settle what a file leaves open. An empty one is worked out from the file.
type hints struct{ header, decimal string }

var flagHints hints

// AddTableFlags adds -header and -decimal, which [ReadTable] obeys.
func AddTableFlags() {
	choice := func(dst *string, name, usage, a, b string) {
		flag.Func(name, fmt.Sprintf("%s: %s or %s (default: as the file shows)", usage, a, b), func(value string) error {
			if *dst = value; value != a && value != b {
				return fmt.Errorf("it must be %s or %s", a, b)
			}
			return nil
		})
	}
	choice(&flagHints.header, "header", "whether the table starts with a header", "yes", "no")
	choice(&flagHints.decimal, "decimal", "the decimal mark", "point", "comma")
}

// ReadTable reads a file whose fields are separated by one of tabs, semicolons,
// commas or spaces. It skips titles, a header, comments, a last row of totals and
// spare columns of words, and lists them on standard error. Any other line that is not a row is an error.
func ReadTable(file string, layout Layout) (*Table, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	text, err := ReadText(f)
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	t, err := parseTable(text, layout, flagHints)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	t.file = file
	for _, note := range t.notes {
		fmt.Fprintln(os.Stderr, note)
	}
	return t, nil
}

func parseTable(text string, layout Layout, h hints) (*Table, error) {
	records, separator, err := splitRecords(text, layout)
	if err != nil {
		return nil, err
	}
	t := &Table{}
	records = slices.DeleteFunc(records, func(r record) bool { return layout.isComment(r) && t.skip(r, "a comment") })
	if h.header != "no" {
		t.arrange(records, layout)
	}
	if t.rows, err = t.skipHeading(records, layout, h.header); err != nil {
		return nil, err
	}
	if len(t.rows) == 0 {
		return nil, fmt.Errorf("the file has no rows of %v", layout)
	}
	for i, r := range t.rows {
		if err := layout.check(r); err != nil {
			if r.line == records[0].line {
				err = fmt.Errorf("%w; a title needs a header below it, and an odd header needs -header yes", err)
			}
			return nil, fmt.Errorf("line %d: %w (a row is %v)", r.line, err, layout)
		}
		if layout.width() == 1 && i > 0 && r.line > t.rows[i-1].line+t.rows[i-1].lines { // an empty cell looks the same
			t.notes = append(t.notes, fmt.Sprintf("Skipped line %d, which is blank.", r.line-1))
		}
		if layout.Named {
			t.Names = append(t.Names, r.fields[0])
		}
	}
	if t.Numbers, err = parseNumbers(t.rows, layout, separator, h.decimal); err != nil {
		return nil, err
	}
	t.skipTotal()
	return t, nil
}

// skip notes that r is left out, and returns true.
func (t *Table) skip(r record, as string) bool {
	t.notes = append(t.notes, fmt.Sprintf("Skipped line %d as %s: %.60q", r.line, as, r.text))
	return true
}

// check returns the reason why r is not a row, if there is one.
func (l Layout) check(r record) error {
	switch empty := slices.Index(r.fields, ""); {
	case r.err != nil:
		return fmt.Errorf("%w; put quotes around the whole field, and double those inside it", r.err)
	case empty >= 0:
		return fmt.Errorf("field %d is empty", empty+1)
	case len(r.fields) < l.width() && strings.HasSuffix(r.text, string(r.separator)) || len(r.fields) == 0:
		return fmt.Errorf("field %d is empty", len(r.fields)+1)
	case len(r.fields) == 2 && l.width() == 1 && isNumber(r.text):
		return fmt.Errorf(`%.60q is two fields, or a number with a comma; for numbers, start the file with the line "sep=;"`, r.text)
	case len(r.fields) != l.width():
		return fmt.Errorf("there are %d fields, not %d, in %.60q, where the file's separator is %q", len(r.fields), l.width(), r.text, r.separator)
	case l.Named && !utf8.ValidString(r.fields[0]):
		return fmt.Errorf("%.60q is not UTF-8; save the file as UTF-8", r.fields[0])
	}
	for _, field := range r.fields[l.firstNumber():] {
		if !isNumber(field) {
			return fmt.Errorf("%.60q is not a finite number such as 1234.5", field)
		}
	}
	return nil
}

// isComment reports whether r is a remark that starts with # or %. A spreadsheet's
// #N/A is not one. Nor is a name such as "% Arabica" with anything in the place of its numbers.
func (l Layout) isComment(r record) bool {
	switch {
	case strings.IndexAny(r.text, "#%") != 0 || r.lines > 1 || errorCell.MatchString(r.text):
		return false
	case !l.Named:
		return true
	case r.separator == ' ':
		return len(r.fields) != l.width() && !slices.ContainsFunc(r.fields, isValue)
	}
	return !strings.ContainsAny(r.text, "\t;,"+string(r.separator))
}

// skipTotal leaves out a last row that is called a total, and is the sum of the others.
func (t *Table) skipTotal() {
	last := len(t.Names) - 1
	if last < 1 || !totalName.MatchString(t.Names[last]) {
		return
	}
	for _, column := range t.Numbers {
		sum := 0.0
		for _, x := range column[:last] {
			sum += x
		}
		if math.Abs(sum-column[last]) > 0.005+1e-9*math.Abs(sum) { // a total is often rounded to cents
			return
		}
	}
	t.skip(t.rows[last], "the total of the other rows")
	t.Names, t.rows = t.Names[:last], t.rows[:last]
	for j := range t.Numbers {
		t.Numbers[j] = t.Numbers[j][:last]
	}
}

// Indices returns a column of Numbers that must be whole, and below limit.
func (t *Table) Indices(column, limit int) ([]int32, error) {
	indices := make([]int32, len(t.rows))
	for i, x := range t.Numbers[column] {
		if x < 0 || x >= float64(limit) || x != math.Trunc(x) {
			r := t.rows[i]
			field := r.fields[len(r.fields)-len(t.Numbers)+column]
			return nil, fmt.Errorf("%s: line %d: %.60q is not a whole number from 0 to %d", t.file, r.line, field, limit-1)
		}
		indices[i] = int32(x)
	}
	return indices, nil
}
