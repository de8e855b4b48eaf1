package monitoring

import (
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/celld-exporter/celld-exporter/exporter"
	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// catalogue is the labels of each metric that Prometheus can have from the exporter.
type catalogue map[string][]string

// matches returns the first group of each match.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// exported reads a running exporter's metrics, and adds those that only some fleets or Kubernetes give.
func exported(t *testing.T) catalogue {
	c := catalogue{"up": nil, "ALERTS": {"alertname", "alertstate", "severity", "namespace", "workerapp"}}
	fleet := simulate(t, 1, 10)
	fleet.SetFault(0, sim.Fault{Dead: true})
	fleet.demand(10)
	body := testenv.StartExporter(t, "--target="+fleet.addresses[0], "--state-poll-interval=1s", "--web.external-url=https://celld.example").Await(t, "/metrics", "celld_exporter_poll_failures_total{")
	for _, series := range regexp.MustCompile(`(?m)^(\w+)(.*)`).FindAllStringSubmatch(body, -1) {
		c[series[1]] = matches(`[{,](\w+)="`, series[2])
	}
	maps.Copy(c, exporter.Metrics())
	descs := make(chan *prometheus.Desc, 1000)
	failingCluster(t).Describe(descs)
	close(descs)
	for desc := range descs {
		c[matches(`fqName: "(\w+)"`, desc.String())[0]] = strings.Split(matches(`variableLabels: \{(.*)\}\}`, desc.String())[0], ",")
	}
	return c
}

// scrapeLabels are those that a scrape may add, and that the rules drop.
const scrapeLabels = "job, instance, container, endpoint, node, service, prometheus_replica"

const selector = `(\w+)\{((?:[^}"\x60]|"[^"]*"|\x60[^\x60]*\x60)*)\}` // \x60 is a backtick.

// faults lists what is wrong with the names in a query, and with the labels that are read from its result.
func (c catalogue) faults(query string, read ...string) (faults []string) {
	query = strings.ReplaceAll(query, scrapeLabels+", pod", "job")
	query = strings.ReplaceAll(query, scrapeLabels, "job")
	available := slices.Concat([]string{"job", "instance", "cluster"},
		matches(`, "(\w+)", "[^"]*", "\w+"`, query), // What label_join and label_replace make.
		matches(`\("(\w+)", `, query))               // What count_values makes.
	for _, series := range regexp.MustCompile(selector).FindAllStringSubmatch(query, -1) {
		metric, matchers := series[1], series[2]
		labels, ok := c[metric]
		if !ok {
			faults = append(faults, "no metric "+metric)
		}
		// The rules drop the job from their alerts.
		if metric != "ALERTS" && !strings.HasPrefix(matchers, `job="celld-exporter"`) && !strings.HasPrefix(matchers, `job="$job"`) {
			faults = append(faults, "no job on "+metric)
		}
		for _, label := range matches(`, (\w+)[=!]`, matchers) {
			if label != "cluster" && !slices.Contains(labels, label) {
				faults = append(faults, "no label "+label+" on "+metric)
			}
		}
		available = append(available, labels...)
	}
	rest := regexp.MustCompile(selector).ReplaceAllString(query, "")
	for _, metric := range matches(`\b((?:celld|process|go)_\w+|up)\b`, rest) {
		faults = append(faults, "no job on "+metric)
	}
	lists := matches(`\b(?:by|without|on|ignoring|group_left|group_right) \(([^)]*)\)`, rest)
	for _, label := range append(matches(`(\w+)`, strings.Join(lists, " ")), read...) {
		if !slices.Contains(available, label) {
			faults = append(faults, "no label "+label)
		}
	}
	return faults
}

// lookups runs a rule's annotations, and returns each query that they make, with the labels that they read from its result.
func lookups(t *testing.T, r rule) map[string][]string {
	read := map[string][]string{}
	// A query's one sample is the query itself.
	functions := template.FuncMap{
		"query":       func(query string) []string { read[query] = nil; return []string{query} },
		"first":       func(samples []string) string { return samples[0] },
		"sortByLabel": func(_ string, samples []string) []string { return samples },
		"label":       func(name, query string) string { read[query] = append(read[query], name); return "" },
		"value":       func(string) float64 { return 1 },
	}
	for name, text := range r.Annotations {
		annotation, err := template.New(name).Funcs(functions).Option("missingkey=zero").Parse("{{ $labels := . }}{{ $value := 1.0 }}" + text)
		if err == nil {
			err = annotation.Execute(io.Discard, map[string]string{})
		}
		if err != nil {
			t.Errorf("%s: %v", r.Alert, err)
		}
	}
	return read
}

func TestRulesAndPanelsNameOnlyWhatIsExported(t *testing.T) {
	t.Parallel()
	c := exported(t)
	check := func(where, query string, read ...string) {
		for _, fault := range c.faults(query, read...) {
			t.Errorf("%s: %s", where, fault)
		}
	}
	for _, r := range shippedRules(t) {
		text := strings.Join(slices.Collect(maps.Values(r.Annotations)), "\n")
		check(r.Alert, r.Expr, matches(`\$labels\.(\w+)`, text)...)
		for query, read := range lookups(t, r) {
			check(r.Alert+"'s text", query, read...)
		}
	}
	const placeholder = `\{\{(\w+)\}\}`
	for uid, d := range shippedDashboards(t) {
		for _, v := range d.Templating.List {
			if series, label, ok := labelValues(v.Query); ok && v.Name != "job" {
				check(uid+" $"+v.Name, series, label)
			}
		}
		for _, a := range d.Annotations.List {
			check(uid+" "+a.Name, a.Expr, matches(placeholder, a.TitleFormat+a.TextFormat)...)
		}
		for _, p := range d.Panels {
			for _, target := range p.Targets {
				check(uid+" "+p.Title, target.Expr, matches(placeholder, target.LegendFormat)...)
			}
		}
	}
}

func TestWrongNamesAreFound(t *testing.T) {
	c := catalogue{"celld_shedding": {"workerapp", "pod"}}
	for query, want := range map[string]string{
		`max by (workerapp) (celld_shedding{job="$job", pod=~"a{2}"})`: "",
		`celld_shed{job="$job"}`:                      "no metric celld_shed",
		`celld_shedding{job="$job", fleet="chat"}`:    "no label fleet on celld_shedding",
		`max by (node) (celld_shedding{job="$job"})`:  "no label node",
		`celld_shedding{pod="chat-0"}`:                "no job on celld_shedding",
		`celld_shedding{job="$job"} + celld_shedding`: "no job on celld_shedding",
	} {
		if got := strings.Join(c.faults(query), "; "); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
