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

// samples has a value of each kind, none of them a default. A key is tried with the first that it accepts.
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

// reach says which fields are set in the spec and the node that settings give, with no default filled in.
func reach(s Settings) map[string]bool {
	spec := s.Spec(make([]poller.Target, 1))
	node := spec.Targets[0]
	spec.Targets, spec.Settings = nil, s.chosenPolicy()
	all := leaves("spec", reflect.ValueOf(spec))
	maps.Copy(all, leaves("node", reflect.ValueOf(node)))
	return all
}

func TestEachSettingGoesFromTheFileToTheSpecAndBack(t *testing.T) {
	setBy := map[string]string{}
	for _, f := range fields() {
		key := f.key
		if key == "autoscaling.enabled" || key == keyMemoryGi {
			continue
		}
		layers := loadSample(t, key)
		settings, _ := layers.Merge()
		reached := reach(settings)
		maps.DeleteFunc(reached, func(_ string, set bool) bool { return !set })
		if len(reached) != 1 {
			t.Errorf("%s sets %v; want one field of the spec or its nodes", key, reached)
		}
		value := settings.shown()[key]
		if want := (fleet.Origin{Key: key, Value: value, Source: "defaults (config.yml:1)"}); !slices.Contains(layers.Origins(), want) {
			t.Errorf("the origins lack %+v", want)
		}
		for field := range reached {
			if other, taken := setBy[field]; taken {
				t.Errorf("%s and %s both set %s", other, key, field)
			}
			setBy[field] = key
			back := FromPolicy(settings.chosenPolicy()).Over(FromLimits(settings.Limits()))
			if reversible := strings.HasPrefix(field, "spec.Settings.") || strings.HasPrefix(field, "node.Limits."); reversible && back.shown()[key] != value {
				t.Errorf("%s is %q, and comes back as %q", key, value, back.shown()[key])
			}
		}
	}

	notSettings := []string{"spec.Settings.Namespace", "spec.Settings.Fleet", "spec.Settings.PollInterval", "spec.Settings.SkipFindings"}
	for field := range reach(Settings{}) {
		needsKey := strings.HasPrefix(field, "node.Limits.") || strings.HasPrefix(field, "spec.Settings.")
		if needsKey && setBy[field] == "" && !slices.Contains(notSettings, field) {
			t.Errorf("no key sets %s", field)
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
