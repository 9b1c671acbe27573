package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

const buildYourself = "run kustomize build yourself, and pipe it to -f -"

// remote matches all that kustomize takes for a URL or a git repository.
var remote = regexp.MustCompile(`(?is)^(git::|[a-z][a-z0-9+.-]*://|https?:|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

func errRemote(path string) error {
	return fmt.Errorf("%.200s is remote, and nothing is fetched: %s", path, buildYourself)
}

// guard reads all that a build would, before it starts. Kustomize has no option against
// downloading a file or running git, and does both without going through its file system.
type guard struct {
	files *fileSystem
	// seen has what each kustomization adds to total, which it adds again wherever it is included.
	seen  map[visit]load
	total load
}

type visit struct {
	dir       string
	asPlugins bool
}

// kustomization checks one and all below it. With asPlugins, its resources configure generators or transformers.
func (g *guard) kustomization(k *kustomization, asPlugins bool) error {
	if again, seen := g.seen[visit{k.realDir, asPlugins}]; seen {
		return g.total.add(k.file, again)
	}
	before := g.total
	g.seen[visit{k.realDir, asPlugins}] = load{} // kustomize reports a cycle
	if err := g.entries(k, asPlugins); err != nil {
		return err
	}
	err := g.total.add(k.file, load{1, len(g.files.read[k.realFile])})
	g.seen[visit{k.realDir, asPlugins}] = load{g.total.files - before.files, g.total.bytes - before.bytes}
	return err
}

func (g *guard) entries(k *kustomization, asPlugins bool) error {
	resources, plugins := slices.Concat(k.Resources, k.Components), slices.Concat(k.Generators, k.Transformers, k.Validators)
	err := allLocal(slices.Concat(resources, plugins, k.files()))
	switch {
	case err != nil:
	case len(k.HelmCharts) > 0:
		err = errors.New("it renders a Helm chart, and no program is run: " + buildYourself)
	case asPlugins && !reflect.DeepEqual(k.Kustomization, types.Kustomization{TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources}):
		err = errors.New("it edits the settings of a transformer or generator, which could then fetch a file: " + buildYourself)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k.file, err)
	}
	if err := g.inspectAll(k.realFile, slices.Concat(plugins, k.inlinePatches())); err != nil {
		return err
	}
	for _, path := range resources {
		if err := g.follow(k, path, asPlugins); err != nil {
			return err
		}
	}
	for _, entry := range plugins {
		if err := g.plugin(k, entry); err != nil {
			return err
		}
	}
	return nil
}

func (g *guard) inspectAll(realFile string, inline []string) error {
	for _, text := range inline {
		if err := g.files.inspect(realFile, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

func allLocal(paths []string) error {
	if i := slices.IndexFunc(paths, remote.MatchString); i >= 0 {
		return errRemote(paths[i])
	}
	return nil
}

// plugin checks an entry that is either a plugin's settings or a path to them.
func (g *guard) plugin(k *kustomization, entry string) error {
	inline, err := parseResources([]byte(entry))
	if err == nil {
		err = g.checkPlugins(k.file, k.realFile, inline)
		if err != nil {
			return err
		}
	}
	return g.follow(k, entry, true)
}

func (g *guard) follow(k *kustomization, path string, asPlugins bool) error {
	shown := path
	if !filepath.IsAbs(path) {
		shown, path = filepath.Join(filepath.Dir(k.file), path), filepath.Join(k.realDir, path)
	}
	path, err := realPath(path)
	switch {
	case err != nil:
		return nil //nolint:nilerr // kustomize says what is missing
	case g.files.IsDir(path):
		below, err := g.files.loadAt(shown, path)
		if err != nil {
			return err
		}
		return g.kustomization(below, asPlugins)
	}
	text, err := g.files.ReadFile(path)
	if err != nil {
		return err
	}
	if err := g.total.add(k.file, load{1, len(text)}); err != nil || !asPlugins {
		return err
	}
	plugins, err := parseResources(text)
	if err != nil {
		return fmt.Errorf("%s: %w", shown, err)
	}
	return g.checkPlugins(shown, path, plugins)
}

func parseResources(text []byte) ([]*resource.Resource, error) {
	return provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
}

// pluginFiles holds every setting by which one of kustomize's own generators and transformers names a file or holds a patch.
type pluginFiles struct {
	types.KvPairSources
	Path           string   `json:"path"`
	Paths          []string `json:"paths"`
	TargetFilePath string   `json:"targetFilePath"`
	Patch          string   `json:"patch"`
	Patches        string   `json:"patches"`
	JSONOp         string   `json:"jsonOp"`
	Replacements   []struct {
		Path string `json:"path"`
	} `json:"replacements"`
}

func (g *guard) checkPlugins(file, realFile string, plugins []*resource.Resource) error {
	for _, plugin := range plugins {
		if err := g.checkPlugin(realFile, plugin, plugin.GetGvk()); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

func (g *guard) checkPlugin(realFile string, plugin *resource.Resource, kind resid.Gvk) error {
	if kind.Group != "" || kind.Version != konfig.BuiltinPluginApiVersion || kind.Kind == "HelmChartInflationGenerator" {
		return fmt.Errorf("%s is a plugin, and no program is run: %s", kind.Kind, buildYourself)
	}
	text, err := plugin.AsYAML()
	if err != nil {
		return err
	}
	var named pluginFiles
	if err := yaml.Unmarshal(text, &named); err != nil {
		return err
	}
	paths := slices.Concat(generatorFiles(named.KvPairSources), named.Paths, []string{named.Path, named.TargetFilePath})
	for _, replacement := range named.Replacements {
		paths = append(paths, replacement.Path)
	}
	return cmp.Or(allLocal(paths), g.inspectAll(realFile, append(named.Paths, named.Patch, named.Patches, named.JSONOp)))
}
