package secret

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"

	"example.com/handover/internal/move/tree"
)

const (
	helmRecord = "helm.sh/release.v1"
	mostRecord = 64 << 20
)

// givenCredential is narrower than credentialKey: a chart's values name many a Secret and key.
var givenCredential = regexp.MustCompile(`(?i)(password|passphrase|token|apikey|(client|cookie|jwt)secret|secretaccesskey)$`)

// givenToHelm returns the credentials among the values that a release was given. The rest of its record is manifests.
func givenToHelm(record []byte) (parts []part) {
	var release struct {
		Config tree.Node `json:"config"`
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record)))
	if err != nil || json.NewDecoder(io.LimitReader(unzipped, mostRecord)).Decode(&release) != nil {
		return nil
	}
	tree.Each("", release.Config, func(_ string, values tree.Node) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if givenCredential.MatchString(key) {
				parts = append(parts, confidential("password", tree.Text(values, key))...)
			}
		}
	})
	return parts
}
