package trace

import (
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/celld-exporter/celld-exporter/internal/calendar"
)

const clean = "timestamp,value\n2026-03-13T16:00:00Z,980\n2026-03-13T16:05:00Z,1250\n2026-03-13T16:15:00Z,12500\n"

// spellings are files that all mean the same as clean.
func spellings() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	return map[string]string{
		"clean":                    clean,
		"Excel's Unicode text":     utf16,
		"a mark and CRLF":          "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR alone":                 strings.ReplaceAll(clean, "\n", "\r"),
		"units and a total":        strings.Replace(clean, "\n", "\n,(cells)\n", 1) + "Total,14730\n",
		"times with no separators": "20260313160000,980\n202603131605,1250\n20260313161500,12500\n",
		"no header":                strings.TrimPrefix(clean, "timestamp,value\n"),
		"titles and empty rows":    "Resident cells,\nExported,2026-03-14\n,\n" + clean + ",\n\n",
		"Grafana for Excel":        "sep=,\n\"Time\",\"sum(celld_resident_cells)\"\n2026-03-13 16:00:00,980\n2026-03-13 16:05:00,1250\n2026-03-13 16:10:00,\n2026-03-13 16:15:00,12500",
		"Grafana unformatted":      "Time,cells\n1773417600000,980\n1773417900000,1250\n1773418200000,undefined\n1773418500000,12500\n",
		"Prometheus through jq":    "1773417600.000,\"980\"\n1773417900.000,\"1250\"\n1773418200.000,\"NaN\"\n1773418500.000,\"1.25e+04\"\n",
		"pandas":                   ",time,cells\n0,2026-03-13 17:00:00+01:00,980.0\n1,2026-03-13 17:05:00+01:00,1250.0\n2,2026-03-13 17:15:00+01:00,12500.0\n",
		"a German spreadsheet":     "Zeit;Zellen\n13.03.2026 16:00;980,00\n13.03.2026 16:05;1.250,00\n13.03.2026 16:15;12.500,00\n",
		"a French spreadsheet":     "date;cellules\n13/03/2026 16:00;980\n13/03/2026 16:05;1\u202f250\n13/03/2026 16:15;12\u202f500\n",
		"an American one":          "Time,Cells\n3/13/2026 4:00 PM,980\n3/13/2026 4:05 PM,\"1,250\"\n3/13/2026 4:15 PM,\"12,500\"\n",
		"date and time apart":      "Date,Time,Cells\n2026-03-13,16:00,980\n2026-03-13,16:05,1250\n2026-03-13,16:15,12500\n",
		"other columns":            "value|fleet|time|nodes\n980|chat|2026-03-13T16:00Z|3\n1250|chat|2026-03-13T16:05Z|3\n12500|chat|2026-03-13T16:15Z|4\n",
		"unsorted, with repeats":   "t,v\n2026-03-13T16:15:00Z,12500\n2026-03-13T16:00:00Z,980\nt,v\n2026-03-13T16:00:00Z,980\n2026-03-13T16:05:00Z,1250\n",
		"a gap in the first row":   "t,v\n2026-03-13T15:55:00Z,\n" + strings.TrimPrefix(clean, "timestamp,value\n"),
	}
}

func wantPoints() []Point {
	start := time.Date(2026, 3, 13, 16, 0, 0, 0, time.UTC)
	return []Point{{start, 980}, {start.Add(5 * time.Minute), 1250}, {start.Add(15 * time.Minute), 12500}}
}

func TestEachSpellingGivesTheCleanResult(t *testing.T) {
	for name, text := range spellings() {
		t.Run(name, func(t *testing.T) {
			got, err := Read(strings.NewReader(text), Options{})
			if diff := cmp.Diff(wantPoints(), got); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestOptionsSettleWhatIsOpen(t *testing.T) {
	text := "when;a;b\n03/04/2026 17:00;1;1.250\n03/04/2026 17:05;2;2.500\n"
	got, err := Read(strings.NewReader(text), Options{Column: "B", Zone: time.FixedZone("", 3600), Decimal: DecimalComma, DateOrder: calendar.MonthFirst})
	start := time.Date(2026, 3, 4, 16, 0, 0, 0, time.UTC)
	if diff := cmp.Diff([]Point{{start, 1250}, {start.Add(5 * time.Minute), 2500}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestARefusalNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "none of the first 20 rows has a time and a value",
		"t,v\n2026-03-13T16:00:00Z,1\n": "fewer than two rows",
		"t,v\n2026-13-45T16:00:00Z,1\n2026-03-13T16:00:00Z,1\n": `line 2: "2026-13-45T16:00:00Z" is not a time`,
		"2026-13-45T16:00:00Z,1\n2026-03-13T16:00:00Z,1\n":      `line 1: "2026-13-45T16:00:00Z" is not a time`,
		"t,v\n46094.5,1\n46094.6,2\n":                           `line 2: "46094.5" is not a time`,
		"t,v\n1.77342E+12,1\n":                                  `line 2: "1.77342E+12" is not a time`,
		"t,v\n03/04/2026 17:00,1\n":                             `line 2: "03/04/2026 17:00" could have its day or its month first`,
		"t;v\n2026-03-13;1.250\n":                               `line 2: "1.250" could be thousands or a decimal`,
		"Time,Value,Value\n2026-03-13,1,2\n":                    `line 2: several columns are named "Value"`,
		"t,pod,value\n2026-03-13,a,1\n2026-03-14,b,1\n":         `line 3: the trace holds several series: column 2 is "b" here and "a" on line 2`,
		"t,a,b\n2026-03-13,1,2\n":                               `line 2: there are several columns of numbers ("a", "b")`,
		clean + "Notes,14730\n":                                 `line 5: "Notes" is not a time`,
		clean + "2026-03-14,7.2 K\n":                            `line 5: "7.2 K" is not a plain number`,
		clean + "2026-03-14,+Inf\n":                             `line 5: "+Inf" is not a plain number`,
		clean + "2026-03-14,1e999\n":                            `line 5: "1e999" is not a plain number`,
		clean + "2026-03-14,-3\n":                               `line 5: "-3" is negative`,
		clean + "2026-03-14,1,250\n":                            "line 5: it has 3 fields where 2 are expected",
		clean + "2026-03-14,\"12\n":                             "line 5: extraneous or missing \"",
		clean + "2026-03-13T16:05:00Z,7\n":                      "line 5: 2026-03-13T16:05:00Z has another value on line 3",
		clean + strings.Repeat(",", 70_000):                     "line 5: it is over the limit of 64 KiB",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %s", text, err, want)
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	clear(p)
	e.read += len(p)
	return len(p), nil
}

// The limit is on the text, so a file whose encoding makes it longer is not cut short in silence.
func TestAnEndlessTraceIsRefusedAtTheLimit(t *testing.T) {
	for spelling, bytesPerLetter := range map[string]int{"clean": 1, "a mark and CRLF": 1, "Excel's Unicode text": 2} {
		source := &endless{}
		_, err := Read(io.MultiReader(strings.NewReader(spellings()[spelling]), source), Options{})
		if err == nil || !strings.Contains(err.Error(), "over the limit of 64 MiB") || source.read > bytesPerLetter*(maxBytes+1<<20) {
			t.Errorf("%s: after %d bytes: %v", spelling, source.read, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range spellings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		points, err := Read(strings.NewReader(text), Options{})
		if err == nil && len(points) < 2 {
			t.Fatalf("%d points and no error", len(points))
		}
		for i, p := range points {
			if !(p.Value >= 0) || math.IsInf(p.Value, 0) || i > 0 && !p.Time.After(points[i-1].Time) {
				t.Fatalf("point %d is %v", i, p)
			}
		}
	})
}
