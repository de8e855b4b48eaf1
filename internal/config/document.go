package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a configuration file, and on a target file.
const (
	maxFileSize     = 2 * mebibyte
	maxExpandedSize = 4 * mebibyte
	maxDepth        = 32
	// maxMarks bounds the values in a file before it is parsed. The parser spends
	// hundreds of bytes on each, and one mark makes two at most.
	maxMarks = 250_000
	marks    = "-:,?[{"
)

// parseDocument returns the root of a file's one YAML or JSON document, or nil
// when the file has none. Walking the root, aliases included, is within the limits.
func parseDocument(text string) (*yaml.Node, error) {
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	if count > maxMarks {
		return nil, fmt.Errorf("too many values: the limit is %d of the characters %s that mark them", maxMarks, marks)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(respellEscapes(text))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root == nil {
				return nil, nil
			}
			budget := maxExpandedSize
			return root, measure(root, 1, &budget)
		case err != nil:
			return nil, syntaxError(err, text)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; remove the --- and join the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

var jsonStringPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// respellEscapes rewrites the strings of a JSON text, and moves no line. The YAML
// parser lacks two escapes that JSON writers use: \/ and surrogate pairs.
func respellEscapes(text string) string {
	if !strings.Contains(text, `\`) || !json.Valid([]byte(strings.TrimPrefix(text, "\ufeff"))) {
		return text
	}
	return jsonStringPattern.ReplaceAllStringFunc(text, func(literal string) string {
		var value string
		_ = json.Unmarshal([]byte(literal), &value) // The whole text is valid.
		return strconv.Quote(value)
	})
}

// syntaxError adds the usual cause to those of the parser's messages that do not give one.
func syntaxError(err error, text string) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch stray := findStray(text); {
	case strings.Contains(message, "exceeded max depth"):
		return fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	case stray != "":
		message += "; " + stray
	case strings.Contains(message, "UTF-"), strings.Contains(message, "control characters"):
		message += "; save the file as UTF-8 text"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		message += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	case strings.Contains(message, "did not find expected"), strings.Contains(message, "are not allowed in this context"):
		message += "; from there on, check the indentation, and quote a value that has brackets or a colon"
	}
	return fmt.Errorf("not valid YAML or JSON: %s", message)
}

// findStray describes the first thing in a text that was probably pasted with it. The parser reports these elsewhere, or nowhere.
func findStray(text string) string {
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch line = strings.TrimLeft(line, " \t"); {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("remove the Markdown fence on line %d", number)
		case strings.HasPrefix(line, "//"):
			return fmt.Sprintf("remove the // comment on line %d", number)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("replace the no-break space on line %d with a plain one", number)
		}
	}
	return ""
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
