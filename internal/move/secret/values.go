// Package secret keeps the values of Secrets out of what a move prints, records and exports.
package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/handover/internal/move/tree"
	"example.com/handover/internal/move/view"
	"example.com/handover/internal/move/workload"
)

const (
	// headLength is that of the shortest value that is looked for.
	headLength = 4
	// A value shorter than this could be guessed from its digest, or be part of a longer word by chance.
	shortValue = 16
	// cutValue is how much of a value is hidden though the rest has been cut off.
	cutValue = 32
)

// Values finds known values in text. Its zero value knows none, and it is safe for concurrent use.
type Values struct {
	mu     sync.RWMutex
	byHead map[string][]form
	// learnt holds a digest of each value with its source. names are those of objects, which are no secret.
	learnt map[[sha256.Size]byte]bool
	names  map[string]bool
}

// Source is where a value is from.
type Source struct {
	// Secret is empty for a credential of the user's own.
	Secret view.Key
	Key    string
}

func (s Source) String() string {
	if s.Secret.Name == "" {
		return s.Key
	}
	return fmt.Sprintf("key %s of %s", s.Key, s.Secret)
}

// form is one way to write a part of a value.
type form struct {
	spelling string
	encoded  bool
	part
	source Source
}

// Learn takes a Secret's values, and any object's names.
func (v *Values) Learn(object *view.Object) {
	v.mu.Lock()
	if v.names == nil {
		v.names = map[string]bool{}
	}
	v.names[object.GetName()], v.names[object.GetNamespace()] = true, true
	for key, value := range object.GetLabels() {
		if key == "app" || strings.HasPrefix(key, "app.kubernetes.io/") {
			v.names[value] = true
		}
	}
	if v.mu.Unlock(); object.GetKind() != workload.KindSecret || object.GetAPIVersion() != "v1" {
		return
	}
	data := tree.Labels(object.Object, "data")
	for _, key := range slices.Sorted(maps.Keys(data)) {
		value, _ := base64.StdEncoding.DecodeString(data[key]) // The server has checked it.
		v.add(Source{view.KeyOf(object), key}, string(value), func() []part {
			if object.Object["type"] != helmRecord {
				return confidential(key, string(value))
			} else if object.GetLabels()["status"] != "superseded" {
				return givenToHelm(value)
			}
			return nil
		})
	}
}

// LearnCredentials takes those in some text of the user's, such as a URL or a command.
func (v *Values) LearnCredentials(what, text string) {
	v.add(Source{Key: what}, text, func() []part { return confidential("name", text) })
}

func (v *Values) add(source Source, value string, parts func() []part) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byHead == nil {
		v.byHead, v.learnt = map[string][]form{}, map[[sha256.Size]byte]bool{}
	}
	digest := sha256.Sum256([]byte(source.String() + "\n" + value))
	if v.learnt[digest] {
		return
	}
	v.learnt[digest] = true
	for _, p := range parts() {
		for spelling, encoded := range spellings(p.text) {
			if len(spelling) >= headLength {
				v.byHead[spelling[:headLength]] = append(v.byHead[spelling[:headLength]], form{spelling, encoded, p, source})
			}
		}
	}
}

// spellings says of each whether it is an encoding, and so may start or end anywhere.
func spellings(text string) map[string]bool {
	quoted, _ := json.Marshal(text)
	goQuoted := fmt.Sprintf("%q", text)
	all := map[string]bool{
		text: false, string(quoted[1 : len(quoted)-1]): false, goQuoted[1 : len(goQuoted)-1]: false,
		url.QueryEscape(text): false, url.PathEscape(text): false,
	}
	if word.MatchString(text) {
		all[base64.StdEncoding.EncodeToString([]byte(text))] = false
		return all
	}
	// Inside longer base64, as after "user:", a value starts at one of three offsets. Its ends mix with its neighbours.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all[encoding.EncodeToString([]byte(text))] = true
		for offset := range 3 {
			all[encoding.EncodeToString([]byte(strings.Repeat(" ", offset) + text))[(offset*8+5)/6:(offset+len(text))*8/6]] = true
		}
	}
	if len(text) < shortValue {
		all[fmt.Sprintf("%x", sha256.Sum256([]byte(text)))] = true
	}
	return all
}

// match is a place in a text that holds a value.
type match struct {
	start, end int
	source     Source
}

// matches yields the longest at each place, and none that overlap. With cut, the start of a long value is one too.
func (v *Values) matches(text string, cut bool) iter.Seq[match] {
	return func(yield func(match) bool) {
		v.mu.RLock()
		defer v.mu.RUnlock()
		for at := 0; at+headLength <= len(text); {
			best := match{start: at, end: at}
			for _, f := range v.byHead[text[at:at+headLength]] {
				n := sharedLength(text[at:], f.spelling)
				if (n == len(f.spelling) || cut && n >= cutValue && (f.isCredential || f.encoded)) && at+n > best.end && v.counts(f, text[:at], text[at+n:]) {
					best.end, best.source = at+n, f.source
				}
			}
			if best.end > at && !yield(best) {
				return
			}
			at = max(best.end, at+1)
		}
	}
}

func sharedLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// counts takes a password that is a plain word or a name, such as admin, only where it is given as a password.
func (v *Values) counts(f form, before, after string) bool {
	goesOn := func(next string) bool {
		return strings.ContainsFunc(next, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	if !f.encoded && len(f.text) < shortValue && (goesOn(before[max(0, len(before)-1):]) && !strings.HasSuffix(before, "-p") || goesOn(after[:min(1, len(after))])) {
		return false
	}
	if word.MatchString(f.text) || v.names[f.text] {
		return f.isCredential && !strings.HasPrefix(after, "-") && passwordKey.MatchString(before[max(0, len(before)-cutValue):])
	}
	return true
}

// Hide replaces each value with the name of its source. A nil v knows none.
func (v *Values) Hide(text string) string {
	if v == nil {
		return text
	}
	var hidden strings.Builder
	done := 0
	for m := range v.matches(text, true) {
		fmt.Fprintf(&hidden, "%s(hidden %s)", text[done:m.start], m.source)
		done = m.end
	}
	return hidden.String() + text[done:]
}

// Leak is a field that holds a value.
type Leak struct {
	Field  string
	Source Source
}

// In returns the fields of an object that hold a value, in order.
func (v *Values) In(object *view.Object) []Leak { return slices.Compact(v.in("", "", object.Object)) }

// in takes the name under which a value is given, which may say that it is a password.
func (v *Values) in(path, name string, value any) (leaks []Leak) {
	switch value := value.(type) {
	case string:
		for m := range v.matches(name+"="+value, false) {
			if m.end > len(name) {
				leaks = append(leaks, Leak{path, m.source})
			}
		}
	case []any:
		for i, item := range value {
			leaks = append(leaks, v.in(fmt.Sprintf("%s[%d]", path, i), name, item)...)
			name, _ = item.(string) // A flag, perhaps, whose value comes next.
		}
	case tree.Node:
		for _, field := range slices.Sorted(maps.Keys(value)) {
			if name = field; field == "value" {
				name = tree.Text(value, "name")
			}
			leaks = slices.Concat(leaks, v.in(path, "", field), v.in(strings.TrimPrefix(path+"."+field, "."), name, value[field]))
		}
	}
	return leaks
}
