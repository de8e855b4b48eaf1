package monitoring

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// needsHistoryOrCluster reports whether a query has no data from a new exporter outside Kubernetes.
func needsHistoryOrCluster(q target) bool {
	return strings.Contains(q.Expr, "celld_forecast_") || strings.Contains(q.Expr, "celld_standing_") || strings.Contains(q.Expr, "celld_exporter_kubernetes_")
}

// failingCluster watches an API server that answers every request with an error.
func failingCluster(t *testing.T) *kube.Cluster {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
	}))
	t.Cleanup(server.Close)
	client, err := kube.NewClient(testenv.WriteFile(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(
		"current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]\n", server.URL)))
	if err != nil {
		t.Fatal(err)
	}
	cluster := kube.NewCluster(client, kube.Options{Views: func() []fleet.View { return nil }, Logger: slog.New(slog.DiscardHandler)})
	var running sync.WaitGroup
	running.Go(func() { cluster.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return cluster
}

func TestPanelsThatNeedHistoryOrKubernetesHaveDataWithThem(t *testing.T) {
	t.Parallel()
	planned := exporter.Fleet{
		StandingSize:   poller.Known(4),
		Observation:    recommend.Observation{Plan: &recommend.Plan{Expected: poller.Known(2.5), Ceiling: poller.Known(2.9)}},
		Recommendation: recommend.Recommendation{Namespace: "prod", Fleet: "chat"},
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(exporter.NewCollector(func() []exporter.Fleet { return []exporter.Fleet{planned} }), failingCluster(t))
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(server.Close)
	g := newGrafana(t, testenv.StartPrometheus(t, fmt.Sprintf(
		"scrape_configs: [{job_name: celld-exporter, scrape_interval: %s, static_configs: [{targets: [%q]}]}]", tick, server.Listener.Addr())))
	for _, d := range shippedDashboards(t) {
		for _, p := range d.Panels {
			for _, q := range p.Targets {
				if needsHistoryOrCluster(q) {
					g.awaitSeries(choice{"celld-exporter", "prod", "chat"}, q)
				}
			}
		}
	}
}
