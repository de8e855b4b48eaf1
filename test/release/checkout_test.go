package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// clone returns a checkout of the last commit, with no tag and no remote.
func clone(t *testing.T) string {
	t.Helper()
	if _, err := os.Stat(inRepository(t, ".git")); err != nil {
		t.Skip("this copy of the source is not a git repository")
	}
	dir := filepath.Join(t.TempDir(), "clone")
	run(t, "", "git", "clone", "--quiet", "--depth=1", "--no-tags", "--origin=origin", "file://"+testenv.Root(t), dir)
	run(t, dir, "git", "remote", "remove", "origin")
	return dir
}

func TestGoInstallGivesABinaryThatOutlivesItsCheckout(t *testing.T) {
	testenv.Binary(t) // The dependencies are then compiled once, and not twice side by side.
	checkout, bin := clone(t), t.TempDir()
	t.Setenv("GOBIN", bin)
	run(t, checkout, "go", "install", "./cmd/celld-exporter")
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(bin, "celld-exporter")
	if got := run(t, bin, binary, "--version"); !regexp.MustCompile(`^celld-exporter, version \w`).MatchString(got) {
		t.Errorf("a build with no stamp gives no version:\n%s", got)
	}
	tryDemo(t, binary)
}

func TestOnlyACleanCheckoutOfATagIsARelease(t *testing.T) {
	t.Parallel()
	checkout, chart := clone(t), readChart(t)
	expect := func(state, version, image string) {
		t.Helper()
		plan := run(t, checkout, testenv.Tool(t, "make"), "--dry-run", "dist", "image")
		for _, want := range []string{`VERSION='` + version + `'`, `version\.Version=` + version + ` `, `'` + regexp.QuoteMeta(image) + `'`} {
			if !regexp.MustCompile(want).MatchString(plan) {
				t.Errorf("%s, nothing matches %s in:\n%s", state, want, plan)
			}
		}
	}
	development := regexp.QuoteMeta(chart.AppVersion) + `-dev\.g[0-9a-f]+`
	expect("with no tag", development, chart.image())

	run(t, checkout, "git", "update-ref", "refs/tags/v7.8.9", "HEAD")
	expect("at a tag", `7\.8\.9`, "celld-exporter:7.8.9")

	testenv.WriteFile(t, filepath.Join(checkout, "Dockerfile"), "edited")
	expect("at a tag, with an edit", development+"-modified", chart.image())
}

func TestGoreleaserAcceptsItsConfigurationWithNoTagOrRemote(t *testing.T) {
	t.Parallel()
	run(t, clone(t), testenv.Tool(t, "goreleaser"), "check", inRepository(t, ".goreleaser.yml"))
}
