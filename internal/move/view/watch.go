package view

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watcher keeps a source's answers up to date.
type watcher struct {
	client  client.WithWatch
	watched map[query]bool
	// wake has a value while changes or broken has news. The source's mutex guards those.
	wake    chan struct{}
	changes map[query]map[string]*Object
	broken  bool
}

// Watching is New for a reader that waits. Its watches end with ctx.
func Watching(ctx context.Context, c client.WithWatch) *View {
	v := New(ctx, c)
	v.source.watcher = &watcher{client: c, watched: map[query]bool{}, wake: make(chan struct{}, 1), changes: map[query]map[string]*Object{}}
	return v
}

// Changed waits until something that the view has read changes, and takes that in. It is false if nothing did
// in time, or if what was read cannot be watched. The view is then of no more use.
func (v *View) Changed(longest time.Duration) bool {
	s, w := v.source, v.source.watcher
	for asked, known := range s.answers {
		if !w.watched[asked] && !s.watch(asked, known()) {
			return false
		}
	}
	if len(w.watched) == 0 {
		return false
	}
	select {
	case <-w.wake:
	case <-time.After(longest):
		return false
	}
	defer s.lock()()
	for asked, changes := range w.changes {
		now := answer{snapshot: s.answers[asked]().with(changes)}
		s.answers[asked] = func() answer { return now }
	}
	clear(w.changes)
	return !w.broken
}

func (s *source) watch(asked query, from answer) bool {
	w, options := s.watcher, asked.options()
	if _, err := s.client.RESTMapper().RESTMapping(asked.collection.Kind.GroupKind(), asked.collection.Kind.Version); meta.IsNoMatchError(err) {
		return true
	} else if from.version == "" {
		return false
	}
	options.Raw = &metav1.ListOptions{ResourceVersion: from.version}
	events, err := w.client.Watch(s.ctx, emptyList(asked.collection.Kind), options)
	if err != nil {
		return false
	}
	w.watched[asked] = true
	go func() {
		defer events.Stop()
		for s.note(asked, <-events.ResultChan()) {
		}
	}()
	return true
}

// note reports whether the watch goes on.
func (s *source) note(asked query, event watch.Event) bool {
	defer s.lock()()
	w := s.watcher
	if w.changes[asked] == nil {
		w.changes[asked] = map[string]*Object{}
	}
	switch object, ok := event.Object.(*Object); {
	case !ok || event.Type == watch.Error:
		w.broken = true
	case event.Type == watch.Deleted:
		w.changes[asked][asked.nameOf(object)] = nil
	default:
		w.changes[asked][asked.nameOf(object)] = trim(object)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return !w.broken
}
