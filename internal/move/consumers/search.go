package consumers

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

type search struct {
	view                    *view.View
	query                   Query
	matchers                Matchers
	namespace, newNamespace string
	// left holds what finished moves left idle, and used what the other workloads mount or read.
	left, used, ignored map[place]bool

	mu    sync.Mutex
	found []Consumer
}

func newSearch(v *view.View, query Query) *search {
	s := &search{
		view: v, query: query, matchers: query.Matchers(v), namespace: query.Services[0].Namespace,
		left: leftByMoves(v), used: map[place]bool{}, ignored: map[place]bool{},
	}
	s.newNamespace = s.matchers.byName[query.Services[0].Name].NewNamespace
	for _, object := range query.Ignore {
		kind, name, _ := strings.Cut(object, "/")
		s.ignored[place{kind, s.namespace, name}] = true
	}
	return s
}

// result returns what was found, with its owners, in order.
func (s *search) result() []Consumer {
	contacts := map[string]string{}
	// Contacts are a courtesy: not seeing them hides no consumer.
	for _, namespace := range survey.All[*corev1.Namespace](s.view.Aside()) {
		contacts[namespace.Name] = namespace.Annotations[policy.AnnotationContact]
	}
	found := slices.DeleteFunc(s.found, s.isLeftover)
	for i := range found {
		found[i].Owner = cmp.Or(found[i].Owner, contacts[found[i].Namespace])
	}
	slices.SortFunc(found, func(a, b Consumer) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Owner, b.Owner),
			cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Found, b.Found))
	})
	return slices.Compact(found)
}

// isLeftover holds for an idle workload's configuration, unless another workload uses it too.
func (s *search) isLeftover(c Consumer) bool {
	kind, name, _ := strings.Cut(c.Object, "/")
	at := place{kind, c.Namespace, name}
	return s.left[at] && !s.used[at] && (kind == workload.KindConfigMap || kind == workload.KindSecret)
}

type place struct{ kind, namespace, name string }

// holder is the object under which a consumer is listed.
type holder struct {
	place
	contact string
}

func holderOf(kind string, object metav1.Object) holder {
	return holder{place{kind, object.GetNamespace(), object.GetName()}, object.GetAnnotations()[policy.AnnotationContact]}
}

func (s *search) scan(in holder, fields []Field) { s.scanFrom(in.namespace, in, fields) }

// scanFrom is scan for text that is resolved from another namespace than its holder's.
func (s *search) scanFrom(namespace string, in holder, fields []Field) {
	for _, field := range fields {
		for service, match := range s.matchers.Find(field, namespace) {
			s.add(service, in, field.Path, match)
		}
	}
}

func (s *search) add(service string, in holder, path string, match Match) {
	matcher, wanted := s.matchers.byName[service]
	// An Ingress that moves leaves the routes of its actions behind.
	if !wanted || s.ignored[in.place] && match.Spelling != ownRoute {
		return
	}
	if in.kind == workload.KindSecret { // The name could be the whole value.
		match.Text, match.Replacement = "", matcher.newHost()
	}
	found := Consumer{
		Service: service, Namespace: in.namespace, Owner: in.contact, Object: in.kind + "/" + in.name, Field: path,
		Spelling: match.Spelling, Found: match.Text, Replacement: match.Replacement, NeedsEndpoints: match.Spelling == ownRoute,
	}
	if found.NeedsEndpoints {
		found.Spelling = Backend
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, found)
}

// addBackend records a field that refers to the Service object, which no change of text can repoint.
func (s *search) addBackend(service string, in holder, path, replacement string) {
	s.add(service, in, path, Match{Spelling: Backend, Text: service, Replacement: replacement})
}

func (s *search) configuration() {
	for _, configMap := range survey.All[*corev1.ConfigMap](s.view) {
		if !journal.IsReleased(configMap) { // A journal holds the old name and address in order to restore them.
			s.scan(holderOf("ConfigMap", configMap), ConfigMapFields(configMap))
		}
	}
	if s.query.Secrets { // Keys, tokens and Helm's release history hold no configuration.
		for _, secret := range survey.Where[*corev1.Secret](s.view, "type=Opaque") {
			s.scan(holderOf("Secret", secret), SecretFields(secret))
		}
	}
}
