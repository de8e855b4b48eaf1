package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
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
	// An item of a list may take a kilobyte.
	maxKeys, maxItems = 1000, 50_000
	// maxMarks bounds the values in a file before it is parsed. The parser spends
	// hundreds of bytes on each, and one mark makes two at most.
	maxMarks = 250_000
	marks    = "-:,?[{"
	// maxFaults keeps the refusal of a file of the wrong kind short.
	maxFaults = 20
)

// document is a YAML or JSON file that is being read. The library only parses it: its decoder
// would quote values that may be secret, name no path, and allow few aliases.
type document struct {
	file string
	// root is nil if the file has only comments and space.
	root *node
	// keys are the paths of all that the file takes, to suggest for a key that is out of place.
	keys []string
	// expandedSize is the size of the values checked so far, with their aliases written out.
	expandedSize int
	// refusals counts the faults, of which faults has the first few.
	refusals int
	faults   []fault
}

type fault struct {
	at  *node
	err error
}

// node is a value in a document, with any alias followed.
type node struct {
	*yaml.Node
	doc    *document
	parent *node
	// key leads to it from a mapping. If that is nil, index leads to it from a list.
	key         *yaml.Node
	index, line int
}

// parse reads a text's one document, and checks it against the limits.
func parse(file, text string) (*document, error) {
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	if count > maxMarks {
		return nil, fmt.Errorf("%s: too many values: the limit is %d of the characters %s that mark them", file, maxMarks, marks)
	}
	d, decoder := &document{file: file}, yaml.NewDecoder(strings.NewReader(respellEscapes(text)))
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return d, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file, syntaxError(err))
		}
		root := &node{Node: next.Content[0], doc: d, line: next.Content[0].Line}
		if root.isNull() {
			continue
		} else if d.root != nil {
			return nil, fmt.Errorf("%s: line %d: a second document starts here; remove the --- above it, and join the two", file, root.line)
		} else if err := root.check(1); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		d.root = root
	}
}

// check refuses what no file may have, whatever it is for.
func (n *node) check(depth int) error {
	n.doc.expandedSize += len(n.Value) + 1
	switch {
	case n.doc.expandedSize > maxExpandedSize:
		return fmt.Errorf("with its aliases written out, it is larger than the limit of %d MiB", maxExpandedSize/mebibyte)
	case depth > maxDepth: // An alias that holds itself ends here.
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", n.line, maxDepth)
	case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys:
		return fmt.Errorf("line %d: more keys side by side than the limit of %d", n.line, maxKeys)
	case len(n.Content) > maxItems:
		return fmt.Errorf("line %d: more items in a list than the limit of %d", n.line, maxItems)
	case n.hasUnsupportedTag():
		return fmt.Errorf("%s: the tag %s is not supported", n, quote(n.Tag))
	}
	lines := map[string]int{}
	for child := range n.children() {
		if key := child.key; key != nil {
			if key.Kind != yaml.ScalarNode {
				return fmt.Errorf("%s: expected a key, but found %s; quote a value that starts with { or [", n, describe(key))
			} else if first, repeated := lines[key.Value]; repeated {
				return fmt.Errorf("%s: the key is already set on line %d", child, first)
			}
			lines[key.Value] = child.line
			n.doc.expandedSize += len(key.Value) + 1
		}
		if err := child.check(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

// hasUnsupportedTag is true of another tool's tag, such as !env, and of one under which a value is not what it reads as.
func (n *node) hasUnsupportedTag() bool {
	custom := n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!")
	return custom || n.Tag == "!!binary" || n.Tag == "!!null" && n.Kind != yaml.ScalarNode
}

func (n *node) isNull() bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// isMissing is true of a value that was left out, as a template or a cut file leaves one. A null in a list is as bad.
func (n *node) isMissing() bool { return n.isNull() && (n.Value == "" || n.key == nil) }

// children yields a list's items or a mapping's values, as they were written.
func (n *node) children() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for i, value := range n.Content {
			child := &node{Node: cmp.Or(value.Alias, value), doc: n.doc, parent: n, index: i, line: value.Line}
			if n.Kind == yaml.MappingNode {
				if i%2 == 0 {
					continue
				}
				child.key, child.line = n.Content[i-1], n.Content[i-1].Line
			}
			if !yield(child) {
				return
			}
		}
	}
}

// items takes n for a list, in which one item may stand alone.
func (n *node) items() []*node {
	if n.Kind == yaml.SequenceNode || n.isNull() {
		return slices.Collect(n.children())
	}
	return []*node{n}
}

// values takes n for a mapping. Its own values come first, and then those that << adds.
func (n *node) values() []*node {
	if n.Kind != yaml.MappingNode && !n.isNull() {
		n.refuse(fmt.Errorf("expected keys with values, but found %s", describe(n.Node)))
		return nil
	}
	var own, merged []*node
	for child := range n.children() {
		if child.key.Tag != "!!merge" {
			own = append(own, child)
			continue
		}
		for _, mapping := range child.items() {
			merged = append(merged, mapping.values()...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(own, merged...), func(value *node) bool {
		overridden := seen[value.key.Value]
		seen[value.key.Value], value.parent = true, n
		return overridden
	})
}

// find returns the value at a dotted path under a mapping, or else the nearest one above it.
func (n *node) find(path string) *node {
	for key := range strings.SplitSeq(path, ".") {
		values := n.values()
		i := slices.IndexFunc(values, func(value *node) bool { return value.key.Value == key })
		if i < 0 {
			break
		}
		n = values[i]
	}
	return n
}

// reader is a type that reads itself. It gives any fault to [node.refuse].
type reader interface{ read(*node) }

// decode fills a [reader], or a struct whose fields have "key" tags, and reports whether it found no fault.
func (n *node) decode(into any) (sound bool) {
	if n.isNull() && !n.isMissing() {
		return true
	}
	before := n.doc.refusals
	if r, ok := into.(reader); ok {
		r.read(n)
		return n.doc.refusals == before
	}
	section := reflect.ValueOf(into).Elem()
	var keys []string
	fields := map[string]any{}
	for _, f := range reflect.VisibleFields(section.Type()) {
		if key, ok := f.Tag.Lookup("key"); ok {
			keys, fields[key] = append(keys, key), section.FieldByIndex(f.Index).Addr().Interface()
		}
	}
	for _, value := range n.values() {
		if field, ok := fields[value.key.Value]; ok {
			value.decode(field)
		} else {
			value.refuse(unknownKey{value, keys})
		}
	}
	return n.doc.refusals == before
}

// refuse notes a fault, unless err is nil. Only the first is kept of a value that aliases repeat.
func (n *node) refuse(err error) {
	if d := n.doc; err != nil {
		d.refusals++
		if len(d.faults) <= maxFaults && !slices.ContainsFunc(d.faults, func(f fault) bool { return f.at.Node == n.Node }) {
			d.faults = append(d.faults, fault{n, err})
		}
	}
}

// err returns the faults in the order of their lines.
func (d *document) err() error {
	slices.SortStableFunc(d.faults, func(a, b fault) int { return a.at.line - b.at.line })
	var faults []error
	for _, f := range d.faults {
		faults = append(faults, fmt.Errorf("%s: %s: %s", d.file, f.at, f.err.Error())) // Wrapping would keep the whole tree in memory.
	}
	if len(faults) > maxFaults {
		faults[maxFaults] = fmt.Errorf("%s: stopped after %d faults", d.file, maxFaults)
	}
	return errors.Join(faults...)
}

func (n *node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.key == nil:
		return fmt.Sprintf("%s[%d]", n.parent.path(), n.index)
	}
	return strings.TrimPrefix(n.parent.path()+"."+showKey(n.key.Value), ".")
}

func (n *node) String() string {
	if n.parent == nil {
		return fmt.Sprintf("line %d", n.line)
	}
	return fmt.Sprintf("%s (line %d)", n.path(), n.line)
}

func describe(n *yaml.Node) string {
	return cmp.Or(map[yaml.Kind]string{yaml.MappingNode: "keys with values", yaml.SequenceNode: "a list", yaml.AliasNode: "an alias"}[n.Kind], "a single value")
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
