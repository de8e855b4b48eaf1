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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Client is a way into one cluster.
type Client struct {
	// builtIn reads any of Kubernetes' own kinds. A typed client would link every verb of every resource in its group.
	builtIn      rest.Interface
	dynamic      dynamic.Interface
	coordination coordinationclient.LeasesGetter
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
	config.ContentType, config.NegotiatedSerializer = runtime.ContentTypeProtobuf, scheme.Codecs.WithoutConversion()

	var client Client
	var errs [4]error
	client.Namespace, _, errs[0] = loader.Namespace()
	client.builtIn, errs[1] = rest.UnversionedRESTClientFor(config)
	client.dynamic, errs[2] = dynamic.NewForConfig(config)
	// The elector puts no deadline on a standby's requests, and one that hung would end its candidacy.
	config.Timeout = renewDeadline / 2
	client.coordination, errs[3] = coordinationclient.NewForConfig(config)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return &client, nil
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

// List returns the objects of a kind in one namespace or, with none, in all.
func (c *Client) List(ctx context.Context, kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) ([]unstructured.Unstructured, error) {
	list, err := c.dynamic.Resource(resourceOf(kind)).Namespace(namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// listWatch gives typed objects for Kubernetes' own kinds, and unstructured ones for the rest.
func (c *Client) listWatch(kind schema.GroupVersionKind, namespace string) cache.ListerWatcherWithContext {
	if !scheme.Scheme.Recognizes(kind) {
		resource := c.dynamic.Resource(resourceOf(kind)).Namespace(namespace)
		return &cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return resource.List(ctx, o) },
			WatchFuncWithContext: resource.Watch,
		}
	}
	get := func(o metav1.ListOptions) *rest.Request {
		return c.builtIn.Get().AbsPath(dynamic.LegacyAPIPathResolverFunc(kind), kind.Group, kind.Version).
			Namespace(namespace).Resource(resourceOf(kind).Resource).VersionedParams(&o, metav1.ParameterCodec)
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return get(o).Do(ctx).Get() },
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return get(o).Param("watch", "true").Watch(ctx)
		},
	}
}

// RouteLogs sends client-go's process-wide log to logger, at debug level. It
// repeats itself at every retry, where this package reports each fault once.
func RouteLogs(logger *slog.Logger) {
	klog.SetLogger(funcr.New(func(_, entry string) { logger.Debug("client-go", "entry", entry) }, funcr.Options{}))
}
