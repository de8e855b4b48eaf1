package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

type document = dashboard.Dashboard //nolint:staticcheck // The dashboards are in the classic schema.

// TestMain tells the SDK about the plugins in use. It decodes any other leniently.
func TestMain(m *testing.M) {
	runtime := cog.NewRuntime()
	runtime.RegisterDataqueryVariant(prometheus.VariantConfig())
	runtime.RegisterPanelcfgVariant(stat.VariantConfig())
	runtime.RegisterPanelcfgVariant(statetimeline.VariantConfig())
	runtime.RegisterPanelcfgVariant(table.VariantConfig())
	runtime.RegisterPanelcfgVariant(timeseries.VariantConfig())
	m.Run()
}

func shipped(t *testing.T, b board) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", b.file()))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// decodeStrictly decodes twice: the SDK's strict decoder reports success as an
// empty list of errors, and drops the panels that gave it one.
func decodeStrictly(data []byte) (d document, err error) {
	err = new(document).UnmarshalJSONStrict(data)
	if list, ok := errors.AsType[cog.BuildErrors](err); err == nil || ok && len(list) == 0 {
		err = json.Unmarshal(data, &d)
	}
	return d, err
}

func eachShipped(t *testing.T, check func(*testing.T, document)) {
	for _, b := range boards() {
		t.Run(b.uid, func(t *testing.T) {
			d, err := decodeStrictly(shipped(t, b))
			if err != nil {
				t.Fatal(err)
			}
			check(t, d)
		})
	}
}

func TestShippedFilesAreWhatTheGeneratorWrites(t *testing.T) {
	strays, _ := filepath.Glob("../*.json")
	for _, b := range boards() {
		strays = slices.DeleteFunc(strays, func(path string) bool { return filepath.Base(path) == b.file() })
		if data, err := b.encode(); err != nil {
			t.Error(err)
		} else if !bytes.Equal(data, shipped(t, b)) {
			t.Errorf("%s is stale; run 'make dashboards'", b.file())
		}
	}
	if len(strays) > 0 {
		t.Errorf("nothing generates %v", strays)
	}
}

func TestStrictDecodingRefusesMisspeltFields(t *testing.T) {
	for _, field := range []string{"refresh", "gridPos", "legendFormat", "spanNulls", "mergeValues", "sortBy", "allValue"} {
		misspelt := bytes.Replace(shipped(t, oneFleet()), []byte(`"`+field+`":`), []byte(`"`+field+`x":`), 1)
		if _, err := decodeStrictly(misspelt); err == nil {
			t.Errorf("%sx was accepted", field)
		}
	}
}

func TestPanelsFitTheGridAndDoNotOverlap(t *testing.T) {
	eachShipped(t, func(t *testing.T, d document) {
		var taken []image.Rectangle
		for _, p := range d.Panels {
			var at *dashboard.GridPos
			if p.Panel != nil {
				at = p.Panel.GridPos
			} else {
				at = p.RowPanel.GridPos
			}
			box := image.Rect(int(at.X), int(at.Y), int(at.X+at.W), int(at.Y+at.H))
			if box.Empty() || box.Max.X > gridWidth || slices.ContainsFunc(taken, box.Overlaps) {
				t.Errorf("the panel at %v is empty, off the grid or on top of one of %v", box, taken)
			}
			taken = append(taken, box)
		}
	})
}

func TestPanelsExplainThemselvesAndShowGaps(t *testing.T) {
	eachShipped(t, func(t *testing.T, d document) {
		for _, p := range d.Panels {
			if p.Panel == nil {
				continue
			}
			title, defaults := *p.Panel.Title, p.Panel.FieldConfig.Defaults
			if *p.Panel.Description == "" || *p.Panel.Datasource.Uid != "${datasource}" || *defaults.NoValue != noData {
				t.Errorf("%s lacks a description, the data source variable or a word for missing data", title)
			}
			switch p.Panel.Type {
			case "timeseries":
				if *defaults.Unit == "" || *defaults.Custom.(*timeseries.FieldConfig).SpanNulls.Bool {
					t.Errorf("%s has no unit, or draws across gaps", title)
				}
			case "stat":
				if *defaults.Unit == "" || !*p.Panel.Targets[0].(*prometheus.Dataquery).Instant {
					t.Errorf("%s has no unit, or can show an old value", title)
				}
			case "state-timeline":
				if len(defaults.Mappings) == 0 {
					t.Errorf("%s has no words for its states", title)
				}
			}
		}
	})
}

func TestEachDashboardHasTheVariablesAndLinksToTheOthers(t *testing.T) {
	target := regexp.MustCompile(`^/d/([^?]+)\?`)
	eachShipped(t, func(t *testing.T, d document) {
		var variables []string
		for _, v := range d.Templating.List {
			variables = append(variables, v.Name)
		}
		if want := []string{"datasource", "job", "cluster", "namespace", "fleet"}; !slices.Equal(variables, want) {
			t.Errorf("the variables are %v, want %v", variables, want)
		}
		uids := []string{*d.Uid}
		for _, l := range d.Links {
			uids = append(uids, target.FindStringSubmatch(*l.Url)[1])
		}
		slices.Sort(uids)
		if want := []string{"celld-exporter", "celld-fleet", "celld-fleets", "celld-week"}; !slices.Equal(uids, want) {
			t.Errorf("its UID and those that it links to are %v, want %v", uids, want)
		}
	})
}

// Grafana gives a column 150 px unless told otherwise, and scrolls what does not fit out of sight.
func TestColumnsFitALaptop(t *testing.T) {
	const screen, panelPadding, defaultWidth = 1400, 36, 150
	eachShipped(t, func(t *testing.T, d document) {
		for _, p := range d.Panels {
			if p.Panel == nil || p.Panel.Type != "table" {
				continue
			}
			widths := map[string]float64{}
			for _, title := range p.Panel.Transformations[1].Options.(map[string]any)["renameByName"].(map[string]any) {
				widths[title.(string)] = defaultWidth
			}
			for _, override := range p.Panel.FieldConfig.Overrides {
				for _, property := range override.Properties {
					if property.Id == "custom.width" || property.Id == "custom.minWidth" {
						widths[override.Matcher.Options.(string)] = property.Value.(float64)
					}
				}
			}
			var total int
			for title, width := range widths {
				if total += int(width); int(width) < headingWidth(title) {
					t.Errorf("%s: %v px cuts off the heading %q", *p.Panel.Title, width, title)
				}
			}
			if room := screen*int(p.Panel.GridPos.W)/gridWidth - panelPadding; total > room {
				t.Errorf("%s needs %d px, and has %d", *p.Panel.Title, total, room)
			}
		}
	})
}

func TestNamesakesHaveLegendsOfTheirOwn(t *testing.T) {
	grouping := regexp.MustCompile(`^[^a-z]*(?:max|min|group|sum) by \((cluster, (?:namespace|instance))`)
	eachShipped(t, func(t *testing.T, d document) {
		for _, p := range d.Panels {
			if p.Panel == nil {
				continue
			}
			for _, target := range p.Panel.Targets {
				q := target.(*prometheus.Dataquery)
				if labels := grouping.FindStringSubmatch(q.Expr); labels != nil && q.LegendFormat != nil {
					if want := "{{" + strings.ReplaceAll(labels[1], ", ", "}} {{") + "}}"; !strings.Contains(*q.LegendFormat, want) {
						t.Errorf("%s: the legend %q lacks %s", *p.Panel.Title, *q.LegendFormat, want)
					}
				}
			}
		}
	})
}
