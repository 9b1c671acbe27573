package serviceproxy

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestChangesApplyInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, changed := time.Now(), make(chan struct{}, 1)
		applied := make(chan time.Duration, 10)
		go inBatches(t.Context(), changed, func() { applied <- time.Since(start) })

		changed <- struct{}{}
		assert.Zero(t, <-applied, "the first change does not wait")
		time.Sleep(100 * time.Millisecond)
		changed <- struct{}{}
		assert.Equal(t, time.Second, <-applied)
		time.Sleep(time.Minute)
		assert.Empty(t, applied, "nothing has changed since")
	})
}
