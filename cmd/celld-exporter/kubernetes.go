package main

import (
	"fmt"
	"os"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

// clusterFlags say which cluster to find fleets in.
type clusterFlags struct {
	Kubernetes *config.Switch `negatable:"" help:"Find fleets on Kubernetes. It is on with --kubeconfig or --namespace, and in a pod when no nodes are listed."`
	Kubeconfig string         `placeholder:"FILE" help:"The kubeconfig to use (default: as kubectl does, else the pod's service account)."`
	Namespaces []string       `name:"namespace" placeholder:"NAME" help:"Look only in this namespace. Repeat it for more (default: the whole cluster)."`
	Labels     []string       `name:"workload-label" placeholder:"[NAME=]KEY" help:"A Kubernetes label, such as team, to copy from each fleet's workload to its alerts. Repeat it for more."`
}

func (f *clusterFlags) enabled(cfg *config.Config) bool {
	if f.Kubernetes != nil {
		return bool(*f.Kubernetes)
	}
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	return f.Kubeconfig != "" || len(f.Namespaces) > 0 || inPod && !cfg.ListsNodes()
}

func connect(w *wiring, kubeconfig string) (*kube.Client, error) {
	kube.RouteLogs(w.logger)
	client, err := kube.NewClient(kubeconfig)
	if err != nil {
		return nil, usageError{err}
	}
	return client, nil
}

// attach sets w.cluster, where there is one. w.config is loaded by then.
func (f *clusterFlags) attach(w *wiring) error {
	if !f.enabled(w.config) {
		return nil
	}
	namespaces, err := kube.ParseNamespaces(f.Namespaces)
	if err != nil {
		return usageError{fmt.Errorf("--namespace: %w", err)}
	}
	labels, err := kube.ParseCopiedLabels(f.Labels)
	if err != nil {
		return usageError{fmt.Errorf("--workload-label: %w", err)}
	}
	client, err := connect(w, f.Kubeconfig)
	if err != nil {
		return err
	}
	w.cluster = kube.NewCluster(client, kube.Options{Namespaces: namespaces, Labels: labels, Views: w.views, Logger: w.logger})
	w.registry.MustRegister(w.cluster)
	w.start(w.cluster.Run)
	// A daemon outlasts a control plane that is away, and has logged the fault by now.
	if err := w.cluster.Wait(w.ctx); err != nil && w.once {
		return err
	}
	return nil
}
