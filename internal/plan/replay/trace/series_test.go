package trace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// series writes count rows, the first at offset and then one every step, each with what format makes of it.
func series(count int, offset, step time.Duration, format func(i int, at time.Time) string) (rows []string) {
	start := time.Date(2026, 10, 24, 0, 0, 0, 0, time.UTC)
	for i := range count {
		at := start.Add(offset + time.Duration(i)*step)
		rows = append(rows, at.Format(time.RFC3339)+","+format(i, at))
	}
	return rows
}

func always(text string) func(int, time.Time) string {
	return func(int, time.Time) string { return text }
}

func file(header string, rows ...[]string) string {
	return header + "\n" + strings.Join(slices.Concat(rows...), "\n")
}

func sorted(rows ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(rows...))) }

func reversed(rows []string) []string {
	slices.Reverse(rows)
	return rows
}

func TestSeveralSeriesAreRefusedWhateverTheHeadings(t *testing.T) {
	const step, day = 30 * time.Minute, 24 * time.Hour
	node := func(offset time.Duration, text string) []string { return series(48, offset, step, always(text)) }
	random := rand.New(rand.NewPCG(1, 2))
	irregular := func(text string) (rows []string) {
		for at := time.Duration(0); at < 2*day; at += time.Duration(300+random.IntN(3000)) * time.Second {
			rows = append(rows, series(1, at, 0, always(text))...)
		}
		return rows
	}
	influx, err := os.ReadFile("testdata/two-hosts.csv")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ text, cause string }{
		"InfluxDB's tags":           {string(influx), `line 8: the trace holds several series: column 2 is "zone=z1,host=node-b" here and "zone=z1,host=node-a" on line 2`},
		"any heading":               {file("t,Rechner,v", sorted(node(0, "a,5"), node(7*time.Second, "b,9"))), `column 2 is "b"`},
		"equal times and values":    {file("t,v,box", sorted(node(0, "5,a"), node(0, "5,b"))), `column 3 is "b"`},
		"those, once a day":         {file("t,v,box", series(3, 0, day, always("5,a")), series(3, 0, day, always("5,b"))), `column 3 is "b"`},
		"evenly staggered":          {file("t,box,v", sorted(node(0, "a,5"), node(step/2, "b,9"))), `column 2 is "b"`},
		"numbered nodes":            {file("t,id,value", sorted(node(0, "1,5"), node(time.Second, "2,5"), node(2*time.Second, "3,5"))), `column 2 is "2"`},
		"addresses":                 {file("t,at,value", sorted(node(0, "10.0.0.1:8081,5"), node(time.Second, "10.0.0.2:8081,5"))), "column 2"},
		"a node that joins briefly": {file("t,host,v", sorted(node(0, "a,5"), series(4, 5*time.Hour+time.Minute, step, always("b,9")))), `column 2 is "b"`},
		"different steps":           {file("t,box,v", sorted(node(0, "a,5"), series(200, time.Minute, 5*time.Minute, always("b,9")))), `column 2 is "b"`},
		"at irregular times":        {file("t,box,v", sorted(irregular("a,5"), irregular("b,9"))), `column 2 is "b"`},
		"those, in turn":            {file("t,box,v", irregular("a,5"), irregular("b,9")), `column 2 is "b"`},
		"daily, an hour apart":      {file("t,box,v", sorted(series(30, 0, day, always("a,5")), series(30, time.Hour, day, always("b,9")))), `column 2 is "b"`},
		"no label, in turn":         {file("t,v", node(0, "5"), node(10*time.Minute, "9")), "line 50: the trace holds several series"},
		"those, newest first":       {file("t,v", reversed(node(0, "5")), reversed(node(10*time.Minute, "9"))), "several series"},
		"files that were joined":    {file("t,v", node(0, "5"), []string{"t,v"}, node(step/2, "9")), "line 51: the trace holds several series"},
	} {
		if _, err := Read(strings.NewReader(c.text), Options{}); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want %s", name, err, c.cause)
		}
	}
}

func TestOneSeriesIsReadWhateverIsBesideIt(t *testing.T) {
	const count, step = 2000, 15 * time.Minute
	random := rand.New(rand.NewPCG(1, 2))
	beside := func(other func(i int, at time.Time) any) []string {
		return series(count, 0, step, func(i int, at time.Time) string { return fmt.Sprint(i, ",", other(i, at)) })
	}
	plain := func() []string { return beside(func(int, time.Time) any { return "chat" }) }
	calendar := func() []string {
		return beside(func(_ int, at time.Time) any { return at.Format("Mon,15,04,PM") })
	}
	withHoles := slices.DeleteFunc(calendar(), func(string) bool { return random.IntN(10) == 0 })
	officeHours := slices.DeleteFunc(calendar(), func(row string) bool { return row[11:13] < "09" || row[11:13] > "17" })
	shuffled := plain()
	random.Shuffle(count, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	var irregular []string
	for i := range count {
		irregular = append(irregular, series(1, time.Duration(i)*step+time.Duration(random.IntN(800))*time.Second, 0, always("5"))...)
	}
	for name, c := range map[string]struct {
		rows []string
		want int
	}{
		"parts of the time":       {calendar(), count},
		"those, with holes":       {withHoles, len(withHoles)},
		"those, in office hours":  {officeHours, len(officeHours)},
		"a weekday on daily rows": {series(60, 0, 24*time.Hour, func(_ int, at time.Time) string { return at.Format("2,Mon") }), 60},
		"a state that flaps":      {beside(func(int, time.Time) any { return []string{"ok", "busy"}[random.IntN(2)] }), count},
		"another measurement":     {beside(func(int, time.Time) any { return random.IntN(500) }), count},
		"a regular note":          {beside(func(i int, _ time.Time) any { return []string{"backup", "", "", ""}[i%4] }), count},
		"a version that changes":  {beside(func(i int, _ time.Time) any { return fmt.Sprint("v", i/300) }), count},
		"every row twice":         {sorted(plain(), plain()), count},
		"exports that overlap":    {slices.Concat(plain()[:1200], plain()[800:]), count},
		"a repeated hour":         {slices.Concat(plain()[:104], plain()[100:]), count},
		"a hole filled later":     {slices.Concat(plain()[:500], plain()[600:], plain()[500:600]), count},
		"newest first":            {reversed(plain()), count},
		"in no order":             {shuffled, count},
		"at irregular times":      {irregular, count},
	} {
		if got, err := Read(strings.NewReader(file("time,value,a,b,c,d", c.rows)), Options{}); err != nil || len(got) != c.want {
			t.Errorf("%s: got %d points and %v, want %d", name, len(got), err, c.want)
		}
	}
}

func TestTheOrderOfRowsSettlesARepeatedHour(t *testing.T) {
	// Lord Howe's clocks go back by half an hour.
	for name, change := range map[string]time.Time{
		"Europe/Berlin": time.Date(2026, 10, 25, 1, 0, 0, 0, time.UTC), "America/Santiago": time.Date(2026, 4, 5, 3, 0, 0, 0, time.UTC),
		"Australia/Lord_Howe": time.Date(2026, 4, 4, 15, 0, 0, 0, time.UTC),
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []time.Duration{time.Minute, 301 * time.Second, 30 * time.Minute, time.Hour, 70 * time.Minute} {
			// Some files begin or end within the repeated hour.
			for _, minutes := range [][2]time.Duration{{-360, 360}, {-20, 360}, {10, 360}, {-360, -10}, {-360, 20}} {
				var want []Point
				var rows []string
				for at := change.Add(minutes[0] * time.Minute); at.Before(change.Add(minutes[1] * time.Minute)); at = at.Add(step) {
					want, rows = append(want, Point{at, float64(len(want))}), append(rows, fmt.Sprintf("%s,%d", at.In(zone).Format(time.DateTime), len(want)))
				}
				if whole := minutes[0] == -minutes[1]; !whole && step > 10*time.Minute {
					continue // One row alone in the hour, at the edge of a file, could be either.
				}
				for _, text := range []string{file("time,cells", rows), file("time,cells", reversed(rows))} {
					if got, err := Read(strings.NewReader(text), Options{Zone: zone}); err != nil || !cmp.Equal(want, got) {
						t.Fatalf("%s, every %s, %v: %v\n%s", name, step, minutes, err, cmp.Diff(want, got))
					}
				}
			}
		}
	}
}

func TestARepeatedHourOutOfOrderIsRefused(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	text := "t,v\n2026-10-25 01:00,1\n2026-10-25 02:40,2\n2026-10-25 02:30,3\n2026-10-25 02:10,4\n2026-10-25 03:00,5\n"
	if _, err := Read(strings.NewReader(text), Options{Zone: berlin}); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}

func TestAFileInLocalTimeIsItsTwinInUTC(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	var twins [2][]Point
	for i, name := range []string{"testdata/berlin-repeated-hour.csv", "testdata/berlin-repeated-hour-utc.csv"} {
		text, err := os.ReadFile(name)
		if err == nil {
			twins[i], err = Read(strings.NewReader(string(text)), Options{Zone: berlin})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(twins[0], twins[1]); diff != "" {
		t.Error(diff)
	}
}
