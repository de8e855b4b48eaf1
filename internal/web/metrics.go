package web

import (
	"io"
	"iter"
	"log/slog"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// MetricsHandler serves the exporter's own metrics, then the fleets', in the
// text format that every scraper reads. Unlike promhttp, it never holds all the
// series at once, and scrapes that overlap share one body.
func MetricsHandler(own prometheus.Gatherer, fleets iter.Seq[*dto.MetricFamily], logger *slog.Logger) http.Handler {
	return newSharedBody(string(expfmt.NewFormat(expfmt.TypeTextPlain)), func(w io.Writer) error {
		health, err := own.Gather()
		if err != nil {
			logger.Debug("some of the exporter's own metrics are missing", "err", err)
		}
		for _, families := range []iter.Seq[*dto.MetricFamily]{slices.Values(health), fleets} {
			for family := range families {
				if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
