// Package kube finds celld fleets in a Kubernetes cluster, and says what the
// cluster knows of each. It writes nothing there but its own Lease.
package kube

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/prometheus/common/version"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	networkingclient "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Client is a way into one cluster.
type Client struct {
	// There is no clientset, which would link a client for every API group.
	Core         coreclient.CoreV1Interface
	Apps         appsclient.AppsV1Interface
	Autoscaling  autoscalingclient.AutoscalingV2Interface
	Coordination coordinationclient.CoordinationV1Interface
	Networking   networkingclient.NetworkingV1Interface
	Dynamic      dynamic.Interface
	// Namespace is that of our own pod, or of the kubeconfig's context.
	Namespace string
}

// NewClient uses the kubeconfig at path or, with no path, what kubectl would:
// $KUBECONFIG, ~/.kube/config, then the pod's service account.
func NewClient(path string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // They would write files.
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil)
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
	var errs [5]error
	client.Core, errs[0] = coreclient.NewForConfig(config)
	client.Apps, errs[1] = appsclient.NewForConfig(config)
	client.Autoscaling, errs[2] = autoscalingclient.NewForConfig(config)
	client.Coordination, errs[3] = coordinationclient.NewForConfig(config)
	client.Networking, errs[4] = networkingclient.NewForConfig(config)
	return &client, cmp.Or(errs[:]...)
}
