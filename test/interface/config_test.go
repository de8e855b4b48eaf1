// Package interface_test compares what users build on with its record in api/.
// The commands and flags are compared in cmd/celld-exporter.
package interface_test

import (
	"path/filepath"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestPromisedConfigKeys(t *testing.T) {
	var lines []string
	for _, key := range config.Keys() {
		lines = append(lines, "fleets[]."+key)
	}
	for section, text := range map[string]string{"defaults": "defaults: {websockets: true}", "fleets": "fleets: [{name: chat}]"} {
		file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), text)
		if _, err := config.Load(config.Flags{ConfigFile: file}); err == nil {
			lines = append(lines, section)
		}
	}
	testenv.Promise(t, "config", lines)
}
