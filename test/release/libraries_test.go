package release_test

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// The project is committed to these libraries, whatever they cost.
func TestTheBinaryIsBuiltOnItsNamedLibraries(t *testing.T) {
	t.Parallel()
	binary := testenv.Binary(t)
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	// The linker drops the functions that nothing reaches, and with them their names.
	program := testenv.ReadFile(t, binary)
	for module, function := range map[string]string{
		"github.com/prometheus/client_golang":   "/prometheus.(*Registry).Gather",
		"github.com/prometheus/common":          "/config.NewClientFromConfig",
		"k8s.io/client-go":                      "/rest.(*Request).Watch",
		"github.com/hashicorp/go-retryablehttp": ".(*Client).Do",
		"github.com/alecthomas/kong":            ".(*Kong).Parse",
		"log/slog":                              ".(*Logger).log",
	} {
		listed := module == "log/slog" || slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == module })
		if !listed || !strings.Contains(program, module+function) {
			t.Errorf("the binary does not link %s%s", module, function)
		}
	}
}
