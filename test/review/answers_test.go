package review_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestNamesakesInTwoClustersAreKeptApartOrRefused(t *testing.T) {
	t.Parallel()
	servers := func(eu, us []string) []string {
		small := testenv.StartExporter(t, append(daemonArgs(t.TempDir(), startNode(t, 900)), eu...)...)
		large := testenv.StartExporter(t, append(daemonArgs(t.TempDir(), startNode(t, 100), startNode(t, 100)), us...)...)
		small.Await(t, "/api/v1/review", `"residentCells":900`)
		large.Await(t, "/api/v1/review", `"residentCells":200`)
		return []string{"--server", small.URL, "--server", large.URL}
	}
	unnamed := servers(nil, nil)
	testenv.Eventually(t, func() error { // The two must have polled within the same five minutes.
		if result := runReview(t, unnamed...); result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, "--cluster") {
			return fmt.Errorf("without --cluster: %+v", result)
		}
		return nil
	})

	named := servers([]string{"--cluster=eu"}, []string{"--cluster=us"})
	var got []string
	for _, f := range append(reviewOf(t, named...).Fleets, reviewOf(t, append(named, "--cluster=us")...).Fleets...) {
		got = append(got, fmt.Sprint(f.Cluster.Or(""), " ", f.Current, " ", f.Peak.ResidentCells.Or(0)))
	}
	if want := "eu 1 900, us 2 200, us 2 200"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestTheDaemonsVariablesDoNotChangeAReview(t *testing.T) {
	dir := pastDay(t, time.Now(), "chat")
	for name, value := range map[string]string{"MEMORY": "8Gi", "MAX_RESIDENT_CELLS": "5", "AUTOSCALE": "2:3:50", "NAMESPACE": "other", "CLUSTER": "eu"} {
		t.Setenv("CELLD_EXPORTER_"+name, value)
	}
	if r := reviewOf(t, "--data-dir", dir); r.WhatIf != nil || len(r.Fleets) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestTheDaemonExportsTheStandingSize(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := historytest.Open(t, dir)
	f := historytest.New(store, "default", time.Now().Add(-7*day), 2, 1000)
	f.Spec.ID.Namespace, f.Spec.Settings.PollInterval = "", 5*time.Minute
	f.Run(day)
	f.Cells = 1900
	f.Run(time.Hour)
	f.Cells = 1000
	f.Run(6*day - time.Hour)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	daemon := startDaemon(t, dir, startNode(t, 500), startNode(t, 500))
	daemon.Await(t, "/metrics", `celld_standing_replicas{namespace="",workerapp="default"} 3`)
	daemon.Await(t, "/api/v1/recommendations", `"standingSize":3`)

	fresh := startDaemon(t, t.TempDir(), startNode(t, 500))
	if metrics := fresh.Await(t, "/metrics", "celld_current_replicas{"); strings.Contains(metrics, "celld_standing_replicas{") {
		t.Error("a fleet with no history has a standing size")
	}
}

func TestThePageAnswersAWhatIfAndNamesAFleetThatItLacks(t *testing.T) {
	t.Parallel()
	daemon := sheddingDaemon(t)
	daemon.Await(t, "/review", `name="scale"`)
	daemon.Await(t, "/review?scale=3&memory=&max-resident-cells=&autoscale=1:4:70", "This is a what-if", "above the maximum of 4", `value="1:4:70"`)
	daemon.Await(t, "/api/v1/review?scale=3", `"headline":"At least 5 nodes"`, `"apply":null`)
	for path, want := range map[string]string{
		"/review?fleet=typo": "404 There is no history of typo", "/review?memory=16": "400 has no unit", "/api/v1/review?scale=1,5": "400 1.5",
	} {
		response, err := http.Get(daemon.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		var body strings.Builder
		err = response.Write(&body)
		response.Body.Close()
		if code, words, _ := strings.Cut(want, " "); err != nil || !strings.HasPrefix(response.Status, code) || !strings.Contains(body.String(), words) {
			t.Errorf("%s: want %s, got %s (%v)", path, want, response.Status, err)
		}
	}
}

func TestAFleetThatLeftTheConfigurationGetsNoCommand(t *testing.T) {
	t.Parallel()
	dir, n := t.TempDir(), startNode(t, 990)
	n.shedding.Store(true)
	before := startDaemon(t, dir, n)
	before.Await(t, "/api/v1/review", `"decision":"grow"`)
	before.Stop(os.Interrupt)

	after := testenv.StartExporter(t, append(daemonArgs(dir, startNode(t, 100)), "--fleet=other")...)
	after.Await(t, "/api/v1/review?fleet=default", `"decision":"unknown"`, "no longer watched", `"urgent":false,"headline"`, `"steps":[]`)
}
