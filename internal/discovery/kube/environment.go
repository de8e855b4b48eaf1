package kube

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// The variables of celld's that discovery reads.
const (
	listenVariable     = "CELLD_INTERNAL_ADDR"
	capVariable        = "CELLD_MAX_RESIDENT_CELLS"
	thresholdVariable  = "CELLD_MAX_RSS_MB"
	idleVariable       = "CELLD_IDLE_EVICT_S"
	drainVariable      = "CELLD_SHUTDOWN_TOTAL_MS"
	gateVariable       = "CELLD_READY_FLEET_GATE_MS"
	durabilityVariable = "CELLD_DURABILITY"
)

var celldSettings = []string{listenVariable, capVariable, thresholdVariable, idleVariable, drainVariable, gateVariable, durabilityVariable}

func isCelldSetting(name string) bool { return slices.Contains(celldSettings, name) }

// variable is an entry of a container's env, or an assignment in its command.
type variable struct {
	name, value, place string
	from               *corev1.EnvVarSource
}

// listedVariable keeps a variable's value only if it is one of celld's settings.
func listedVariable(name, value string) fleet.Variable {
	if !isCelldSetting(name) || !settingValue.MatchString(value) {
		value = ""
	}
	return fleet.Variable{Name: name, Value: strings.TrimSpace(value)}
}

// configMap keeps only values that could be one of celld's settings: numbers, addresses and the two durabilities.
type configMap struct {
	values map[string]string
	// edited is the Unix time at which the data was made or last changed.
	edited int64
}

var settingValue = regexp.MustCompile(`^\s*((\S*:)?\d+|bucket|fleet)\s*$`)

func trimConfigMap(m *corev1.ConfigMap) *configMap {
	trimmed := &configMap{values: map[string]string{}, edited: m.CreationTimestamp.Unix()}
	for key, value := range m.Data {
		if len(value) <= 64 && settingValue.MatchString(value) {
			trimmed.values[key] = strings.TrimSpace(value)
		}
	}
	for _, entry := range m.ManagedFields {
		if entry.Time != nil && strings.Contains(entry.FieldsV1.String(), `"f:data"`) {
			trimmed.edited = max(trimmed.edited, entry.Time.Unix())
		}
	}
	return trimmed
}

// setting is what is known of one variable in one pod.
type setting struct {
	certainty certainty
	value     string
	// source says where the value came from, or why there is none.
	source string
}

type certainty int

const (
	unset certainty = iota
	set
	// perhapsInSecret is for a variable that nothing we can read sets, but that a Secret in envFrom could.
	perhapsInSecret
	// hidden is for a variable that comes, or may well come, from a place that we cannot read.
	hidden
	// outdated is for a variable whose ConfigMap has changed since the container read it.
	outdated
)

// environment has each of celldSettings in one pod.
type environment map[string]setting

// environmentReader works out the variables of one pod.
type environmentReader struct {
	*snapshot
	pod       *pod
	namespace string
	// secretsAreCredentials is true under an operator, which puts nothing else in them.
	secretsAreCredentials bool
}

// read keeps each value that was known before, whatever has become of its ConfigMap since.
func (r environmentReader) read(before environment) environment {
	env := environment{}
	for _, name := range celldSettings {
		known, ok := before[name]
		if env[name] = known; !ok || known.certainty == hidden {
			env[name] = r.lookup(name)
		}
	}
	return env
}

func (r environmentReader) lookup(name string) setting {
	for _, v := range slices.Backward(r.pod.container.variables) {
		if v.name != name {
			continue
		}
		if v.from == nil && v.value == "" {
			return setting{unset, "", name + " is empty in the pod's " + v.place}
		}
		if v.from == nil {
			return setting{set, strings.TrimSpace(v.value), name + " in the pod's " + v.place}
		}
		ref := v.from.ConfigMapKeyRef
		if ref == nil {
			return setting{hidden, "", name + " comes from a Secret or another source that is never read"}
		}
		if found := r.inConfigMap(name, ref.Name, ref.Key, ref.Optional); found.certainty != unset {
			return found
		}
	}
	var secret string
	for _, source := range slices.Backward(r.pod.container.envFrom) {
		key, applies := strings.CutPrefix(name, source.Prefix)
		if ref := source.ConfigMapRef; applies && ref != nil {
			if found := r.inConfigMap(name, ref.Name, key, ref.Optional); found.certainty != unset {
				return found
			}
		} else if applies && source.SecretRef != nil && !r.secretsAreCredentials {
			// A Secret that overrides a setting in a ConfigMap is too unlikely to throw that setting away for.
			secret = cmp.Or(secret, source.SecretRef.Name)
		}
	}
	if secret != "" {
		return setting{perhapsInSecret, "", fmt.Sprintf("%s is not set, unless by Secret %s, which is never read", name, secret)}
	}
	return setting{unset, "", name + " is not set in the pod"}
}

func (r environmentReader) inConfigMap(variable, name, key string, optional *bool) setting {
	m := r.configMaps[reference{configMapKind.GroupKind(), r.namespace, name}]
	switch {
	case m == nil && ptr.Deref(optional, false) && r.health(configMapKind.GroupKind(), r.namespace).listed:
		return setting{}
	case m == nil:
		return setting{hidden, "", fmt.Sprintf("%s may be in ConfigMap %s, which cannot be read", variable, name)}
	case r.pod.started != 0 && m.edited > r.pod.started:
		// The value is still the best guess at a port, where a wrong one does no harm.
		return setting{outdated, m.values[key], fmt.Sprintf("%s may be in ConfigMap %s, which changed after the pod started", variable, name)}
	case m.values[key] == "":
		return setting{}
	}
	return setting{set, m.values[key], fmt.Sprintf("%s in ConfigMap %s", variable, name)}
}

func (c *container) usesConfigMap() bool {
	return slices.ContainsFunc(c.envFrom, func(s corev1.EnvFromSource) bool { return s.ConfigMapRef != nil }) ||
		slices.ContainsFunc(c.variables, func(v variable) bool { return v.from != nil })
}
