package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

const (
	nameLabel = "app.kubernetes.io/name"
	// policyPrefix starts the name of each policy that we print. Those already applied are no proof that another selects the pods.
	policyPrefix = "celld-exporter-access-"
	portWarning  = "celld's internal port also allows shutdown, eviction and calls into application code, and no policy can tell those from /state."
)

// Exporter is who must be let in.
type Exporter struct {
	Namespace      string            `name:"exporter-namespace" placeholder:"NAME" help:"The exporter's namespace (default: that of its pods)."`
	ServiceAccount string            `name:"exporter-service-account" placeholder:"NAME" help:"The exporter's service account, for Istio (default: that of its pods, else celld-exporter)."`
	Labels         map[string]string `name:"exporter-labels" default:"app.kubernetes.io/name=celld-exporter" mapsep:"," placeholder:"KEY=VALUE" help:"The labels of the exporter's pods (default: ${default})."`
	TrustDomain    string            `name:"istio.trust-domain" default:"cluster.local" placeholder:"DOMAIN" help:"The mesh's trust domain (default: ${default})."`
	MeshRoot       string            `name:"istio.root-namespace" default:"istio-system" placeholder:"NAME" help:"Where mesh-wide policies are (default: ${default})."`
}

// ErrNoExporter is the failure to tell which pods are the exporter's.
var ErrNoExporter = errors.New("give --exporter-namespace")

// Validate refuses labels that would select more than the exporter.
func (e Exporter) Validate() error {
	if len(e.Labels) == 0 {
		return errors.New("--exporter-labels is empty, which would admit every pod in the exporter's namespace")
	}
	return nil
}

// locate fills in the namespace and service account from the exporter's pods, where they are not given.
func (e Exporter) locate(ctx context.Context, client *kube.Client) (Exporter, error) {
	if e.Namespace != "" && e.ServiceAccount != "" {
		return e, nil
	}
	selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: e.Labels})
	pods, err := client.Pods(ctx, e.Namespace, selector)
	accounts := map[string]string{}
	for i := range pods {
		accounts[pods[i].Namespace] = pods[i].Spec.ServiceAccountName
	}
	switch namespaces := slices.Sorted(maps.Keys(accounts)); {
	case e.Namespace != "":
	case err != nil:
		return e, fmt.Errorf("%w, as the exporter's pods cannot be looked for: %w", ErrNoExporter, err)
	case len(namespaces) == 0:
		return e, fmt.Errorf("%w, as no pod has the labels %s", ErrNoExporter, selector)
	case len(namespaces) > 1:
		return e, fmt.Errorf("%w, as the exporter runs in each of %s", ErrNoExporter, strings.Join(namespaces, ", "))
	default:
		e.Namespace = namespaces[0]
	}
	e.ServiceAccount = cmp.Or(e.ServiceAccount, accounts[e.Namespace], "celld-exporter")
	return e, nil
}

// Access writes the policies that let the exporter poll the fleets on Kubernetes.
func Access(ctx context.Context, w io.Writer, r Request, exporter Exporter) error {
	r.Fleets.Kubernetes = new(config.Switch(true))
	_, cluster, err := r.Find(r.Fleets)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if exporter, err = exporter.locate(ctx, cluster.Client()); err != nil {
		return err
	}
	documents, err := accessPolicies(ctx, cluster.Client(), cluster.Details(), exporter, r.Logger)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		r.Logger.Info("nothing to apply", "fleets", len(cluster.Details()))
	}
	return write(w, documents)
}

// accessPolicies selects only pods that another policy does. A policy adds to those
// that already select a pod, but the first one to select it shuts out everything else.
func accessPolicies(ctx context.Context, client *kube.Client, fleets []kube.Fleet, exporter Exporter, logger *slog.Logger) ([]document, error) {
	byNamespace := map[string][]kube.Fleet{}
	for _, f := range fleets {
		byNamespace[f.ID.Namespace] = append(byNamespace[f.ID.Namespace], f)
	}
	meshWide, err := allowPolicies(ctx, client, exporter.MeshRoot)
	if err != nil {
		logger.Warn("cannot read Istio's mesh-wide policies, so they are left out of account", "err", err)
	}
	var documents []document
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		isolating, err := ingressPolicies(ctx, client, namespace)
		if err != nil {
			return nil, fmt.Errorf("without the NetworkPolicies of %s, there is no telling whether one more is safe: %w", namespace, err)
		}
		documents = append(documents, networkPolicies(ctx, client, byNamespace[namespace], isolating, exporter, logger)...)
		allowing, err := allowPolicies(ctx, client, namespace)
		if err != nil {
			logger.Warn("cannot read Istio's policies, so none is printed", "namespace", namespace, "err", err)
		}
		documents = append(documents, authorizationPolicies(byNamespace[namespace], append(allowing, meshWide...), exporter)...)
	}
	return documents, nil
}

// policy is one that is already in the cluster.
type policy struct {
	name, apiVersion string
	selector         metav1.LabelSelector
}

// selecting returns the first of the policies that selects a pod with these labels.
func selecting(policies []policy, pod labels.Set) (policy, bool) {
	for _, p := range policies {
		if selector, err := metav1.LabelSelectorAsSelector(&p.selector); err == nil && selector.Matches(pod) {
			return p, true
		}
	}
	return policy{}, false
}

// narrowed returns a selector for those of the policy's pods that are the fleet's.
func (p policy) narrowed(f kube.Fleet) metav1.LabelSelector {
	own := map[string]string{}
	if f.OperatorLabel != "" {
		own[f.OperatorLabel] = f.Labels[f.OperatorLabel]
	} else if f.Selector != nil && len(f.Selector.MatchLabels) > 0 {
		maps.Copy(own, f.Selector.MatchLabels)
	} else {
		maps.Copy(own, f.Labels)
		maps.DeleteFunc(own, func(key, _ string) bool {
			return strings.HasSuffix(key, "-hash") || strings.HasSuffix(key, "/pod-name") || strings.HasSuffix(key, "/pod-index")
		})
	}
	// Every fleet and its helpers may share this label, so it says nothing of which are this one's.
	if len(own) > 1 {
		delete(own, nameLabel)
	}
	maps.Copy(own, p.selector.MatchLabels)
	return metav1.LabelSelector{MatchLabels: own, MatchExpressions: p.selector.MatchExpressions}
}

// portsOf returns the ports that the fleets' nodes are polled on.
func portsOf(fleets ...kube.Fleet) []int {
	var ports []int
	for _, f := range fleets {
		ports = append(ports, f.Ports...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func policyName(subject string) string { return policyPrefix + strings.ReplaceAll(subject, "/", ".") }
