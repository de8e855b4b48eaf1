package release_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const (
	chartFolder    = "deploy/helm/celld-exporter"
	listenVariable = "CELLD_EXPORTER_WEB_LISTEN_ADDRESS"
)

// render returns the chart's objects for some values.
func render(t *testing.T, values ...string) string {
	t.Helper()
	return run(t, "", testenv.Tool(t, "helm"), "template", "celld-exporter", inRepository(t, chartFolder), "--set="+strings.Join(values, ","))
}

// chart is what the Helm chart expects of the image.
type chart struct {
	AppVersion string `yaml:"appVersion"`
	Image      struct{ Repository string }
	Security   struct {
		User  int `yaml:"runAsUser"`
		Group int `yaml:"runAsGroup"`
	} `yaml:"podSecurityContext"`
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

func readChart(t *testing.T) (c chart) {
	t.Helper()
	for _, file := range []string{"Chart.yaml", "values.yaml"} {
		if err := yaml.Unmarshal([]byte(testenv.ReadFile(t, inRepository(t, chartFolder+"/"+file))), &c); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func (c chart) image() string { return c.Image.Repository + ":" + c.AppVersion }

// The port is open before the first look at a cluster ends. A startup probe that asked for less
// than the liveness probe would pass at once, and leave a slow start to be killed.
func TestTheChartsProbesAreAnsweredAndWaitForASlowStart(t *testing.T) {
	t.Parallel()
	chart := readChart(t)
	if chart.Startup != chart.Liveness {
		t.Errorf("the startup probe is %+v, and the liveness probe %+v", chart.Startup, chart.Liveness)
	}
	exporter := testenv.StartExporter(t, "--target="+testenv.FreeAddress(t))
	for _, p := range []probe{chart.Liveness, chart.Readiness} {
		exporter.Await(t, p.HTTPGet.Path)
	}
}

func TestTheChartKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	objects := run(t, "", testenv.Tool(t, "helm"), "template", inRepository(t, chartFolder), "--set-string=serviceAccount.name=2026,persistence.existingClaim=2026")
	// The account, its binding, and the pod's account and claim.
	if got := strings.Count(objects, `: "2026"`); got != 4 {
		t.Errorf("the name is text in %d places, want 4:\n%s", got, objects)
	}
}

func TestTheChartRefusesAClaimThatItWouldNotUse(t *testing.T) {
	t.Parallel()
	result := testenv.Run(t, testenv.Tool(t, "helm"), "template", inRepository(t, chartFolder), "--set=persistence.enabled=false,persistence.existingClaim=history")
	if result.Code == 0 || !strings.Contains(result.Stderr, "would go unused") {
		t.Errorf("exit code %d: %s", result.Code, result.Stderr)
	}
}

func TestTheIngressLeadsWhereTheLinksDo(t *testing.T) {
	t.Parallel()
	addresses := regexp.MustCompile(`--web.external-url=[^"]*|- (host|path): ".*"`)
	for set, want := range map[string]string{
		"ingress.host=celld.example":                             `--web.external-url=http://celld.example - host: "celld.example" - path: "/"`,
		"ingress.host=celld.example,ingress.tls[0].secretName=a": `--web.external-url=https://celld.example - host: "celld.example" - path: "/"`,
		"externalUrl=https://ops.example:8443/celld/":            `--web.external-url=https://ops.example:8443/celld - host: "ops.example" - path: "/celld"`,
		"externalUrl=https://ops.example/celld,shards=2": `--web.external-url=https://ops.example/celld/$(POD_NAME) - host: "ops.example" ` +
			`- path: "/celld/celld-exporter-0" - path: "/celld/celld-exporter-1"`,
	} {
		objects := render(t, "ingress.enabled=true", set)
		if got := strings.Join(addresses.FindAllString(objects, -1), " "); got != want {
			t.Errorf("--set %s:\ngot  %s\nwant %s", set, got, want)
		}
	}
}

func TestPodsListenBeyondLoopbackUnlessTheUserChoseAnAddress(t *testing.T) {
	t.Parallel()
	const flag = "- --web.listen-address=:10810\n"
	for name, objects := range map[string]string{
		"the Deployment":     render(t),
		"the StatefulSet":    render(t, "replicasPerShard=2", "extraEnv[0].name=TZ"),
		"the kustomize base": run(t, "", testenv.Tool(t, "kustomize"), "build", inRepository(t, "deploy/kustomize")),
	} {
		if !strings.Contains(objects, flag) {
			t.Errorf("%s lacks %s", name, flag)
		}
	}
	if strings.Contains(render(t, "extraEnv[0].name="+listenVariable, "extraEnv[0].value=127.0.0.1:10810"), flag) {
		t.Error("the chart's flag overrides the user's variable")
	}
}

// Argo CD and Flux judge an object that has left the manifests by the annotations that it was last given.
func TestTheSingleReplicasClaimOutlivesItsPlaceInTheManifests(t *testing.T) {
	t.Parallel()
	for name, objects := range map[string]string{
		"the chart":          render(t),
		"the kustomize base": run(t, "", testenv.Tool(t, "kustomize"), "build", inRepository(t, "deploy/kustomize")),
	} {
		var claim struct {
			Metadata struct{ Annotations map[string]string }
		}
		for object := range strings.SplitSeq(objects, "\n---\n") {
			if strings.Contains(object, "kind: PersistentVolumeClaim") {
				if err := yaml.Unmarshal([]byte(object), &claim); err != nil {
					t.Fatal(err)
				}
			}
		}
		kept := claim.Metadata.Annotations
		if !slices.Contains(strings.Split(kept["argocd.argoproj.io/sync-options"], ","), "Prune=false") || kept["kustomize.toolkit.fluxcd.io/prune"] != "disabled" {
			t.Errorf("in %s, the claim would be pruned: %v", name, kept)
		}
	}
}

func TestTheNotesSayHowToFillNewReplicas(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]bool{"replicasPerShard=2": true, "shards=2": true, "shards=1": false, "shards=2,persistence.enabled=false": false} {
		installed := run(t, "", testenv.Tool(t, "helm"), "install", "x", inRepository(t, chartFolder), "--dry-run=client", "--set="+values)
		if _, notes, _ := strings.Cut(installed, "\nNOTES:"); notes == "" || strings.Contains(notes, "--history.backfill=") != want {
			t.Errorf("with %s, the notes are:%s", values, notes)
		}
	}
}
