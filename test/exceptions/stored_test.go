package exceptions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/shared/api/v1alpha1"
)

func TestTheKeptSamplesAreStoredWholeAndCannotBeChanged(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../internal/shared/api/v1alpha1/testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var documents []string
	for _, path := range paths {
		sample, err := os.ReadFile(path)
		require.NoError(t, err)
		documents = append(documents, strings.Split(string(sample), "---\n")...)
	}
	for _, document := range documents {
		record := &v1alpha1.ExceptionRecord{}
		require.NoError(t, yaml.UnmarshalStrict([]byte(document), record))
		if record.Status.Phase == v1alpha1.Admitted {
			record.Status.Phase = v1alpha1.Unconfirmed
		}
		want := record.DeepCopy()
		require.NoError(t, c.Client.Create(t.Context(), record, client.FieldValidation("Strict")))
		assert.Equal(t, want.Spec, record.Spec)

		for patch, refusal := range map[string]string{
			`{"spec": {"user": {"name": "another"}}}`:         "a record cannot be changed",
			`{"spec": {"exception": null, "previous": null}}`: "a record cannot be changed",
			`{"spec": null}`:                    "spec: Required value",
			`{"status": {"phase": "admitted"}}`: "only the phase admitted can change",
			`{"status": null}`:                  "status: Required value",
		} {
			assert.ErrorContains(t, c.Client.Patch(t.Context(), record, client.RawPatch(types.MergePatchType, []byte(patch))), refusal)
		}
		require.NoError(t, c.Client.Delete(t.Context(), record))
	}
}
