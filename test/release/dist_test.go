package release_test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func distVersion(t *testing.T) string {
	t.Helper()
	version := os.Getenv("DIST_VERSION")
	if version == "" {
		t.Skip("'make test-dist' runs this, since each platform takes minutes to compile")
	}
	return version
}

// checkBuild fails unless a binary is for a platform, and needs no C library there.
func checkBuild(t *testing.T, binary, goos, goarch string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0", "-trimpath": "true"} {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("it was not built with %s=%s: %v", key, value, info.Settings)
		}
	}
}

// tryRelease runs a binary, if it is for this machine.
func tryRelease(t *testing.T, binary, goos, goarch, version string) {
	t.Helper()
	checkBuild(t, binary, goos, goarch)
	if goos != runtime.GOOS || goarch != runtime.GOARCH {
		return
	}
	if got := run(t, "", binary, "--version"); !strings.Contains(got, "version "+version+" ") {
		t.Errorf("--version does not say %s:\n%s", version, got)
	}
	tryDemo(t, binary)
}

func TestDistArchives(t *testing.T) {
	version := distVersion(t)
	sums := testenv.ReadFile(t, inRepository(t, "dist/sha256sums.txt"))
	for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"} {
		t.Run(platform, func(t *testing.T) {
			name, dir := "celld-exporter-"+version+"."+platform, t.TempDir()
			archive := inRepository(t, "dist/"+name+".tar.gz")
			if sum := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(testenv.ReadFile(t, archive))), name); !strings.Contains(sums, sum) {
				t.Errorf("sha256sums.txt lacks %s", sum)
			}
			run(t, dir, "tar", "-xzf", archive)
			for _, pattern := range []string{"alerts/*.yml", "dashboards/*.json", "deploy/systemd/*", "deploy/grafana/*/*/*", "docs/*.md", "examples/*"} {
				files, err := fs.Glob(os.DirFS(testenv.Root(t)), pattern)
				if len(files) == 0 {
					t.Fatalf("nothing matches %s (%v)", pattern, err)
				}
				for _, file := range files {
					if testenv.ReadFile(t, filepath.Join(dir, name, file)) != testenv.ReadFile(t, inRepository(t, file)) {
						t.Errorf("%s differs from the checkout's", file)
					}
				}
			}
			binary := filepath.Join(dir, name, "celld-exporter")
			committed := strings.TrimSpace(run(t, "", "git", "log", "-1", "--format=%ct"))
			if info, err := os.Stat(binary); err != nil || fmt.Sprint(info.ModTime().Unix()) != committed {
				t.Errorf("the binary does not have the commit's time, so a second build would have another checksum (%v)", err)
			}
			goos, goarch, _ := strings.Cut(platform, "-")
			tryRelease(t, binary, goos, goarch, version)
		})
	}
}

func TestDistImage(t *testing.T) {
	version := distVersion(t)
	img := openImage(t, inRepository(t, "dist/celld-exporter.tar"))
	tryRelease(t, img.binary(), img.OS, img.Architecture, version)

	for _, command := range []string{"demo", "serve"} {
		t.Run(command+" needs nothing outside the layer", func(t *testing.T) {
			if os.Geteuid() != 0 || img.OS != runtime.GOOS || img.Architecture != runtime.GOARCH {
				t.Skip("only root can chroot, and only on the image's platform")
			}
			if err := os.Chmod(img.root, 0o755); err != nil {
				t.Fatal(err)
			}
			args := []string{"--userspec=" + img.Config.User, img.root, img.Config.Entrypoint[0], command}
			if command == "serve" {
				args = append(args, "--target="+testenv.FreeAddress(t))
			}
			t.Setenv("TMPDIR", "")
			exporter := testenv.StartServer(t, testenv.Tool(t, "chroot"), args...)
			exporter.Await(t, "/metrics", "celld_state_up{")
			if code := exporter.Stop(syscall.SIGTERM); code != 0 {
				t.Errorf("it exited with %d", code)
			}
			if written, _ := os.ReadDir(filepath.Join(img.root, "data")); (len(written) > 0) != (command == "serve") {
				t.Errorf("/data holds %v; only serve keeps history there", written)
			}
		})
	}
}
