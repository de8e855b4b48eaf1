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
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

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

func policyName(subject string) string {
	return policyPrefix + strings.ReplaceAll(subject, "/", ".")
}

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

func networkPolicy(name string, existingPolicy policy, fleets []kube.Fleet, exporter Exporter, selector metav1.LabelSelector) document {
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
			fmt.Sprintf("This adds to NetworkPolicy %s. On pods that no other policy selects, it would cut off all other traffic.", existingPolicy.name),
			portWarning,
		},
		object: object{"networking.k8s.io/v1", "NetworkPolicy", metadata{Name: name, Namespace: fleets[0].ID.Namespace}, networkingv1.NetworkPolicySpec{
			PodSelector: selector,
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{rule},
		}},
	}
}

// authorizationSpec is the part of an Istio AuthorizationPolicy that we read.
type authorizationSpec struct {
	Selector   metav1.LabelSelector `json:"selector"`
	TargetRef  *struct{}            `json:"targetRef"`
	TargetRefs []struct{}           `json:"targetRefs"`
	Action     string               `json:"action"`
}

// allowPolicies returns a namespace's enforced ALLOW policies on pods; none where Istio is not installed.
func allowPolicies(ctx context.Context, client *kube.Client, namespace string) ([]policy, error) {
	for _, version := range []string{"v1", "v1beta1"} {
		resource := schema.GroupVersionResource{Group: "security.istio.io", Version: version, Resource: "authorizationpolicies"}
		list, err := client.Dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		var policies []policy
		for _, item := range list.Items {
			var read struct {
				Spec authorizationSpec `json:"spec"`
			}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &read); err != nil {
				return nil, fmt.Errorf("AuthorizationPolicy %s: %w", item.GetName(), err)
			}
			spec := read.Spec
			if (spec.Action == "" || spec.Action == "ALLOW") && spec.TargetRef == nil && len(spec.TargetRefs) == 0 &&
				item.GetAnnotations()["istio.io/dry-run"] != "true" && !strings.HasPrefix(item.GetName(), policyPrefix) {
				policies = append(policies, policy{item.GetName(), item.GetAPIVersion(), spec.Selector})
			}
		}
		return policies, nil
	}
	return nil, nil
}

// authorizationPolicies gives each fleet its own, because Istio selects by exact labels only.
func authorizationPolicies(fleets []kube.Fleet, existing []policy, exporter Exporter) []document {
	var documents []document
	for _, f := range fleets {
		existingPolicy, selected := selecting(existing, f.Labels)
		if !selected {
			continue
		}
		// There is no method or path, since the port may be opaque TCP to the mesh, which would then ignore the rule.
		var ports []string
		for _, port := range portsOf(f) {
			ports = append(ports, strconv.Itoa(port))
		}
		principal := fmt.Sprintf("%s/ns/%s/sa/%s", exporter.TrustDomain, exporter.Namespace, exporter.ServiceAccount)
		rule := fields{"from": []fields{{"source": fields{"principals": []string{principal}}}}, "to": []fields{{"operation": fields{"ports": ports}}}}
		documents = append(documents, document{
			notes: []string{
				fmt.Sprintf("This adds to AuthorizationPolicy %s. The exporter's pod must be in the mesh.", existingPolicy.name),
				portWarning,
			},
			object: object{existingPolicy.apiVersion, "AuthorizationPolicy", metadata{Name: policyName(f.ID.Name), Namespace: f.ID.Namespace},
				fields{"selector": existingPolicy.narrowed(f), "action": "ALLOW", "rules": []fields{rule}}},
		})
	}
	return documents
}
