package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// server is an API server with faults that a real one cannot be made to have in virtual time.
type server struct {
	mu    sync.Mutex
	pods  []string
	err   error
	lists int
	// watchErr fails watches alone.
	watchErr error
	// deaf is true when watches stay open past their timeout, and say nothing.
	deaf   bool
	events chan watch.Event
}

func (s *server) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func named(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: "1"}}
}

// ListWithContext sends one pod to a page.
func (s *server) ListWithContext(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists++
	list := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
	page := max(slices.Index(s.pods, options.Continue), 0)
	if list.Items = []corev1.Pod{*named(s.pods[page])}; page+1 < len(s.pods) {
		list.Continue = s.pods[page+1]
	}
	return list, s.err
}

func (s *server) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.err, s.watchErr); err != nil {
		return nil, err
	}
	life := time.Duration(*options.TimeoutSeconds) * time.Second
	if s.deaf {
		life = 24 * time.Hour
	}
	ctx, cancel := context.WithTimeout(ctx, life)
	return watch.NewStreamWatcher(stream{ctx.Done(), cancel, s.events}, nil), nil
}

type stream struct {
	done   <-chan struct{}
	cancel func()
	events <-chan watch.Event
}

func (s stream) Close() { s.cancel() }

func (s stream) Decode() (watch.EventType, runtime.Object, error) {
	select {
	case event := <-s.events:
		return event.Type, event.Object, nil
	case <-s.done:
		return "", nil, io.EOF
	}
}

// watching runs an informer on the server. Its expect lets virtual time pass, and checks the informer then.
func watching(t *testing.T, s *server) (expect func(after time.Duration, state watchState, pods ...string)) {
	s.events = make(chan watch.Event)
	store := newStore(func(schema.GroupVersionKind, string) cache.ListerWatcherWithContext { return s }, nil)
	go store.informers[0].run(t.Context())
	return func(after time.Duration, state watchState, want ...string) {
		t.Helper()
		time.Sleep(after)
		synctest.Wait()
		v := store.snapshot()
		h := v.health(podKind.GroupKind(), "")
		var got []string
		for key := range v.pods {
			got = append(got, key.name)
		}
		if slices.Sort(got); h.state != state || !slices.Equal(got, want) {
			t.Errorf("got %+v with pods %q, want state %d with %q", h, got, state, want)
		}
	}
}

func TestAQuietWatchStaysUpAndADeadOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a"}}
		expect := watching(t, s)
		expect(time.Hour-time.Second, live, "a")
		s.change(func() {
			if s.deaf = true; s.lists != 1 {
				t.Errorf("a quiet hour took %d lists", s.lists)
			}
		})
		expect(time.Second+watchLife+watchGrace+time.Millisecond, failing, "a")
	})
}

// This is where a shared informer would deliver a tombstone.
func TestAPodDeletedDuringAnOutageGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a", "b"}}
		expect := watching(t, s)
		expect(0, live, "a", "b")
		s.change(func() { s.pods, s.err = []string{"a"}, errors.New("unreachable") })
		expect(time.Minute, failing, "a", "b")
		s.change(func() { s.err = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("starting")) })
		expect(time.Minute, failing, "a", "b")
		s.change(func() { s.err = nil })
		expect(2*retryFailing, live, "a")
	})
}

func TestAResourceIsFoundOnceItIsInstalledAndAllowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a"}, err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}
		expect := watching(t, s)
		expect(0, forbidden)
		s.change(func() { s.err = apierrors.NewNotFound(schema.GroupResource{}, "") })
		expect(time.Minute, notInstalled)
		s.change(func() { s.err = nil })
		expect(time.Minute, live, "a")
		s.change(func() { s.err = apierrors.NewNotFound(schema.GroupResource{}, "") })
		expect(time.Minute, notInstalled)
	})
}

func TestACopyThatCannotBeWatchedIsStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a"}, watchErr: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("list only"))}
		expect := watching(t, s)
		expect(0, failing, "a")
		s.change(func() { s.err = errors.New("unreachable") })
		expect(time.Hour, failing, "a")
	})
}

func TestAWatchThatHasFallenTooFarBehindListsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a"}}
		expect := watching(t, s)
		expect(0, live, "a")
		s.change(func() { s.pods = []string{"b"} })
		s.events <- watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("too old").ErrStatus}
		expect(0, failing, "a")
		expect(2*firstRetry, live, "b")
	})
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{pods: []string{"a"}}
		expect := watching(t, s)
		for i := range 1000 {
			for _, event := range []watch.EventType{watch.Added, watch.Deleted} {
				s.events <- watch.Event{Type: event, Object: named(fmt.Sprint("pod-", i))}
			}
		}
		expect(0, live, "a")
	})
	w := newWorld(t)
	for i := range 1000 {
		clear(w.informerOf(podsResource).(*informer[pod]).items)
		w.put(running(fmt.Sprint("chat-", i), "", `envFrom: [{configMapRef: {name: limits}}]`))
		w.fleet()
	}
	if remembered := len(w.started.before) + len(w.started.now); remembered != 2 {
		t.Errorf("the variables of %d containers are remembered, not those of the last two", remembered)
	}
}
