package approve

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// patch returns the edits as YAML: a chart's value, a merge patch, or a JSON
// Patch where a merge would replace a whole list.
func (o owner) patch(edits []edit) string {
	if o.HelmValue != "" && o.Floor.Path == "" {
		return fmt.Sprintf("%s: %d\n", o.HelmValue, edits[0].to)
	}
	if e := edits[0]; e.path.EntersList() {
		return toYAML([]operation{{"replace", e.path.Pointer(), &e.to}})
	}
	document := &yaml.Node{Kind: yaml.MappingNode}
	if o.Kind != "" {
		_, name, _ := strings.Cut(o.Resource, "/")
		child(document, "apiVersion").SetString(o.APIVersion)
		child(document, "kind").SetString(o.Kind)
		setText(child(child(document, "metadata"), "name"), name)
		if o.Namespace != "" {
			setText(child(child(document, "metadata"), "namespace"), o.Namespace)
		}
	}
	for _, e := range edits {
		node := document
		for _, key := range e.path {
			node = child(node, key)
		}
		*node = yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(e.to)}
	}
	return toYAML(document)
}

// child returns the value at key, which it adds as an empty mapping if need be.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	name, value := new(yaml.Node), &yaml.Node{Kind: yaml.MappingNode}
	setText(name, key)
	mapping.Content = append(mapping.Content, name, value)
	return value
}

// setText differs from SetString in quoting "no" and "on", which Kubernetes reads as booleans.
func setText(node *yaml.Node, text string) {
	_ = node.Encode(text) // A string always encodes.
}

func toYAML[T *yaml.Node | []operation](value T) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(value) // Neither these values nor a Builder can fail.
	return text.String()
}
