package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a configuration file, and on a target file.
const (
	MaxFileSize     = 2 * mebibyte
	maxExpandedSize = 4 * mebibyte
	maxDepth        = 32
	// The decoder compares each key of a mapping with every other, and an item of a list may take a kilobyte.
	maxKeys, maxItems = 1000, 50_000
	// maxMarks bounds the values in a file before it is parsed. The parser spends
	// hundreds of bytes on each, and one mark makes two at most.
	maxMarks = 250_000
	marks    = "-:,?[{"
	// maxFaults keeps the refusal of a file of the wrong kind short.
	maxFaults = 20
)

// document wraps yaml's decoder. It enforces the limits, and gives each fault its path and line.
type document struct {
	file string
	into any
	// places has a place for each node. The decoder's errors name only a line, and JSON
	// may have only one, so each node's Line is replaced by its index here.
	places []*place
	// expandedSize is the size of the nodes seen so far, with their aliases written out.
	expandedSize int
	// faults has the first fault of each place, by its index.
	faults map[int]error
}

// place is where a node was written. A key and its value have the same path and line.
type place struct {
	node   *yaml.Node
	parent *place
	// step leads from the parent, as in ".name" or "[0]".
	step  string
	line  int
	isKey bool
}

func (p *place) path() string {
	if p.parent == nil {
		return ""
	}
	return strings.TrimPrefix(p.parent.path()+p.step, ".")
}

func (p *place) String() string {
	if path := p.path(); path != "" {
		return fmt.Sprintf("%s (line %d)", path, p.line)
	}
	return fmt.Sprintf("line %d", p.line)
}

// decode fills into, a tagged struct, from a YAML or JSON text. keys are the
// paths of the keys that it takes, to suggest in place of an unknown one.
func decode(file, text string, into any, keys []string) (*document, error) {
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	if count > maxMarks {
		return nil, fmt.Errorf("%s: too many values: the limit is %d of the characters %s that mark them", file, maxMarks, marks)
	}
	d := &document{file: file, into: into, faults: map[int]error{}}
	decoder := yaml.NewDecoder(strings.NewReader(respellEscapes(text)))
	decoder.KnownFields(true)
	for {
		err := decoder.Decode(d)
		if refused, ok := errors.AsType[*yaml.TypeError](err); ok && !d.isBlank() {
			d.recordAll(refused, keys)
		} else if errors.Is(err, io.EOF) {
			return d, d.err()
		} else if err != nil {
			if message, fromParser := strings.CutPrefix(err.Error(), "yaml: "); fromParser {
				err = syntaxError(message)
			}
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
}

// UnmarshalYAML prepares the tree before it is decoded. Only this form of
// the method can reach the tree and still keep the decoder's KnownFields.
func (d *document) UnmarshalYAML(decode func(any) error) error {
	root := nodeOf(decode)
	if !d.isBlank() {
		return fmt.Errorf("line %d: a second document starts here; remove the --- above it, and join the two", root.Line)
	}
	d.locate(&place{node: root, line: root.Line})
	if err := d.prepare(root, 1, false); err != nil {
		return err
	}
	return decode(d.into)
}

// isBlank reports whether the file has only comments and space.
func (d *document) isBlank() bool { return len(d.places) == 0 }

func (d *document) locate(p *place) { p.node.Line, d.places = len(d.places), append(d.places, p) }

func (d *document) place(node *yaml.Node) *place { return d.places[node.Line] }

// prepare checks the limits, locates the nodes under node, and writes out their aliases,
// of which the decoder would allow few. The nodes under an alias were located at its anchor.
func (d *document) prepare(node *yaml.Node, depth int, underAlias bool) error {
	d.expandedSize += len(node.Value) + 1
	switch at := d.place(node); {
	case d.expandedSize > maxExpandedSize:
		return fmt.Errorf("with its aliases written out, it is larger than the limit of %d MiB", maxExpandedSize/mebibyte)
	case depth > maxDepth: // An alias that holds itself ends here.
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", at.line, maxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return fmt.Errorf("line %d: more keys side by side than the limit of %d", at.line, maxKeys)
	case len(node.Content) > maxItems:
		return fmt.Errorf("line %d: more items in a list than the limit of %d", at.line, maxItems)
	case hasUnsupportedTag(node):
		return fmt.Errorf("%s: the tag %s is not supported", at, quote(node.Tag))
	case !underAlias && node.Kind == yaml.MappingNode:
		if err := d.locateMapping(node); err != nil {
			return err
		}
	case !underAlias:
		for i, item := range node.Content {
			markMissing(item, item.ShortTag() == "!!null")
			d.locate(&place{node: item, parent: at, step: fmt.Sprintf("[%d]", i), line: item.Line})
		}
	}
	for i, child := range node.Content {
		node.Content[i] = cmp.Or(child.Alias, child)
		if err := d.prepare(node.Content[i], depth+1, underAlias || child.Alias != nil); err != nil {
			return err
		}
	}
	return nil
}

// hasUnsupportedTag is true of another tool's tag, such as !env, and of a list or mapping that the decoder would not check.
func hasUnsupportedTag(node *yaml.Node) bool {
	custom := node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!")
	return custom || node.Tag == "!!binary" || node.Tag == "!!null" && node.Kind != yaml.ScalarNode
}

// locateMapping locates a mapping's keys and values. It refuses a key that is repeated, or is not text.
func (d *document) locateMapping(mapping *yaml.Node) error {
	parent, lines := d.place(mapping), map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("%s: expected a key, but found %s; quote a value that starts with { or [", parent, describe(key))
		}
		at := &place{node: key, parent: parent, line: key.Line, isKey: true}
		if key.ShortTag() != "!!merge" {
			key.Tag, at.step = "!!str", "."+showKey(key.Value) // The decoder would pass over a key such as null.
		}
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("%s: the key is already set on line %d", at, first)
		}
		lines[key.Value] = at.line
		markMissing(value, value.ShortTag() == "!!null" && value.Value == "" && len(value.Content) == 0)
		d.locate(at)
		d.locate(&place{node: value, parent: parent, step: at.step, line: at.line})
	}
	return nil
}

// markMissing turns a value that was left out into an empty mapping with no tag. A section takes that as
// empty. A single value refuses it, since a template or a cut file leaves one so. The decoder would pass over a null.
func markMissing(node *yaml.Node, missing bool) {
	if missing {
		*node = yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	}
}

func isMissing(node *yaml.Node) bool { return node.Kind == yaml.MappingNode && node.Tag == "" }

// faultAt returns err in the form that the decoder collects, before it goes on to the next value.
func faultAt(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return &yaml.TypeError{Errors: []string{fmt.Sprintf("line %d: %v", node.Line, err)}}
}

// recordAll takes in what the decoder collected. Its own messages quote values that may be secret, and so are replaced.
func (d *document) recordAll(refused *yaml.TypeError, keys []string) {
	for _, message := range refused.Errors[:min(len(refused.Errors), maxFaults+1)] {
		line, cause, _ := strings.Cut(strings.TrimPrefix(message, "line "), ": ")
		index, _ := strconv.Atoi(line)
		switch p := d.places[min(index, len(d.places)-1)]; {
		case p.isKey && strings.HasPrefix(cause, "field "):
			d.record(p.node, unknownKey(p, keys))
		case strings.HasPrefix(cause, "cannot unmarshal"):
			d.record(p.node, fmt.Errorf("expected keys with values, but found %s", describe(p.node)))
		default:
			d.record(p.node, errors.New(cause))
		}
	}
}

// record notes a fault, unless err is nil.
func (d *document) record(node *yaml.Node, err error) {
	if err != nil && d.faults[node.Line] == nil && len(d.faults) <= maxFaults {
		d.faults[node.Line] = fmt.Errorf("%s: %s: %w", d.file, d.place(node), err)
	}
}

// err returns the faults in the order of their lines.
func (d *document) err() error {
	var faults []error
	for _, i := range slices.SortedFunc(maps.Keys(d.faults), func(a, b int) int { return cmp.Or(d.places[a].line-d.places[b].line, a-b) }) {
		faults = append(faults, d.faults[i])
	}
	if len(faults) > maxFaults {
		faults[maxFaults] = fmt.Errorf("%s: stopped after %d faults", d.file, maxFaults)
	}
	return errors.Join(faults...)
}

// nodeOf returns the node that an UnmarshalYAML method is decoding.
func nodeOf(decode func(any) error) *yaml.Node {
	var catcher nodeCatcher
	_ = decode(&catcher) // It takes any node.
	return catcher.node
}

type nodeCatcher struct{ node *yaml.Node }

func (c *nodeCatcher) UnmarshalYAML(node *yaml.Node) error {
	c.node = node
	return nil
}

// find returns the value at a dotted path under a mapping, or else the nearest mapping above it.
func find(node *yaml.Node, path string) *yaml.Node {
	for key := range strings.SplitSeq(path, ".") {
		var values map[string]nodeCatcher
		_ = node.Decode(&values) // This follows << keys. It fails only where there is nothing to find.
		node = cmp.Or(values[key].node, node)
	}
	return node
}

// items returns the nodes of a [list].
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode || isMissing(node) {
		return node.Content
	}
	return []*yaml.Node{node}
}

// list is a list in which one item may stand alone. It is nil if it was left out, and not if it is empty.
type list[T any] []T

func (l *list[T]) UnmarshalYAML(decode func(any) error) error {
	switch node := nodeOf(decode); {
	case isMissing(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return decode((*[]T)(l))
	}
	*l = make([]T, 1)
	return decode(&(*l)[0])
}

func describe(node *yaml.Node) string {
	return cmp.Or(map[yaml.Kind]string{yaml.MappingNode: "keys with values", yaml.SequenceNode: "a list", yaml.AliasNode: "an alias"}[node.Kind], "a single value")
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
