package kube_test

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const (
	benchWorkloads, benchFleets, benchReplicas = 2000, 500, 10
	benchMachines                              = 200
	memoryBudgetMB                             = 150
)

// BenchmarkDiscovery finds 5,000 celld pods among 20,000 on a real API server, and polls none.
func BenchmarkDiscovery(b *testing.B) {
	testenv.Binary(b)
	c := startControlPlane(b)
	c.populate(b)
	client := must(kube.NewClient(c.admin))(b)
	var held float64
	for b.Loop() {
		b.StopTimer()
		before := heapMB()
		ctx, stop := context.WithCancel(b.Context())
		var running sync.WaitGroup
		b.StartTimer()
		cluster := kube.NewCluster(client, kube.Options{Views: func() []fleet.View { return nil }, Logger: slog.New(slog.DiscardHandler)})
		running.Go(func() { cluster.Run(ctx) })
		err := cluster.Wait(ctx)
		b.StopTimer()
		held = heapMB() - before
		nodes := 0
		for _, found := range cluster.Fleets() {
			nodes += len(found.Targets)
		}
		if err != nil || nodes != benchFleets*benchReplicas {
			b.Fatalf("found %d nodes (%v)", nodes, err)
		}
		stop()
		running.Wait()
		b.StartTimer()
	}
	b.ReportMetric(held, "heap-MB")

	// No fleet falls to this shard, so the daemon discovers them all and polls none.
	daemon := testenv.StartExporter(b, "--kubeconfig="+c.admin, "--total-shards=1000000000", "--shard=0")
	daemon.Await(b, "/metrics", "celld_exporter_nodes 0\n", `celld_exporter_kubernetes_watch_up{resource="pods"} 1`)
	peak := daemon.PeakMB(b)
	b.ReportMetric(peak, "peak-RSS-MB")
	if peak >= memoryBudgetMB {
		b.Errorf("the daemon's resident memory peaked at %.0f MB", peak)
	}
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

// populate makes the pods itself, which is quicker than a controller would.
func (c *controlPlane) populate(b *testing.B) {
	for i := range benchMachines {
		var node corev1.Node
		if err := yaml.Unmarshal([]byte(machine(fmt.Sprint("worker-", i), "all", "1Ti")), &node); err != nil {
			b.Fatal(err)
		}
		must(c.client.CoreV1().Nodes().Create(b.Context(), &node, metav1.CreateOptions{}))(b)
	}
	const workers = 8
	var creating sync.WaitGroup
	for worker := range workers {
		creating.Go(func() {
			for i := worker; i < benchWorkloads && !b.Failed(); i += workers {
				if err := c.createWorkload(b.Context(), i); err != nil {
					b.Error(err)
				}
			}
		})
	}
	creating.Wait()
}

func (c *controlPlane) createWorkload(ctx context.Context, index int) error {
	set := new(appsv1.StatefulSet)
	if err := yaml.Unmarshal([]byte(plain("StatefulSet", fmt.Sprint("workload-", index), benchReplicas)), set); err != nil {
		return err
	}
	template := &set.Spec.Template
	container := &template.Spec.Containers[0]
	if index >= benchFleets {
		template.Labels["app"], container.Name, container.Image, container.Env = "other", "other", "other", nil
	}
	// Real pods carry much that discovery has no use for.
	for i := range 20 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "a value of a usual length, give or take"})
	}
	set, err := c.client.AppsV1().StatefulSets("default").Create(ctx, set, metav1.CreateOptions{})
	for ordinal := 0; err == nil && ordinal < benchReplicas; ordinal++ {
		number := index*benchReplicas + ordinal
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Spec.NodeName = fmt.Sprint(set.Name, "-", ordinal), fmt.Sprint("worker-", number%benchMachines)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
		if pod, err = c.client.CoreV1().Pods("default").Create(ctx, pod, metav1.CreateOptions{}); err == nil && index < benchFleets {
			pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, fmt.Sprintf("127.254.%d.%d", number/250, 1+number%250)
			_, err = c.client.CoreV1().Pods("default").UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
	}
	return err
}
