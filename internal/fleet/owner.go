package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"
)

// Owner is the Kubernetes field that holds a fleet's size, which nothing above it would revert,
// or else a command for a fleet that is not on Kubernetes. The zero Owner is unknown. Its JSON is stored: add keys freely, and change none.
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
	// UID, where known, tells the object from a namesake in another cluster.
	UID string `json:"uid,omitempty"`
	// ClusterScoped is true for a resource that has no namespace.
	ClusterScoped bool `json:"clusterScoped,omitempty"`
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
	// Pods is the object in which the nodes' other settings are changed. It is nil outside Kubernetes.
	Pods *Pods `json:"pods,omitempty"`
}

// Pods is what it takes to change the settings of a fleet's pods.
type Pods struct {
	// Source is the object in which such a change lasts: an operator's resource, or else Workload, which is
	// the StatefulSet or Deployment. Each is given as the owner of its own size, and its Resource is empty if unknown.
	Source   Owner `json:"source"`
	Workload Owner `json:"workload"`
	// Container is the name of the celld container, and ContainerIndex its place in the workload's list.
	Container      string `json:"container,omitempty"`
	ContainerIndex int    `json:"containerIndex,omitempty"`
	// Env is Source's list of variables, in order.
	Env []Variable `json:"env,omitempty"`
	// Scripted names the variables that the container's command sets, which its env cannot override.
	Scripted []string `json:"scripted,omitempty"`
	// Sections are the keys in the spec of an operator's resource.
	Sections []string `json:"sections,omitempty"`
	// ContainerMebibytes and PodMebibytes are the memory limits of the celld container and of the whole pod; 0 for none.
	ContainerMebibytes uint64 `json:"containerMebibytes,omitempty"`
	PodMebibytes       uint64 `json:"podMebibytes,omitempty"`

	// MaxUnavailable is the number, or percentage, of pods that a rollout takes down at once. It is empty for one at a time.
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// Recreate is true when a rollout stops every pod at once, and OnDelete when it stops none.
	Recreate bool `json:"recreate,omitempty"`
	OnDelete bool `json:"onDelete,omitempty"`
	// KeepsUnready is true for a StatefulSet that leaves an unready pod as it is, until a person deletes it.
	KeepsUnready bool `json:"keepsUnready,omitempty"`
}

// Variable is an entry of a container's env. Value is empty unless it is one of celld's settings, and so cannot be a secret.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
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
		return o.validateCommand()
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

// Path is the keys and list indexes that lead to a field.
type Path []string

var (
	listIndex = regexp.MustCompile(`\[(\d+)\]`)
	plainKey  = regexp.MustCompile(`^[\pL\pN_-]+$`)
)

// ParsePath reads "spec.pools[0].replicas", with or without JSONPath's leading dot.
func ParsePath(text string) (Path, error) {
	path := strings.Split(listIndex.ReplaceAllString(strings.TrimPrefix(text, "."), ".$1"), ".")
	for _, key := range path {
		if !plainKey.MatchString(key) {
			return nil, fmt.Errorf("path %q is not a dotted path, as in spec.replicas or spec.pools[0].replicas", text)
		}
	}
	return path, nil
}

// Pointer returns the path as a JSON Pointer. No key holds a character that would need escaping.
func (p Path) Pointer() string { return "/" + strings.Join(p, "/") }

// EntersList reports whether the path has a list index.
func (p Path) EntersList() bool {
	return slices.ContainsFunc(p, func(key string) bool {
		_, err := strconv.ParseUint(key, 10, 0)
		return err == nil
	})
}

// CommandFor returns the owner's command for a change of size.
func (o Owner) CommandFor(r Request) (string, error) {
	parsed, err := template.New("command").Parse(o.Command)
	if err != nil {
		return "", err
	}
	var marked strings.Builder
	err = parsed.Execute(&marked, templateValues{name(r.Namespace), name(r.Fleet), r.From, r.To})
	return strings.TrimSpace(quoteNames(marked.String())), err
}

// unsafeAction matches the actions that could repeat or grow without bound, since
// validating a template runs it, or that would rewrite a name and so undo its quoting.
var unsafeAction = regexp.MustCompile(`\{\{(?:"(?:[^"\\]|\\.)*"|[^"}])*?\b(range|template|block|print|printf|println|html|js|urlquery|slice)\b`)

func (o Owner) validateCommand() error {
	if action := unsafeAction.FindStringSubmatch(o.Command); action != nil {
		return fmt.Errorf("command may use values, if and comparisons, and not %s", action[1])
	}
	up, upErr := o.CommandFor(Request{"prod", "chat", 2, 3})
	down, downErr := o.CommandFor(Request{"prod", "chat", 2, 1})
	if err := cmp.Or(upErr, downErr); err != nil {
		return fmt.Errorf("command may use {{.To}}, {{.From}}, {{.Fleet}} and {{.Namespace}}: %w", err)
	}
	if up == down {
		return errors.New("command is the same for every size; put {{.To}} where the new size goes")
	}
	return nil
}

// name prints between marks, for quoteNames to find. No name holds the mark, which is not printable.
type name string

const mark = "\x00"

func (n name) String() string { return mark + string(n) + mark }

type templateValues struct {
	Namespace, Fleet name
	From, To         int
}

// quoteNames quotes each marked name for the shell. Where the template has put
// quotes of its own round a name, it steps out of them and back in.
func quoteNames(marked string) string {
	var command strings.Builder
	open := ""
	for i, part := range strings.Split(marked, mark) {
		if i%2 == 0 {
			open = openQuote(open, part)
		} else if quoted := shellescape.Quote(part); quoted != part {
			part = open + quoted + open
		}
		command.WriteString(part)
	}
	return command.String()
}

// openQuote returns the quote that is open after text, given the one open before it.
func openQuote(open, text string) string {
	for i := 0; i < len(text); i++ {
		switch c := text[i : i+1]; {
		case c == `\` && open != "'":
			i++
		case c == open:
			open = ""
		case open == "" && (c == "'" || c == `"`):
			open = c
		}
	}
	return open
}
