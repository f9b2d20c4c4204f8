package demo

import (
	"fmt"
	"strings"
	"testing"
)

var sales, edges, points, heights = Layout{true, 1}, Layout{false, 2}, Layout{false, 3}, Layout{false, 1}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		layout  Layout
		hints   hints
		text    string
		want    string // the names and numbers
		skipped int
	}{
		{sales, hints{}, "#2 pencil,500\n% Arabica,90\n", `["#2 pencil" "% Arabica"] [[500 90]]`, 0},
		{sales, hints{}, "name,2024\ntea,5\n", `["tea"] [[5]]`, 1},
		{sales, hints{}, "tea,2024\ntea,5\n", `["tea" "tea"] [[2024 5]]`, 0},
		{sales, hints{header: "yes"}, "Ware,2024\ntea,5\n", `["tea"] [[5]]`, 1},
		{sales, hints{header: "no"}, "rent,2024\ntea,5\n", `["rent" "tea"] [[2024 5]]`, 0},
		{sales, hints{}, "Nuts; salted,50\n", `["Nuts; salted"] [[50]]`, 0},
		{sales, hints{}, "Nuts; salted,50\ntea,5\n", `["Nuts; salted" "tea"] [[50 5]]`, 0},
		{sales, hints{}, "\"two\r\nlines\",1\r\n\"12\"\" pipe\", 2\r\n", `["two\nlines" "12\" pipe"] [[1 2]]`, 0},
		{sales, hints{}, "Sales report,\n,\nWare,Betrag\ntea,5\n", `["tea"] [[5]]`, 2},
		{sales, hints{}, "Sales, March 2024\n\nWare,Betrag\ntea,5\n", `["tea"] [[5]]`, 2},
		{sales, hints{}, "# Exported: today\nname,amount\ntea,5\n# the \"rest\"\nrice,1\n", `["tea" "rice"] [[5 1]]`, 3},
		{sales, hints{}, "sep=|\rname|amount\rtea, green|5\r", `["tea, green"] [[5]]`, 1},
		{sales, hints{}, "tea;1.200\nrice;2,5;\n", `["tea" "rice"] [[1200 2.5]]`, 0},
		{sales, hints{}, "tea;1.200\nrice;2.5\n", `["tea" "rice"] [[1.2 2.5]]`, 0},
		{sales, hints{decimal: "comma"}, "tea;1.200\n", `["tea"] [[1200]]`, 0},
		{sales, hints{}, "tea,1.200\nrice,\"1,200.5\"\nsalt,−2\n", `["tea" "rice" "salt"] [[1.2 1200.5 -2]]`, 0},
		{sales, hints{}, "tea,0.1\nrice,0.2\nTotal,0.3\n", `["tea" "rice"] [[0.1 0.2]]`, 1},
		{sales, hints{}, "Shell,1\nTotal,3\n", `["Shell" "Total"] [[1 3]]`, 0},
		{sales, hints{}, "tea 1\n#2 5\n", `["tea" "#2"] [[1 5]]`, 0},
		{sales, hints{}, "name,amount,remarks\ngreen tea,5,dear\nrice,1,\n", `["green tea" "rice"] [[5 1]]`, 2},
		{sales, hints{}, "Sales\n\namount;shop;item\n5;Corner;tea\n", `["tea"] [[5]]`, 3},
		{sales, hints{}, "amount,Ware\n5,tea\n", `["tea"] [[5]]`, 1},
		{edges, hints{}, "from\t\tto\n0\t\t1\n", `[] [[0] [1]]`, 2},
		{edges, hints{}, "% a graph, undirected\n# Nodes: 3\nfrom to\n  0   1 \n#1 5\n1 2", `[] [[0 1] [1 2]]`, 4},
		{points, hints{}, "x\ty\tz\n1.250\t2\t3\n", `[] [[1.25] [2] [3]]`, 1},
		{points, hints{}, "0;0;0,5\n", `[] [[0] [0] [0.5]]`, 0},
		{heights, hints{}, "Survey of 2024\n\nheight (m)\n1\n2.5\n", `[] [[1 2.5]]`, 2},
		{sales, hints{}, "tea,1\n\uFEFFtea,2\n", `["tea" "tea"] [[1 2]]`, 0},
		{heights, hints{decimal: "point"}, "1 200\n", `[] [[1200]]`, 0},
		{heights, hints{}, "1\n\n2\n", `[] [[1 2]]`, 1},
		{heights, hints{}, "sep=;\n1,5\n", `[] [[1.5]]`, 0},
	} {
		table, err := parseTable(c.text, c.layout, c.hints)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := fmt.Sprintf("%q %v", table.Names, table.Numbers); got != c.want || len(table.notes) != c.skipped {
			t.Errorf("%q gives %s and %q, not %s and %d notes", c.text, got, table.notes, c.want, c.skipped)
		}
	}
}

func TestFaultyTables(t *testing.T) {
	for _, c := range []struct {
		layout     Layout
		text, want string
	}{
		{sales, "Pen,n/a\ntea,5\n", `line 1: "n/a" is not a finite number`},
		{sales, "Pen,#N/A\ntea,5\n", `line 1: "#N/A" is not`},
		{sales, "Pen,5 kg\ntea,5\n", `line 1: "5 kg" is not`},
		{sales, "Pen,\ntea,5\n", "line 1: field 2 is empty"},
		{sales, "Sales\ntea,5\n", "a title needs a header below it"},
		{sales, "name,amount,count\ngreen tea,$5,2\n", "line 1: there are 3 fields"},
		{sales, "amount,shop,buyer\n5,Corner,Ann\n", "line 1: there are 3 fields"},
		{sales, "name,amount,remarks\ntea,5,dear\nrice,,cheap\n", "line 3: field 2 is empty"},
		{sales, "name,amount,remarks\ntea,5,dear\nNuts, salted,50\n", "there are 3 fields"},
		{sales, "name,amount\nPen,free\ntea,5\n", `line 2: "free" is not`},
		{sales, "tea,5\n% Arabica,free\n", `line 2: "free" is not`},
		{sales, "tea,5\n#2 pencil,\n", "line 2: field 2 is empty"},
		{sales, "Ware,2024\ntea,5\n", "line 1: \"Ware,2024\" may be a row, or a header"},
		{sales, "tea;5\nrice;1.200\n", `line 2: "1.200" is ambiguous`},
		{sales, "tea,\"1,200\"\n", `line 1: "1,200" is ambiguous`},
		{sales, "tea;1,5\nrice;2.5\n", `line 2: "2.5" is not a number with a decimal comma`},
		{sales, "name;amount\ntea;€1,50\nrice;€2,50\n", `line 2: "€1,50" is not`},
		{sales, "tea,1_0\n", `line 1: "1_0" is not`},
		{sales, "tea,1e999\n", `line 1: "1e999" is not`},
		{sales, "\"a\nb\",1\n\n\"tea,2\nrice,3\n", "line 4: extraneous or missing \""},
		{sales, "tea,1\ncaf\xe9,2\n", `line 2: "caf\xe9" is not UTF-8`},
		{sales, "t\x00e\x00a\x00", "line 1 has a NUL byte"},
		{sales, "tea;1;2\nrice;3;4\n", "line 1: there are 3 fields, not 2"},
		{sales, "name,amount\n", "no rows"},
		{edges, "0\t1\n1 2\n2\t3\n", `line 2: there are 1 fields, not 2, in "1 2", where the file's separator is '\t'`},
		{points, "1\t\t2\t3\n4\t5\t6\n", "line 1: field 2 is empty"},
		{edges, "from to\nAnn Bob\n1 2\n", `line 2: "Ann" is not`},
		{points, "1\t\t2\t3\n", "line 1: field 2 is empty"},
		{heights, "1\n#DIV/0!\n2\n", `line 2: "#DIV/0!" is not`},
		{heights, "1\n\"\"\n2\n", "line 2: field 1 is empty"},
		{heights, "10 120\n20 135\n", `line 1: "10 120" may be several numbers`},
		{heights, "1\n#NV\n", `line 2: "#NV" is not`},
		{sales, "\"Pen\" ,50\n", "line 1: extraneous or missing \""},
		{edges, "0 1 0.5\n1 2 0.7\n", "line 1: there are 3 fields, not 2"},
		{heights, "NaN\n2\n", `line 1: "NaN" is not`},
		{heights, "0,100\n1,105\n", `line 1: "0,100" is two fields, or a number`},
	} {
		if _, err := parseTable(c.text, c.layout, hints{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives the error %v, not %q", c.text, err, c.want)
		}
	}
}
