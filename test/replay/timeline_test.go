// Package replay tests the replay command of the built binary.
package replay

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const minutesAWeek = 7 * 24 * 60

func fleetFlags(more ...string) []string {
	return append([]string{"replay", "--max-resident-cells", "1000", "--autoscale", "2:200:70", "--approval-delay", "30m"}, more...)
}

// scores runs the binary, and returns each policy's score.
func scores(t *testing.T, args ...string) map[replay.Policy]replay.Score {
	t.Helper()
	result := testenv.Run(t, testenv.Binary(t), append(args, "--output", "json")...)
	var comparison replay.Comparison
	if err := json.Unmarshal([]byte(result.Stdout), &comparison); err != nil || result.Code != 0 {
		t.Fatalf("%v: %+v", err, result)
	}
	byPolicy := map[replay.Policy]replay.Score{}
	for _, s := range comparison.Scores {
		byPolicy[s.Policy] = s
	}
	return byPolicy
}

// dailyTrace writes simulated demand of 3,000 to 11,000 cells, with a spike on each ninth day.
func dailyTrace(tb testing.TB, days int) string {
	tb.Helper()
	var text strings.Builder
	text.WriteString("timestamp,value\n")
	for i := range days*96 + 1 {
		value := 7000 - 4000*math.Cos(2*math.Pi*float64(i)/96) + 200*math.Sin(float64(i*i))
		if i%(9*96) == 8*96+40 {
			value *= 3
		}
		fmt.Fprintf(&text, "%s,%.0f\n", time.Date(2026, 1, 5, 0, 15*i, 0, 0, time.UTC).Format(time.RFC3339), value)
	}
	return testenv.WriteFile(tb, filepath.Join(tb.TempDir(), "demand.csv"), text.String())
}

type row struct{ demand, recommended, approved, replicas int }

func readTimeline(t *testing.T, path string) []row {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(testenv.ReadFile(t, path))).ReadAll()
	if err != nil || strings.Join(records[0], ",") != "timestamp,demand,recommended,approved,replicas" {
		t.Fatalf("%v: %v", err, records[0])
	}
	rows := make([]row, len(records)-1)
	for i, record := range records[1:] {
		for j, field := range []*int{&rows[i].demand, &rows[i].recommended, &rows[i].approved, &rows[i].replicas} {
			if *field, err = strconv.Atoi(record[j+1]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return rows
}

// rescore works a score out from a timeline alone, from a row on, and checks that every row keeps the rules.
func rescore(t *testing.T, rows []row, from int) replay.Score {
	t.Helper()
	var (
		overloaded, nodes, asks float64
		asked, removed          = 0, -5
	)
	way := func(i int) int { return cmp.Compare(rows[i].recommended, rows[i].approved) }
	for i, r := range rows {
		before := rows[max(i-1, 0)]
		isAsk := way(i) != 0 && (i == 0 || way(i) != way(i-1))
		if isAsk {
			asked = i
		}
		if r.approved != before.approved && (i-asked != 30 || way(i-1) != cmp.Compare(r.approved, before.approved)) || way(i) != 0 && i-asked >= 30 {
			t.Fatalf("row %d: advice from row %d must be approved after exactly 30 minutes", i, asked)
		}
		if r.replicas < before.replicas {
			if before.replicas-r.replicas > 1 || i-removed < 5 {
				t.Fatalf("row %d: removals go one in 5 minutes", i)
			}
			removed = i
		}
		if r.replicas < r.approved || r.replicas > r.approved && i-removed >= 5 {
			t.Fatalf("row %d: %d nodes are paid for, and %d approved", i, r.replicas, r.approved)
		}
		if i < from {
			continue
		}
		inService := slices.MinFunc(rows[max(i-10, 0):i+1], func(a, b row) int { return a.replicas - b.replicas }).replicas
		if r.demand > inService*1000 {
			overloaded++
		}
		if nodes += float64(r.replicas); isAsk {
			asks++
		}
	}
	minutes := float64(len(rows) - from)
	return replay.Score{OverloadedMinutes: overloaded / minutes * minutesAWeek, MeanNodes: nodes / minutes, Asks: asks / minutes * minutesAWeek}
}

func sameScore(t *testing.T, got, want replay.Score) {
	t.Helper()
	if math.Abs(got.OverloadedMinutes-want.OverloadedMinutes)+math.Abs(got.MeanNodes-want.MeanNodes)+math.Abs(got.Asks-want.Asks) > 1e-6 {
		t.Errorf("the timeline gives %+v, and the table %+v", got, want)
	}
}

func TestScoresCanBeCheckedFromTheTimeline(t *testing.T) {
	for _, strategy := range []replay.Policy{replay.Planned, replay.Reactive} {
		timeline := filepath.Join(t.TempDir(), "out.csv")
		table := scores(t, fleetFlags("--trace", dailyTrace(t, 10), "--strategy", string(strategy), "--timeline", timeline)...)
		rows := readTimeline(t, timeline)
		if len(rows) != 10*1440+1 || table[strategy].OverloadedMinutes == 0 || table[strategy].Asks == 0 {
			t.Errorf("%d rows, scoring %+v", len(rows), table[strategy])
		}
		sameScore(t, rescore(t, rows, minutesAWeek), table[strategy])
	}
}
