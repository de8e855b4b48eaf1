package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/poller"
)

// fields reads an object that has no Go type, by dotted path. A field of the wrong type reads as absent.
type fields map[string]any

func field[T comparable](f fields, path string) poller.Optional[T] {
	found, _, _ := unstructured.NestedFieldNoCopy(f, strings.Split(path, ".")...)
	if value, ok := found.(T); ok {
		return poller.Known(value)
	}
	return poller.Optional[T]{}
}

func (f fields) text(path string) string                { return field[string](f, path).Or("") }
func (f fields) flag(path string) poller.Optional[bool] { return field[bool](f, path) }

func (f fields) number(path string) poller.Optional[int] {
	if number, ok := field[int64](f, path).Get(); ok {
		return poller.Known(int(number))
	}
	return poller.Optional[int]{}
}

func (f fields) positive(path string) poller.Optional[int] {
	if number := f.number(path); number.Or(0) > 0 {
		return number
	}
	return poller.Optional[int]{}
}

func (f fields) bound(path string, fallback int) fleet.Bound {
	number := f.number(path)
	return fleet.Bound{Path: path, Value: number.Or(fallback), Unset: !number.IsKnown()}
}

func (f fields) list(path string) []fields {
	entries, _, _ := unstructured.NestedSlice(f, strings.Split(path, ".")...)
	var list []fields
	for _, entry := range entries {
		if object, ok := entry.(map[string]any); ok {
			list = append(list, object)
		}
	}
	return list
}

func (f fields) condition(name string) fields {
	for _, condition := range f.list("status.conditions") {
		if condition.text("type") == name {
			return condition
		}
	}
	return nil
}
