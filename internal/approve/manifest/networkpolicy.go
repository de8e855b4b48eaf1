package manifest

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

func ingressPolicies(ctx context.Context, client *kube.Client, namespace string) ([]policy, error) {
	list, err := client.NetworkPolicies(ctx, namespace)
	if err != nil {
		return nil, err
	}
	var policies []policy
	for _, p := range list {
		if slices.Contains(p.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) && !strings.HasPrefix(p.Name, policyPrefix) {
			policies = append(policies, policy{name: p.Name, selector: p.Spec.PodSelector})
		}
	}
	return policies, nil
}

// networkPolicies covers the fleets of one namespace. Where every pod of an
// operator is already selected, one policy serves all its fleets, and those to come.
func networkPolicies(ctx context.Context, client *kube.Client, fleets []kube.Fleet, existing []policy, exporter Exporter, logger *slog.Logger) []document {
	var documents []document
	shared := map[string]bool{}
	for _, f := range fleets {
		first, selected := selecting(existing, f.Labels)
		siblings := slices.DeleteFunc(slices.Clone(fleets), func(other kube.Fleet) bool { return other.OperatorLabel != f.OperatorLabel })
		switch {
		case !selected:
			logger.Info("no NetworkPolicy selects a fleet's pods, so it needs none", "namespace", f.ID.Namespace, "fleet", f.ID.Name)
		case shared[f.OperatorLabel]:
		case f.OperatorLabel != "" && allSelected(ctx, client, siblings, existing):
			shared[f.OperatorLabel] = true
			documents = append(documents, networkPolicy(policyName(f.OperatorLabel), first, siblings, exporter, metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: f.OperatorLabel, Operator: metav1.LabelSelectorOpExists}},
			}))
		default:
			documents = append(documents, networkPolicy(policyName(f.ID.Name), first, []kube.Fleet{f}, exporter, first.narrowed(f)))
		}
	}
	return documents
}

// allSelected covers one operator's fleets, and every other pod with its label, such as a Job's or one that opted out.
func allSelected(ctx context.Context, client *kube.Client, fleets []kube.Fleet, existing []policy) bool {
	open := func(pod map[string]string) bool {
		_, selected := selecting(existing, pod)
		return !selected
	}
	if slices.ContainsFunc(fleets, func(f kube.Fleet) bool { return open(f.Labels) }) {
		return false
	}
	pods, err := client.Pods(ctx, fleets[0].ID.Namespace, fleets[0].OperatorLabel)
	return err == nil && !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return open(p.Labels) })
}

func networkPolicy(name string, beside policy, fleets []kube.Fleet, exporter Exporter, selector metav1.LabelSelector) document {
	// Both selectors are in one peer: as two peers, they would admit the whole namespace.
	rule := networkingv1.NetworkPolicyIngressRule{From: []networkingv1.NetworkPolicyPeer{{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: exporter.Namespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: exporter.Labels},
	}}}
	for _, port := range portsOf(fleets...) {
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt(port))})
	}
	return document{
		notes: []string{
			fmt.Sprintf("This adds to NetworkPolicy %s. On pods that no other policy selects, it would cut off all other traffic.", beside.name),
			portWarning,
		},
		object: object{"networking.k8s.io/v1", "NetworkPolicy", metadata{Name: name, Namespace: fleets[0].ID.Namespace}, networkingv1.NetworkPolicySpec{
			PodSelector: selector,
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{rule},
		}},
	}
}
