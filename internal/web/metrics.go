package web

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

// MetricsHandler serves the exporter's own metrics, then the fleets'. The two
// share no name, so they are joined without the cost of [prometheus.Gatherers].
func MetricsHandler(own, fleets prometheus.Gatherer, logger *slog.Logger) http.Handler {
	both := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := fleets.Gather()
		if err != nil {
			return nil, err
		}
		health, err := own.Gather()
		return append(health, families...), err
	})
	return promhttp.HandlerFor(both, promhttp.HandlerOpts{
		ErrorLog:      slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ErrorHandling: promhttp.ContinueOnError,
	})
}
