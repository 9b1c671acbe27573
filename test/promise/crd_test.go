package promise

import (
	"path/filepath"
	"strconv"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"example.com/handover/test/cluster"
)

func TestReleasedCRD(t *testing.T) {
	t.Parallel()
	var crd apiextensionsv1.CustomResourceDefinition
	readYAML(t, filepath.Join(cluster.ChartDir(), "crds", "exceptionrecords.yaml"), &crd)
	facts := Facts{"names": compact(t, []string{crd.Name, crd.Spec.Names.Kind}), "scope": string(crd.Spec.Scope)}
	for _, version := range crd.Spec.Versions {
		facts.Add(version.Name+" served", strconv.FormatBool(version.Served))
		addCRDSchema(facts, version.Name+" record", version.Schema.OpenAPIV3Schema)
	}
	Keep(t, "crd.tsv", facts)
}

func addCRDSchema(facts Facts, name string, schema *apiextensionsv1.JSONSchemaProps) {
	for _, member := range schema.Enum {
		facts.Add(name+" "+string(member.Raw), "accepted")
	}
	for key, property := range schema.Properties {
		addCRDSchema(facts, name+"."+key, &property)
	}
	facts.Add(name, schema.Type)
}
