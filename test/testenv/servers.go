package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Server is a process that serves HTTP on loopback.
type Server struct {
	*Process
	Address, URL string
}

// StartServer starts a program that takes --web.listen-address, and waits until its /-/ready answers.
func StartServer(tb testing.TB, program string, args ...string) *Server {
	tb.Helper()
	address := FreeAddress(tb)
	s := &Server{Start(tb, program, append(args, "--web.listen-address="+address)...), address, "http://" + address}
	Eventually(tb, func() error {
		if s.Exited() {
			tb.Fatalf("%s ended before it was ready", filepath.Base(program))
		}
		_, err := Get(s.URL + "/-/ready")
		return err
	})
	return s
}

// StartExporter starts the built binary.
func StartExporter(tb testing.TB, args ...string) *Server {
	tb.Helper()
	return StartServer(tb, Binary(tb), args...)
}

// Await waits until the body at path holds every one of wants, and returns it.
func (s *Server) Await(tb testing.TB, path string, wants ...string) (body string) {
	tb.Helper()
	Eventually(tb, func() (err error) {
		body, err = Get(s.URL + path)
		for _, want := range wants {
			if err == nil && !strings.Contains(body, want) {
				err = fmt.Errorf("%s lacks %q:\n%s", path, want, body)
			}
		}
		return err
	})
	return body
}

// StartPrometheus starts a real Prometheus with the given configuration.
func StartPrometheus(tb testing.TB, config string, args ...string) *Server {
	tb.Helper()
	file := WriteFile(tb, filepath.Join(tb.TempDir(), "prometheus.yml"), config)
	return StartServer(tb, Tool(tb, "prometheus"), append(args, "--config.file="+file, "--storage.tsdb.path=data")...)
}

// Query runs an instant query on a Prometheus server.
func (s *Server) Query(tb testing.TB, query string) (model.Vector, error) {
	tb.Helper()
	client, err := api.NewClient(api.Config{Address: s.URL})
	if err != nil {
		return nil, err
	}
	value, _, _, err := v1.NewAPI(client).Query(tb.Context(), query, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	vector, ok := value.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("%s gives a %s, not a vector", query, value.Type())
	}
	return vector, nil
}

// AlertmanagerCommand allows for Debian's build, which reads its default templates
// from /usr/share. Where that package is only unpacked, the process gets a mount
// namespace of its own, in which /usr/share is the package's.
func AlertmanagerCommand(tb testing.TB) []string {
	tb.Helper()
	program, err := filepath.EvalSymlinks(Tool(tb, "alertmanager"))
	if err != nil {
		tb.Fatal(err)
	}
	has := func(share string) bool {
		_, err := os.Stat(filepath.Join(share, "prometheus", "alertmanager", "default.tmpl"))
		return err == nil
	}
	unpacked := filepath.Join(filepath.Dir(program), "..", "share")
	if has("/usr/share") || !has(unpacked) {
		return []string{program}
	}
	private := []string{Tool(tb, "unshare"), "--map-root-user", "--mount", "sh", "-c", `mount --bind "$0" /usr/share && exec "$@"`, unpacked}
	if output, err := exec.Command(private[0], append(private[1:], "true")...).CombinedOutput(); err != nil {
		stop := tb.Skipf
		if os.Getenv("REQUIRE_TOOLS") == "1" {
			stop = tb.Fatalf
		}
		stop("Alertmanager needs its templates: install the prometheus-alertmanager package, or allow user namespaces (%v: %s)", err, output)
	}
	return append(private, program)
}
