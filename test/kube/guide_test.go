package kube_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// TestTheKubernetesGuide runs the guide's commands as they are printed. No kubelet
// runs, so the binary stands in for the image, and its address for the forwarded port.
func TestTheKubernetesGuide(t *testing.T) {
	guide, _, _ := strings.Cut(testenv.ReadFile(t, filepath.Join(testenv.Root(t), "docs", "kubernetes.md")), "The rest of this page")
	blocks := shellBlock.FindAllStringSubmatch(guide, -1)
	if len(blocks) != 5 {
		t.Fatalf("the guide has %d blocks of commands, and this test knows of 5", len(blocks))
	}
	checkout := t.TempDir()
	if err := os.Mkdir(filepath.Join(checkout, "bin"), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"bin/celld-exporter": testenv.Binary(t), "bin/helm": testenv.Tool(t, "helm"), "deploy": filepath.Join(testenv.Root(t), "deploy")} {
		if err := os.Symlink(target, filepath.Join(checkout, name)); err != nil {
			t.Fatal(err)
		}
	}
	c := &cluster{controlPlane: startControlPlane(t)}
	c.installCRDs(t)
	c.startControllers(t)
	c.kubelet = startKubelet(t, c.client)
	n := c.namespace(t, "prod", load{cells: 90}, set("chat", 3),
		`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}, policyTypes: [Ingress]}}`)
	paste := func(commands string) string {
		return c.run(t, "sh", "-ec", fmt.Sprintf("cd %q; PATH=$PWD/bin:$PATH\n%s", checkout, commands))
	}

	paste(blocks[1][1])
	c.run(t, "kubectl", "-n", "celld-exporter", "rollout", "status", "deployment/celld-exporter", "--timeout=2m")
	wantAll(t, paste(blocks[2][1]), "celld-exporter-access-chat created")

	e := serve(t, c.serviceAccount(t, "celld-exporter", "celld-exporter"), quickPolicy)
	e.await("chat", `"action":"scale_up"`)
	forward, status, _ := strings.Cut(blocks[3][1], " 10810 &\n")
	wantAll(t, paste(strings.Replace(forward, "port-forward", "get", 1)), "10810/TCP")
	advice := paste(strings.Replace(status, "http://127.0.0.1:10810", e.URL, 1))
	wantAll(t, advice, "Add 1 node: 3 → 4")
	paste(regexp.MustCompile(`kubectl .*`).FindString(advice))
	e.awaitMetrics(n.series("celld_ready_replicas", "chat", 4))

	paste(blocks[4][1])
	c.run(t, "kubectl", "-n", "celld-exporter", "get", "servicemonitor/celld-exporter", "prometheusrule/celld-exporter")
}
