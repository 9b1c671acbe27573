//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/handover/test/cluster"
	"example.com/handover/test/internal/caller"
)

const writeInterval = 50 * time.Millisecond

// writer starts a write at every interval, never retries one, and remembers those that were acknowledged.
type writer struct {
	*scene

	mu    sync.Mutex
	ids   []string
	times []time.Time
}

// startWriter returns once a write has been acknowledged. The writes end with the test.
func (s *scene) startWriter(write func(ctx context.Context, n int) error) *writer {
	w := &writer{scene: s}
	var writing sync.WaitGroup
	s.Cleanup(writing.Wait)
	writing.Go(func() {
		for n := 0; s.Context().Err() == nil; n++ {
			writing.Go(func() {
				ctx, cancel := context.WithTimeout(s.Context(), caller.Timeout)
				defer cancel()
				if write(ctx, n) == nil {
					w.mu.Lock()
					defer w.mu.Unlock()
					w.ids, w.times = append(w.ids, strconv.Itoa(n)), append(w.times, time.Now())
				}
			})
			time.Sleep(writeInterval)
		}
	})
	w.awaitWrite()
	return w
}

func (w *writer) acknowledged() ([]string, []time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.ids), slices.Clone(w.times)
}

func (w *writer) awaitWrite() {
	w.Helper()
	before, _ := w.acknowledged()
	cluster.Eventually(w, "a write is acknowledged", func(context.Context) error {
		if now, _ := w.acknowledged(); len(now) == len(before) {
			return errors.New("none is")
		}
		return nil
	})
}

// longestGap is the longest time between two acknowledgements, from before something is done until after it.
func (w *writer) longestGap(do func()) (longest time.Duration) {
	w.Helper()
	before, _ := w.acknowledged()
	do()
	w.awaitWrite()
	_, times := w.acknowledged()
	for i := len(before); i < len(times); i++ {
		longest = max(longest, times[i].Sub(times[i-1]))
	}
	return longest.Round(10 * time.Millisecond)
}

// assertKept requires every write that has been acknowledged in what a host lists.
func (w *writer) assertKept(host string, list func(ctx context.Context, host string) ([]string, error)) {
	w.Helper()
	acknowledged, _ := w.acknowledged()
	var stored []string
	cluster.Eventually(w, host+" answers", func(ctx context.Context) (err error) {
		stored, err = list(ctx, host)
		return err
	})
	lost := sets.List(sets.New(acknowledged...).Delete(stored...))
	assert.Empty(w, lost, "acknowledged writes that %s does not have", host)
	w.note("%s lost %d of %d acknowledged writes", host, len(lost), len(acknowledged))
}

// post sends JSON, and fails unless the status is 200. It reads the answer if there is somewhere to put it.
func post(ctx context.Context, client *http.Client, url string, body, answer any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return errors.New(response.Status)
	case answer == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
