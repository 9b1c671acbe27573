package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/shared/api/v1alpha1"
)

func TestWhichOfAWritesRecordsAreKept(t *testing.T) {
	// Each claim is user:phase, and ends in ! if it is known to have come from the API server.
	for claims, want := range map[string]string{
		"ann:admitted":                             "observed ann:admitted",
		"ann:admitted ann:admitted!":               "observed ann:admitted!",
		"eve:admitted ann:admitted! joe:admitted":  "observed ann:admitted!",
		"eve:admitted ann:admitted eve:admitted":   "disputed eve:admitted ann:admitted",
		"eve:admitted ann:admitted! bob:admitted!": "disputed ann:admitted! bob:admitted!",
		"eve:admitted ann:observed":                "observed",
		"eve:disputed ann:admitted!":               "disputed eve:disputed ann:admitted!",
	} {
		var records []*v1alpha1.ExceptionRecord
		for claim := range strings.FieldsSeq(claims) {
			user, phase, _ := strings.Cut(strings.TrimSuffix(claim, "!"), ":")
			records = append(records, &v1alpha1.ExceptionRecord{
				ObjectMeta: metav1.ObjectMeta{Name: claim},
				Spec:       v1alpha1.Spec{User: v1alpha1.User{Name: user}}, Status: v1alpha1.Status{Phase: v1alpha1.Phase(phase)},
			})
		}
		kept, phase := choose(records, func() []*v1alpha1.ExceptionRecord {
			return slices.DeleteFunc(slices.Clone(records), func(r *v1alpha1.ExceptionRecord) bool { return !strings.HasSuffix(r.Name, "!") })
		})
		got := []string{string(phase)}
		for _, record := range kept {
			got = append(got, record.Name)
		}
		assert.Equal(t, want, strings.Join(got, " "), claims)
	}
}

func TestAFloodUsesUpOnlyItsOwnAllowance(t *testing.T) {
	var waiting unsettled
	write := func(address, namespace, base string) (func(), error) {
		return waiting.enter(caller{address: address}, &v1alpha1.Spec{Namespace: namespace, Object: v1alpha1.Object{Kind: kindNamespace, BaseResourceVersion: base}})
	}
	var leave func()
	for range mostUnsettled {
		var err error
		leave, err = write("192.0.2.1:1000", "new", "")
		require.NoError(t, err)
	}
	_, err := write("192.0.2.1:2000", "another", "")
	assert.ErrorContains(t, err, "500 ExceptionRecords from this caller")
	_, err = write("192.0.2.2:1000", "new", "")
	assert.NoError(t, err)
	_, err = write("192.0.2.1:1000", "old", "7")
	assert.NoError(t, err)
	leave()
	_, err = write("192.0.2.1:1000", "new", "")
	assert.NoError(t, err)
}
