package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/internal/plan/replay/trace"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// Both traces have a point for every five minutes, and are reviewed at the end of their last whole week.
func TestAScheduleIsOfferedForRegularDemandAndNotForBursts(t *testing.T) {
	dir := testenv.OutsideData(t, "traces")
	for name, regular := range map[string]bool{"azure2019_vm_cpu": true, "twitter_aapl": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const week = int(7 * 24 * time.Hour / history.SampleWidth)
			samples := samplesOfTrace(t, filepath.Join(dir, name+".csv"))
			samples = samples[:len(samples)/week*week]
			store, last := historytest.Open(t, t.TempDir()), samples[len(samples)-1]
			f := historytest.New(store, "chat", last.End(), last.Size, last.PeakCells.Or(0))
			f.Run(time.Minute)
			if _, err := store.Fill(t.Context(), f.Spec.ID, samples); err != nil {
				t.Fatal(err)
			}
			if got, _ := reviewWeek(t, store, f); got.Schedule.Offered != regular || strings.Contains(got.Schedule.Summary, "too irregular") == regular {
				t.Error(got.Schedule.Summary)
			}
		})
	}
}

// samplesOfTrace scales a trace to a mean of 7,000 cells, on a fixed fleet that carries its peak.
func samplesOfTrace(t *testing.T, path string) []history.Sample {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	points, err := trace.Read(file, trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var mean, peak float64
	for _, p := range points {
		mean, peak = mean+p.Value/float64(len(points)), max(peak, p.Value)
	}
	size, samples := int(peak/mean*7000/700)+1, make([]history.Sample, len(points))
	for i, p := range points {
		start, cells := p.Time.Truncate(history.SampleWidth), poller.Known(uint64(p.Value/mean*7000))
		samples[i] = history.Sample{
			Start: start, Observed: history.SampleWidth, Complete: history.SampleWidth, Assessed: true, Size: size, MeanSize: float64(size),
			Peak: recommend.Movable{Cells: cells}, PeakCells: cells, PeakAt: start, MeanCells: float64(cells.Or(0)),
			Limits: recommend.Capacity{Cells: poller.Known[uint64](1000)},
		}
	}
	return samples
}
