package kube

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// leaseServer holds one Lease and, as the API server does, refuses a write over a version that the writer has not read.
type leaseServer struct {
	mu      sync.Mutex
	lease   *coordinationv1.Lease
	version int
}

// replica is one process in an election, with its own way to the server.
type replica struct {
	coordinationclient.LeaseInterface
	server *leaseServer
	// fault, if set, is the answer to each request.
	fault    atomic.Pointer[error]
	election *Election
	log      bytes.Buffer
	stop     func()
}

var leases = coordinationv1.Resource("leases")

func (s *leaseServer) join(t *testing.T) *replica {
	r := &replica{server: s}
	var err error
	if r.election, err = NewElection(&Client{coordination: r}, "monitoring", "lease", slog.New(slog.NewTextHandler(&r.log, nil))); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.election.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(r.stop)
	synctest.Wait()
	return r
}

func (r *replica) Leases(string) coordinationclient.LeaseInterface { return r }

func (r *replica) Get(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error) {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if fault := r.fault.Load(); fault != nil {
		return nil, *fault
	} else if r.server.lease == nil {
		return nil, apierrors.NewNotFound(leases, "lease")
	}
	return r.server.lease.DeepCopy(), nil
}

func (r *replica) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return r.Update(ctx, lease, metav1.UpdateOptions{})
}

func (r *replica) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	s := r.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if fault := r.fault.Load(); fault != nil {
		return nil, *fault
	} else if s.lease != nil && s.lease.ResourceVersion != lease.ResourceVersion {
		return nil, apierrors.NewConflict(leases, "lease", errors.New("it has changed"))
	}
	s.version++
	s.lease = lease.DeepCopy()
	s.lease.ResourceVersion = strconv.Itoa(s.version)
	return s.lease.DeepCopy(), nil
}

func (r *replica) cutOff() { r.fault.Store(new(errors.New("connection refused"))) }

func expectLeadersAfter(t *testing.T, wait time.Duration, want int, replicas ...*replica) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	got := 0
	for _, r := range replicas {
		if r.election.Leading() {
			got++
		}
	}
	if got != want {
		t.Fatalf("after %s, %d of %d replicas lead, not %d", wait, got, len(replicas), want)
	}
}

func TestOneStandbyLeadsWithin30SecondsOfACrash(t *testing.T) {
	// The crash falls at each point between two renewals.
	for offset := time.Duration(0); offset < retryPeriod; offset += 100 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			var server leaseServer
			leader, a, b := server.join(t), server.join(t), server.join(t)
			expectLeadersAfter(t, time.Minute+offset, 0, a, b)
			leader.cutOff()
			leader.stop()
			expectLeadersAfter(t, 30*time.Second, 1, a, b)
			expectLeadersAfter(t, time.Minute, 1, a, b)
		})
	}
}

func TestAStandbyLeadsWithin5SecondsOfACleanStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server leaseServer
		leader, standby := server.join(t), server.join(t)
		expectLeadersAfter(t, time.Minute, 0, standby)
		leader.stop()
		expectLeadersAfter(t, 5*time.Second, 1, standby)
	})
}

func TestALeaderThatIsCutOffLeadsUntilItSeesAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server leaseServer
		leader, standby := server.join(t), server.join(t)
		leader.cutOff()
		expectLeadersAfter(t, 10*time.Minute, 2, leader, standby)
		leader.fault.Store(nil)
		expectLeadersAfter(t, 5*time.Second, 0, leader)
	})
}

func TestALeaderThatIsRefusedStepsDownComplainsOnceAndStandsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server leaseServer
		leader := server.join(t)
		leader.fault.Store(new(error(apierrors.NewForbidden(leases, "lease", errors.New("no such Role")))))
		expectLeadersAfter(t, 5*time.Second, 0, leader)
		expectLeadersAfter(t, 10*time.Minute, 0, leader)
		leader.fault.Store(nil)
		expectLeadersAfter(t, 5*time.Second, 1, leader)
		leader.stop()
		if log := leader.log.String(); strings.Count(log, "cannot use the Lease") != 1 {
			t.Errorf("the fault is not logged once:\n%s", log)
		}
	})
}
