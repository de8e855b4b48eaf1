package history_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/history"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func execute(t *testing.T, path, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err == nil {
		_, err = db.Exec(statements)
	}
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestABadFileIsLeftAloneUntilItIsMovedAway(t *testing.T) {
	good := testenv.ReadFile(t, "testdata/format-1.db")
	for name, test := range map[string]struct{ content, statements, want string }{
		"garbage":           {content: strings.Repeat("garbage ", 1024), want: "damaged"},
		"one byte":          {content: "S", want: "damaged"},
		"cut at a page":     {content: good[:len(good)-4096], want: "damaged"},
		"cut within a page": {content: good[:len(good)-100], want: "damaged"},
		"a spoilt page":     {content: good[:len(good)-4096] + strings.Repeat("\xff", 4096), want: "damaged"},
		"newer":             {content: good, statements: "PRAGMA user_version = 99", want: "newer release"},
		"foreign":           {statements: "CREATE TABLE recipes (name)", want: "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				path := testenv.WriteFile(t, filepath.Join(dir, history.FileName), test.content)
				if test.statements != "" {
					execute(t, path, test.statements).Close()
				}
				before := testenv.ReadFile(t, path)

				store := historytest.Open(t, dir)
				f := historytest.New(store, "new", historytest.Monday(), 3, 2520)
				f.Run(time.Hour)
				time.Sleep(time.Minute)
				if err := store.Fault(); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), path) {
					t.Errorf("the fault is %v, want %q and the path", err, test.want)
				}
				if testenv.ReadFile(t, path) != before {
					t.Error("the file was changed")
				}

				if err := os.Rename(path, path+".bad"); err != nil {
					t.Fatal(err)
				}
				time.Sleep(10 * time.Second)
				if p := onDisk(t, store, f); store.Fault() != nil || observed(p.Samples) != time.Hour || len(p.Advice) != 1 {
					t.Errorf("afterwards the fault is %v, with %s of load and %+v", store.Fault(), observed(p.Samples), p.Advice)
				}
			})
		})
	}
}

func TestAFailedWriteIsMadeGoodOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store := historytest.Open(t, dir)
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		f.Run(2 * time.Minute)
		flush(t, store)
		synctest.Wait()
		// The last statement of a write fails, when advice and findings have already been added.
		db := execute(t, filepath.Join(dir, history.FileName), `CREATE TRIGGER jam BEFORE INSERT ON recent BEGIN SELECT raise(ABORT, 'jammed'); END`)
		defer db.Close()
		f.Shedding = true
		for range 3 {
			f.Run(2 * time.Minute)
			if store.Flush(t.Context()) == nil {
				t.Fatal("the write did not fail")
			}
		}
		synctest.Wait()
		if _, err := db.Exec(`DROP TRIGGER jam`); err != nil {
			t.Fatal(err)
		}
		if p := period(t, store, f); observed(p.Samples) != 8*time.Minute || len(p.Advice) != 1 || p.Advice[0].Shedding != 6*time.Minute {
			t.Errorf("want 8m of load and 6m of shedding, got %s and %+v", observed(p.Samples), p.Advice)
		}
	})
}

func TestWhatWaitsForTheDiskIsBounded(t *testing.T) {
	obstacle := testenv.WriteFile(t, filepath.Join(t.TempDir(), "data"), "a file, where the folder should be")
	store := historytest.Open(t, obstacle)
	for i := range 499 {
		historytest.New(store, fmt.Sprint(i), historytest.Monday(), 1, 10).Run(1)
	}
	f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
	f.Run(20 * time.Hour)
	if store.Flush(t.Context()) == nil {
		t.Fatal("the write did not fail")
	}
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	if samples := period(t, store, f).Samples; len(samples) != 100 || !samples[99].End().Equal(f.Now) {
		t.Errorf("one of 500 fleets kept %d samples, want its latest 100", len(samples))
	}
}

func TestWritingGoesOnAfterTheFolderIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "data")
		store := historytest.Open(t, dir)
		f := historytest.New(store, "chat", historytest.Monday(), 3, 1500)
		f.Run(time.Hour)
		flush(t, store)
		synctest.Wait()
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		f.Run(10 * time.Minute)
		if got := observed(period(t, store, f).Samples); got != 10*time.Minute {
			t.Errorf("the new file has %s", got)
		}
		if second, err := history.Open(history.Options{Dir: dir}); err == nil {
			second.Close()
			t.Error("the new folder is not locked")
		}
	})
}
