package history_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// openLogged returns a store and its log, which may be read once the store has flushed.
func openLogged(t *testing.T, dir string) (*history.Store, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	store, err := history.Open(history.Options{Dir: dir, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store, &log
}

// crash returns a folder as kill -9 would leave it: with the files that are there now, and nothing that is only open.
func crash(t *testing.T, dir string) string {
	t.Helper()
	after := t.TempDir()
	if err := os.CopyFS(after, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return after
}

func TestHarmToTheOtherFilesLosesNothing(t *testing.T) {
	remove := func(path string) error { return os.Remove(path) }
	overwrite := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	for name, test := range map[string]struct {
		files  []string
		harm   func(string) error
		logged bool
	}{
		"the log is deleted":     {[]string{"history.db-wal"}, remove, true},
		"the index is deleted":   {[]string{"history.db-shm"}, remove, true},
		"both are deleted":       {[]string{"history.db-wal", "history.db-shm"}, remove, true},
		"the log is emptied":     {[]string{"history.db-wal"}, overwrite(""), false},
		"the log is overwritten": {[]string{"history.db-wal"}, overwrite(strings.Repeat("garbage ", 4096)), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				store, log := openLogged(t, dir)
				f := historytest.New(store, "chat", historytest.Monday(), 3, 2520)
				survives := func(want time.Duration) {
					t.Helper()
					p := period(t, historytest.Open(t, crash(t, dir)), f)
					if observed(p.Samples) != want || len(p.Advice) != 1 || !p.Advice[0].Open {
						t.Errorf("a crash leaves %s of %s, and the advice %+v", observed(p.Samples), want, p.Advice)
					}
				}
				f.Run(10 * time.Minute)
				flush(t, store)
				synctest.Wait()
				for _, file := range test.files {
					if err := test.harm(filepath.Join(dir, file)); err != nil {
						t.Fatal(err)
					}
				}
				survives(10 * time.Minute)
				f.Run(10 * time.Minute)
				flush(t, store)
				synctest.Wait()
				survives(20 * time.Minute)
				if strings.Contains(log.String(), "was deleted while in use") != test.logged {
					t.Errorf("the log is %q", log)
				}
			})
		})
	}
}

func TestALogThatAReaderKeptFullIsSavedWhenItIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store := historytest.Open(t, dir)
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		f.Run(10 * time.Minute)
		reader := historytest.Read(t, store)
		f.Run(10 * time.Minute)
		flush(t, store)
		synctest.Wait()
		if err := os.Remove(filepath.Join(dir, "history.db-wal")); err != nil {
			t.Fatal(err)
		}
		f.Run(10 * time.Minute)
		if err := store.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "history.db-wal was deleted") {
			t.Errorf("while the reader is open, the fault is %v", err)
		}
		reader.Close()
		flush(t, store)
		synctest.Wait()
		if got := observed(period(t, historytest.Open(t, crash(t, dir)), f).Samples); got != 30*time.Minute {
			t.Errorf("a crash leaves %s of 30m", got)
		}
	})
}

func TestHarmToTheFileWhileInUseIsReported(t *testing.T) {
	backup := testenv.ReadFile(t, "testdata/format-1.db")
	for name, test := range map[string]struct {
		harm          func(path string) error
		logged, fault string
	}{
		"deleted":  {os.Remove, "deleted or emptied", ""},
		"emptied":  {func(path string) error { return os.Truncate(path, 0) }, "deleted or emptied", ""},
		"cut":      {func(path string) error { return os.Truncate(path, 8192) }, "something else changed", "damaged"},
		"restored": {func(path string) error { return os.WriteFile(path, []byte(backup), 0o600) }, "something else changed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				store, log := openLogged(t, dir)
				f := historytest.New(store, "games", historytest.Monday(), 3, 2520)
				f.Run(10 * time.Minute)
				flush(t, store)
				synctest.Wait()
				path := filepath.Join(dir, history.FileName)
				// The file system's clock may not have moved since the write.
				if err := errors.Join(os.Chtimes(path, time.Time{}, historytest.Monday()), store.Flush(t.Context())); err != nil {
					t.Fatal(err)
				}
				log.Reset()
				if err := test.harm(path); err != nil {
					t.Fatal(err)
				}
				f.Run(10 * time.Minute)
				err := store.Flush(t.Context())
				if synctest.Wait(); !strings.Contains(log.String(), test.logged) || (err == nil) != (test.fault == "") || !strings.Contains(fmt.Sprint(err), test.fault) {
					t.Fatalf("the fault is %v, and the log %q", err, log)
				}
				if err == nil {
					if p := period(t, store, f); observed(p.Samples) != 10*time.Minute || len(p.Advice) != 1 || !p.Advice[0].Open {
						t.Errorf("afterwards the file has %s of load, and the advice %+v", observed(p.Samples), p.Advice)
					}
				}
			})
		})
	}
}

// flipBit changes one bit of the block that a query selects, in the file itself.
func flipBit(t *testing.T, dir, query string) {
	t.Helper()
	path := filepath.Join(dir, history.FileName)
	db := execute(t, path, "SELECT 1")
	var block []byte
	if err := errors.Join(db.QueryRow(query).Scan(&block), db.Close()); err != nil {
		t.Fatal(err)
	}
	file, checksum := []byte(testenv.ReadFile(t, path)), block[len(block)-4:]
	for i := bytes.Index(file, checksum); i >= 0; i = bytes.Index(file, checksum) { // Free space may hold old copies.
		file[i] ^= 1
	}
	testenv.WriteFile(t, path, string(file))
}

func damagedDays(t *testing.T, store *history.Store) float64 {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(store)
	families, err := registry.Gather()
	for _, family := range families {
		if family.GetName() == "celld_exporter_history_damaged_blocks" {
			return family.GetMetric()[0].GetGauge().GetValue()
		}
	}
	t.Fatalf("there is no such metric (error: %v)", err)
	return 0
}

func TestAFlippedBitIsAGapInOneFleet(t *testing.T) {
	sound := t.TempDir()
	store := historytest.Open(t, sound)
	const recorded = 2*day + 3*time.Hour
	for i, name := range []string{"chat", "games"} {
		f := historytest.New(store, name, historytest.Monday(), 3, 1500+uint64(i))
		f.Spec.Settings.PollInterval = fleet.SampleWidth
		f.Run(recorded)
		flush(t, store)
	}
	store.Close()
	for name, test := range map[string]struct {
		block, day string
		lost       time.Duration
	}{
		"a past day":    {`SELECT samples FROM days WHERE fleet = 1 ORDER BY start LIMIT 1 OFFSET 1`, "2026-03-03", day},
		"today":         {`SELECT samples FROM days WHERE fleet = 1 ORDER BY start DESC`, "2026-03-04", 3*time.Hour - fleet.SampleWidth},
		"the last hour": {`SELECT samples FROM recent WHERE fleet = 1`, "2026-03-04", fleet.SampleWidth},
	} {
		t.Run(name, func(t *testing.T) {
			dir := crash(t, sound)
			flipBit(t, dir, test.block)
			store, log := openLogged(t, dir)
			flush(t, store)
			if !strings.Contains(log.String(), "fleet=chat day="+test.day) || damagedDays(t, store) != 1 {
				t.Errorf("%v days count as damaged, and the log is %q", damagedDays(t, store), log)
			}
			chat := historytest.New(store, "chat", historytest.Monday().Add(recorded), 3, 1500)
			chat.Run(2 * time.Hour)
			p := period(t, store, chat)
			if lost := recorded + 2*time.Hour - observed(p.Samples); lost != test.lost || len(p.Warnings) != 1 ||
				!strings.Contains(p.Warnings[0], "prod/chat is damaged on "+test.day) {
				t.Errorf("lost %s, want %s; the warnings are %q", lost, test.lost, p.Warnings)
			}
			if p := period(t, store, historytest.New(store, "games", chat.Now, 3, 0)); observed(p.Samples) != recorded || len(p.Warnings) > 0 {
				t.Errorf("the other fleet has %s, and the warnings %q", observed(p.Samples), p.Warnings)
			}
		})
	}
	t.Run("the settings", func(t *testing.T) {
		dir := crash(t, sound)
		execute(t, filepath.Join(dir, history.FileName), `UPDATE fleets SET profile = 'z' || substr(profile, 2) WHERE name = 'chat'`).Close()
		store := historytest.Open(t, dir)
		fleets, err := historytest.Read(t, store).Fleets(t.Context())
		p := period(t, store, historytest.New(store, "chat", historytest.Monday(), 3, 0))
		if err != nil || len(fleets) != 2 || len(fleets[0].Live.Doubts) == 0 || !fleets[1].Profile.Capacity.Known() || len(p.Warnings) != 1 {
			t.Errorf("the fleets are %+v (error: %v), and the warnings %q", fleets, err, p.Warnings)
		}
	})
}
