// Package faults_test runs the built binary through what goes wrong in an incident.
package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// startNodes starts n nodes, which take the behaviours in turn.
func startNodes(t *testing.T, n int, behaviours ...http.HandlerFunc) (nodes []*fakenode.Node) {
	for i := range n {
		nodes = append(nodes, fakenode.Start(t, behaviours[i%len(behaviours)]))
	}
	return nodes
}

// entry is a fleet's line in the configuration.
func entry(name string, nodes ...*fakenode.Node) string {
	var targets []string
	for _, node := range nodes {
		targets = append(targets, node.Address)
	}
	return fmt.Sprintf("- {name: %s, targets: [%s]}\n", name, strings.Join(targets, ", "))
}

// config is the path of a configuration file.
type config string

func newConfig(t *testing.T, entries ...string) config {
	c := config(filepath.Join(t.TempDir(), "config.yml"))
	c.write(t, entries...)
	return c
}

func (c config) flag() string { return "--config.file=" + string(c) }

func (c config) write(t *testing.T, entries ...string) {
	testenv.ReplaceFile(t, string(c), "defaults: {resources: {maxResidentCells: 1000}}\nfleets:\n"+strings.Join(entries, ""))
}

func awaitUp(t *testing.T, exporter *testenv.Server, nodes float64) {
	t.Helper()
	exporter.AwaitScrape(t, func(s testenv.Scraped) error { return s.Want("celld_state_up", nodes) })
}

// awaitNoGrowth waits until goroutines and descriptors are back at what they were, give or take a few.
// What they were must be of one node: with many, it would depend on how far a round had got.
func awaitNoGrowth(t *testing.T, exporter *testenv.Server, before testenv.Scraped) {
	t.Helper()
	exporter.AwaitScrape(t, func(now testenv.Scraped) (err error) {
		for _, name := range []string{"go_goroutines", "process_open_fds"} {
			if now.Sum(name) > before.Sum(name)+5 {
				err = errors.Join(err, fmt.Errorf("%s went from %v to %v", name, before.Sum(name), now.Sum(name)))
			}
		}
		return err
	})
}
