package manifest

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"
)

// These work on text that may not parse. A key stands at the start of a line, or after { or a comma.
var (
	apiVersionKey  = regexp.MustCompile(`(?m)(?:^[ \t-]*|[{,][ \t]*)["']?apiVersion["']?[ \t]*:[ \t]*["']?(?:v1\b|[\w.-]+/v\d)`)
	kindKey        = regexp.MustCompile(`(?m)(?:^[ \t-]*|[{,][ \t]*)["']?kind["']?[ \t]*:[ \t]*["']?([A-Z]\w*)`)
	templateAction = regexp.MustCompile(`(?m)^\{[{%]`)
)

// excuse says why a file in a directory that could not be read is no broken manifest, if it is none.
func (r Reader) excuse(text []byte) (Reason, bool) {
	kinds := kindKey.FindAllSubmatch(text, -1)
	namesWantedKind := slices.ContainsFunc(kinds, func(match [][]byte) bool {
		return slices.ContainsFunc(r.Kinds, func(kind Kind) bool { return kind.Kind == string(match[1]) && isJudged(kind.Kind) })
	})
	switch {
	case len(kinds) == 0 && !apiVersionKey.Match(text):
		return noManifest, true
	case templateAction.Match(text), !namesWantedKind && bytes.Contains(text, []byte("{{")):
		return template, true
	}
	return 0, false
}

// isHelmTemplate reports whether a file is under a chart's templates, and is more than plain YAML.
func isHelmTemplate(file string, text []byte) bool {
	file, err := filepath.Abs(file)
	if err != nil || !bytes.Contains(text, []byte("{{")) {
		return false
	}
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) != "templates" {
			continue
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), "Chart.yaml")); err == nil {
			return true
		}
	}
	return false
}

func isGitCrypt(text []byte) bool { return bytes.HasPrefix(text, []byte("\x00GITCRYPT\x00")) }

// isKustomizationFile goes by the name, because kustomize needs neither apiVersion nor kind.
func isKustomizationFile(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file))
}

// isUnrendered reports whether objects of a kind stand for others, which may hold routes.
func isUnrendered(kind schema.GroupKind) bool {
	switch kind.String() {
	case "HelmRelease.helm.toolkit.fluxcd.io", "Application.argoproj.io", "ApplicationSet.argoproj.io",
		"HelmChart.helm.cattle.io", "Template.template.openshift.io", "Template":
		return true
	}
	return false
}

var judgedKinds = PolicyKinds()

// isJudged reports whether the rules look at a kind.
func isJudged(name string) bool {
	return slices.ContainsFunc(judgedKinds, func(kind Kind) bool { return kind.Kind == name })
}
