package interface_test

import (
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const module = "github.com/celld-exporter/celld-exporter/"

// exported returns what a package exports, as the compiler sees it.
func exported(t *testing.T, dir string) (objects []types.Object) {
	t.Helper()
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", pkg).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	}).Import(module + dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

func TestPromisedCodes(t *testing.T) {
	t.Parallel()
	kinds := map[string]string{
		"poller.Cause":            "cause",
		"recommend.Action":        "action",
		"recommend.BlockedReason": "blocked",
		"recommend.Doubt":         "doubt",
		"recommend.Reason":        "reason",
		"recommend.Severity":      "severity",
		"recommend.Strategy":      "strategy",
		"replay.Policy":           "policy",
		"review.Decision":         "decision",
		"review.Outcome":          "outcome",
		"review.Verdict":          "verdict",
	}
	var lines []string
	for _, object := range slices.Concat(exported(t, "poller"), exported(t, "recommend"), exported(t, "internal/plan/replay"), exported(t, "internal/review")) {
		if code, ok := object.(*types.Const); ok {
			if kind := kinds[types.TypeString(code.Type(), (*types.Package).Name)]; kind != "" {
				lines = append(lines, kind+" "+constant.StringVal(code.Val()))
			}
		}
	}
	for _, code := range recommend.Codes() {
		lines = append(lines, "finding "+string(code))
	}
	testenv.Promise(t, "codes", lines)
}

func TestPromisedGoNames(t *testing.T) {
	t.Parallel()
	var lines []string
	for _, pkg := range []string{"poller", "recommend", "exporter"} {
		for _, object := range exported(t, pkg) {
			lines = append(lines, describeObject(object)...)
		}
	}
	for _, line := range lines {
		if strings.Contains(line, "internal/") {
			t.Errorf("users cannot name an internal type: %s", line)
		}
	}
	testenv.Promise(t, "go", lines)
}

func describeObject(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{name + " " + spell(object.Type())}
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			return describeType(name, named)
		}
		return []string{name + " type = " + spell(types.Unalias(object.Type()))}
	}
	return []string{name + " var " + spell(object.Type())}
}

// describeType gives each field and method a line. An interface is one line, since a new method breaks those who implement it.
func describeType(name string, named *types.Named) (lines []string) {
	underlying := spell(named.Underlying())
	if object, ok := named.Underlying().(*types.Struct); ok {
		underlying = "struct"
		for field := range object.Fields() {
			switch {
			case !field.Exported():
			case field.Embedded():
				lines = append(lines, name+" embeds "+spell(field.Type()))
			default:
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	}
	for method := range named.Methods() {
		receiver := "method"
		if _, ok := method.Signature().Recv().Type().(*types.Pointer); ok {
			receiver = "pointer method"
		}
		if method.Exported() {
			lines = append(lines, name+"."+method.Name()+" "+receiver+strings.TrimPrefix(spell(method.Type()), "func"))
		}
	}
	return append(lines, name+" type"+typeParameters(named.TypeParams())+" "+underlying)
}

// spell writes a type as Go does, but for the names of a function's parameters, which callers do not depend on.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		bare := types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
		return "func" + typeParameters(f.TypeParams()) + strings.TrimPrefix(types.TypeString(bare, qualify), "func")
	}
	return types.TypeString(t, qualify)
}

func qualify(pkg *types.Package) string {
	if dir, ours := strings.CutPrefix(pkg.Path(), module); ours {
		return dir
	}
	return pkg.Path()
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var bare []*types.Var
	for v := range tuple.Variables() {
		bare = append(bare, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(bare...)
}

func typeParameters(list *types.TypeParamList) string {
	var each []string
	for parameter := range list.TypeParams() {
		each = append(each, parameter.Obj().Name()+" "+spell(parameter.Constraint()))
	}
	if len(each) == 0 {
		return ""
	}
	return "[" + strings.Join(each, ", ") + "]"
}
