// Package apply turns a change of size into the command, and the patch, that
// will make it last. It only ever prints them.
package apply

// Owner is the field whose change will last, or else a command for a fleet that
// is not on Kubernetes. The zero Owner is unknown.
type Owner struct {
	// Resource is the full resource and name, as in "statefulsets.apps/chat".
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Path is the dotted path of the field, as in "spec.replicas".
	Path string `json:"path,omitempty"`
	// Command is a text/template for a shell command.
	Command string `json:"command,omitempty"`
}
