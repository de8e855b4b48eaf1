package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// Flags say which fleets to watch, and how often. The zero Flags is valid.
type Flags struct {
	ConfigFile string   `name:"config.file" placeholder:"FILE" help:"YAML file of fleets and their settings. Reloaded on SIGHUP, and when it changes."`
	Targets    []string `name:"target" placeholder:"HOST:PORT" help:"A node's internal listener. Repeat it for each node of one fleet."`
	Fleet      string   `name:"fleet" placeholder:"NAME" help:"Name of the fleet that --target lists (default: default)."`

	Kubernetes     *Switch  `negatable:"" help:"Find fleets on Kubernetes. It is on with --kubeconfig or --namespace, and in a pod when no nodes are listed."`
	Kubeconfig     string   `placeholder:"FILE" help:"The kubeconfig to use (default: as kubectl does, else the pod's service account)."`
	Namespaces     []string `name:"namespace" placeholder:"NAME" help:"Look only in this namespace. Repeat it for more (default: the whole cluster)."`
	WorkloadLabels []string `name:"workload-label" placeholder:"[NAME=]KEY" help:"A Kubernetes label, such as team, to copy from each fleet's workload to its alerts. Repeat it for more."`

	SizingFlags `embed:""`

	PollInterval Duration `name:"state-poll-interval" default:"15s" help:"Time between polls of each node."`
	PollTimeout  Duration `name:"state-poll-timeout" default:"5s" help:"Time that a node has to answer; never longer than the interval."`
}

// SizingFlags are settings for every fleet. They are held as text so that they
// go through the parsers of the configuration file; empty is unset.
type SizingFlags struct {
	MaxResidentCells string  `name:"max-resident-cells" placeholder:"N" help:"Each node's cell cap, CELLD_MAX_RESIDENT_CELLS."`
	Memory           string  `name:"memory" placeholder:"SIZE" help:"Each node's memory, such as 8Gi."`
	MaxRSSMB         string  `name:"max-rss-mb" placeholder:"MIB" help:"Each node's shedding threshold, CELLD_MAX_RSS_MB (default: 80% of memory)."`
	IdleEviction     *Switch `name:"idle-eviction" negatable:"" help:"Whether nodes set CELLD_IDLE_EVICT_S (default: unknown)."`
	Autoscale        string  `name:"autoscale" placeholder:"MIN:MAX:TARGET" help:"Bounds on the fleet's size, and the target percentage for cells and memory, such as 2:10:70."`
	Strategy         string  `name:"strategy" placeholder:"NAME" help:"How to size fleets: standing (the default), reactive, planned or scheduled."`
}

// Switch is a flag that is on or off, and takes the spellings of the configuration file.
type Switch bool

// IsBool tells kong that the flag needs no value.
func (Switch) IsBool() bool { return true }

// Decode implements [kong.MapperValue].
func (s *Switch) Decode(ctx *kong.DecodeContext) error {
	if ctx.Scan.Peek().Type != kong.FlagValueToken {
		*s = true
		return nil
	}
	on, err := onOff{}.parse(strings.TrimSpace(ctx.Scan.Pop().String()))
	*s = Switch(on)
	return err
}

// Settings returns what the flags set.
func (f SizingFlags) Settings() (Settings, error) {
	layer, err := f.layer()
	return layer.Settings, err
}

// Warnings are about flags that are valid, but easily misread.
func (f SizingFlags) Warnings() []string {
	if warning := warnOfDecimalUnit(f.Memory); warning != "" {
		return []string{"--memory: " + warning}
	}
	return nil
}

func (f SizingFlags) layer() (Layer, error) {
	layer := Layer{Sources: map[string]string{}}
	var problems []error
	set := func(flag, text, key string, setting interface{ parse(string) error }) {
		if strings.TrimSpace(text) == "" {
			return
		}
		if err := setting.parse(text); err != nil {
			problems = append(problems, flagError(flag, err))
		}
		layer.Sources[key] = "--" + flag
	}
	resources, scaling := &layer.Settings.Resources, &layer.Settings.Autoscaling
	set("max-resident-cells", f.MaxResidentCells, "resources.maxResidentCells", &resources.MaxResidentCells)
	set("memory", f.Memory, keyMemory, &resources.Memory)
	set("max-rss-mb", f.MaxRSSMB, keyMaxRSS, &resources.MaxRSS)
	set("strategy", f.Strategy, "autoscaling.strategy", &scaling.Strategy)
	if f.IdleEviction != nil {
		set("idle-eviction", strconv.FormatBool(bool(*f.IdleEviction)), "resources.idleEviction", &resources.IdleEviction)
	}
	if parts := strings.Split(f.Autoscale, ":"); len(parts) == 3 {
		set("autoscale", parts[0], keyMinReplicas, &scaling.MinReplicas)
		set("autoscale", parts[1], keyMaxReplicas, &scaling.MaxReplicas)
		set("autoscale", parts[2], "autoscaling.targets.residentCellUtilization", &scaling.Targets.Cells)
		scaling.Targets.Memory, layer.Sources["autoscaling.targets.memoryUtilization"] = scaling.Targets.Cells, "--autoscale"
	} else if f.Autoscale != "" {
		problems = append(problems, flagError("autoscale", fmt.Errorf("%s is not MIN:MAX:TARGET, such as 2:10:70", quote(f.Autoscale))))
	}
	if err := layer.Settings.checkBounds(); err != nil {
		problems = append(problems, flagError("autoscale", err))
	}
	return layer, errors.Join(problems...)
}

// FlagError is a flag's bad value.
type FlagError struct {
	Flag  string
	Cause error
}

func flagError(flag string, err error) error { return &FlagError{flag, err} }

// Error names the variable too, since a value that nobody typed is hard to find.
func (e *FlagError) Error() string {
	variable := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(e.Flag))
	return fmt.Sprintf("--%s (or CELLD_EXPORTER_%s): %v", e.Flag, variable, e.Cause)
}
