package demo

import (
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A Table is the rows of a text file, each with the same number of fields.
type Table struct {
	Rows [][]string

	file  string
	lines []int
}

// ReadTable reads rows of the given width. Fields
// are separated by commas, semicolons, tabs or spaces. It skips blank lines,
// comments that start with # or %, and a first row of words, which is a header.
func ReadTable(file string, width int) (*Table, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	t, first := &Table{file: file}, true
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(string(ToUTF8(data)))
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); strings.Trim(line, ",;\t ") == "" || line[0] == '#' || line[0] == '%' {
			continue
		}
		fields, err := splitFields(line)
		isHeader := first && !slices.ContainsFunc(fields, func(field string) bool { return strings.IndexFunc(field, unicode.IsLetter) != 0 })
		switch first = false; {
		case err != nil:
			return nil, fmt.Errorf("%s, line %d: %w", file, i+1, err)
		case isHeader:
		case len(fields) != width:
			return nil, fmt.Errorf("%s, line %d: there are %d fields, not %d", file, i+1, len(fields), width)
		default:
			t.Rows, t.lines = append(t.Rows, fields), append(t.lines, i+1)
		}
	}
	if len(t.Rows) == 0 {
		return nil, fmt.Errorf("%s has no rows", file)
	}
	return t, nil
}

func splitFields(line string) ([]string, error) {
	for _, separator := range "\t;," {
		if !strings.ContainsRune(line, separator) {
			continue
		}
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.TrimLeadingSpace = separator, true
		if fields, err := r.Read(); err == nil && len(fields) > 1 {
			for i := range fields {
				fields[i] = strings.TrimSpace(fields[i])
			}
			return fields, nil
		}
	}
	if strings.Contains(line, `"`) {
		return csv.NewReader(strings.NewReader(line)).Read()
	}
	return strings.Fields(line), nil
}

// Floats returns a column of finite numbers.
func (t *Table) Floats(column int) ([]float64, error) {
	return parseColumn(t, column, "a finite number with a decimal point", func(field string) (float64, bool) {
		x, err := strconv.ParseFloat(field, 64)
		return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	})
}

// Indices returns a column of whole numbers below limit.
func (t *Table) Indices(column, limit int) ([]int32, error) {
	return parseColumn(t, column, fmt.Sprint("a whole number from 0 to ", limit-1), func(field string) (int32, bool) {
		i, err := strconv.Atoi(field)
		return int32(i), err == nil && 0 <= i && i < limit
	})
}

func parseColumn[T any](t *Table, column int, wanted string, parse func(string) (T, bool)) ([]T, error) {
	values := make([]T, len(t.Rows))
	for i, row := range t.Rows {
		var ok bool
		if values[i], ok = parse(row[column]); !ok {
			return nil, fmt.Errorf("%s, line %d: %q is not %s", t.file, t.lines[i], row[column], wanted)
		}
	}
	return values, nil
}

// ToUTF8 converts text that starts with a UTF-16 byte order mark.
func ToUTF8(data []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == 0xFEFF {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			return []byte(string(utf16.Decode(units)))
		}
	}
	return data
}
