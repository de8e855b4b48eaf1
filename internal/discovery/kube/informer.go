package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

type objectKey = types.NamespacedName

// informer keeps a trimmed copy of each object of one resource. It is
// client-go's reflector over a store of our own, because a shared informer
// holds a whole list before it trims, and cannot tell when its watch has died.
type informer[T any] struct {
	resource string
	// scopes are the namespaces to watch. The empty one stands for the whole cluster.
	scopes []string
	open   opener
	// trim returns nil for an object of no interest. What it returns is never changed.
	trim    func(runtime.Object) *T
	changed func()

	mu     sync.Mutex
	items  map[objectKey]*T
	health map[string]health
}

// run keeps every scope up to date until ctx ends.
func (i *informer[T]) run(ctx context.Context) {
	var scopes sync.WaitGroup
	for _, namespace := range i.scopes {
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

func (i *informer[T]) view() view[T] {
	i.mu.Lock()
	defer i.mu.Unlock()
	return view[T]{status{i.resource, maps.Clone(i.health)}, maps.Clone(i.items)}
}

func (i *informer[T]) status() status {
	i.mu.Lock()
	defer i.mu.Unlock()
	return status{i.resource, maps.Clone(i.health)}
}
