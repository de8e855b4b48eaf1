package manifest

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

// authorizationSpec is the part of an Istio AuthorizationPolicy that we read and write.
type authorizationSpec struct {
	Selector   metav1.LabelSelector `json:"selector"`
	TargetRef  *struct{}            `json:"targetRef,omitempty"`
	TargetRefs []struct{}           `json:"targetRefs,omitempty"`
	Action     string               `json:"action"`
	Rules      []authorizationRule  `json:"rules"`
}

type authorizationRule struct {
	From []authorizationFrom `json:"from"`
	To   []authorizationTo   `json:"to"`
}

type authorizationFrom struct {
	Source struct {
		Principals []string `json:"principals"`
	} `json:"source"`
}

type authorizationTo struct {
	Operation struct {
		Ports []string `json:"ports"`
	} `json:"operation"`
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
		beside, selected := selecting(existing, f.Labels)
		if !selected {
			continue
		}
		// There is no method or path, since the port may be opaque TCP to the mesh, which would then ignore the rule.
		var from authorizationFrom
		var to authorizationTo
		from.Source.Principals = []string{fmt.Sprintf("%s/ns/%s/sa/%s", exporter.TrustDomain, exporter.Namespace, exporter.ServiceAccount)}
		for _, port := range portsOf(f) {
			to.Operation.Ports = append(to.Operation.Ports, strconv.Itoa(port))
		}
		documents = append(documents, document{
			notes: []string{
				fmt.Sprintf("This adds to AuthorizationPolicy %s. The exporter's pod must be in the mesh.", beside.name),
				portWarning,
			},
			object: object{beside.apiVersion, "AuthorizationPolicy", metadata{Name: policyName(f.ID.Name), Namespace: f.ID.Namespace}, authorizationSpec{
				Selector: beside.narrowed(f), Action: "ALLOW", Rules: []authorizationRule{{[]authorizationFrom{from}, []authorizationTo{to}}},
			}},
		})
	}
	return documents
}
