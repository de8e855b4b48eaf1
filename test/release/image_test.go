package release_test

import (
	"archive/tar"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// runConfig is how an engine is told to run an image.
type runConfig struct {
	User, WorkingDir     string
	Entrypoint, Cmd, Env []string
	ExposedPorts         map[string]struct{}
}

type image struct {
	RepoTags         []string
	OS, Architecture string
	Config           runConfig
	// owners has the USER:GROUP of each file and folder, by its absolute path.
	owners map[string]string
	// root is where the layer is unpacked.
	root string
}

// openImage validates a tarball, and unpacks it.
func openImage(t *testing.T, tarball string) image {
	t.Helper()
	run(t, "", testenv.Tool(t, "crane"), "validate", "--tarball", tarball)
	member := func(name string) []byte { return []byte(run(t, "", "tar", "-xOf", tarball, name)) }
	var manifests []struct {
		Config           string
		RepoTags, Layers []string
	}
	if err := json.Unmarshal(member("manifest.json"), &manifests); err != nil || len(manifests) != 1 || len(manifests[0].Layers) != 1 {
		t.Fatalf("want one image of one layer, got %+v (%v)", manifests, err)
	}
	img := image{RepoTags: manifests[0].RepoTags, owners: map[string]string{}, root: t.TempDir()}
	if err := json.Unmarshal(member(manifests[0].Config), &img); err != nil {
		t.Fatal(err)
	}
	layer := testenv.WriteFile(t, filepath.Join(t.TempDir(), "layer.tar.gz"), string(member(manifests[0].Layers[0])))
	run(t, img.root, "tar", "-xpzf", layer)
	for files := tar.NewReader(strings.NewReader(run(t, "", "gzip", "-dc", layer))); ; {
		file, err := files.Next()
		if errors.Is(err, io.EOF) {
			return img
		} else if err != nil {
			t.Fatal(err)
		}
		img.owners[path.Join("/", file.Name)] = fmt.Sprintf("%d:%d", file.Uid, file.Gid)
	}
}

func (img image) binary() string { return filepath.Join(img.root, img.Config.Entrypoint[0]) }

// readDockerfile returns the last stage's configuration, and the owner of each path that it copies to.
func readDockerfile(t *testing.T) (config runConfig, copies map[string]string) {
	t.Helper()
	_, stage, found := strings.Cut(testenv.ReadFile(t, inRepository(t, "Dockerfile")), "\nFROM scratch\n")
	if !found {
		t.Fatal("the Dockerfile's last stage does not start from scratch")
	}
	config.ExposedPorts, copies = map[string]struct{}{}, map[string]string{}
	for line := range strings.Lines(stage) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "", "#":
		case "USER":
			config.User = rest
		case "WORKDIR":
			config.WorkingDir = rest
		case "ENV":
			config.Env = append(config.Env, rest)
		case "EXPOSE":
			config.ExposedPorts[rest] = struct{}{}
		case "ENTRYPOINT":
			if err := json.Unmarshal([]byte(rest), &config.Entrypoint); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		case "COPY":
			owner := "0:0"
			if chown := regexp.MustCompile(`--chown=(\S+)`).FindStringSubmatch(rest); chown != nil {
				owner = chown[1]
			}
			copies[rest[strings.LastIndex(rest, " ")+1:]] = owner
		default:
			t.Fatalf("this test cannot compare %s with scripts/build-image yet", instruction)
		}
	}
	return config, copies
}

func TestTheImage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the image is made of the binary for this machine")
	}
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "crane"))+":"+os.Getenv("PATH"))
	chart, tarball := readChart(t), filepath.Join(t.TempDir(), "image.tar")
	run(t, t.TempDir(), inRepository(t, "scripts/build-image"), testenv.Binary(t), chart.image(), tarball)
	img := openImage(t, tarball)

	t.Run("runs the demo", func(t *testing.T) { tryDemo(t, img.binary()) })

	t.Run("is what the chart expects", func(t *testing.T) {
		user := fmt.Sprintf("%d:%d", chart.Security.User, chart.Security.Group)
		if chart.Security.User == 0 || img.Config.User != user || img.owners["/data"] != user {
			t.Errorf("it runs as %q and /data is %q's; the chart runs it as %s", img.Config.User, img.owners["/data"], user)
		}
		if !slices.Equal(img.RepoTags, []string{chart.image()}) || img.OS != "linux" || img.Architecture != runtime.GOARCH {
			t.Errorf("it is %v for %s/%s", img.RepoTags, img.OS, img.Architecture)
		}
	})

	t.Run("listens on the port that it exposes", func(t *testing.T) {
		if _, exposed := img.Config.ExposedPorts["10810/tcp"]; !exposed || !slices.Contains(img.Config.Env, listenVariable+"=:10810") {
			t.Errorf("it exposes %v, and sets %q", img.Config.ExposedPorts, img.Config.Env)
		}
	})

	t.Run("has CA roots and time zones", func(t *testing.T) {
		read := func(file string) []byte { return []byte(testenv.ReadFile(t, filepath.Join(img.root, file))) }
		if !x509.NewCertPool().AppendCertsFromPEM(read("etc/ssl/certs/ca-certificates.crt")) {
			t.Error("the bundle holds no certificate")
		}
		if _, err := time.LoadLocationFromTZData("Europe/Paris", read("usr/share/zoneinfo/Europe/Paris")); err != nil {
			t.Error(err)
		}
	})

	t.Run("matches the Dockerfile", func(t *testing.T) {
		config, copies := readDockerfile(t)
		if diff := cmp.Diff(config, img.Config); diff != "" {
			t.Errorf("configuration (-Dockerfile +image):\n%s", diff)
		}
		files := maps.Clone(img.owners)
		for copied, owner := range copies {
			maps.DeleteFunc(files, func(file, fileOwner string) bool {
				return strings.HasPrefix(copied, file+"/") || strings.HasPrefix(file, copied+"/") && fileOwner == owner
			})
		}
		if diff := cmp.Diff(copies, files); diff != "" {
			t.Errorf("files and their owners (-Dockerfile +image):\n%s", diff)
		}
	})
}

func TestTheDockerfileHasWhatItNeedsToBuild(t *testing.T) {
	t.Parallel()
	ignore := testenv.ReadFile(t, inRepository(t, ".dockerignore"))
	packages := run(t, testenv.Root(t), "go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{slice .ImportPath (len .Module.Path)}}{{end}}", "./cmd/celld-exporter")
	for _, source := range append(strings.Fields(packages), "/go.mod", "/go.sum") {
		if top := strings.Split(source, "/")[1]; !strings.Contains(ignore, "\n!"+top+"\n") {
			t.Errorf(".dockerignore keeps %s from the builder", source)
		}
	}
	release := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(testenv.ReadFile(t, inRepository(t, "go.mod")))[1]
	if !strings.Contains(testenv.ReadFile(t, inRepository(t, "Dockerfile")), " golang:"+release+"-") {
		t.Errorf("the Dockerfile does not build with Go %s, which go.mod asks for", release)
	}
}
