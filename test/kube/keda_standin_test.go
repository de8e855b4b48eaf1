package kube_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

// scaledObject is the part of KEDA's ScaledObject that the stand-in reads.
type scaledObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef  autoscalingv2.CrossVersionObjectReference
		MinReplicaCount int32
		MaxReplicaCount int32
		Advanced        struct {
			HorizontalPodAutoscalerConfig struct {
				Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior
			}
		}
		Triggers []trigger
	}
}

type trigger struct {
	Name, Type        string
	MetricType        autoscalingv2.MetricTargetType
	Metadata          map[string]string
	AuthenticationRef struct{ Name string }
}

// keda stands in for KEDA, which has no package to install. It makes an HPA for each
// ScaledObject, and answers that HPA's questions from Prometheus and the clock.
type keda struct {
	*controlPlane
	objects cache.Store
	// down has the namespaces in which it acts as if it had stopped.
	down sync.Map

	mu sync.Mutex
	// rounds counts, by NAMESPACE/NAME, the times that an object's HPA has asked for its metrics.
	rounds map[string]int
}

const (
	metricsAPI  = "external.metrics.k8s.io/v1beta1"
	objectLabel = "scaledobject.keda.sh/name"
)

func startKEDA(t *testing.T, c *controlPlane) *keda {
	k := &keda{controlPlane: c, rounds: map[string]int{}}
	objects := dynamic.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", c.admin))(t)).
		Resource(schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"})
	reconcile := func(object any) {
		if err := k.reconcile(t.Context(), decode(object)); err != nil && t.Context().Err() == nil {
			t.Errorf("making an HPA: %v", err)
		}
	}
	var informer cache.Controller
	k.objects, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
			WatchFuncWithContext: objects.Watch,
		},
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: reconcile, UpdateFunc: func(_, object any) { reconcile(object) }},
	})
	go informer.RunWithContext(t.Context())

	routes := http.NewServeMux()
	routes.HandleFunc("/apis/"+metricsAPI, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": %q, "resources": []}`, metricsAPI)
	})
	routes.HandleFunc("/apis/"+metricsAPI+"/namespaces/{namespace}/{trigger}", func(w http.ResponseWriter, r *http.Request) { k.serveMetric(t, w, r) })
	server := httptest.NewUnstartedServer(routes)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	c.run(t, "kubectl", "apply", "-f", yamlFile(t, fmt.Sprintf(`
{apiVersion: v1, kind: Service, metadata: {name: keda, namespace: default}, spec: {type: ExternalName, externalName: localhost}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.external.metrics.k8s.io}, spec: {
  group: external.metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100,
  insecureSkipTLSVerify: true, service: {namespace: default, name: keda, port: %d}}}`, server.Listener.Addr().(*net.TCPAddr).Port)))
	c.run(t, "kubectl", "wait", "--for=condition=Available", "apiservice/v1beta1.external.metrics.k8s.io", "--timeout=2m")
	return k
}

func decode(object any) (o scaledObject) {
	text, _ := json.Marshal(object)
	_ = json.Unmarshal(text, &o) // A field of the wrong type is then missing from the HPA, which a test will notice.
	return o
}

func (k *keda) reconcile(ctx context.Context, o scaledObject) error {
	if _, down := k.down.Load(o.Namespace); down || o.Annotations[string(fleet.Paused)]+o.Annotations[string(fleet.PausedReplicas)] != "" {
		return nil
	}
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "keda-hpa-" + o.Name, OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: o.Name, UID: o.UID, Controller: new(true)},
		}},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: o.Spec.ScaleTargetRef, MinReplicas: new(max(o.Spec.MinReplicaCount, 1)), MaxReplicas: cmp.Or(o.Spec.MaxReplicaCount, 100),
			Behavior: o.Spec.Advanced.HorizontalPodAutoscalerConfig.Behavior,
		},
	}
	for i, t := range o.Spec.Triggers {
		threshold := resource.MustParse(cmp.Or(t.Metadata["threshold"], "1"))
		target := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: &threshold}
		if t.MetricType == autoscalingv2.ValueMetricType {
			target = autoscalingv2.MetricTarget{Type: t.MetricType, Value: &threshold}
		}
		metric := autoscalingv2.MetricIdentifier{Name: strconv.Itoa(i), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{objectLabel: o.Name}}}
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, autoscalingv2.MetricSpec{
			Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricSource{Metric: metric, Target: target},
		})
	}
	hpas := k.client.AutoscalingV2().HorizontalPodAutoscalers(o.Namespace)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		existing, err := hpas.Get(ctx, hpa.Name, metav1.GetOptions{})
		if err != nil {
			_, err = hpas.Create(ctx, hpa, metav1.CreateOptions{})
			return err
		}
		existing.Spec = hpa.Spec
		_, err = hpas.Update(ctx, existing, metav1.UpdateOptions{})
		return err
	})
}

func (k *keda) serveMetric(tb testing.TB, w http.ResponseWriter, r *http.Request) {
	key := r.PathValue("namespace") + "/" + strings.TrimPrefix(r.FormValue("labelSelector"), objectLabel+"=")
	index, _ := strconv.Atoi(r.PathValue("trigger"))
	object, _, _ := k.objects.GetByKey(key)
	triggers := decode(object).Spec.Triggers
	if _, down := k.down.Load(r.PathValue("namespace")); down || index >= len(triggers) {
		http.Error(w, "no such trigger is running", http.StatusInternalServerError)
		return
	}
	value, err := triggers[index].value(tb)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if index == len(triggers)-1 {
		k.mu.Lock()
		k.rounds[key]++
		k.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"kind": "ExternalMetricValueList", "apiVersion": %q, "items": [{"metricName": "%d", "value": "%dm"}]}`, metricsAPI, index, int64(value*1000))
}

func (t trigger) value(tb testing.TB) (float64, error) {
	if t.Type == "cron" {
		start, startErr := cron.ParseStandard("TZ=" + t.Metadata["timezone"] + " " + t.Metadata["start"])
		end, endErr := cron.ParseStandard("TZ=" + t.Metadata["timezone"] + " " + t.Metadata["end"])
		if now := time.Now(); startErr != nil || endErr != nil || start.Next(now).Before(end.Next(now)) {
			return 1, cmp.Or(startErr, endErr)
		}
		return strconv.ParseFloat(t.Metadata["desiredReplicas"], 64)
	}
	vector, err := (&testenv.Server{URL: t.Metadata["serverAddress"]}).Query(tb, t.Metadata["query"])
	if err != nil || len(vector) != 1 {
		return 0, fmt.Errorf("the query gives %v, not one value (%w)", vector, err)
	}
	return float64(vector[0].Value), nil
}

// roundsOf counts the times that an object's HPA has asked for its metrics, and been answered.
func (k *keda) roundsOf(namespace, name string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.rounds[namespace+"/"+name]
}
