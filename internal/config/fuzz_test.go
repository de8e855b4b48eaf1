package config

import (
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// FuzzConfig reads each input both as a configuration and as a target file.
// Whatever is accepted must be fit for the poller and the policy.
func FuzzConfig(f *testing.F) {
	f.Add(everyKey)
	for _, odd := range []string{"!!null {a: b}", "--- &a\n\n\n\n--- {*a : 1, b: *a}", "a: &a {b: 1}\nfleets: [*a, ~, {<<: }]", "{}\n\n\n--- !!null {a: b}", "&a [[x], *a, [y]]",
		"fleets: [{name: a, targets: !!null [{host: x/y, port: 1}]}]", "{defaults: {calendar: {days: Mon, nodes: 1}}, fleets: {name: a}}"} {
		f.Add(odd)
	}
	f.Add("fleets:\n- &a {name: a, resources: &r {memory: 1Gi}}\n- {<<: [*a], name: b, resources: *r, owner: {command: 'x {{.To}}'}}\n")
	for _, pattern := range []string{"testdata/*/*.[jy]*", "../../examples/config.yml", "../../examples/targets.*"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			f.Add(testenv.ReadFile(f, path))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		targets, _ := ParseTargetFile("targets.yml", text)
		if c, err := load(Flags{ConfigFile: "config.yml"}, text); err == nil {
			for _, entry := range c.Entries {
				targets = slices.Concat(targets, entry.Targets)
				layers := c.Layers(entry)
				settings, conflict := layers.Merge()
				if conflict != nil || entry.ID.Name == "" || len(layers.Origins()) == 0 || !sound(settings) {
					t.Errorf("accepted fleet %q with %+v (%v)", entry.ID, settings, conflict)
				}
			}
		}
		for _, target := range targets {
			again, err := ParseTarget(target.String())
			if err != nil || again != target {
				t.Errorf("%q reads back as %q, %v", target, again, err)
			}
			u, err := url.Parse("http://" + target.String() + "/state")
			if err != nil || u.Host != target.String() || u.RequestURI() != "/state" {
				t.Errorf("%q makes the URL %v, %v", target, u, err)
			}
		}
	})
}

func sound(s Settings) bool {
	p := s.Policy()
	return min(p.Targets.Cells, p.Targets.Memory, p.Targets.Peak) >= 1 &&
		max(p.Targets.Cells, p.Targets.Memory, p.Targets.Peak, p.Targets.CPU) <= 100 &&
		min(p.ScaleUp.Window, p.ScaleUp.Cooldown, p.ScaleDown.Window, p.ScaleDown.Cooldown, p.LeadTime) > 0 &&
		s.Autoscaling.MinReplicas.Or(1) >= 1 && s.checkBounds() == nil &&
		s.Limits().MemoryBytes.Or(1) > 0 && s.Limits().MilliCPUs.Or(1) > 0 && s.CostPerNodeHour.Or(0) >= 0
}
