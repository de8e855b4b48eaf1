package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchLife is how long the server is asked to keep a watch open. A dead watch is as silent
	// as a quiet one, so we take it for dead if it has not ended watchGrace after that.
	watchLife, watchGrace = 30 * time.Second, 15 * time.Second
	// pageTimeout is the API server's own limit on a request.
	pageTimeout = time.Minute
	// pageSize bounds how many untrimmed objects are in memory at once.
	pageSize = 250
	// Retries back off to retryFailing for a failed watch, and to retryUnavailable for a resource that is forbidden or not installed.
	firstRetry, retryFailing, retryUnavailable = time.Second, 8 * time.Second, 30 * time.Second
)

type objectKey = types.NamespacedName

// informer keeps a trimmed copy of each object of one resource. A shared informer of
// client-go's would hold a whole list before it trims, and cannot tell when its watch has died.
type informer[T any] struct {
	resource string
	open     opener
	// trim returns nil for an object of no interest. What it returns is never changed.
	trim    func(runtime.Object) *T
	changed func()
	// published is the informer's place in the snapshot.
	published *view[T]

	mu    sync.Mutex
	items map[objectKey]*T
	// health has each namespace that is watched. The empty one stands for the whole cluster.
	health map[string]health
}

// view is an informer's contents at one moment.
type view[T any] struct {
	status
	items map[objectKey]*T
}

// keys returns the keys in order, so that a choice among objects is the same each time.
func (v view[T]) keys() []objectKey {
	return slices.SortedFunc(maps.Keys(v.items), func(a, b objectKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (i *informer[T]) publish() {
	i.mu.Lock()
	defer i.mu.Unlock()
	*i.published = view[T]{status{i.resource, maps.Clone(i.health)}, maps.Clone(i.items)}
}

func (i *informer[T]) status() status {
	i.mu.Lock()
	defer i.mu.Unlock()
	return status{i.resource, maps.Clone(i.health)}
}

// run keeps one namespace up to date until ctx ends. After any fault it lists afresh.
func (i *informer[T]) run(ctx context.Context, namespace string) {
	for delay := firstRetry; ; delay = min(2*delay, retryUnavailable) {
		began := time.Now()
		version, err := i.list(ctx, namespace)
		for err == nil {
			version, err = i.watch(ctx, namespace, version)
		}
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsNotFound(err) {
			i.replace(namespace, nil)
		}
		if time.Since(began) > watchLife {
			delay = firstRetry
		}
		h := i.status().in(namespace).after(err)
		if i.setHealth(namespace, h); h.state == failing {
			delay = min(delay, retryFailing)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(delay, 0.5)):
		}
	}
}

// list replaces the namespace's objects, and returns the resource version to watch from.
func (i *informer[T]) list(ctx context.Context, namespace string) (version string, err error) {
	items := map[objectKey]*T{}
	// Given a resource version, the server might ignore the limit and send everything.
	for options := (metav1.ListOptions{Limit: pageSize}); version == "" || options.Continue != ""; {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := i.open(namespace).ListWithContext(ctx, options)
		if cancel(); err != nil {
			return "", err
		}
		if err := meta.EachListItem(page, func(object runtime.Object) error {
			if item := i.trim(object); item != nil {
				items[keyOf(object)] = item
			}
			return nil
		}); err != nil {
			return "", err
		}
		position := page.(metav1.ListInterface)
		version, options.Continue = cmp.Or(position.GetResourceVersion(), "0"), position.GetContinue()
	}
	i.replace(namespace, items)
	// From here on there is a copy to go stale, even if no watch is ever allowed.
	h := i.status().in(namespace)
	if h.listed = true; h.state != starting {
		h.state = failing
	}
	i.setHealth(namespace, h)
	return version, nil
}

// watch applies changes until the server ends the watch, and returns the resource version to go on from.
func (i *informer[T]) watch(ctx context.Context, namespace, version string) (string, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, watchLife+watchGrace, errors.New("the watch went silent"))
	defer cancel()
	events, err := i.open(namespace).WatchWithContext(ctx,
		metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLife.Seconds()))})
	if err != nil {
		return "", err
	}
	defer events.Stop()
	// client-go hides a timeout or a dropped connection behind an empty watch.
	if _, streaming := events.(*watch.StreamWatcher); !streaming {
		return "", errors.New("the API server did not answer a watch")
	}
	i.setHealth(namespace, health{state: live, listed: true})
	for event := range events.ResultChan() {
		switch event.Type {
		case watch.Error:
			return "", cmp.Or(context.Cause(ctx), apierrors.FromObject(event.Object))
		case watch.Added, watch.Modified:
			i.set(keyOf(event.Object), i.trim(event.Object))
		case watch.Deleted:
			i.set(keyOf(event.Object), nil)
		}
		version = event.Object.(metav1.Object).GetResourceVersion()
	}
	if time.Since(began) < firstRetry {
		return "", errors.New("the API server ended a watch at once")
	}
	return version, context.Cause(ctx)
}

func keyOf(object runtime.Object) objectKey {
	return objectKey{Namespace: object.(metav1.Object).GetNamespace(), Name: object.(metav1.Object).GetName()}
}

func (i *informer[T]) setHealth(namespace string, h health) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.health[namespace] != h {
		i.health[namespace] = h
		i.changed()
	}
}

// set stores one object, or deletes it if item is nil.
func (i *informer[T]) set(key objectKey, item *T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if reflect.DeepEqual(i.items[key], item) {
		return
	}
	if i.items[key] = item; item == nil {
		delete(i.items, key)
	}
	i.changed()
}

func (i *informer[T]) replace(namespace string, items map[objectKey]*T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.items, func(key objectKey, _ *T) bool { return namespace == "" || key.Namespace == namespace })
	maps.Copy(i.items, items)
	i.changed()
}
