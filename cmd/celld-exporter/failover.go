package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/celld-exporter/celld-exporter/internal/discovery/kube"
)

// failoverFlags say which replica exports which fleets.
type failoverFlags struct {
	LeaderElect    bool   `help:"Export only while holding the shard's Lease, so that other replicas can stand by."`
	LeaseName      string `name:"leader-elect.name" default:"celld-exporter" placeholder:"NAME" help:"The Lease's name, before the shard's number (default: ${default})."`
	LeaseNamespace string `name:"leader-elect.namespace" placeholder:"NAME" help:"The Lease's namespace (default: the pod's, or that of the kubeconfig's context)."`
	Shard          *int   `placeholder:"N" help:"This replica's shard, from 0 (default: the StatefulSet ordinal in the host name, modulo --total-shards)."`
	TotalShards    int    `default:"1" placeholder:"N" help:"How many shards share the fleets (default: ${default})."`
}

func (f *failoverFlags) shard() (kube.Shard, error) {
	switch {
	case f.TotalShards < 1:
		return kube.Shard{}, errors.New("--total-shards must be at least 1")
	case f.Shard != nil && (*f.Shard < 0 || *f.Shard >= f.TotalShards):
		return kube.Shard{}, fmt.Errorf("--shard is %d, but with --total-shards=%d it must be from 0 to %d", *f.Shard, f.TotalShards, f.TotalShards-1)
	case f.Shard != nil:
		return kube.Shard{Index: *f.Shard, Total: f.TotalShards}, nil
	case f.TotalShards == 1:
		return kube.Shard{Total: 1}, nil
	}
	host, err := os.Hostname()
	if err != nil {
		return kube.Shard{}, err
	}
	return kube.ShardOfPod(host, f.TotalShards)
}

func (f *failoverFlags) attach(w *wiring) error {
	shard, err := f.shard()
	if err != nil {
		return usageError{err}
	}
	w.daemon.Shard, w.daemon.Shards, w.daemon.Owns = shard.Index, shard.Total, shard.Owns
	if !f.LeaderElect {
		return nil
	}
	client, err := clientOf(w)
	if err != nil {
		return err
	}
	election, err := kube.NewElection(client, cmp.Or(f.LeaseNamespace, client.Namespace), f.LeaseName+"-"+strconv.Itoa(shard.Index), w.logger)
	if err != nil {
		return err
	}
	w.daemon.Leading = election.Leading
	w.start(election.Run)
	return nil
}

// clientOf returns discovery's client, or a new one: replicas that poll listed nodes may still elect through Kubernetes.
func clientOf(w *wiring) (*kube.Client, error) {
	if w.cluster != nil {
		return w.cluster.Client(), nil
	}
	return connect(w, "")
}
