// Package kube_test runs the built binary against a real etcd, API server and
// controller manager. No kubelet, scheduler or operator runs: tests play their parts.
package kube_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

type controlPlane struct {
	// owner is the test that the processes last as long as.
	owner              testing.TB
	dir, address, etcd string
	apiServer          *testenv.Process
	// admin is the path of a kubeconfig with every right, which client uses too.
	admin  string
	client kubernetes.Interface
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
`

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func startControlPlane(tb testing.TB) *controlPlane {
	tb.Helper()
	c := &controlPlane{owner: tb, dir: tb.TempDir(), address: testenv.FreeAddress(tb), etcd: "http://" + testenv.FreeAddress(tb)}
	peer := "http://" + testenv.FreeAddress(tb)
	testenv.Start(tb, testenv.Tool(tb, "etcd"), "--name=test", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls="+c.etcd, "--advertise-client-urls="+c.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=test="+peer)

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		tb.Fatal(err)
	}
	token := rand.Text()
	for name, text := range map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key), "accounts.key": string(must(keyutil.MakeEllipticPrivateKeyPEM())(tb)),
		"tokens.csv": token + ",admin,1,system:masters\n", "audit.yaml": auditPolicy,
	} {
		testenv.WriteFile(tb, c.path(name), text)
	}
	c.admin = c.kubeconfig(tb, token)
	config := must(clientcmd.BuildConfigFromFlags("", c.admin))(tb)
	config.QPS, config.ContentType = -1, "application/vnd.kubernetes.protobuf"
	c.client = must(kubernetes.NewForConfig(config))(tb)
	testenv.Eventually(tb, func() error {
		_, err := testenv.Get(c.etcd + "/health")
		return err
	})
	c.startAPIServer(tb)
	return c
}

func (c *controlPlane) path(name string) string { return filepath.Join(c.dir, name) }

func (c *controlPlane) startAPIServer(tb testing.TB) {
	tb.Helper()
	_, port, _ := net.SplitHostPort(c.address)
	c.apiServer = testenv.Start(c.owner, testenv.Tool(tb, "kube-apiserver"), "--etcd-servers="+c.etcd,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.path("tls.crt"), "--tls-private-key-file="+c.path("tls.key"), "--cert-dir="+c.dir,
		"--service-cluster-ip-range=127.255.0.0/24", "--authorization-mode=RBAC", "--anonymous-auth=false",
		"--token-auth-file="+c.path("tokens.csv"), "--service-account-issuer=https://"+c.address,
		"--service-account-key-file="+c.path("accounts.key"), "--service-account-signing-key-file="+c.path("accounts.key"),
		"--audit-policy-file="+c.path("audit.yaml"), "--audit-log-path="+c.path("audit.log"), "--profiling=false",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", toleranceGate)
	testenv.Eventually(tb, func() error {
		if c.apiServer.Exited() {
			tb.Fatal("the API server ended")
		}
		return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(tb.Context()).Error()
	})
}

// toleranceGate lets an HPA have a tolerance of its own, which is the default from Kubernetes 1.35.
const toleranceGate = "--feature-gates=HPAConfigurableTolerance=true"

// startControllers runs the controllers of workloads and quotas, and any more that are named.
func (c *controlPlane) startControllers(tb testing.TB, more ...string) {
	tb.Helper()
	testenv.Start(tb, testenv.Tool(tb, "kube-controller-manager"), "--kubeconfig="+c.admin, "--secure-port=0", "--bind-address=127.0.0.1",
		"--leader-elect=false", "--flex-volume-plugin-dir="+c.path("flex"), "--kube-api-qps=500", "--kube-api-burst=500",
		toleranceGate, "--horizontal-pod-autoscaler-sync-period=2s",
		"--controllers="+strings.Join(append(more, "statefulset,deployment,replicaset,resourcequota"), ","))
}

func (c *controlPlane) kubeconfig(tb testing.TB, token string) string {
	tb.Helper()
	return testenv.WriteFile(tb, c.path("kubeconfig-"+rand.Text()), fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`, c.address, c.path("tls.crt"), token))
}

// serviceAccount returns the path of a kubeconfig with a service account's token.
func (c *controlPlane) serviceAccount(tb testing.TB, namespace, name string) string {
	tb.Helper()
	return c.kubeconfig(tb, strings.TrimSpace(c.run(tb, "kubectl", "-n", namespace, "create", "token", name)))
}

// try runs a program as the administrator, with the real kubectl first on its PATH and a home of its own.
func (c *controlPlane) try(tb testing.TB, program string, args ...string) testenv.Result {
	tb.Helper()
	path := filepath.Dir(testenv.Tool(tb, "kubectl")) + ":/usr/bin:/bin"
	return testenv.Run(tb, "env", append([]string{"-i", "PATH=" + path, "HOME=" + c.dir, "KUBECONFIG=" + c.admin, testenv.Tool(tb, program)}, args...)...)
}

func (c *controlPlane) run(tb testing.TB, program string, args ...string) string {
	tb.Helper()
	result := c.try(tb, program, args...)
	if result.Code != 0 {
		tb.Fatalf("%s %s: %s", program, strings.Join(args, " "), result.Stderr)
	}
	return result.Stdout
}

func yamlFile(tb testing.TB, text string) string {
	tb.Helper()
	return testenv.WriteFile(tb, filepath.Join(tb.TempDir(), "file.yaml"), text)
}
