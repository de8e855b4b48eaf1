// Package kube finds celld fleets in a Kubernetes cluster, and says what the
// cluster knows of each. It writes nothing there but its own Lease.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/common/version"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Client is a way into one cluster.
type Client struct {
	// A typed client would link every verb of every resource in its group.
	core, apps, autoscaling, networking rest.Interface
	coordination                        coordinationclient.LeasesGetter
	Dynamic                             dynamic.Interface
	// Namespace is that of our own pod, or of the kubeconfig's context.
	Namespace string
}

// NewClient uses the kubeconfig at path or, with no path, what kubectl would:
// $KUBECONFIG, ~/.kube/config, then the pod's service account.
func NewClient(path string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // They would write files.
	if err := input.CheckSize(input.SettingsLimit, rules.GetLoadingPrecedence()...); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil)
	raw, _ := loader.RawConfig() // ClientConfig reports the same error.
	if err := input.CheckSize(input.SettingsLimit, filesNamedIn(raw)...); err != nil {
		return nil, fmt.Errorf("reading a file that the kubeconfig names: %w", err)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no Kubernetes cluster is configured: give --kubeconfig, or run in a pod that has a service account token")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "celld-exporter/" + cmp.Or(version.Version, "unversioned")
	config.WarningHandler = rest.NoWarnings{}
	config.QPS, config.Burst = 100, 200 // Starting up takes a list of each resource in each namespace.

	var client Client
	if client.Namespace, _, err = loader.Namespace(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if client.Dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.ContentType = runtime.ContentTypeProtobuf
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	group := func(path string, version schema.GroupVersion) (rest.Interface, error) {
		config := rest.CopyConfig(config)
		config.APIPath, config.GroupVersion = path, &version
		return rest.RESTClientFor(config)
	}
	var errs [5]error
	client.core, errs[0] = group("/api", corev1.SchemeGroupVersion)
	client.apps, errs[1] = group("/apis", appsv1.SchemeGroupVersion)
	client.autoscaling, errs[2] = group("/apis", autoscalingv2.SchemeGroupVersion)
	client.networking, errs[3] = group("/apis", networkingv1.SchemeGroupVersion)
	client.coordination, errs[4] = coordinationclient.NewForConfig(config)
	return &client, cmp.Or(errs[:]...)
}

// filesNamedIn returns the certificates, keys and tokens that client-go may read whole.
func filesNamedIn(kubeconfig clientcmdapi.Config) (paths []string) {
	for _, cluster := range kubeconfig.Clusters {
		paths = append(paths, cluster.CertificateAuthority)
	}
	for _, user := range kubeconfig.AuthInfos {
		paths = append(paths, user.ClientCertificate, user.ClientKey, user.TokenFile)
	}
	return paths
}

// Pods lists the pods that a label selector matches, in one namespace or, with none, in all.
func (c *Client) Pods(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := c.core.Get().Namespace(namespace).Resource(podsResource).Param("labelSelector", selector).Do(ctx).Into(&list)
	return list.Items, err
}

// NetworkPolicies lists a namespace's.
func (c *Client) NetworkPolicies(ctx context.Context, namespace string) ([]networkingv1.NetworkPolicy, error) {
	var list networkingv1.NetworkPolicyList
	err := c.networking.Get().Namespace(namespace).Resource("networkpolicies").Do(ctx).Into(&list)
	return list.Items, err
}

// RouteLogs sends client-go's process-wide log to logger, at debug level. It
// repeats itself at every retry, where this package reports each fault once.
func RouteLogs(logger *slog.Logger) {
	klog.SetLogger(funcr.New(func(_, entry string) { logger.Debug("client-go", "entry", entry) }, funcr.Options{}))
}
