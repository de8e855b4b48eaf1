package config

import (
	"cmp"
	"strings"

	"github.com/celld-exporter/celld-exporter/poller"
)

// row is one setting in [Settings.table].
type row struct {
	key string
	field
	// parts are the keys nested under key, where they are fixed.
	parts []string
	// unset describes a default that the policy does not fill in. Without it, an unset key is not listed.
	unset string
	// original is the key of which this one is another spelling.
	original string
}

func (r row) whenUnset(description string) row {
	r.unset = description
	return r
}

func (r row) aliasOf(key string) row {
	r.original = key
	return r
}

// field is a field of [Settings], tied to the field of a fleet's spec that it ends in.
type field interface {
	// read sets it from a value of a file, and reports whether it did.
	read(l *layerDecoder, v value) bool
	// inherit fills it, if it is unset, from the same field of a lower layer.
	inherit(lower field)
	show() (text string, set bool)
	toSpec()
	// fromSpec is the reverse of toSpec. A zero in the spec leaves it unset.
	fromSpec()
}

// kind is how a single value is read and shown.
type kind[T any] struct {
	parse func(string) (T, error)
	show  func(T) string
	// caution, if not nil, returns a warning for text that is valid but easily misread, or else "".
	caution func(string) string
	// isPath is true for a path that starts at the configuration file's folder.
	isPath bool
}

func kindOf[T any](parse func(string) (T, error), show func(T) string) kind[T] {
	return kind[T]{parse: parse, show: show}
}

func filePath() kind[string] {
	return kind[string]{parse: parseName, show: func(path string) string { return cmp.Or(path, "none") }, isPath: true}
}

// orOff makes the kind of an optional signal's target. It also takes "off", so
// that one fleet can turn off what a lower layer turns on. Helm rewrites
// an unquoted off as false.
func orOff[T comparable](k kind[T]) kind[T] {
	var off T
	return kindOf(func(text string) (T, error) {
		if strings.EqualFold(text, "off") || strings.EqualFold(text, "false") {
			return off, nil
		}
		return k.parse(text)
	}, func(target T) string {
		if target == off {
			return "off"
		}
		return k.show(target)
	})
}

// one returns the row of a single value. inSpec is nil for one that has no field in the spec.
func one[T comparable](key string, k kind[T], held *poller.Optional[T], inSpec *T) row {
	return row{key: key, field: single[T]{k, held, inSpec}}
}

// textField is a field that a flag can set too.
type textField interface {
	setText(text string) (warning string, err error)
}

type single[T comparable] struct {
	kind   kind[T]
	held   *poller.Optional[T]
	inSpec *T
}

func (f single[T]) setText(text string) (warning string, err error) {
	parsed, err := f.kind.parse(text)
	if err != nil {
		return "", err
	}
	*f.held = poller.Known(parsed)
	if f.kind.caution != nil {
		warning = f.kind.caution(text)
	}
	return warning, nil
}

func (f single[T]) read(l *layerDecoder, v value) bool {
	return l.scalar(v, func(text string) error {
		if f.kind.isPath && text != "" {
			text = l.besideFile(text)
		}
		warning, err := f.setText(text)
		if warning != "" {
			l.warn(v, warning)
		}
		return err
	})
}

func (f single[T]) inherit(lower field) { *f.held = f.held.Else(*lower.(single[T]).held) }

func (f single[T]) show() (string, bool) {
	if held, ok := f.held.Get(); ok {
		return f.kind.show(held), true
	}
	return "", false
}

func (f single[T]) toSpec() {
	if held, ok := f.held.Get(); ok && f.inSpec != nil {
		*f.inSpec = held
	}
}

func (f single[T]) fromSpec() {
	var zero T
	if f.inSpec != nil && *f.inSpec != zero {
		*f.held = poller.Known(*f.inSpec)
	}
}

// optional returns the row of a single value that may be unknown in the spec too.
func optional[T comparable](key string, k kind[T], held, inSpec *poller.Optional[T]) row {
	return row{key: key, field: optionalField[T]{single[T]{kind: k, held: held}, inSpec}}
}

type optionalField[T comparable] struct {
	single[T]
	inSpec *poller.Optional[T]
}

func (f optionalField[T]) inherit(lower field) { f.single.inherit(lower.(optionalField[T]).single) }
func (f optionalField[T]) toSpec()             { *f.inSpec = *f.held }
func (f optionalField[T]) fromSpec()           { *f.held = *f.inSpec }

// list returns the row of a list, which is taken whole from one layer. An empty list undoes that of a lower one.
func list[T any](key string, readItem func(*walker, value) (T, bool), showItem func(T) string, held, inSpec *[]T) row {
	return row{key: key, field: listField[T]{readItem, showItem, held, inSpec}}
}

// eachItem returns the reader of a list's items where each is a single value.
func eachItem[T any](parse func(string) (T, error)) func(*walker, value) (T, bool) {
	return func(w *walker, v value) (item T, ok bool) {
		ok = readInto(w, v, &item, parse)
		return item, ok
	}
}

type listField[T any] struct {
	readItem     func(*walker, value) (T, bool)
	showItem     func(T) string
	held, inSpec *[]T
}

func (f listField[T]) read(l *layerDecoder, v value) bool {
	if isNull(v.node) {
		return false
	}
	*f.held = readItems(&l.walker, v, f.readItem)
	return true
}

func (f listField[T]) inherit(lower field) {
	if *f.held == nil {
		*f.held = *lower.(listField[T]).held
	}
}

func (f listField[T]) show() (string, bool) {
	items := make([]string, len(*f.held))
	for i, item := range *f.held {
		items[i] = f.showItem(item)
	}
	return cmp.Or(strings.Join(items, ", "), "none"), *f.held != nil
}

func (f listField[T]) toSpec()   { *f.inSpec = *f.held }
func (f listField[T]) fromSpec() { *f.held = *f.inSpec }
