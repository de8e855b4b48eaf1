package interface_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/report"
	"github.com/celld-exporter/celld-exporter/internal/report/document"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestPromisedCSVColumns(t *testing.T) {
	t.Parallel()
	var table strings.Builder
	empty, err := report.NewReview(t.Context(), history.Merged{}, review.Request{Period: 1}, report.ReviewOptions{Format: report.CSV})
	if err != nil {
		t.Fatal(err)
	}
	if err := empty.Write(&table, document.Terminal{}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	trace := testenv.WriteFile(t, filepath.Join(dir, "trace.csv"), "timestamp,value\n2026-03-02T00:00:00Z,100\n2026-03-02T01:00:00Z,200\n2026-03-02T02:00:00Z,100\n")
	timeline := filepath.Join(dir, "timeline.csv")
	if result := testenv.Run(t, testenv.Binary(t), "replay", "--trace", trace, "--max-resident-cells=100", "--warm-up=0s", "--timeline", timeline); result.Code != 0 {
		t.Fatal(result.Stderr)
	}

	var lines []string
	shown := shownInDocs(t)
	for output, text := range map[string]string{"review": table.String(), "replay --timeline": testenv.ReadFile(t, timeline)} {
		header, _, _ := strings.Cut(text, "\n")
		for column := range strings.SplitSeq(header, ",") {
			if shown(column) {
				lines = append(lines, "celld-exporter "+output+" "+column)
			}
		}
	}
	testenv.Promise(t, "csv", lines)
}
