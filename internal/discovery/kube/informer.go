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
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

type objectKey = types.NamespacedName

// informer keeps a trimmed copy of each object of one resource. It is
// client-go's reflector over a store of our own, because a shared informer
// holds a whole list before it trims, and cannot tell when its watch has died.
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

// run keeps every scope up to date until ctx ends.
func (i *informer[T]) run(ctx context.Context) {
	var scopes sync.WaitGroup
	for namespace := range i.status().scopes {
		scopes.Go(func() { (&scope[T]{i, namespace, i.open(namespace)}).run(ctx) })
	}
	scopes.Wait()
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

const (
	// watchLife is how long the server is asked to keep a watch open. A dead
	// watch is as silent as a quiet one, so each renewal is the proof of life.
	watchLife = 30 * time.Second
	// watchGrace is how long a watch may overrun watchLife.
	watchGrace = 15 * time.Second
	// pageTimeout is the API server's own limit on a request.
	pageTimeout = time.Minute
	// pageSize bounds how many untrimmed objects are in memory at once.
	pageSize = 250
	// Retries slow down to one pace for a failed watch, and another for a resource that is not there to be read.
	firstRetry, retryFailing, retryUnavailable = time.Second, 8 * time.Second, 30 * time.Second
)

// scope is an informer's work in one namespace: the reflector's source, and its store.
type scope[T any] struct {
	*informer[T]
	namespace string
	endpoint  cache.ListerWatcherWithContext
}

func (s *scope[T]) run(ctx context.Context) {
	for delay := firstRetry; ; delay = min(2*delay, retryUnavailable) {
		began := time.Now()
		err := s.listAndWatch(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > watchLife {
			delay = firstRetry
		}
		pause := delay
		if s.ended(err).state == failing {
			pause = min(delay, retryFailing)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.5)):
		}
	}
}

// listAndWatch returns at the first fault, where a reflector left to itself would retry in silence.
func (s *scope[T]) listAndWatch(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	overdue := time.AfterFunc(time.Hour, func() { fail(errors.New("the watch went silent")) })
	defer overdue.Stop()
	source := &cache.ListWatch{
		ListWithContextFunc: s.listPage,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			overdue.Reset(watchLife + watchGrace)
			events, err := s.watch(ctx, options)
			if err != nil {
				fail(err)
			}
			return events, err
		},
	}
	options := cache.ReflectorOptions{Name: s.resource, TypeDescription: s.resource}
	err := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(source, s), nil, s, options).ListAndWatchWithContext(ctx)
	return cmp.Or(context.Cause(ctx), err)
}

// IsWatchListSemanticsUnSupported keeps the reflector to plain lists, which every API server offers.
func (*scope[T]) IsWatchListSemanticsUnSupported() bool { return true }

// listed is a trimmed object on its way from a list to the store.
type listed[T any] struct {
	metav1.TypeMeta
	key  objectKey
	item *T
}

func (l *listed[T]) DeepCopyObject() runtime.Object { return l }

func (s *scope[T]) listPage(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	// Given a resource version, the server may ignore the limit and send everything.
	page, err := s.endpoint.ListWithContext(ctx, metav1.ListOptions{Limit: pageSize, Continue: options.Continue})
	if err != nil {
		return nil, err
	}
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	trimmed := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
	return trimmed, meta.EachListItem(page, func(object runtime.Object) error {
		if item := s.trim(object); item != nil {
			trimmed.Items = append(trimmed.Items, &listed[T]{key: keyOf(object.(metav1.Object)), item: item})
		}
		return nil
	})
}

func (s *scope[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.TimeoutSeconds = new(int64(watchLife.Seconds()))
	events, err := s.endpoint.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	// client-go hides a timeout or a dropped connection behind an empty watch.
	if _, streaming := events.(*watch.StreamWatcher); !streaming {
		return nil, errors.New("the API server did not answer a watch")
	}
	s.setHealth(func(health) health { return health{state: live, listed: true} })
	return events, nil
}

// ended records why an attempt ended. With no error, the server asked for a fresh list.
func (s *scope[T]) ended(err error) health {
	if apierrors.IsNotFound(err) {
		s.replace(nil)
	}
	return s.setHealth(func(before health) health { return before.after(err) })
}

func (s *scope[T]) setHealth(next func(health) health) health {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.health[s.namespace]
	after := next(before)
	if after != before {
		s.health[s.namespace] = after
		s.changed()
	}
	return after
}

func keyOf(object metav1.Object) objectKey {
	return objectKey{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (s *scope[T]) set(key objectKey, item *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reflect.DeepEqual(s.items[key], item) {
		return
	}
	if item == nil {
		delete(s.items, key)
	} else {
		s.items[key] = item
	}
	s.changed()
}

func (s *scope[T]) replace(list []any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.items, func(key objectKey, _ *T) bool { return s.namespace == "" || key.Namespace == s.namespace })
	for _, entry := range list {
		entry := entry.(*listed[T])
		s.items[entry.key] = entry.item
	}
	s.changed()
}

// Add, Update, Delete, Replace and Resync implement [cache.ReflectorStore]. An
// object deleted while the watch was down leaves by Replace, with no tombstone.

func (s *scope[T]) Add(object any) error { return s.Update(object) }

func (s *scope[T]) Update(object any) error {
	s.set(keyOf(object.(metav1.Object)), s.trim(object.(runtime.Object)))
	return nil
}

func (s *scope[T]) Delete(object any) error {
	s.set(keyOf(object.(metav1.Object)), nil)
	return nil
}

func (s *scope[T]) Replace(list []any, _ string) error {
	s.replace(list)
	// From here on there is a copy to go stale, even if no watch is ever allowed.
	s.setHealth(func(h health) health {
		if h.state != starting {
			h.state = failing
		}
		h.listed = true
		return h
	})
	return nil
}

func (*scope[T]) Resync() error { return nil }
