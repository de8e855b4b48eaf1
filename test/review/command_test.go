package review_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"

	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const day = 24 * time.Hour

// pastDay returns a folder in which each fleet has a day of history, with advice that was followed.
func pastDay(t *testing.T, end time.Time, names ...string) string {
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	for _, name := range names {
		f := historytest.New(store, name, end.Add(-day), 3, 2520)
		f.Run(time.Hour)
		f.Size = 4
		f.Run(day - time.Hour)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestServersMergeToWhatOneFolderGives(t *testing.T) {
	t.Parallel()
	const password = "s3cret"
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	end, n := time.Now().Truncate(time.Minute), startNode(t, 100)
	open := startDaemon(t, pastDay(t, end, "chat", historytest.OddName), n)
	guarded := testenv.FreeAddress(t)
	testenv.Start(t, testenv.Binary(t), append(daemonArgs(pastDay(t, end.Add(-7*time.Second), "chat", "games"), n), "--web.listen-address", guarded,
		"--web.config.file", testenv.WriteFile(t, filepath.Join(t.TempDir(), "web.yml"), "basic_auth_users: {ops: '"+string(hash)+"'}"))...)
	withPassword := "http://ops:" + password + "@" + guarded
	testenv.Eventually(t, func() error { _, err := testenv.Get(withPassword + "/-/ready"); return err })

	type figures struct {
		Name             string
		Standing, Advice int
		Outcome          review.Outcome
		NodeHours        int
	}
	of := func(args ...string) (list []figures) {
		for _, f := range reviewOf(t, append(args, "--period=25h")...).Fleets {
			if f.Name != "default" {
				list = append(list, figures{f.Name, f.StandingSize.Or(0), len(f.Recommendations), f.Recommendations[0].Outcome, int(f.NodeHours.Used + 0.5)})
			}
		}
		return list
	}
	want := of("--data-dir", pastDay(t, end, "chat", "games", historytest.OddName))
	if diff := cmp.Diff(want, of("--server", open.URL, "--server", withPassword, "--server", open.Address)); diff != "" || len(want) != 3 {
		t.Errorf("%d fleets; -folder +servers:\n%s", len(want), diff)
	}

	for _, server := range []string{
		"http://ops:" + password + "x@" + guarded, withPassword + "/elsewhere",
		"http://ops:" + password + "@" + testenv.FreeAddress(t), testenv.FreeAddress(t) + "/?token=" + password,
	} {
		for _, args := range [][]string{{"review", "--server", open.URL, "--server", server}, {"status", "--server", server}} {
			if result := testenv.Run(t, testenv.Binary(t), args...); result.Code == 0 || strings.Contains(result.Stdout+result.Stderr, password) {
				t.Errorf("%v: want a failure and no password; got %+v", args, result)
			}
		}
	}
}

func TestAPageKeepsItsOwnParametersAndNoOthers(t *testing.T) {
	t.Parallel()
	daemon := startDaemon(t, t.TempDir(), startNode(t, 100))
	for path, want := range map[string]string{
		"/?tz=UTC":                            "./fleet?fleet=default&amp;tz=UTC",
		"/fleet?fleet=default":                "./fleet?fleet=default&amp;period=7d",
		"/review?fleet=default&fleet=default": `name="fleet" value="default"><input type="hidden" name="fleet" value="default">`,
	} {
		if page := daemon.Await(t, path+"&token=s3cret", want); strings.Contains(page, "s3cret") {
			t.Errorf("%s repeats a token from its URL", path)
		}
	}
}

func TestTheCommandsChoicesAndRefusals(t *testing.T) {
	t.Parallel()
	dir, absent := pastDay(t, time.Now(), "chat", "games"), filepath.Join(t.TempDir(), "absent")
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"--period=1d --timezone=Asia/Tokyo", 0, "JST"},
		{"--timezone=Asia/Kolkata --output=csv", 0, "+05:30"},
		{"--fleet=prod/games --period=1d --output=markdown", 0, "## prod/games: Keep 4"},
		{"--period=1d --decisions --namespace=prod --exit-code", 0, "nothing to approve"},
		{"--period=1d --scale=3x --autoscale=2:10:70", 0, "above the maximum of 10"},
		{"--memory=16G", 0, "write 16Gi"},
		{"--namespace=porod", 1, "no history of the namespace porod"},
		{"--label=team=chat", 1, "no history of a fleet labelled team=chat"},
		{"--period=1d --max-resident-cells=2x", 0, "2 nodes"},
		{"--scale=NaN", 2, "--scale: "},
		{"--max-resident-cells=0", 2, "--max-resident-cells: "},
		{"--autoscale=9:3:70", 2, "--autoscale: "},
		{"--scale=2 --exit-code", 2, "a what-if has no decisions"},
		{"--period=366d --output=html", 0, "Content-Security-Policy"},
		{"--fleet=chat --fleet=gmaes", 1, "no history of gmaes"},
		{"--data-dir=" + absent, 1, "no history has been recorded there; give the daemon's --data-dir"},
		{"--period=367d", 2, "at most 366d"},
		{"--period=7", 2, "has no unit"},
		{"--timezone=Paris", 2, "Europe/Paris"},
		{"--output=pdf", 2, "markdown"},
		{"--server=ftp://127.0.0.1", 2, "http or https"},
	} {
		result := runReview(t, append([]string{"--data-dir", dir}, strings.Fields(test.args)...)...)
		if result.Code != test.code || !strings.Contains(result.Stdout+result.Stderr, test.want) || (result.Stdout == "") == (test.code == 0) {
			t.Errorf("%s: want exit %d and %q, got %+v", test.args, test.code, test.want, result)
		}
	}
	if _, err := os.Stat(absent); err == nil {
		t.Error("a review made a folder")
	}

	daemon := startDaemon(t, dir, startNode(t, 100))
	daemon.Await(t, "/api/v1/review?period=1d&tz=Asia/Kolkata&fleet=chat", "+05:30", `"standingSize":4`)
	for path, status := range map[string]int{
		"/api/v1/review?period=367d": http.StatusBadRequest, "/review?period=1000y": http.StatusBadRequest,
		"/review?tz=Paris": http.StatusBadRequest, "/fleet?fleet=default&period=-1h": http.StatusBadRequest,
		"/api/v1/history?fleet=chat&from=2000-01-01T00:00:00Z&to=2026-01-01T00:00:00Z": http.StatusBadRequest,
		"/api/v1/review?fleet=chta": http.StatusNotFound, "/api/v1/review?fleet=chat&label=team%3Dchta": http.StatusNotFound,
		"/fleet?fleet=absent": http.StatusNotFound, "/absent": http.StatusNotFound,
	} {
		if _, err := testenv.Get(daemon.URL + path); err == nil || !strings.Contains(err.Error(), http.StatusText(status)) {
			t.Errorf("%s gives %v, want %d", path, err, status)
		}
	}
}
