package exporter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
	"github.com/celld-exporter/celld-exporter/test/testenv/fakenode"
)

func TestAScrapeNeverPolls(t *testing.T) {
	t.Parallel()
	node := fakenode.Start(t, fakenode.Holding(7))
	exporter := testenv.StartExporter(t, "--target", node.Address, "--target", "http://"+node.Address+"/state",
		"--state-poll-interval=1h", "--state-poll-timeout=1m")
	for range 5 {
		scrape := exporter.Scrape(t)
		if err := errors.Join(scrape.Want("celld_resident_cells", 7), scrape.Want("celld_current_replicas", 1)); err != nil {
			t.Errorf("a target that is listed twice counts once: %v", err)
		}
	}
	if node.Requests() != 1 {
		t.Errorf("the node was sent %d requests", node.Requests())
	}
}

func TestANodeThatFailsKeepsNoStaleValuesAndIsNoReasonToShrink(t *testing.T) {
	t.Parallel()
	a, b := fakenode.Start(t, fakenode.Holding(600)), fakenode.Start(t, fakenode.Holding(500))
	exporter := testenv.StartExporter(t, "--target", a.Address, "--target", b.Address, "--max-resident-cells=1000", "--state-poll-interval=200ms")
	exporter.AwaitScrape(t, func(s testenv.Scraped) error { return s.Want("celld_resident_cells", 1100) })

	a.Set(fakenode.Answer(`{"error":"actor_stopped"}`))
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		return errors.Join(s.Want("celld_resident_cells", 500), s.Want("celld_recommended_replicas", 2),
			s.Where("cause", "stopped").Want("celld_state_failure", 1))
	})
	b.Set(fakenode.Reset)
	exporter.AwaitScrape(t, func(s testenv.Scraped) error {
		if stale := append(s.Where("__name__", "celld_recommended_replicas"), s.Where("__name__", "celld_resident_cells")...); len(stale) > 0 {
			return fmt.Errorf("with no node answering: %v", stale)
		}
		return s.Where("reason", "no_data").Want("celld_recommendation", 1)
	})
}

func TestTheDrainHeaderShowsBeforeTheFlag(t *testing.T) {
	t.Parallel()
	answer := fakenode.Answer(`{"occupied":1,"node_load":{"draining":false}}`)
	node := fakenode.Start(t, answer)
	exporter := testenv.StartExporter(t, "--target", node.Address, "--state-poll-interval=200ms")
	exporter.AwaitScrape(t, func(s testenv.Scraped) error { return s.Want("celld_draining", 0) })
	node.Set(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		answer(w, r)
	})
	exporter.AwaitScrape(t, func(s testenv.Scraped) error { return s.Want("celld_draining", 1) })
}

func TestEveryPageHasAContentSecurityPolicy(t *testing.T) {
	t.Parallel()
	exporter := testenv.StartExporter(t, "--target", testenv.FreeAddress(t))
	for _, path := range []string{"/", "/review", "/fleet?fleet=default", "/fleet?fleet=absent", "/review?period=long"} {
		var policy string
		testenv.Eventually(t, func() error {
			resp, err := http.Get(exporter.URL + path)
			if err != nil {
				return err
			}
			policy = resp.Header.Get("Content-Security-Policy")
			return resp.Body.Close()
		})
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe-") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}

func TestTheLogHasOneRecordWithTheScalarKeysOfUnansweredAdvice(t *testing.T) {
	t.Parallel()
	node := fakenode.Start(t, fakenode.Holding(900))
	exporter := testenv.StartExporter(t, "--target", node.Address, "--autoscale=3::", "--state-poll-interval=200ms", "--log.format=json")
	exporter.Await(t, "/api/v1/recommendations", "scale_up")
	fakenode.AwaitPolls(t, 5, node)
	if code := exporter.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d", code)
	}
	previous := ""
	for line := range strings.Lines(exporter.Output()) {
		var record map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		if string(record["msg"]) != `"recommendation"` {
			continue
		}
		want := strings.Fields("action current fleet headline id level msg namespace reason recommended required since source steps summary time urgent")
		if got := slices.Sorted(maps.Keys(record)); !slices.Equal(got, want) {
			t.Errorf("got the keys %v, want %v", got, want)
		}
		advice := fmt.Sprintf("%s %s", record["reason"], record["recommended"])
		if advice == previous {
			t.Errorf("%s is logged twice in a row", advice)
		}
		previous = advice
	}
	if previous == "" {
		t.Error("no advice was logged")
	}
}

// The poll would last for an hour, so an exit that waited for it would never come.
func TestSIGTERMExitsZeroWithoutWaitingForNodesOrClients(t *testing.T) {
	t.Parallel()
	hung, dripping, address := fakenode.Start(t, fakenode.Hang), fakenode.Start(t, fakenode.Drip), testenv.FreeAddress(t)
	exporter := testenv.Start(t, testenv.Binary(t), "--target", hung.Address, "--target", dripping.Address,
		"--state-poll-interval=1h", "--state-poll-timeout=1h", "--web.listen-address", address)
	testenv.Eventually(t, func() error {
		if hung.Requests()+dripping.Requests() < 2 {
			return errors.New("the polls have not begun")
		}
		_, err := testenv.Get("http://" + address + "/-/healthy")
		return err
	})
	client, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	fmt.Fprint(client, "GET /metr")
	if code := exporter.Stop(syscall.SIGTERM); code != 0 || strings.Contains(exporter.Output(), "no_data") {
		t.Errorf("exit code %d; want 0, and no advice from the polls that were called off", code)
	}
}
