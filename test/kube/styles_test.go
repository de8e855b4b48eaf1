package kube_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/web/api"
	"github.com/celld-exporter/celld-exporter/recommend"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const stylesConfig = `
fleets:
  - {namespace: styles, name: chat, autoscaling: {maxReplicas: 20}, resources: {maxResidentCells: 5}}
  - {namespace: styles, name: prod-hot, owner: {resource: clusters.example.io/prod, path: "spec.nodePools[0].replicas"}}
`

var tempFolder = regexp.MustCompile(`^/.*/`)

// testStyles has every node shed, so that each fleet has advice to apply.
func (c *cluster) testStyles(t *testing.T) {
	var resources, workloads []string
	for _, file := range []string{"testdata/operators.yaml", "testdata/workloads.yaml"} {
		for object := range strings.SplitSeq(testenv.ReadFile(t, file), "---\n") {
			if strings.Contains(object, "uid-of-") {
				workloads = append(workloads, object)
			} else {
				resources = append(resources, object)
			}
		}
	}
	n := c.namespace(t, "styles", load{cells: 10, shedding: true}, resources...)
	n.apply(regexp.MustCompile(`uid-of-\w+`).ReplaceAllStringFunc(strings.Join(workloads, "---\n"), func(placeholder string) string {
		return n.kubectl("get", "celldfleets.celld.eric.dev", strings.TrimPrefix(placeholder, "uid-of-"), "-o", "jsonpath={.metadata.uid}")
	}))
	testenv.Eventually(t, func() error {
		if running := strings.Count(n.kubectl("get", "pods"), "Running"); running != 33 {
			return fmt.Errorf("%d pods are running", running)
		}
		return nil
	})
	// Discovery is cluster-wide here, and the other scenarios' fleets are left out below.
	e := serve(t, c.exporter, stylesConfig)

	var got strings.Builder
	additions := map[string]fleet.Advice{}
	for _, f := range must(testenv.GetJSON[api.Fleets](e.URL + "/api/v1/fleets"))(t).Fleets {
		if f.Namespace != n.name {
			continue
		}
		advice := e.await(f.Fleet, `"urgent":true`)
		fmt.Fprintf(&got, "%s: %d of %d nodes\n", f.Fleet, len(f.Nodes), advice.Current)
		if advice.Reason == recommend.ReasonAtMaximum {
			fmt.Fprintln(&got, "  at the autoscaler's ceiling")
			n.follow(advice.Steps)
		}
		advice = e.await(f.Fleet, advises(recommend.ScaleUp, recommend.ReasonShedding))
		for _, origin := range f.Settings {
			if !strings.Contains(origin.Source, "default") && origin.Key != "owner" {
				fmt.Fprintf(&got, "  %s = %s (%s)\n", origin.Key, origin.Value, tempFolder.ReplaceAllString(origin.Source, ""))
			}
		}
		for _, finding := range advice.Findings {
			if code := string(finding.Code); strings.Contains(code, "autoscaler") || code == "replicas_ignored" {
				fmt.Fprintf(&got, "  finding %s\n", code)
			}
		}
		if change := advice.Apply; change != nil {
			additions[f.Fleet] = advice
			fmt.Fprintf(&got, "  resize %s %s, managed by %s\n", change.Owner.Or(""), change.Field.Or(""), change.ManagedBy.Or("nothing"))
		}
	}
	testenv.Golden(t, "testdata/styles.txt", got.String())

	check := testenv.Run(t, testenv.Binary(t), "check", "--kubeconfig="+c.exporter, "--namespace=styles", "--config.file="+yamlFile(t, stylesConfig))
	wantAll(t, check.Stdout, "workerapps.celld-operator.io/chat", "CELLD_MAX_RESIDENT_CELLS in ConfigMap limits", "file.yaml")

	e.Stop(syscall.SIGTERM)
	for name, advice := range additions {
		t.Run(name, func(t *testing.T) { namespace{c, t, n.name}.testAddition(advice) })
	}
}

// testAddition tries an addition's patch, its steps and its undo with the real kubectl.
func (n namespace) testAddition(advice fleet.Advice) {
	change := advice.Apply
	owner, field := change.Owner.Or(""), change.Field.Or("")
	jsonPath := "jsonpath={." + field + "}"
	expect := func(when, want string) {
		n.t.Helper()
		if got := n.kubectl("get", owner, "-o", jsonPath); got != want {
			n.t.Fatalf("%s, %s of %s is %q, not %q", when, field, owner, got, want)
		}
	}
	before, to := n.kubectl("get", owner, "-o", jsonPath), strconv.Itoa(change.To)

	// Under an autoscaler, a second document has the pods' settings.
	if patch, _, _ := strings.Cut(change.Patch.Or(""), "---\n"); !strings.Contains(patch, "replicaCount: "+to+"\n") {
		kind := "merge"
		if strings.HasPrefix(patch, "- op") {
			kind = "json"
		} else if strings.Contains(owner, ".apps/") {
			kind = "strategic"
		}
		if got := n.kubectl("patch", owner, "--type="+kind, "-p", patch, "--dry-run=server", "-o", jsonPath); got != to {
			n.t.Errorf("the patch sets %s to %q, not %s:\n%s", field, got, to, patch)
		}
	}

	pointer := "/" + strings.NewReplacer(".", "/", "[", "/", "]", "").Replace(field)
	setTo := func(value string) {
		operation := `{"op": "add", "path": "` + pointer + `", "value": ` + value + `}`
		if value == "" {
			operation = `{"op": "remove", "path": "` + pointer + `"}`
		}
		n.kubectl("patch", owner, "--type=json", "-p", "["+operation+"]")
	}
	other := strconv.Itoa(change.From + 1)
	setTo(other)
	if result := n.try(n.t, "sh", "-c", change.Command.Or("")); result.Code == 0 {
		n.t.Errorf("after someone else resized, the command still ran: %s", change.Command.Or(""))
	}
	expect("after the refusal", other)
	setTo(before)

	n.follow(advice.Steps)
	expect("after the steps", to)
	n.run(n.t, "sh", "-c", change.Undo.Or(""))
	expect("after the undo", before)
}
