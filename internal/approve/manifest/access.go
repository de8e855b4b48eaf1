package manifest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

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
	Namespace, ServiceAccount string
	Labels                    map[string]string
	// TrustDomain and MeshRoot are Istio's trust domain and root namespace.
	TrustDomain, MeshRoot string
}

// Locate fills in the namespace and service account from the exporter's pods, where they are not given.
func (e Exporter) Locate(ctx context.Context, client *kube.Client) (Exporter, error) {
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
		return e, fmt.Errorf("give --exporter-namespace, as the exporter's pods cannot be looked for: %w", err)
	case len(namespaces) == 0:
		return e, fmt.Errorf("give --exporter-namespace, as no pod has the labels %s", selector)
	case len(namespaces) > 1:
		return e, fmt.Errorf("give --exporter-namespace, as the exporter runs in each of %s", strings.Join(namespaces, ", "))
	default:
		e.Namespace = namespaces[0]
	}
	e.ServiceAccount = cmp.Or(e.ServiceAccount, accounts[e.Namespace], "celld-exporter")
	return e, nil
}

// Access returns the policies that let the exporter poll the fleets. A policy
// adds to those that already select a pod, but the first one to select it shuts
// out everything else. So each of ours selects only pods that another does.
func Access(ctx context.Context, client *kube.Client, fleets []kube.Fleet, exporter Exporter, logger *slog.Logger) ([]Document, error) {
	byNamespace := map[string][]kube.Fleet{}
	for _, f := range fleets {
		byNamespace[f.ID.Namespace] = append(byNamespace[f.ID.Namespace], f)
	}
	meshWide, err := allowPolicies(ctx, client, exporter.MeshRoot)
	if err != nil {
		logger.Warn("cannot read Istio's mesh-wide policies, so they are left out of account", "err", err)
	}
	var documents []Document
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
