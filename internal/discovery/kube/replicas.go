package kube

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// Shard is one of Total shares of the fleets, counted from 0.
type Shard struct{ Index, Total int }

// ShardOfPod returns the shard of a StatefulSet's pod. Ordinals past the last
// shard start again at the first, as its standbys.
func ShardOfPod(name string, total int) (Shard, error) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.ParseUint(name[dash+1:], 10, 31)
	if dash < 0 || err != nil {
		return Shard{}, fmt.Errorf("the host name %q does not end in a StatefulSet's ordinal, so give --shard", name)
	}
	return Shard{int(ordinal) % total, total}, nil
}

// Owns reports whether a fleet belongs to the shard. The hash must never
// change: each shard's history stays on its own volume.
func (s Shard) Owns(id fleet.ID) bool {
	sum := sha256.Sum256([]byte(id.Namespace + "\x00" + id.Name))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Total) == uint64(s.Index)
}

// These are the timings of Kubernetes' own controllers, under which a standby takes over within 25 seconds.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
	// releaseTimeout is all the delay that handing back the Lease may add to an exit.
	releaseTimeout = time.Second
)

// Election decides, by a Lease, which of a shard's replicas exports.
//
// A leader that cannot reach the API server goes on leading until it sees
// another holder. Nothing that it does is unsafe to do twice, whereas to step
// down would blank every metric for as long as the control plane is away.
type Election struct {
	lock    observedLock
	elector *leaderelection.LeaderElector
}

// NewElection returns an Election for the named Lease, in which this process stands once it is run.
func NewElection(client *Client, namespace, name string, logger *slog.Logger) (*Election, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	e := &Election{lock: observedLock{
		logger: logger.With("lease", namespace+"/"+name),
		Interface: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
			Client:     client.coordination,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:8]},
		},
	}}
	e.elector, err = leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &e.lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {}},
	})
	return e, err
}

// Leading reports whether this process held the Lease when it last could tell.
func (e *Election) Leading() bool { return e.lock.held.Load() }

// Run stands for election until ctx ends, and then hands the Lease back.
func (e *Election) Run(ctx context.Context) {
	// The elector returns for good when a renewal fails.
	for ctx.Err() == nil {
		e.elector.Run(ctx)
	}
	if !e.Leading() {
		return
	}
	// client-go's own release would wait out the whole renewal deadline for a server that is down.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	record, _, err := e.lock.Interface.Get(ctx)
	if err == nil && record.HolderIdentity == e.lock.Identity() {
		record.HolderIdentity = ""
		err = e.lock.Interface.Update(ctx, *record)
	}
	if err != nil {
		e.lock.logger.Info("could not hand back the Lease, which will run out by itself", "err", err)
	}
}

// observedLock notes who holds the Lease from the elector's own reads and writes.
type observedLock struct {
	resourcelock.Interface
	logger *slog.Logger
	held   atomic.Bool
	leader string
	// complained is true once a fault has been logged, until we next write the Lease.
	complained bool
}

func (l *observedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	switch {
	case apierrors.IsNotFound(err): // The elector goes on to create it.
	case err != nil:
		l.failed(err)
	case record.HolderIdentity != l.Identity():
		l.saw(record.HolderIdentity)
	}
	return record, raw, err
}

func (l *observedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(record.HolderIdentity, l.Interface.Create(ctx, record))
}

func (l *observedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.wrote(record.HolderIdentity, l.Interface.Update(ctx, record))
}

func (l *observedLock) wrote(holder string, err error) error {
	if err == nil {
		l.complained = false
		l.saw(holder)
	} else if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		l.failed(err)
	}
	return err
}

func (l *observedLock) saw(holder string) {
	held := holder == l.Identity()
	switch was := l.held.Swap(held); {
	case held && !was:
		l.logger.Info("leading", "identity", holder)
	case !held && holder != "" && holder != l.leader:
		l.logger.Info("standing by", "leader", holder)
	}
	l.leader = holder
}

func (l *observedLock) failed(err error) {
	if !l.complained && !errors.Is(err, context.Canceled) {
		l.logger.Warn("cannot use the Lease; still trying", "err", err)
		l.complained = true
	}
	// A server that refuses us is up, and free to give the Lease to another where we cannot see it.
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		l.saw("")
	}
}
