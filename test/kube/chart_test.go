package kube_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func helm(t *testing.T, args ...string) testenv.Result {
	t.Helper()
	// With a kubeconfig that is not there, Helm cannot stray into the developer's own cluster.
	return testenv.Run(t, testenv.Tool(t, "helm"), append(args, "--kubeconfig", filepath.Join(t.TempDir(), "none"))...)
}

func render(t *testing.T, args ...string) string {
	t.Helper()
	result := helm(t, append([]string{"template", "celld-exporter", chartPath(t), "--namespace=celld-exporter"}, args...)...)
	if result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	return result.Stdout
}

// chartVariants between them take every branch of the templates.
var chartVariants = []string{
	"",
	`{shards: 2, replicasPerShard: 2, namespaces: [default, celld-exporter], rbac: {clusterScopedReads: true}, persistence: {storageClass: fast},
  ingress: {enabled: true, host: celld.example}}`,
	`{review: {enabled: true, webhookSecret: {name: chat}}}`,
	`{shards: 2, fullnameOverride: a-name-that-is-as-long-as-a-statefulset-can-ever-have, nodeSelector: {pool: tools}, review: {enabled: true, timeZone: Europe/Paris,
  webhookSecret: {name: "2026"}, extraArgs: [--period=14d], extraEnv: [{name: A, value: b}], podLabels: {team: "1"}, podAnnotations: {note: "true"}}}`,
	`{replicasPerShard: 2, persistence: {enabled: false}, serviceAccount: {create: false, name: mine}, rbac: {create: false}, affinity: {nodeAffinity: {}}}`,
	`
image: {repository: registry.example.com/celld-exporter, digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: registry}]
config: {fleets: [{namespace: prod, name: chat, websockets: true}]}
prometheusUrl: http://127.0.0.1:1
cluster: east
workloadLabels: [team]
openshift: true
externalUrl: https://ops.example:8443/celld/
ingress: {enabled: true, className: internal, annotations: {example.com/note: "1"}, tls: [{secretName: tls, hosts: [ops.example]}]}
persistence: {existingClaim: history}
serviceMonitor: {enabled: true, labels: {release: prometheus}, endpoint: {scheme: https, relabelings: [{targetLabel: team, replacement: a}]}}
serviceAccount: {annotations: {example.com/role: reader}}
service: {port: 80, annotations: {example.com/note: "1"}}
extraArgs: [--log.level=debug]
extraEnv: [{name: TZ, value: UTC}]
extraVolumes: [{name: token, secret: {secretName: token}}]
extraVolumeMounts: [{name: token, mountPath: /run/token}]
podLabels: {team: "1"}
podAnnotations: {example.com/note: "true"}
priorityClassName: system-cluster-critical
nodeSelector: {pool: tools}
tolerations: [{operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}]
`,
}

func TestChartLints(t *testing.T) {
	for _, values := range chartVariants {
		if result := helm(t, "lint", "--strict", chartPath(t), "--values", yamlFile(t, values)); result.Code != 0 {
			t.Errorf("with %s:\n%s%s", values, result.Stdout, result.Stderr)
		}
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for set, want := range map[string]string{
		"replicas=2":                           "replicas",
		"review.enabled=true":                  "review.webhookSecret.name is needed",
		"shards=0":                             "shards",
		"namespaces={Prod}":                    "namespaces",
		"config.fleet.name=chat":               "fleet",
		"serviceAccount.create=false":          "serviceAccount.name is needed",
		"shards=2,persistence.existingClaim=a": "a volume of its own",
	} {
		if result := helm(t, "template", chartPath(t), "--set", set); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("--set %s: want a refusal that names %s, got %q", set, want, result.Stderr)
		}
	}
}

// TestKustomizeBaseIsTheChart is also how "make kustomize" writes the base.
func TestKustomizeBaseIsTheChart(t *testing.T) {
	helmOnly := regexp.MustCompile(`(?m)^(# Source:|\s+helm\.sh/chart:|\s+app\.kubernetes\.io/managed-by:|\s+helm\.sh/resource-policy:).*\n|^\n`)
	testenv.Golden(t, filepath.Join(testenv.Root(t), "deploy", "kustomize", "celld-exporter.yaml"),
		"# Written from the Helm chart by \"make kustomize\". Change it with an overlay.\n"+helmOnly.ReplaceAllString(render(t), ""))
}

func (c *cluster) testChart(t *testing.T) {
	c.run(t, "kubectl", "create", "namespace", "celld-exporter")
	c.run(t, "kubectl", "label", "namespace", "celld-exporter", "pod-security.kubernetes.io/warn=restricted")
	dryRun := func(objects string) testenv.Result {
		return c.try(t, "kubectl", "apply", "--dry-run=server", "--server-side", "--force-conflicts", "-f", yamlFile(t, objects))
	}
	all := []string{c.run(t, "kustomize", "build", filepath.Join(testenv.Root(t), "deploy", "kustomize"))}
	for _, values := range chartVariants {
		all = append(all, render(t, "--values", yamlFile(t, values)))
	}
	for _, objects := range all {
		if result := dryRun(objects); result.Code != 0 || result.Stderr != "" {
			t.Errorf("%s\nfrom:\n%s", result.Stderr, objects)
		}
	}
	wantAll(t, dryRun(render(t, "--set=securityContext.allowPrivilegeEscalation=true")).Stderr, "would violate PodSecurity")

	// The binary takes the chart's arguments, with the paths of this machine.
	var set appsv1.StatefulSet
	objects := render(t, "--set=cluster=east,workloadLabels={team},externalUrl=https://ops.example,shards=2,replicasPerShard=2,namespaces={celld-exporter},prometheusUrl=http://"+testenv.FreeAddress(t), "--show-only=templates/statefulset.yaml")
	for object := range strings.SplitSeq(objects, "---\n") {
		if strings.Contains(object, "kind: StatefulSet") {
			if err := yaml.Unmarshal([]byte(object), &set); err != nil {
				t.Fatal(err)
			}
		}
	}
	args := append(set.Spec.Template.Spec.Containers[0].Args, "--shard=1", "--kubeconfig="+c.admin, "--data-dir="+t.TempDir(), "--config.file="+yamlFile(t, "{}"))
	testenv.StartExporter(t, args...).Await(t, "/metrics", `celld_exporter_leader{shard="1"} 1`)

	// A workload's label reaches the series that its alerts are made from.
	c.run(t, "kubectl", "apply", "-f", yamlFile(t, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: labelled, namespace: celld-exporter, labels: {team: games}},
  spec: {replicas: 0, selector: {matchLabels: {app: labelled}}, template: {metadata: {labels: {app: labelled}}, spec: {containers: [{name: celld, image: celld}]}}}}`))
	defer c.run(t, "kubectl", "delete", "--namespace=celld-exporter", "statefulset/labelled")
	testenv.StartExporter(t, "--kubeconfig="+c.admin, "--namespace=celld-exporter", "--workload-label=team").
		Await(t, "/metrics", `celld_recommendation_urgent{namespace="celld-exporter",team="games",workerapp="labelled"}`)
}
