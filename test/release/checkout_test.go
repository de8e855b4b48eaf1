package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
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

// makeIn runs the repository's make targets in a checkout, with the tools that are installed here.
func makeIn(t *testing.T, checkout string, args ...string) testenv.Result {
	t.Helper()
	path := "PATH=" + filepath.Dir(testenv.Tool(t, "crane")) + ":" + os.Getenv("PATH")
	return testenv.Run(t, "env", append([]string{path, testenv.Tool(t, "make"), "--directory", checkout, "--old-file=tools"}, args...)...)
}

// The product takes minutes to compile for each platform, so a program that does nothing
// stands in for it, for this machine's alone. "make test-dist" tries the real ones.
func TestATagIsBuiltAndPublishedToARegistry(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the image is made of a binary for this machine")
	}
	checkout, crane, helm := clone(t), testenv.Tool(t, "crane"), testenv.Tool(t, "helm")
	run(t, checkout, "git", "rm", "--quiet", "-r", "cmd")
	testenv.WriteFile(t, filepath.Join(checkout, "cmd/celld-exporter/main.go"), "package main\n\nfunc main() {}\n")
	config := filepath.Join(checkout, ".goreleaser.yml")
	testenv.WriteFile(t, config, strings.NewReplacer("[linux, darwin]", "[linux]", "[amd64, arm64]", "["+runtime.GOARCH+"]").Replace(testenv.ReadFile(t, config)))
	run(t, checkout, "git", "add", "--all")
	run(t, checkout, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Stand in")

	registry := testenv.FreeAddress(t)
	testenv.Start(t, crane, "registry", "serve", "--address="+registry)
	testenv.Eventually(t, func() error {
		_, err := testenv.Get("http://" + registry + "/v2/")
		return err
	})
	repository := registry + "/owner/celld-exporter"
	settings := []string{"REPOSITORY=" + repository, "RELEASE_ARCHES=" + runtime.GOARCH, "IMAGE_FILE=dist/image-" + runtime.GOARCH + ".tar", "HELM_PUSH_FLAGS=--plain-http"}
	if result := makeIn(t, checkout, append(settings, "publish")...); result.Code == 0 || !strings.Contains(result.Stderr, "checkout of a tag") {
		t.Errorf("a commit with no tag must be refused: %+v", result)
	}

	run(t, checkout, "git", "update-ref", "refs/tags/v7.8.9", "HEAD")
	// dist comes after the image and the chart, and must leave them.
	if result := makeIn(t, checkout, append(settings, "image", "chart", "dist", "publish")...); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	if got, want := run(t, filepath.Join(checkout, "dist"), "sha256sum", "--check", "sha256sums.txt"), "celld-exporter-7.8.9.linux-"+runtime.GOARCH+".tar.gz: OK\n"; got != want {
		t.Errorf("the checksums give %q, want %q", got, want)
	}
	objects := run(t, "", helm, "template", "oci://"+repository+"/charts/celld-exporter", "--version=7.8.9", "--plain-http")
	if want := `image: "` + repository + `:7.8.9"`; !strings.Contains(objects, want) {
		t.Errorf("the published chart lacks %s", want)
	}
	if index := run(t, "", crane, "manifest", repository+":7.8.9"); !strings.Contains(index, `"architecture":"`+runtime.GOARCH+`"`) {
		t.Errorf("the tag is not an index of platforms: %s", index)
	}
	run(t, "", crane, "validate", "--remote", repository+":7.8.9")
}
