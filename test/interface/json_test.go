package interface_test

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/plan/replay"
	"github.com/celld-exporter/celld-exporter/internal/review"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestPromisedJSON(t *testing.T) {
	var lines []string
	shown := shownInDocs(t)
	for output, body := range map[string]reflect.Type{
		api.RecommendationsPath: reflect.TypeFor[api.Recommendations](),
		api.FleetsPath:          reflect.TypeFor[api.Fleets](),
		"/api/v1/review":        reflect.TypeFor[review.Review](),
		"celld-exporter replay": reflect.TypeFor[replay.Comparison](),
		"celld-exporter review": reflect.TypeFor[review.Review](),
		"celld-exporter status": reflect.TypeFor[api.Status](),
	} {
		for _, key := range describeFields(t, "", body) {
			if path, _, _ := strings.Cut(key, " "); shown(path) {
				lines = append(lines, output+" "+key)
			}
		}
	}
	testenv.Promise(t, "json", lines)
}

// describeFields reads types and not a sample, so that it also finds the keys under a null or an empty list.
func describeFields(t *testing.T, path string, object reflect.Type) (lines []string) {
	for field := range object.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer:
			lines = append(lines, describeFields(t, path, field.Type.Elem())...)
		case field.Anonymous && name == "":
			lines = append(lines, describeFields(t, path, field.Type)...)
		case field.IsExported():
			note := ""
			if strings.Contains(options, "omit") {
				note = " or absent"
			}
			lines = append(lines, describeJSON(t, path+"."+cmp.Or(name, field.Name), field.Type, note)...)
		}
	}
	return lines
}

func describeJSON(t *testing.T, path string, value reflect.Type, note string) []string {
	is := func(kind string) []string { return []string{path + " " + kind + note} }
	switch zero := reflect.Zero(value); {
	case value.Kind() == reflect.Pointer:
		return describeJSON(t, path, value.Elem(), " or null"+note)
	case strings.HasPrefix(value.Name(), "Optional["):
		return describeJSON(t, path, value.Field(0).Type, " or null"+note)
	case value == reflect.TypeFor[time.Time]():
		return is("time")
	case value.Implements(reflect.TypeFor[json.Marshaler]()):
		t.Fatalf("%s: teach describeJSON what %s marshals to", path, value)
	case value.Kind() == reflect.String, value.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return is("string")
	case value.Kind() == reflect.Bool:
		return is("boolean")
	case zero.CanInt(), zero.CanUint():
		return is("integer")
	case zero.CanFloat():
		return is("number")
	case value.Kind() == reflect.Struct:
		return slices.Concat(is("object"), describeFields(t, path, value))
	case value.Kind() == reflect.Map:
		return slices.Concat(is("object"), describeJSON(t, path+".*", value.Elem(), ""))
	case value.Kind() == reflect.Slice, value.Kind() == reflect.Array:
		return slices.Concat(is("array"), describeJSON(t, path+"[]", value.Elem(), ""))
	}
	t.Fatalf("%s is a %s, whose keys cannot be known", path, value)
	return nil
}
