package demo

import (
	"strconv"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/demo/sim"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/recommend"
)

// PollInterval is short, like the live fleets' windows, so that advice comes while someone is still looking.
const PollInterval = 2 * time.Second

// Live is the fleets running in real time, as a source of fleets for the daemon.
type Live struct {
	specs   []fleet.Spec
	servers []*sim.Server
}

// Start opens a loopback port for each node. Call [Live.Close] when done.
func Start(fleets []Fleet) (*Live, error) {
	live := &Live{}
	for _, f := range fleets {
		server := sim.Serve(sim.New(f.Sim), time.Now)
		live.servers = append(live.servers, server)
		targets, err := server.Targets()
		if err != nil {
			live.Close()
			return nil, err
		}
		spec := f.Spec()
		spec.Targets, spec.Settings = targets, hurried(spec.Settings)
		spec.Origins = origins(spec)
		live.specs = append(live.specs, spec)
	}
	return live, nil
}

// Fleets returns the fleets, whose nodes never change.
func (l *Live) Fleets() []fleet.Spec { return l.specs }

// Changed never receives.
func (l *Live) Changed() <-chan struct{} { return nil }

// Close closes the nodes' ports.
func (l *Live) Close() {
	for _, server := range l.servers {
		server.Close()
	}
}

func hurried(settings recommend.Settings) recommend.Settings {
	settings.PollInterval = PollInterval
	settings.ScaleUp = recommend.Pace{Window: 3 * time.Second, Cooldown: 10 * time.Second}
	settings.ScaleDown = recommend.Pace{Window: 10 * time.Second, Cooldown: 10 * time.Second}
	return settings
}

func origins(spec fleet.Spec) []fleet.Origin {
	const source = "demo"
	s := spec.Settings
	return []fleet.Origin{
		{Key: "autoscaling.minReplicas", Value: strconv.Itoa(s.MinReplicas), Source: source},
		{Key: "autoscaling.maxReplicas", Value: strconv.Itoa(s.MaxReplicas), Source: source},
		{Key: "autoscaling.scaleUp.window", Value: s.ScaleUp.Window.String(), Source: source},
		{Key: "autoscaling.scaleUp.cooldown", Value: s.ScaleUp.Cooldown.String(), Source: source},
		{Key: "autoscaling.scaleDown.window", Value: s.ScaleDown.Window.String(), Source: source},
		{Key: "autoscaling.scaleDown.cooldown", Value: s.ScaleDown.Cooldown.String(), Source: source},
		{Key: "autoscaling.strategy", Value: string(s.Strategy), Source: source},
		{Key: "owner.command", Value: spec.Owner.Command, Source: source},
		{Key: "costPerNodeHour", Value: strconv.FormatFloat(spec.CostPerNodeHour.Or(0), 'f', -1, 64), Source: source},
	}
}
