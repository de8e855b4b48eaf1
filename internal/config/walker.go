package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxProblems keeps the refusal of a file of the wrong kind short, and quick.
const maxProblems = 20

// walker reads a document's values, and collects every fault with its place.
type walker struct {
	file     string
	problems []problem
	// warnings are about values that are valid, but easily misread.
	warnings []string
}

type problem struct {
	line int
	err  error
}

// value is a node, with the place to name if it is at fault.
type value struct {
	node *yaml.Node
	// key is the last part of path, for a value in a mapping.
	key, path string
	line      int
}

func rootValue(node *yaml.Node) value { return value{node: node, line: node.Line} }

func (w *walker) full() bool { return len(w.problems) > maxProblems }

func (w *walker) refuse(v value, err error) {
	if w.full() {
		return
	}
	w.problems = append(w.problems, problem{v.line, fmt.Errorf("%s: %w", w.place(v), err)})
}

func (w *walker) warn(v value, warning string) {
	w.warnings = append(w.warnings, w.place(v)+": "+warning)
}

func (w *walker) place(v value) string {
	if v.path == "" {
		return fmt.Sprintf("%s: line %d", w.file, v.line)
	}
	return fmt.Sprintf("%s: %s (line %d)", w.file, v.path, v.line)
}

// err returns the faults in the order of their lines.
func (w *walker) err() error {
	slices.SortStableFunc(w.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, problem := range w.problems {
		errs = append(errs, problem.err)
	}
	if w.full() {
		errs[maxProblems] = fmt.Errorf("%s: stopped after %d faults", w.file, maxProblems)
	}
	return errors.Join(errs...)
}

// fields returns a mapping's values, with those that "<<" merges into it. Null has none.
func (w *walker) fields(v value) []value {
	if isNull(v.node) || w.full() {
		return nil
	}
	if v.node.Kind != yaml.MappingNode {
		w.refuse(v, fmt.Errorf("expected keys with values, but found %s", describe(v.node)))
		return nil
	}
	var fields, merged []value
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := resolve(pair[0])
		field := value{resolve(pair[1]), key.Value, join(v.path, showKey(key.Value)), pair[0].Line}
		switch first, repeated := lines[field.key]; {
		case w.full():
			return nil
		case key.Kind != yaml.ScalarNode:
			w.refuse(value{path: v.path, line: field.line}, fmt.Errorf("expected a key, but found %s; quote a value that starts with { or [", describe(key)))
		case key.ShortTag() == "!!merge":
			for _, source := range w.items(field) {
				source.path = v.path
				merged = append(merged, w.fields(source)...)
			}
		case repeated:
			w.refuse(field, fmt.Errorf("the key is already set on line %d", first))
		default:
			lines[field.key] = field.line
			fields = append(fields, field)
		}
	}
	for _, field := range merged {
		if _, overridden := lines[field.key]; !overridden {
			lines[field.key] = field.line
			fields = append(fields, field)
		}
	}
	return fields
}

// items returns a list's values. Null has none, and any other value is a list of one.
func (w *walker) items(v value) []value {
	if isNull(v.node) || w.full() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = value{node: resolve(node), path: fmt.Sprintf("%s[%d]", v.path, i), line: node.Line}
	}
	return items
}

// scalar passes a single value's text to use, and reports whether all went
// well. A null that is written out is unset. A key with nothing after it is a
// fault, since a template or a cut file leaves one so.
func (w *walker) scalar(v value, use func(text string) error) bool {
	var err error
	switch {
	case w.full():
		return false
	case v.node.Kind != yaml.ScalarNode:
		err = fmt.Errorf("expected a single value, but found %s", describe(v.node))
	case isNull(v.node) && v.node.Value == "":
		err = errors.New("the value is missing")
	case isNull(v.node):
		return false
	case !strings.HasPrefix(v.node.ShortTag(), "!!") || v.node.ShortTag() == "!!binary":
		err = fmt.Errorf("the tag %s is not supported", quote(v.node.Tag))
	default:
		err = use(strings.TrimSpace(v.node.Value))
	}
	if err != nil {
		w.refuse(v, err)
	}
	return err == nil
}

// readInto parses a single value into a variable.
func readInto[T any](w *walker, v value, into *T, parse func(string) (T, error)) bool {
	return w.scalar(v, func(text string) (err error) {
		*into, err = parse(text)
		return err
	})
}

// readList parses each value of a list. The result is not nil.
func readList[T any](w *walker, v value, parse func(string) (T, error)) []T {
	return readItems(w, v, eachItem(parse))
}

// readItems returns the items of a list that read accepts. The result is not nil.
func readItems[T any](w *walker, v value, read func(*walker, value) (T, bool)) []T {
	list := []T{}
	for _, item := range w.items(v) {
		if parsed, ok := read(w, item); ok {
			list = append(list, parsed)
		}
	}
	return list
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// showKey returns a key for a message. A mistyped line can turn a value into a key, so only the part before a colon is shown.
func showKey(key string) string {
	key, _, _ = strings.Cut(key, ":")
	if quoted := quote(key); quoted != `"`+key+`"` || key == "" {
		return quoted
	}
	return key
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	}
	return "a single value"
}
