package approve

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

// patches returns edits as YAML: whole, with a document for each object, and as the files of a folder.
// There each field has a file of its own, so that next week's size does not replace this week's setting.
func patches(pods *fleet.Pods, edits []edit) (whole string, files []fleet.PatchFile) {
	var documents []string
	for _, group := range byObject(slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.notInGit })) {
		on := group[0].on
		if on.HelmValue != "" {
			values := helmValues(pods, group)
			documents, files = append(documents, values), append(files, fleet.PatchFile{Object: on, YAML: values})
			continue
		}
		documents = append(documents, patchOf(group, false))
		for _, e := range group {
			// kustomize takes a merge patch only as a whole document.
			files = append(files, fleet.PatchFile{Object: on, Holds: e.holds, YAML: patchOf([]edit{e}, on.Kind == "")})
		}
	}
	return strings.Join(documents, "---\n"), files
}

// patchOf returns one object's edits as a merge patch where it can, and otherwise as a JSON Patch.
func patchOf(edits []edit, asOperations bool) string {
	if asOperations || slices.ContainsFunc(edits, func(e edit) bool { return e.merge == nil }) {
		// In Git a patch is applied at every build, so it tests no value that it changes.
		return toYAML(operationsOf(edits, false))
	}
	var document tree
	if on := edits[0].on; on.Kind != "" {
		document = tree{"apiVersion": on.APIVersion, "kind": on.Kind, "metadata": tree{"name": nameOf(on)}}
		if !on.ClusterScoped {
			document = merged(document, nested("metadata.namespace", on.Namespace))
		}
	}
	for _, e := range edits {
		document = merged(document, e.merge)
	}
	return toYAML(document)
}

// chartVariables are those that the celld chart sets itself. Any other comes from its value extraEnv.
var chartVariables = []string{"POD_IP", "CELLD_WATCH", "CELLD_BUCKET", "AWS_REGION", "AWS_DEFAULT_REGION", "S3_ENDPOINT"}

// helmValues returns edits as values of the celld chart. Helm replaces a list whole, so extraEnv must repeat
// its present entries. We keep no value that could be a secret, and where one is needed a person must merge the lists.
func helmValues(pods *fleet.Pods, edits []edit) string {
	values := tree{}
	var added []fleet.Variable
	for _, e := range edits {
		if e.holds == size {
			values[e.on.HelmValue] = e.operations[0].Value
		} else if e.variable.Name != "" {
			added = append(added, e.variable)
		}
	}
	if len(added) == 0 {
		return toYAML(values)
	}
	kept := slices.DeleteFunc(slices.Clone(pods.Env), func(v fleet.Variable) bool {
		return slices.Contains(chartVariables, v.Name) || slices.ContainsFunc(added, func(other fleet.Variable) bool { return other.Name == v.Name })
	})
	if slices.ContainsFunc(kept, func(v fleet.Variable) bool { return v.Value == "" }) {
		return comment("In the same commit, add to your own extraEnv, which a list here would replace:\n"+toYAML(added)) + toYAML(values)
	}
	values["extraEnv"] = append(kept, added...)
	return toYAML(values)
}

// FleetChange is a reviewed fleet, with the change that it is to have. Change is nil for none.
type FleetChange struct {
	Cluster string
	ID      fleet.ID
	Change  *fleet.Change
}

// WritePatches writes changes to a folder that kustomize takes as a component, with Helm's values under helm/.
// Each named cluster has such a folder of its own, inside dir. What earlier runs wrote stays, until it is
// replaced or deleted.
func WritePatches(dir string, fleets []FleetChange) error {
	byCluster := map[string][]FleetChange{}
	for _, f := range fleets {
		byCluster[f.Cluster] = append(byCluster[f.Cluster], f)
	}
	for _, cluster := range slices.Sorted(maps.Keys(byCluster)) {
		if err := writeComponent(filepath.Join(dir, escaped(cluster)), byCluster[cluster]); err != nil {
			return err
		}
	}
	return nil
}

const componentHeader = "# celld-exporter rewrites this file. List its folder under components in your own kustomization.\n"

type component struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Patches    []listedPatch `json:"patches"`
}

// listedPatch has a target, whose fields are regular expressions, so that kustomize passes over a fleet that is in another overlay.
type listedPatch struct {
	Path   string `json:"path"`
	Target struct {
		Group     string `json:"group,omitempty"`
		Kind      string `json:"kind,omitempty"`
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"target"`
}

func writeComponent(dir string, fleets []FleetChange) error {
	index := filepath.Join(dir, "kustomization.yaml")
	c := component{APIVersion: "kustomize.config.k8s.io/v1alpha1", Kind: "Component", Patches: []listedPatch{}}
	text, err := readYAML(index, &c)
	if err != nil {
		return err
	}
	if text != "" && !strings.HasPrefix(text, strings.TrimSpace(componentHeader)) {
		return fmt.Errorf("%s is not one that celld-exporter wrote: give a folder of its own", index)
	}
	for _, f := range fleets {
		if f.Change == nil {
			continue
		}
		for _, file := range f.Change.Files {
			if file.Object.HelmValue != "" {
				err = writeValues(dir, f, file)
			} else {
				err = c.writePatch(dir, f, file)
			}
			if err != nil {
				return err
			}
		}
	}
	c.Patches = slices.DeleteFunc(c.Patches, func(p listedPatch) bool {
		_, err := os.Stat(filepath.Join(dir, p.Path))
		return errors.Is(err, fs.ErrNotExist)
	})
	c.matchBases(fleets)
	return writeFile(index, componentHeader+toYAML(c))
}

// writePatch writes one field's file, and lists it.
func (c *component) writePatch(dir string, f FleetChange, file fleet.PatchFile) error {
	p, o := listedPatch{Path: fileStem(f.ID) + ".yaml"}, file.Object
	if file.Holds != size && file.Holds != floor { // A fleet has only one of those.
		p.Path = fileStem(f.ID) + "." + strings.NewReplacer("the ", "", "'s", "", " ", "-").Replace(file.Holds) + ".yaml"
	}
	resource, _, _ := strings.Cut(o.Resource, "/")
	_, group, _ := strings.Cut(resource, ".")
	p.Target.Group, p.Target.Kind, p.Target.Name = regexp.QuoteMeta(group), o.Kind, regexp.QuoteMeta(nameOf(o))
	if !o.ClusterScoped {
		p.Target.Namespace = o.Namespace
	}
	c.Patches = append(slices.DeleteFunc(c.Patches, func(other listedPatch) bool { return other.Path == p.Path }), p)
	slices.SortFunc(c.Patches, func(a, b listedPatch) int { return cmp.Compare(a.Path, b.Path) })
	return writeFile(filepath.Join(dir, p.Path), f.header(file.Holds)+file.YAML)
}

// matchBases lets a patch match an object that has no namespace yet, since kustomize applies a component before
// an overlay's own namespace. Where fleets in two namespaces share a name, that could resize the wrong one.
func (c *component) matchBases(fleets []FleetChange) {
	const orNone = "|default"
	for i := range c.Patches {
		c.Patches[i].Target.Namespace = strings.TrimSuffix(c.Patches[i].Target.Namespace, orNone)
	}
	exact := slices.Clone(c.Patches)
	for i, p := range exact {
		listed := slices.ContainsFunc(exact, func(other listedPatch) bool {
			return other.Target.Name == p.Target.Name && other.Target.Namespace != p.Target.Namespace
		})
		reviewed := slices.ContainsFunc(fleets, func(f FleetChange) bool {
			namesake := fleet.ID{Namespace: p.Target.Namespace, Name: f.ID.Name}
			return f.ID != namesake && strings.HasPrefix(p.Path, fileStem(namesake)+".")
		})
		if p.Target.Namespace != "" && !listed && !reviewed {
			c.Patches[i].Target.Namespace += orNone
		}
	}
}

// writeValues keeps the values of earlier runs. Helm is given each file by name, so a release has only one.
func writeValues(dir string, f FleetChange, file fleet.PatchFile) error {
	path := filepath.Join(dir, "helm", fileStem(f.ID)+".yaml")
	var earlier, replaced tree
	if _, err := readYAML(path, &earlier); err != nil {
		return err
	}
	_ = yaml.Unmarshal([]byte(file.YAML), &replaced) // It is our own.
	maps.DeleteFunc(earlier, func(key string, _ any) bool { return replaced[key] != nil })
	text := f.header(size) + file.YAML
	if len(earlier) > 0 {
		text += toYAML(earlier)
	}
	return writeFile(path, text)
}

// header is the comment that starts a file.
func (f FleetChange) header(holds string) string {
	text := fmt.Sprintf("This file now holds %s of fleet %q.\n", holds, f.ID) +
		"While it is in use, it overrides any edit to that elsewhere: make the edit here, or take this file out."
	if f.Change.To < f.Change.From {
		text += fmt.Sprintf("\nIt was written to remove a node. Merge that change only while celld_safe_replicas is %d.", f.Change.To)
	}
	return comment(text)
}

// fileStem is [NAMESPACE_]NAME. Each part is escaped, so that no name leads out of the folder and no two fleets share a file.
func fileStem(id fleet.ID) string {
	return strings.TrimPrefix(escaped(id.Namespace)+"_"+escaped(id.Name), "_")
}

func escaped(name string) string {
	return strings.NewReplacer("_", "%5F", "..", "%2E%2E").Replace(url.QueryEscape(name))
}

func nameOf(o fleet.Owner) string {
	_, name, _ := strings.Cut(o.Resource, "/")
	return name
}

// readYAML returns a file's text, which is empty if there is no such file.
func readYAML[T any](path string, into *T) (string, error) {
	text, err := input.ReadRegularFile(path, input.SettingsLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

func comment(text string) string {
	return "# " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n# ") + "\n"
}

func toYAML[T tree | []operation | []fleet.Variable | component](value T) string {
	text, _ := yaml.Marshal(value) // Strings and numbers always marshal.
	return string(text)
}
