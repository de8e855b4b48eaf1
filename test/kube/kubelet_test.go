package kube_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// A pod's annotations tell the simulated kubelet what to do with it.
const (
	// listensAnnotation is the port that the node really listens on; the default is 8081.
	listensAnnotation = "example.com/listens"
	// fateAnnotation is "unready" for a pod that runs and is never ready, or "pending" for one that is left alone.
	fateAnnotation = "example.com/fate"
)

// load is what each simulated node of a namespace reports.
type load struct {
	cells, webSockets, memoryMiB, cpuPercent int
	shedding                                 bool
	// gated keeps each new pod unready unless it has the readiness gate off, and then for a second.
	gated bool
	// each, if set, gives a pod's load in place of the fields above. nodes is the size of its StatefulSet.
	each func(pod string, nodes int) load
}

// spread is a number of cells for each fleet, which its nodes share.
func spread(cells int) load {
	return load{each: func(_ string, nodes int) load { return load{cells: cells / nodes} }}
}

// kubelet starts each new pod, as a simulated node on a loopback address of its own.
type kubelet struct {
	tb     testing.TB
	client kubernetes.Interface
	// network keeps two runs on one machine apart.
	network int
	started map[types.UID]bool
	loads   sync.Map
	// stuck has the NAMESPACE/NAME of pods that stay Pending.
	stuck      sync.Map
	pods, sets cache.Store
}

func startKubelet(tb testing.TB, client kubernetes.Interface) *kubelet {
	k := &kubelet{tb: tb, client: client, network: 1 + rand.IntN(250), started: map[types.UID]bool{}}
	var informer cache.Controller
	k.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "pods", "", fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: func(pod any) { k.start(tb.Context(), pod.(*corev1.Pod)) }},
	})
	go informer.RunWithContext(tb.Context())
	sets := cache.NewSharedInformer(cache.NewListWatchFromClient(client.AppsV1().RESTClient(), "statefulsets", "", fields.Everything()), &appsv1.StatefulSet{}, 0)
	k.sets = sets.GetStore()
	go sets.RunWithContext(tb.Context())
	return k
}

func (k *kubelet) start(ctx context.Context, pod *corev1.Pod) {
	if _, stuck := k.stuck.Load(pod.Namespace + "/" + pod.Name); stuck || pod.Annotations[fateAnnotation] == "pending" || k.started[pod.UID] {
		return
	}
	k.started[pod.UID] = true
	ip := fmt.Sprintf("127.%d.%d.%d", k.network, len(k.started)/250, 1+len(k.started)%250)
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, cmp.Or(pod.Annotations[listensAnnotation], "8081")))
	if err != nil {
		k.tb.Errorf("starting pod %s: %v", pod.Name, err)
		return
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { k.state(w, pod) })}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	context.AfterFunc(ctx, func() { server.Close() })

	ready := corev1.ConditionTrue
	if pod.Annotations[fateAnnotation] == "unready" {
		ready = corev1.ConditionFalse
	}
	if k.loadIn(pod.Namespace).gated {
		if hasGateOff(pod) && ready == corev1.ConditionTrue {
			time.AfterFunc(time.Second, func() { k.report(ctx, pod, ip, corev1.ConditionTrue) })
		}
		ready = corev1.ConditionFalse
	}
	k.report(ctx, pod, ip, ready)
}

func hasGateOff(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "CELLD_READY_FLEET_GATE_MS", Value: "0"})
}

func (k *kubelet) loadIn(namespace string) load {
	stored, _ := k.loads.Load(namespace)
	l, _ := stored.(load)
	return l
}

func (k *kubelet) report(ctx context.Context, pod *corev1.Pod, ip string, ready corev1.ConditionStatus) {
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"phase": "Running", "podIP": %q, "podIPs": [{"ip": %[2]q}], "conditions": [{"type": "Ready", "status": %q}]}}`,
		pod.UID, ip, ready)
	// The pod may be gone already. If it is not, a test will wait for it in vain and say so.
	_, _ = k.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
}

// desired returns the size of a pod's StatefulSet. A count of pods would lag while
// they start, and the first would report all of the fleet's load.
func (k *kubelet) desired(pod *corev1.Pod) int {
	if set, ok, _ := k.sets.GetByKey(pod.Namespace + "/" + pod.Labels["fleet"]); ok {
		return int(*set.(*appsv1.StatefulSet).Spec.Replicas)
	}
	return 0
}

func (k *kubelet) state(w http.ResponseWriter, pod *corev1.Pod) {
	if now, ok, _ := k.pods.Get(pod); ok && now.(*corev1.Pod).DeletionTimestamp != nil {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	l := k.loadIn(pod.Namespace)
	if l.each != nil {
		l = l.each(pod.Name, max(k.desired(pod), 1))
	}
	shedding := "null"
	if l.shedding {
		shedding = `"memory"`
	}
	fmt.Fprintf(w, `{"ownership": "s3", "occupied": %d, "shedding": %s, "restoring": 0, "evicting": 0, "capacity_waiting": 0,
		"rss_bytes": %d, "in_use_bytes": %[3]d, "node_load": {"memory_headroom": %t, "host_websockets": %d, "cpu_percent_x100": %d, "draining": false}}`,
		l.cells, shedding, cmp.Or(l.memoryMiB, 64)<<20, !l.shedding, l.webSockets, 100*l.cpuPercent)
}
