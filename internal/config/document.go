package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a configuration file, and on a target file.
const (
	maxFileSize     = 2 * mebibyte
	maxExpandedSize = 4 * mebibyte
	maxDepth        = 32
)

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize/mebibyte)
	}
	return string(data), err
}

// parseDocument returns the root of a file's one YAML or JSON document, or nil
// when the file has none. Walking the root, aliases included, is within the limits.
func parseDocument(text string) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				return nil, nil
			}
			budget := maxExpandedSize
			return root, measure(root, 1, &budget)
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return nil, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
		case err != nil:
			return nil, fmt.Errorf("not valid YAML or JSON: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; remove the --- and join the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// measure charges budget for node as it would be with its aliases written out.
// An alias that holds itself ends at the limit on depth.
func measure(node *yaml.Node, depth int, budget *int) error {
	*budget -= len(node.Value) + 1
	switch {
	case *budget < 0:
		return fmt.Errorf("with its aliases written out, it is larger than the limit of %d MiB", maxExpandedSize/mebibyte)
	case depth > maxDepth:
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", node.Line, maxDepth)
	case node.Kind == yaml.AliasNode:
		return measure(node.Alias, depth, budget)
	}
	for _, child := range node.Content {
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
