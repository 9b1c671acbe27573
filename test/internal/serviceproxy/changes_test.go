package serviceproxy

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestChangesApplyInBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, changed := time.Now(), newChanges()
		applied := make(chan time.Duration, 10)
		go changed.inBatches(t.Context(), time.Second, func() { applied <- time.Since(start) })

		changed.OnAdd(nil, false)
		assert.Zero(t, <-applied, "the first change does not wait")
		for range 3 {
			time.Sleep(100 * time.Millisecond)
			changed.OnDelete(nil)
		}
		assert.Equal(t, time.Second, <-applied)
		time.Sleep(time.Minute)
		assert.Empty(t, applied, "one batch takes all three")
	})
}

func TestOnlyWhatRoutesStartsABatch(t *testing.T) {
	starts := func(before, after any) bool {
		changed := newChanges()
		changed.OnUpdate(before, after)
		return len(changed) > 0
	}
	plain, marked, renumbered := service("198.51.100.1")[0], service("198.51.100.1")[0], service("198.51.100.1")[0]
	marked.Annotations, marked.Spec.Selector = map[string]string{"a": "b"}, map[string]string{"a": "b"}
	renumbered.Spec.Ports[0].Port++
	assert.False(t, starts(plain, marked))
	assert.True(t, starts(plain, renumbered))
	assert.True(t, starts(plain, service("")[0]))

	ready := sliceOf("192.0.2.1", conditions{})
	assert.False(t, starts(ready, sliceOf("192.0.2.1", conditions{}, func(s *slice) { s.Annotations = marked.Annotations })))
	assert.True(t, starts(ready, sliceOf("192.0.2.1", conditions{}, func(s *slice) { s.Ports = nil })))
	assert.True(t, starts(ready, sliceOf("192.0.2.1", conditions{Ready: new(false)})))
}
