package interface_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// Users' routes and silences match an alert's name and severity.
func TestPromisedAlerts(t *testing.T) {
	var lines []string
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "alerts", "*.yml"))
	for _, path := range paths {
		var file struct {
			Groups []struct {
				Rules []struct {
					Alert  string
					Labels struct{ Severity string }
				}
			}
		}
		if err := yaml.Unmarshal([]byte(testenv.ReadFile(t, path)), &file); err != nil {
			t.Fatal(err)
		}
		for _, group := range file.Groups {
			for _, rule := range group.Rules {
				lines = append(lines, rule.Alert+" "+rule.Labels.Severity)
			}
		}
	}
	testenv.Promise(t, "alerts", lines)
}

// The chart's schema refuses any value that it does not list.
func TestPromisedChartValues(t *testing.T) {
	var root valuesSchema
	if err := json.Unmarshal([]byte(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "deploy/helm/celld-exporter/values.schema.json"))), &root); err != nil {
		t.Fatal(err)
	}
	testenv.Promise(t, "values", root.paths(""))
}

type valuesSchema struct{ Properties map[string]valuesSchema }

func (s valuesSchema) paths(prefix string) (paths []string) {
	for name, child := range s.Properties {
		paths = append(append(paths, prefix+name), child.paths(prefix+name+".")...)
	}
	return paths
}
