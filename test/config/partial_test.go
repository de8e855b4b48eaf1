package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

// splitFleet is six nodes at 60% of their cap, of which a.json and b.json each list three.
type splitFleet struct {
	*testing.T
	dir   string
	nodes []*fakenode.Node
}

func startSplitFleet(t *testing.T) splitFleet {
	f := splitFleet{T: t, dir: t.TempDir()}
	for range 6 {
		f.nodes = append(f.nodes, fakenode.Start(t, fakenode.Holding(600)))
	}
	f.list("a.json", f.nodes[:3])
	f.list("b.json", f.nodes[3:])
	f.write("config.yml", `fleets:
  - name: chat
    targetFiles: [a.json, b.json]
    resources: {maxResidentCells: 1000, idleEviction: true}
    autoscaling: {scaleUp: {window: 100ms, cooldown: 1ms}}
    owner: {command: "fly scale count {{.To}}"}`)
	return f
}

func (f splitFleet) write(name, text string) {
	testenv.ReplaceFile(f, filepath.Join(f.dir, name), text)
}

func (f splitFleet) list(name string, nodes []*fakenode.Node) {
	var addresses []string
	for _, node := range nodes {
		addresses = append(addresses, node.Address)
	}
	text, _ := json.Marshal([]map[string][]string{{"targets": addresses}})
	f.write(name, string(text))
}

func (f splitFleet) serve() *testenv.Server {
	return testenv.StartExporter(f, "--config.file", filepath.Join(f.dir, "config.yml"), "--data-dir", filepath.Join(f.dir, "data"),
		"--state-poll-interval=200ms")
}

// awaitList waits until a poll has had so many nodes, from a list that is or is not stale.
func (f splitFleet) awaitList(exporter *testenv.Server, nodes int, stale bool) {
	f.Helper()
	testenv.Eventually(f, func() error {
		body, err := testenv.GetJSON[api.Fleets](exporter.URL + api.FleetsPath)
		if err == nil && (len(body.Fleets) != 1 || len(body.Fleets[0].Nodes) != nodes || body.Fleets[0].Stale.IsKnown() != stale) {
			err = fmt.Errorf("the fleets are %+v", body)
		}
		return err
	})
}

func (f splitFleet) awaitAdvice(exporter *testenv.Server, wanted func(fleet.Advice) bool) (advice fleet.Advice) {
	f.Helper()
	testenv.Eventually(f, func() error {
		body, err := testenv.GetJSON[api.Recommendations](exporter.URL + api.RecommendationsPath)
		if err != nil {
			return err
		}
		if len(body.Recommendations) != 1 || !wanted(body.Recommendations[0]) {
			return fmt.Errorf("the advice is %+v", body)
		}
		advice = body.Recommendations[0]
		return nil
	})
	return advice
}

func TestANamedFileThatListsNoNodesDropsThem(t *testing.T) {
	t.Parallel()
	f := startSplitFleet(t)
	exporter := f.serve()
	f.awaitList(exporter, 6, false)
	f.write("b.json", "[]")
	f.awaitList(exporter, 3, false)
	f.awaitAdvice(exporter, func(a fleet.Advice) bool { return a.Current == 3 })
}

func TestARestartBesideABrokenFileKeepsTheSize(t *testing.T) {
	t.Parallel()
	f := startSplitFleet(t)
	exporter := f.serve()
	f.awaitList(exporter, 6, false)
	exporter.Stop(os.Interrupt)

	f.write("b.json", `[{"targets": [`)
	exporter = f.serve()
	f.awaitList(exporter, 3, true)
	for _, node := range f.nodes[:3] {
		node.Set(fakenode.Answer(`{"occupied":900,"shedding":"memory"}`))
	}
	advice := f.awaitAdvice(exporter, func(a fleet.Advice) bool { return a.Urgent })
	if advice.Current != 6 || advice.Recommended.Or(0) < 6 {
		t.Fatalf("with half of the list, the advice is %d → %v: %s", advice.Current, advice.Recommended, advice.Summary)
	}

	f.list("b.json", f.nodes[3:])
	f.awaitList(exporter, 6, false)
	review := testenv.Run(t, testenv.Binary(t), "review", "--server", exporter.URL, "--output=json")
	if !strings.Contains(review.Stdout, `"resizes": []`) {
		t.Errorf("history has a resize:\n%s%s", review.Stdout, review.Stderr)
	}
}
