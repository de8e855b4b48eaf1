package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// watched is a running Watcher, with what it has done.
type watched struct {
	*Watcher
	t    *testing.T
	path string
	hup  chan os.Signal

	mu      sync.Mutex
	log     strings.Builder
	applied []string
}

func watch(t *testing.T, path string) *watched {
	w := &watched{t: t, path: path, hup: make(chan os.Signal)}
	flags := Flags{ConfigFile: path}
	loaded, err := Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	w.Watcher = NewWatcher(flags, loaded, slog.New(slog.NewTextHandler(w, nil)))
	go w.Run(t.Context(), w.hup, func(c *Config) {
		w.mu.Lock()
		defer w.mu.Unlock()
		names := ""
		for _, entry := range c.Entries {
			names += entry.ID.Name
		}
		w.applied = append(w.applied, names)
	})
	time.Sleep(watchInterval / 2) // The test then acts between reads.
	return w
}

func (w *watched) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

func (w *watched) write(text string, wait time.Duration) {
	testenv.WriteFile(w.t, w.path, text)
	time.Sleep(wait)
}

// expect takes the fleets' names in each configuration applied so far, the errors logged, and the gauge.
func (w *watched) expect(applied string, errors int, successful float64) {
	w.t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	got, gauge := strings.Join(w.applied, ","), testutil.ToFloat64(w.successful)
	if got != applied || strings.Count(w.log.String(), "level=ERROR") != errors || gauge != successful {
		w.t.Errorf("applied %q, gauge %v; want %q, %v and %d errors in:\n%s", got, gauge, applied, successful, errors, &w.log)
	}
}

const (
	fleetA   = "fleets:\n- name: a\n"
	fleetsAB = fleetA + "- name: b\n"
)

func watchFleetA(t *testing.T) *watched {
	return watch(t, testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), fleetA))
}

func TestABadFileKeepsTheLastGoodOneAndLogsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchFleetA(t)
		w.write(fleetA, time.Minute)
		w.expect("", 0, 1)
		started := testutil.ToFloat64(w.successTime)

		w.write("fleets: [{title: b}]", time.Minute)
		w.expect("", 1, 0)
		w.write("", time.Minute)
		w.expect("", 2, 0)
		if err := os.Remove(w.path); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		w.expect("", 3, 0)
		if got := testutil.ToFloat64(w.successTime); got != started {
			t.Errorf("failures moved the time of the last success from %v to %v", started, got)
		}

		w.write(fleetA, time.Minute)
		w.expect("a", 3, 1)
		if got := testutil.ToFloat64(w.successTime); got <= started {
			t.Errorf("the time of the last success is still %v", got)
		}
	})
}

func TestHalfAFileIsNotApplied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchFleetA(t)
		w.write("", watchInterval)
		w.write(fleetsAB, watchInterval)
		w.write(fleetsAB+"- name: c\n", time.Minute)
		w.expect("abc", 0, 1)
	})
}

func TestASignalReloadsAtOnceAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watchFleetA(t)
		w.write(fleetsAB, 0)
		w.hup <- syscall.SIGHUP
		w.expect("ab", 0, 1)
		time.Sleep(time.Minute)
		w.expect("ab", 0, 1)
	})
}

func TestASignalWithNoFileChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, "")
		w.hup <- syscall.SIGHUP
		time.Sleep(time.Minute)
		w.expect("", 0, 1)
	})
}

func TestAConfigMapsSwapOfSymlinksReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		link := func(target, name string) {
			if err := os.Symlink(target, "new"); err != nil {
				t.Fatal(err)
			}
			if err := os.Rename("new", name); err != nil {
				t.Fatal(err)
			}
		}
		testenv.WriteFile(t, "..first/config.yml", fleetA)
		testenv.WriteFile(t, "..second/config.yml", fleetsAB)
		link("..first", "..data")
		link("..data/config.yml", "config.yml")
		w := watch(t, "config.yml")
		link("..second", "..data")
		time.Sleep(2 * watchInterval)
		w.expect("ab", 0, 1)
	})
}
