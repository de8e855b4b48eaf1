package kube_test

import (
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

func TestBadUsageNamesItsCause(t *testing.T) {
	nobody := " --target=" + testenv.FreeAddress(t)
	listen := " --web.listen-address=" + testenv.FreeAddress(t)
	endless := yamlFile(t, "{apiVersion: v1, kind: Config, users: [{name: me, user: {tokenFile: /dev/zero}}]}")
	for args, want := range map[string]string{
		"check --kubernetes":                                   "no Kubernetes cluster is configured",
		"check --kubeconfig=missing.yaml":                      "missing.yaml",
		"check --kubeconfig=" + yamlFile(t, "not: [valid"):     "reading the kubeconfig",
		"check --kubeconfig=" + endless:                        "/dev/zero",
		"check --namespace=Prod":                               `"Prod" cannot be a namespace`,
		"serve --total-shards=0" + nobody + listen:             "at least 1",
		"serve --total-shards=3 --shard=3" + nobody + listen:   "from 0 to 2",
		"serve --leader-elect" + nobody + listen:               "no Kubernetes cluster is configured",
		"manifest keda" + nobody:                               "--prometheus-url",
		"manifest keda --prometheus-url=ftp://prometheus":      "http",
		"manifest schedule --cluster-label=a}b":                "cannot be a label",
		"manifest access --exporter-labels=":                   "--exporter-labels is empty",
		"manifest keda --prometheus-url=http://a:hunter2@host": "TriggerAuthentication",
	} {
		// With an empty environment, there is no cluster to stray into.
		result := testenv.Run(t, "env", append([]string{"-i", "HOME=" + t.TempDir(), testenv.Binary(t)}, strings.Fields(args)...)...)
		if result.Code != 2 || !strings.Contains(result.Stderr, want) || strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("%s: want exit code 2 and %q, got %+v", args, want, result)
		}
	}
}

func TestKEDAForListedNodes(t *testing.T) {
	result := testenv.Run(t, testenv.Binary(t), "manifest", "keda", "--prometheus-url=http://prometheus.example.com", "--job=celld",
		"--target="+testenv.FreeAddress(t), "--fleet=chat", "--max-resident-cells=1000", "--autoscale=2:9:65")
	wantAll(t, result.Stdout, "check scaleTargetRef", "maxReplicaCount: 9", `celld_recommended_replicas{job="celld",namespace="",workerapp="chat"}`)
}
