package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/celld-exporter/celld-exporter/internal/discovery"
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

// informer keeps a trimmed copy of each object in its scope. A shared informer of
// client-go's would hold a whole list before it trims, and cannot tell when its watch has died.
type informer[T any] struct {
	*store
	scope         reference
	source        cache.ListerWatcherWithContext
	fieldSelector string
	// trim returns nil for an object of no interest.
	trim func(runtime.Object) *T
	// items is one of the store's maps, which other informers may share.
	items  map[reference]*T
	health health
}

// run keeps the copies up to date until ctx ends. After any fault it lists afresh.
func (i *informer[T]) run(ctx context.Context) {
	for delay := firstRetry; ; delay = min(2*delay, retryUnavailable) {
		began := time.Now()
		version, err := i.list(ctx)
		for err == nil {
			version, err = i.watch(ctx, version)
		}
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsNotFound(err) {
			i.replace(nil)
		}
		if time.Since(began) > watchLife {
			delay = firstRetry
		}
		if i.setHealth(i.health.after(err)); i.health.state == failing {
			delay = min(delay, retryFailing)
		}
		if !discovery.Sleep(ctx, wait.Jitter(delay, 0.5)) {
			return
		}
	}
}

// list replaces the copies, and returns the resource version to watch from.
func (i *informer[T]) list(ctx context.Context) (version string, err error) {
	items := map[reference]*T{}
	// Given a resource version, the server might ignore the limit and send everything.
	for options := (metav1.ListOptions{FieldSelector: i.fieldSelector, Limit: pageSize}); version == "" || options.Continue != ""; {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := i.source.ListWithContext(ctx, options)
		if cancel(); err != nil {
			return "", err
		}
		if err := meta.EachListItem(page, func(object runtime.Object) error {
			if item := i.trim(object); item != nil {
				items[i.keyOf(object)] = item
			}
			return nil
		}); err != nil {
			return "", err
		}
		position := page.(metav1.ListInterface)
		version, options.Continue = cmp.Or(position.GetResourceVersion(), "0"), position.GetContinue()
	}
	i.replace(items)
	// From here on there is a copy to go stale, even if no watch is ever allowed.
	h := i.health
	if h.listed = true; h.state != starting {
		h.state = failing
	}
	i.setHealth(h)
	return version, nil
}

// watch applies changes until the server ends the watch, and returns the resource version to go on from.
func (i *informer[T]) watch(ctx context.Context, version string) (string, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, watchLife+watchGrace, errors.New("the watch went silent"))
	defer cancel()
	events, err := i.source.WatchWithContext(ctx,
		metav1.ListOptions{FieldSelector: i.fieldSelector, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLife.Seconds()))})
	if err != nil {
		return "", err
	}
	defer events.Stop()
	// client-go hides a timeout or a dropped connection behind an empty watch.
	if _, streaming := events.(*watch.StreamWatcher); !streaming {
		return "", errors.New("the API server did not answer a watch")
	}
	i.setHealth(health{state: live, listed: true})
	for event := range events.ResultChan() {
		switch event.Type {
		case watch.Error:
			return "", cmp.Or(context.Cause(ctx), apierrors.FromObject(event.Object))
		case watch.Added, watch.Modified:
			i.set(i.keyOf(event.Object), i.trim(event.Object))
		case watch.Deleted:
			i.set(i.keyOf(event.Object), nil)
		}
		version = event.Object.(metav1.Object).GetResourceVersion()
	}
	if time.Since(began) < firstRetry {
		return "", errors.New("the API server ended a watch at once")
	}
	return version, context.Cause(ctx)
}

func (i *informer[T]) keyOf(object runtime.Object) reference {
	return reference{i.scope.GroupKind, object.(metav1.Object).GetNamespace(), object.(metav1.Object).GetName()}
}

func (i *informer[T]) setHealth(h health) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.health != h {
		i.health, i.latest.watches[i.scope] = h, h
		discovery.Notify(i.dirty)
	}
}

// set stores one object, or deletes it if item is nil.
func (i *informer[T]) set(key reference, item *T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if reflect.DeepEqual(i.items[key], item) {
		return
	}
	if i.items[key] = item; item == nil {
		delete(i.items, key)
	}
	discovery.Notify(i.dirty)
}

func (i *informer[T]) replace(items map[reference]*T) {
	i.mu.Lock()
	defer i.mu.Unlock()
	maps.DeleteFunc(i.items, func(key reference, _ *T) bool {
		return key.GroupKind == i.scope.GroupKind && (i.scope.namespace == "" || key.namespace == i.scope.namespace)
	})
	maps.Copy(i.items, items)
	discovery.Notify(i.dirty)
}
