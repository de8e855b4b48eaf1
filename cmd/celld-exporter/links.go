package main

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web"
)

// externalFlags say where people reach the pages.
type externalFlags struct {
	URL web.ExternalURL `name:"web.external-url" placeholder:"URL" help:"Where people reach the pages, with any path prefix. Alerts and dashboards link to it."`
}

// externalInfo exports the external URL, if there is one. A standby has it too, so that alerts about the exporter can link to a runbook.
func externalInfo(external web.ExternalURL) []prometheus.Collector {
	if external.String() == "" {
		return nil
	}
	return []prometheus.Collector{prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "celld_exporter_web_info", Help: "1, with the address at which people reach the pages; absent without --web.external-url.",
		ConstLabels: prometheus.Labels{"url": external.String()},
	}, func() float64 { return 1 })}
}

// withPages gives each exported fleet the address of its page.
func withPages(exported func() []exporter.Fleet, external web.ExternalURL) func() []exporter.Fleet {
	return func() []exporter.Fleet {
		fleets := exported()
		for i := range fleets {
			f := &fleets[i]
			f.PageURL = external.FleetPage(fleet.ID{Namespace: f.Recommendation.Namespace, Name: f.Recommendation.Fleet})
		}
		return fleets
	}
}
