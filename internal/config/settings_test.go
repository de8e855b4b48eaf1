package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// samples has a value of each kind, none of them a default. A row is tried with the first that it accepts.
var samples = []string{"37", "37Gi", "37m", "true", "planned", "Europe/Berlin", "[single_node]", "[{days: Mon, nodes: 3}]", "{command: 'resize {{.To}}'}"}

// loadSample loads a file that sets one key and no other.
func loadSample(t *testing.T, key string) Layers {
	t.Helper()
	for _, sample := range samples {
		text := "defaults: {" + strings.ReplaceAll(key, ".", ": {") + ": " + sample + strings.Repeat("}", strings.Count(key, ".")+1)
		if c, err := load(Flags{ConfigFile: "config.yml"}, text); err == nil {
			return c.defaults
		}
	}
	t.Fatalf("%s accepts none of the samples; add one", key)
	return nil
}

// leaves says of each field, in nested structs too, whether it is set.
func leaves(path string, v reflect.Value) map[string]bool {
	if v.Kind() != reflect.Struct || !v.Type().Field(0).IsExported() || path == "spec.Owner" {
		return map[string]bool{path: !v.IsZero()}
	}
	all := map[string]bool{}
	for field, value := range v.Fields() {
		maps.Copy(all, leaves(path+"."+field.Name, value))
	}
	return all
}

// reach says which fields are set in settings, and in the spec and the node that they give.
func reach(s Settings) map[string]bool {
	spec := s.specWithoutDefaults(make([]poller.Target, 1))
	node := spec.Targets[0]
	spec.Targets = nil
	all := leaves("settings", reflect.ValueOf(s))
	maps.Copy(all, leaves("spec", reflect.ValueOf(spec)))
	maps.Copy(all, leaves("node", reflect.ValueOf(node)))
	return all
}

func TestEachSettingGoesFromTheFileToTheSpecAndBack(t *testing.T) {
	setBy := map[string]string{}
	for r, row := range new(Settings).rows() {
		if row.key == "autoscaling.enabled" || row.original != "" {
			continue
		}
		layers := loadSample(t, row.key)
		settings, _ := layers.Merge()
		var reached []string
		for field, set := range reach(settings) {
			if !set {
				continue
			}
			if other, taken := setBy[field]; taken {
				t.Errorf("%s and %s both set %s", other, row.key, field)
			}
			setBy[field], reached = row.key, append(reached, field)
		}
		if len(reached) != 2 {
			t.Errorf("%s sets %v; want one field of Settings, and one of the spec or its nodes", row.key, reached)
		}

		value, _ := settings.rows()[r].show()
		if want := (fleet.Origin{Key: row.key, Value: value, Source: "defaults (config.yml:1)"}); !slices.Contains(layers.Origins(), want) {
			t.Errorf("the origins lack %+v", want)
		}
		if slices.ContainsFunc(reached, func(field string) bool { return strings.HasPrefix(field, "spec.") }) {
			back := fromSpec(settings.Spec(nil))
			if got, _ := back.rows()[r].show(); got != value {
				t.Errorf("%s is %q, and comes back from the spec as %q", row.key, value, got)
			}
		}
	}

	notSettings := []string{"spec.Settings.Namespace", "spec.Settings.Fleet", "spec.Settings.PollInterval", "spec.Settings.SkipFindings"}
	for field := range reach(Settings{}) {
		needsRow := strings.HasPrefix(field, "settings.") || strings.HasPrefix(field, "spec.Settings.")
		if needsRow && setBy[field] == "" && !slices.Contains(notSettings, field) {
			t.Errorf("no row of Settings.table sets %s", field)
		}
	}
}

func TestTheZoneAndCurrencyReachTheSpec(t *testing.T) {
	spec := inForce(mustLoad(t, "defaults: {timezone: europe/berlin, currency: €}")).Spec(nil)
	if spec.Zone().String() != "Europe/Berlin" || spec.Currency != "€" {
		t.Errorf("got %s and %q", spec.Zone(), spec.Currency)
	}
	if got := (Settings{}).Spec(nil).Zone().String(); got != "UTC" {
		t.Errorf("the default zone is %s", got)
	}
}

func TestLabelsMergeOneByOne(t *testing.T) {
	c := mustLoad(t, `
defaults: {labels: {team: platform, tier: gold, site: 007}}
fleets: [{name: chat, labels: {team: chat, tier: ""}}, {name: feed}]`)
	for i, want := range []map[string]string{{"team": "chat", "site": "007"}, {"team": "platform", "tier": "gold", "site": "007"}} {
		settings, _ := c.Layers(c.Entries[i]).Merge()
		if diff := cmp.Diff(want, settings.Spec(nil).Labels); diff != "" {
			t.Error(diff)
		}
	}
}
