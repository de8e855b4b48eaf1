// Package manifest writes Kubernetes objects for a person to read and apply.
package manifest

import (
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/yaml"
)

// Document is one object, with what its reader should know first.
type Document struct {
	notes  []string
	object object
	// lines, if set, are YAML that takes the place of the object.
	lines []string
}

type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       any      `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Write writes the documents as one YAML stream, with their notes as comments.
func Write(w io.Writer, documents []Document) error {
	var text strings.Builder
	for _, d := range documents {
		body, err := yaml.Marshal(d.object)
		if err != nil {
			return err
		}
		if d.lines != nil {
			body = []byte(strings.Join(d.lines, "\n") + "\n")
		}
		text.WriteString("---\n")
		for _, note := range d.notes {
			fmt.Fprintf(&text, "# %s\n", strings.Join(strings.Fields(note), " "))
		}
		text.Write(body)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
