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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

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
	pods, err := client.List(ctx, podKind, e.Namespace, metav1.ListOptions{LabelSelector: selector})
	accounts := map[string]string{}
	for _, pod := range pods {
		accounts[pod.GetNamespace()] = fields(pod.Object).Text("spec.serviceAccountName")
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
	documents, err := access{cluster.Client(), exporter, r.Logger}.policies(ctx, cluster.Details())
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		r.Logger.Info("nothing to apply", "fleets", len(cluster.Details()))
	}
	return write(w, documents)
}

// access writes policies only for pods that another selects. A policy adds to those
// that already select a pod, but the first one to select it shuts out everything else.
type access struct {
	client   *kube.Client
	exporter Exporter
	logger   *slog.Logger
}

func (a access) policies(ctx context.Context, all []kube.Fleet) (documents []document, _ error) {
	byNamespace := map[string][]kube.Fleet{}
	for _, f := range all {
		byNamespace[f.ID.Namespace] = append(byNamespace[f.ID.Namespace], f)
	}
	meshWide, err := a.existing(ctx, a.exporter.MeshRoot, istioKinds...)
	if err != nil {
		a.logger.Warn("cannot read Istio's mesh-wide policies, so they are left out of account", "err", err)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		isolating, err := a.existing(ctx, namespace, networkPolicyKind)
		if err != nil {
			return nil, fmt.Errorf("without the NetworkPolicies of %s, there is no telling whether one more is safe: %w", namespace, err)
		}
		documents = append(documents, a.networkPolicies(ctx, byNamespace[namespace], isolating)...)
		allowing, err := a.existing(ctx, namespace, istioKinds...)
		if err != nil {
			a.logger.Warn("cannot read Istio's policies, so none is printed", "namespace", namespace, "err", err)
		}
		for _, f := range byNamespace[namespace] {
			if first, selected := selecting(slices.Concat(allowing, meshWide), f.Labels); selected {
				documents = append(documents, a.authorizationPolicy(f, first))
			}
		}
	}
	return documents, nil
}

var (
	podKind           = corev1.SchemeGroupVersion.WithKind("Pod")
	networkPolicyKind = networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy")
	istioKinds        = []schema.GroupVersionKind{
		schema.FromAPIVersionAndKind("security.istio.io/v1", "AuthorizationPolicy"),
		schema.FromAPIVersionAndKind("security.istio.io/v1beta1", "AuthorizationPolicy"),
	}
)

// existing returns the policies that shut out what they do not allow, of the first kind that is installed.
func (a access) existing(ctx context.Context, namespace string, kinds ...schema.GroupVersionKind) (policies []policy, _ error) {
	list, err := a.client.List(ctx, kinds[0], namespace, metav1.ListOptions{})
	if apierrors.IsNotFound(err) && len(kinds) > 1 {
		return a.existing(ctx, namespace, kinds[1:]...)
	} else if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	for _, item := range list {
		f := fields(item.Object)
		types, _ := f.Get("spec.policyTypes").([]any)
		selector, closes := f.Get("spec.podSelector"), slices.Contains(types, "Ingress")
		if kinds[0] != networkPolicyKind {
			onPods := f.Get("spec.targetRef") == nil && len(f.List("spec.targetRefs")) == 0
			enforced := item.GetAnnotations()["istio.io/dry-run"] != "true"
			selector, closes = f.Get("spec.selector"), onPods && enforced && cmp.Or(f.Text("spec.action"), "ALLOW") == "ALLOW"
		}
		if !closes || strings.HasPrefix(item.GetName(), policyPrefix) {
			continue
		}
		p := policy{name: item.GetName(), apiVersion: item.GetAPIVersion()}
		object, _ := selector.(map[string]any)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, &p.selector); err != nil {
			return nil, fmt.Errorf("%s %s: %w", item.GetKind(), p.name, err)
		}
		policies = append(policies, p)
	}
	return policies, nil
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

func policyMeta(namespace, subject string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: policyPrefix + strings.ReplaceAll(subject, "/", ".")}
}

// networkPolicies covers the fleets of one namespace. Where every pod of an
// operator is already selected, one policy serves all its fleets, and those to come.
func (a access) networkPolicies(ctx context.Context, fleets []kube.Fleet, existing []policy) []document {
	var documents []document
	shared := map[string]bool{}
	for _, f := range fleets {
		first, selected := selecting(existing, f.Labels)
		siblings := slices.DeleteFunc(slices.Clone(fleets), func(other kube.Fleet) bool { return other.OperatorLabel != f.OperatorLabel })
		switch {
		case !selected:
			a.logger.Info("no NetworkPolicy selects a fleet's pods, so it needs none", "namespace", f.ID.Namespace, "fleet", f.ID.Name)
		case shared[f.OperatorLabel]:
		case f.OperatorLabel != "" && a.allSelected(ctx, siblings, existing):
			shared[f.OperatorLabel] = true
			documents = append(documents, a.networkPolicy(f.OperatorLabel, first, siblings, metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: f.OperatorLabel, Operator: metav1.LabelSelectorOpExists}},
			}))
		default:
			documents = append(documents, a.networkPolicy(f.ID.Name, first, []kube.Fleet{f}, first.narrowed(f)))
		}
	}
	return documents
}

// allSelected covers one operator's fleets, and every other pod with its label, such as a Job's or one that opted out.
func (a access) allSelected(ctx context.Context, fleets []kube.Fleet, existing []policy) bool {
	open := func(pod map[string]string) bool {
		_, selected := selecting(existing, pod)
		return !selected
	}
	if slices.ContainsFunc(fleets, func(f kube.Fleet) bool { return open(f.Labels) }) {
		return false
	}
	pods, err := a.client.List(ctx, podKind, fleets[0].ID.Namespace, metav1.ListOptions{LabelSelector: fleets[0].OperatorLabel})
	return err == nil && !slices.ContainsFunc(pods, func(p unstructured.Unstructured) bool { return open(p.GetLabels()) })
}

func (a access) networkPolicy(subject string, existing policy, fleets []kube.Fleet, selector metav1.LabelSelector) document {
	// Both selectors are in one peer: as two peers, they would admit the whole namespace.
	peer := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: a.exporter.Namespace}},
		PodSelector:       &metav1.LabelSelector{MatchLabels: a.exporter.Labels},
	}
	polled := sets.New[int]()
	for _, f := range fleets {
		polled = polled.Union(f.Ports)
	}
	var ports []fields
	for _, port := range sets.List(polled) {
		ports = append(ports, fields{"protocol": "TCP", "port": port})
	}
	rule := fields{"from": []networkingv1.NetworkPolicyPeer{peer}, "ports": ports}
	return document{
		notes: []string{fmt.Sprintf("This adds to NetworkPolicy %s. On pods that no other policy selects, it would cut off all other traffic.", existing.name), portWarning},
		object: object{existing.apiVersion, "NetworkPolicy", policyMeta(fleets[0].ID.Namespace, subject),
			fields{"podSelector": selector, "policyTypes": []string{"Ingress"}, "ingress": []fields{rule}}},
	}
}

// authorizationPolicy covers one fleet, because Istio selects by exact labels only.
func (a access) authorizationPolicy(f kube.Fleet, existing policy) document {
	// There is no method or path, since the port may be opaque TCP to the mesh, which would then ignore the rule.
	var ports []string
	for _, port := range sets.List(f.Ports) {
		ports = append(ports, strconv.Itoa(port))
	}
	principal := fmt.Sprintf("%s/ns/%s/sa/%s", a.exporter.TrustDomain, a.exporter.Namespace, a.exporter.ServiceAccount)
	rule := fields{"from": []fields{{"source": fields{"principals": []string{principal}}}}, "to": []fields{{"operation": fields{"ports": ports}}}}
	return document{
		notes: []string{fmt.Sprintf("This adds to AuthorizationPolicy %s. The exporter's pod must be in the mesh.", existing.name), portWarning},
		object: object{existing.apiVersion, "AuthorizationPolicy", policyMeta(f.ID.Namespace, f.ID.Name),
			fields{"selector": existing.narrowed(f), "action": "ALLOW", "rules": []fields{rule}}},
	}
}
