package reservation

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// turnstile is a book that one write holds at a time.
type turnstile chan struct{}

func (held turnstile) after(delay time.Duration) Reserver {
	return func() (func(), error) {
		time.Sleep(delay)
		select {
		case held <- struct{}{}:
			return func() { <-held }, nil
		case <-time.After(patience):
			return nil, &HeldError{}
		}
	}
}

func TestTwoBooksCostOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second, start := make(turnstile, 1), make(turnstile, 1), time.Now()
		release, err := Both(first.after(time.Millisecond), second.after(time.Millisecond))
		require.NoError(t, err)
		assert.Equal(t, time.Millisecond, time.Since(start))
		assert.Equal(t, 2, len(first)+len(second))
		release()
		assert.Zero(t, len(first)+len(second))
	})
}

func TestWritesThatEachGetOneBookDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := make(turnstile, 1), make(turnstile, 1)
		var writes sync.WaitGroup
		for _, delays := range [][2]time.Duration{{1, 2}, {2, 1}} {
			writes.Go(func() {
				if release, err := Both(first.after(delays[0]), second.after(delays[1])); assert.NoError(t, err) {
					assert.Equal(t, 2, len(first)+len(second))
					release()
				}
			})
		}
		writes.Wait()
		assert.Zero(t, len(first)+len(second))
	})
}

func TestARefusalByEitherBookLeavesNothingInTheOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		free := make(turnstile, 1)
		for _, delay := range []time.Duration{0, 2 * headStart} {
			full := func() (func(), error) { time.Sleep(delay); return nil, ErrBudget }
			for _, books := range [][2]Reserver{{free.after(0), full}, {full, free.after(0)}} {
				_, err := Both(books[0], books[1])
				assert.ErrorIs(t, err, ErrBudget)
				assert.Empty(t, free)
			}
		}
	})
}
