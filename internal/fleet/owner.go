package fleet

import (
	"errors"
	"fmt"
	"regexp"
)

// Owner is the field whose change will last, or else a command for a fleet that
// is not on Kubernetes. The zero Owner is unknown.
type Owner struct {
	// Resource is the full resource and name, as in "statefulsets.apps/chat".
	Resource string `json:"resource,omitempty"`
	// Namespace defaults to the fleet's.
	Namespace string `json:"namespace,omitempty"`
	// Path is the dotted path of the field that holds the fleet's size, as in "spec.replicas".
	Path string `json:"path,omitempty"`
	// Command is a text/template for a shell command.
	Command string `json:"command,omitempty"`

	// APIVersion and Kind, where known, make the patch a whole document.
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	// ClusterScoped is true for a resource that has no namespace.
	ClusterScoped bool `json:"clusterScoped,omitempty"`
	// Scale is true when the resource's /scale subresource sets Path.
	Scale bool `json:"scale,omitempty"`
	// Unset is true when the object leaves Path out, and so has its default size.
	Unset bool `json:"unset,omitempty"`
	// Floor and Ceiling take the place of Path under an autoscaler.
	Floor   Bound `json:"floor,omitzero"`
	Ceiling Bound `json:"ceiling,omitzero"`
	// Pause, where it is set, keeps the autoscaler from following Floor and Ceiling.
	Pause Pause `json:"pause,omitzero"`
	// Guard is set when the autoscaler is a ScaledObject that we printed.
	Guard Guard `json:"guard,omitzero"`
	// ManagedBy names the tool, such as Argo CD, that would revert a change made in the cluster.
	ManagedBy string `json:"managedBy,omitempty"`
	// HelmValue is the chart value that renders Path, where the chart is a known one.
	HelmValue string `json:"helmValue,omitempty"`
	// Pods is where the nodes' other settings last. It is nil outside Kubernetes.
	Pods *Pods `json:"pods,omitempty"`
}

// Pods is the object that a fleet's pods are made from, in which a change to their settings lasts.
type Pods struct {
	// Resource is the full resource and name, as in "statefulsets.apps/chat". It is empty when unknown.
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Container is the name of the pods' celld container.
	Container string `json:"container,omitempty"`
	// ManagedBy names the tool, such as Argo CD, that would revert a change made in the cluster.
	ManagedBy string `json:"managedBy,omitempty"`
	// Env has the names in an operator's own list of variables, in order. It is nil if there is no list.
	Env []string `json:"env,omitzero"`
	// Scripted has the variables that the container's command sets, which its env cannot override.
	Scripted []string `json:"scripted,omitempty"`
	// Fixed is true when the owner refuses every change to the nodes' settings.
	Fixed bool `json:"fixed,omitempty"`
}

// Bound is an autoscaler's least or greatest size.
type Bound struct {
	Path string `json:"path"`
	// Value is the bound in force, which is the autoscaler's default when the field is Unset.
	Value int  `json:"value"`
	Unset bool `json:"unset,omitempty"`
}

// Pause is an annotation that holds a KEDA ScaledObject back.
type Pause struct {
	Hold Hold `json:"hold"`
	// ScaledObject and Target, which it resizes, are each a resource and name. Target may be unknown.
	ScaledObject string `json:"scaledObject"`
	Target       string `json:"target,omitempty"`
}

// Guard is the trigger by which a ScaledObject keeps whatever size the fleet has, until the
// exporter lets a node go. So a resize by hand lasts, and so does its undo. The zero Guard is none.
type Guard struct {
	// Trigger is the guard's name. Target is the resource and name of what the object resizes.
	Trigger string `json:"trigger"`
	Target  string `json:"target"`
	// FollowsAdvice is true for the object of "manifest keda", and false for a schedule.
	FollowsAdvice bool `json:"followsAdvice,omitempty"`
	// Shared is true when the object has a user's own triggers too.
	Shared bool `json:"shared,omitempty"`
	// NoHPA is true when KEDA has made no HPA for the object, and NoMetrics when that HPA gets no answer from KEDA.
	NoHPA     bool `json:"noHPA,omitempty"`
	NoMetrics bool `json:"noMetrics,omitempty"`
	// Tolerant is true when the HPA ignores a change of a tenth or less, as it must on an older cluster.
	Tolerant bool `json:"tolerant,omitempty"`
}

// Hold is the name of an annotation by which KEDA is paused.
type Hold string

// KEDA's annotations.
const (
	Paused         Hold = "autoscaling.keda.sh/paused"          // KEDA leaves the size alone.
	PausedReplicas Hold = "autoscaling.keda.sh/paused-replicas" // KEDA keeps the size at the annotation's value.
	PausedScaleOut Hold = "autoscaling.keda.sh/paused-scale-out"
	PausedScaleIn  Hold = "autoscaling.keda.sh/paused-scale-in"
)

var resourceAndName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]*/[^/\s]+$`)

// Validate reports what is wrong with an owner that a person wrote.
func (o Owner) Validate() error {
	switch {
	case o.Command != "" && (o.Resource != "" || o.Path != ""):
		return errors.New("give either command, or resource and path, but not both")
	case o.Command != "":
		return validateTemplate(o.Command)
	case o.Resource == "":
		return errors.New("give resource and path, as in {resource: statefulsets.apps/chat, path: spec.replicas}, or a command")
	case !resourceAndName.MatchString(o.Resource):
		return fmt.Errorf("resource %q is not RESOURCE/NAME, as in statefulsets.apps/chat", o.Resource)
	case o.Path == "":
		return errors.New("resource needs a path to the field that holds the size, as in spec.replicas")
	}
	_, err := ParsePath(o.Path)
	return err
}
