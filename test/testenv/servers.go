package testenv

import (
	"fmt"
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
