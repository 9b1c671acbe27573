package yamltree

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type endless struct{}

func (endless) Read(into []byte) (int, error) { return copy(into, "# more\n"), nil }

func TestEndlessInputEndsAtTheLimit(t *testing.T) {
	_, err := readText(endless{}, 1<<20)
	assert.EqualError(t, err, "larger than the limit of 1 MiB for one file")
}
