package testenv

import (
	"fmt"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Families parses metrics in the text format, and returns them by name.
func Families(tb testing.TB, text string) map[string]*dto.MetricFamily {
	tb.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		tb.Fatal(err)
	}
	return families
}

// Scraped is the samples of one scrape.
type Scraped model.Vector

// Scrape returns the server's metrics, and fails if they do not parse or a series is repeated.
func (s *Server) Scrape(tb testing.TB) Scraped {
	tb.Helper()
	body, err := Get(s.URL + "/metrics")
	if err != nil {
		tb.Fatal(err)
	}
	var all Scraped
	seen := map[model.Fingerprint]bool{}
	for _, family := range Families(tb, body) {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			tb.Fatal(err)
		}
		for _, sample := range samples {
			if seen[sample.Metric.Fingerprint()] {
				tb.Fatalf("%s is exported twice", sample.Metric)
			}
			seen[sample.Metric.Fingerprint()] = true
		}
		all = append(all, samples...)
	}
	return all
}

// AwaitScrape scrapes until check passes.
func (s *Server) AwaitScrape(tb testing.TB, check func(Scraped) error) {
	tb.Helper()
	Eventually(tb, func() error { return check(s.Scrape(tb)) })
}

// Where returns the samples that have a label with that value.
func (s Scraped) Where(label model.LabelName, value string) (matching Scraped) {
	for _, sample := range s {
		if string(sample.Metric[label]) == value {
			matching = append(matching, sample)
		}
	}
	return matching
}

// Sum adds up the series of one metric.
func (s Scraped) Sum(name string) (sum float64) {
	for _, sample := range s.Where(model.MetricNameLabel, name) {
		sum += float64(sample.Value)
	}
	return sum
}

// Want returns an error unless a metric is present, and its series add up to want.
func (s Scraped) Want(name string, want float64) error {
	if series := s.Where(model.MetricNameLabel, name); len(series) == 0 || s.Sum(name) != want {
		return fmt.Errorf("%s is %v in %d series; want %v", name, s.Sum(name), len(series), want)
	}
	return nil
}
