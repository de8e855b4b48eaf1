package monitoring

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// namesake is a fleet that both clusters have. A link that does not escape it leads elsewhere.
const namesake = "chat #1 & co"

// site is one cluster: a fleet, and an exporter behind a proxy.
type site struct {
	name string
	// url is where people reach the exporter.
	url      string
	fleet    simulated
	exporter *testenv.Server
}

// startSite serves an exporter under the path /celld/NAME, which the proxy strips or keeps.
func startSite(t *testing.T, name string, nodes int, labels string, strip bool) site {
	t.Helper()
	proxy, prefix := httptest.NewUnstartedServer(nil), "/celld/"+name
	s := site{name: name, url: "http://" + proxy.Listener.Addr().String() + prefix, fleet: simulate(t, nodes, 20*float64(nodes))}
	config := fmt.Sprintf("defaults:\n%s  labels: %s\n  owner: {command: 'resize-%s {{.To}}'}\nfleets:\n%s", edit(t, limits, "}", ", idleEviction: true}"), labels, name, s.fleet.entry("prod", namesake))
	s.exporter = testenv.StartExporter(t, "--state-poll-interval="+tick, "--web.external-url="+s.url,
		"--config.file="+testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), config))
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.exporter.Address})
	if strip {
		proxy.Config.Handler = http.StripPrefix(prefix, proxy.Config.Handler)
	}
	proxy.Start()
	t.Cleanup(proxy.Close)
	return s
}

// watchSites starts one Prometheus for all the sites. alertmanager may be empty.
func watchSites(t *testing.T, sites []site, rules, alertmanager string) *testenv.Server {
	t.Helper()
	var targets []string
	for _, s := range sites {
		targets = append(targets, fmt.Sprintf("- {targets: [%q], labels: {cluster: %s}}", s.exporter.Address, s.name))
	}
	return testenv.StartPrometheus(t, edit(t, readShipped(t, "deploy/prometheus/prometheus.yml"),
		"_interval: 15s", "_interval: "+tick,
		"/etc/prometheus/alerts/*.yml", testenv.WriteFile(t, filepath.Join(t.TempDir(), "rules.yml"), rules),
		`"alertmanager:9093"`, alertmanager,
		`- targets: ["celld-exporter:10810"]`, strings.Join(targets, "\n      ")))
}

// browser opens a link. It gives the text of what the link's anchor names, or else of the whole page.
type browser func(link string) (string, error)

func startBrowser(t *testing.T) browser {
	t.Helper()
	ctx, expire := context.WithTimeout(context.Background(), 15*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.NoSandbox, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); quit(); expire() })
	return func(link string) (string, error) {
		if _, err := testenv.Get(link); err != nil {
			return "", err
		}
		if _, err := chromedp.Run(ctx, chromedp.Navigate(link)); err != nil {
			return "", err
		}
		return chromedp.Run(ctx, chromedp.Evaluate[string](`document.querySelector(location.hash ? ":target" : "main")?.innerText ?? ""`))
	}
}

// opens waits until a link shows some text.
func (b browser) opens(t *testing.T, link, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		text, err := b(link)
		if err == nil && !strings.Contains(text, want) {
			err = fmt.Errorf("%s lacks %q:\n%s", link, want, text)
		}
		return err
	})
}

func TestFromAPageToTheCommandInTwoClusters(t *testing.T) {
	t.Parallel()
	sites := []site{startSite(t, "east", 3, "{team: games, tier: gold}", false), startSite(t, "west", 2, "{}", true)}
	b := startBrowser(t)
	t.Run("each cluster's page leads to its own command", func(t *testing.T) { followPages(t, sites, b) })
	t.Run("every link in every alert opens", func(t *testing.T) { followEveryLink(t, sites, b) })
}

func followPages(t *testing.T, sites []site, b browser) {
	alertmanager, inbox := startAlertmanager(t,
		"  routes:\n", "  routes:\n    - {receiver: games, matchers: ['team=games', 'tier=gold'], continue: true}\n",
		"\nreceivers:\n", "\nreceivers:\n  - {name: games, webhook_configs: [{url: 'INBOX/games'}]}\n")
	prometheus := watchSites(t, sites, pagingAtOnce(t), alertmanager.Address)
	prometheus.Await(t, "/api/v1/alertmanagers", alertmanager.Address)
	sites[0].fleet.demand(170)
	sites[1].fleet.demand(115)

	for _, s := range sites {
		title := fmt.Sprintf("[FIRING] prod/%s is shedding cells (%s)", namesake, s.name)
		text := inbox.await(t, "/pagerduty", func(n notification) bool { return n.Payload.Summary == title }).Payload.Details.Firing
		t.Logf("%s\n%s", title, text)
		nodes, links := matches(`(127\.0\.0\.\d+:\d+)[,.]`, text), matches(`(?m)^(?:What to do|Runbook): (\S+)$`, text)
		if len(nodes) == 0 || len(links) != 2 || !strings.Contains(strings.Join(s.fleet.addresses, " "), nodes[0]) {
			t.Fatalf("the page lacks its own nodes, or its links:\n%s", text)
		}
		// The advice is final once every node has been seen to shed.
		size := len(s.fleet.addresses)
		awaitValue(t, prometheus, fmt.Sprintf(`celld_shedding_nodes{cluster=%q}`, s.name), float64(size))
		advised, err := prometheus.Query(t, fmt.Sprintf(`celld_recommended_replicas{cluster=%q} > %d`, s.name, size))
		if err != nil || len(advised) != 1 {
			t.Fatalf("%s is not advised to grow: %v", s.name, err)
		}
		b.opens(t, links[0], fmt.Sprintf("resize-%s %s", s.name, advised[0].Value))
		b.opens(t, links[1], "CelldShedding")
	}

	inbox.await(t, "/games", func(notification) bool { return true })
	for _, n := range inbox.at("/games") {
		if len(n.Alerts) != 1 || n.Alerts[0].Labels["cluster"] != "east" {
			t.Errorf("the team of east's fleet got %+v", n.Alerts)
		}
	}
}

func followEveryLink(t *testing.T, sites []site, b browser) {
	// Each rule keeps its annotations, and fires at once for the fleet of each cluster.
	rules := shippedRules(t)
	for i := range rules {
		rules[i].Expr, rules[i].For = `label_replace(max by (cluster, namespace, workerapp) (celld_page_info), "code", "hot_node", "", "")`, "0s"
	}
	group, err := yaml.Marshal(map[string][]rule{"rules": rules})
	if err != nil {
		t.Fatal(err)
	}
	prometheus := watchSites(t, sites, "groups:\n- name: all\n  "+strings.ReplaceAll(string(group), "\n", "\n  "), "")
	awaitValue(t, prometheus, `count(ALERTS)`, float64(len(rules)*len(sites)))
	firing, err := testenv.GetJSON[struct{ Data struct{ Alerts []alert } }](prometheus.URL + "/api/v1/alerts")
	if err != nil {
		t.Fatal(err)
	}
	home, links := map[string]string{"east": sites[0].url, "west": sites[1].url}, map[string]string{}
	for _, a := range firing.Data.Alerts {
		for annotation, want := range map[string]string{"page_url": namesake, "finding_url": "hot_node", "runbook_url": a.Labels["alertname"]} {
			if link, ok := a.Annotations[annotation]; ok && !strings.HasPrefix(link, home[a.Labels["cluster"]]+"/") {
				t.Errorf("%v has the %s %q", a.Labels, annotation, link)
			} else if ok {
				links[link] = want
			}
		}
	}
	// In order, the browser loads each page once, and then moves between its anchors.
	for _, link := range slices.Sorted(maps.Keys(links)) {
		b.opens(t, link, links[link])
	}
	// All alerts but one have a runbook. Besides, there are the fleet's page, the list of fleets and the finding.
	if want := (len(rules) - 1 + 3) * len(sites); len(links) != want {
		t.Errorf("%d links were opened, want %d", len(links), want)
	}
}
