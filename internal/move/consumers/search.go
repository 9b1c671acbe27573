package consumers

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/references"
	"example.com/handover/internal/move/survey"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
	"example.com/handover/policy"
)

type search struct {
	view     *view.View
	query    Query
	matchers Matchers
	// sought are the Services, or the configuration among the Objects, and targets their index.
	sought                  []*view.Object
	targets                 references.Targets
	namespace, newNamespace string
	// left gives what finished moves left idle. used holds what the other workloads mount or read.
	left          func() map[place]bool
	used, ignored map[place]bool

	mu    sync.Mutex
	found []Consumer
}

func newSearch(v *view.View, query Query) *search {
	s := &search{
		view: v, query: query, matchers: query.Matchers(v), used: map[place]bool{}, ignored: map[place]bool{},
		left: sync.OnceValue(func() map[place]bool { return leftByMoves(v) }),
	}
	for _, service := range query.Services {
		s.sought = append(s.sought, view.Unstructured(service))
		s.namespace, s.newNamespace = service.Namespace, s.matchers.byName[service.Name].NewNamespace
	}
	for _, object := range query.Objects {
		if s.namespace = object.GetNamespace(); workload.RefOf(object).Plays(workload.Configuration) {
			s.sought = append(s.sought, object)
		}
	}
	s.targets = references.NewTargets(s.namespace, s.sought)
	for _, object := range query.Ignore {
		kind, name, _ := strings.Cut(object, "/")
		s.ignored[place{kind, s.namespace, name}] = true
	}
	if query.Move != nil {
		for _, entry := range query.Move.Carried {
			if entry.Namespace == s.namespace || entry.Namespace == "" {
				s.ignored[place{entry.Kind, entry.Namespace, entry.Name}] = true
			}
		}
	}
	return s
}

// run returns what the readers find, with its owners, in order.
func (s *search) run(readers ...func()) []Consumer {
	var running sync.WaitGroup
	for _, read := range readers {
		running.Go(read)
	}
	running.Wait()
	found, contacts := slices.DeleteFunc(s.found, s.isLeftover), map[string]string{}
	if len(s.query.Services) > 0 {
		// Contacts are a courtesy: not seeing them hides no consumer.
		for _, namespace := range survey.All[*corev1.Namespace](s.view.Aside()) {
			contacts[namespace.Name] = namespace.Annotations[policy.AnnotationContact]
		}
	}
	for i := range found {
		found[i].Owner = cmp.Or(found[i].Owner, contacts[found[i].Namespace])
	}
	guesses := map[Spelling]int{Mention: 1} // A mention is dropped where anything else is found in the same field.
	slices.SortFunc(found, func(a, b Consumer) int {
		return cmp.Or(a.Of.Compare(b.Of), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Owner, b.Owner),
			cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field), cmp.Compare(guesses[a.Spelling], guesses[b.Spelling]), cmp.Compare(a.Found, b.Found))
	})
	return slices.CompactFunc(found, func(a, b Consumer) bool {
		return a == b || guesses[a.Spelling]+guesses[b.Spelling] > 0 && a.Of == b.Of && a.Where() == b.Where() && a.Field == b.Field
	})
}

// isLeftover holds for an idle workload's configuration, unless another workload uses it too.
func (s *search) isLeftover(c Consumer) bool {
	kind, name, _ := strings.Cut(c.Object, "/")
	at := place{kind, c.Namespace, name}
	return c.Field != "" && (kind == workload.KindConfigMap || kind == workload.KindSecret) && s.left()[at] && !s.used[at]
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

// scan looks for a Service's hosts and addresses in an object's fields, and for any name with its namespace.
func (s *search) scan(in holder, fields []Field) {
	s.scanHosts(in.namespace, in, fields)
	s.addLinks(in, s.targets.NamedIn(fields))
}

// scanHosts takes the namespace from which the text is resolved.
func (s *search) scanHosts(namespace string, in holder, fields []Field) {
	for _, field := range fields {
		for service, match := range s.matchers.Find(field, namespace) {
			s.add(service, in, field.Path, match)
		}
	}
}

// addLinks records the fields that name an object with its namespace.
func (s *search) addLinks(in holder, links []references.Link) {
	for _, link := range links {
		name := link.To.GetName()
		match := Match{Spelling: Backend, Text: s.namespace + "/" + name, Replacement: s.newNamespace + "/" + name}
		if !link.Certain {
			match.Spelling, match.Replacement = Mention, match.Replacement+", if it means this Service"
		}
		s.record(workload.RefOf(link.To), in, link.Field, match)
	}
}

func (s *search) add(service string, in holder, path string, match Match) {
	if _, wanted := s.matchers.byName[service]; wanted {
		s.record(workload.Ref{Kind: workload.KindService, Name: service}, in, path, match)
	}
}

func (s *search) record(of workload.Ref, in holder, path string, match Match) {
	// An Ingress that moves leaves the routes of its actions behind.
	if s.ignored[in.place] && match.Spelling != ownRoute || in.place == (place{of.Kind, s.namespace, of.Name}) {
		return
	}
	if in.kind == workload.KindSecret { // The name could be the whole value.
		match.Text, match.Replacement = "", s.matchers.byName[of.Name].newHost()
	}
	found := Consumer{
		Of: of, Namespace: in.namespace, Owner: in.contact, Object: in.kind + "/" + in.name, Field: path,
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
		if in := holderOf("ConfigMap", configMap); !journal.IsReleased(configMap) { // A journal holds the old name and address in order to restore them.
			s.scan(in, ConfigMapFields(configMap))
			s.scanAnnotations(in, configMap)
		}
	}
	if v := s.view; s.query.Secrets { // Keys, tokens and Helm's release history hold no configuration.
		if s.query.SecretsIfAllowed {
			v = v.IgnoringRefusals()
		}
		for _, secret := range survey.Where[*corev1.Secret](v, "type=Opaque") {
			s.scan(holderOf("Secret", secret), SecretFields(secret))
		}
	}
}

// secretAnnotations finds the Secrets that mirror another. The chart's roles may not list them, and a mirror has data
// of its own, so a refusal is no gap.
func (s *search) secretAnnotations() {
	for _, secret := range s.view.IgnoringRefusals().Names(view.KindOf[*corev1.Secret](), "") {
		s.scanAnnotations(holderOf("Secret", secret), secret)
	}
}

// scanAnnotations is for the kinds whose annotations may name an object, and dial nothing.
func (s *search) scanAnnotations(in holder, object metav1.Object) {
	s.addLinks(in, s.targets.NamedIn(annotationFields("annotation ", object.GetAnnotations())))
}
