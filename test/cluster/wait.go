package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Patience is how long to wait for something that must happen. It is generous because machines are shared.
const Patience = 3 * time.Minute

// WaitUntil polls until check returns nil. After Patience it fails with check's last error.
func WaitUntil(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	const firstPause, longestPause = 10 * time.Millisecond, 200 * time.Millisecond
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting until %s: %w: %w", what, context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// WaitUntil is the function of that name, but gives up if the process exits, and shows the end of its log.
func (p *Process) WaitUntil(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.Exited():
			cancel(errors.New("it exited"))
		case <-ctx.Done():
		}
	}()
	if err := WaitUntil(ctx, what, check); err != nil {
		return p.failure(err)
	}
	return nil
}

// Answers is a check that url answers with status 200.
func Answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := Get(ctx, http.DefaultClient, url)
		return err
	}
}

// Get returns the body at url, and fails unless the status is 200.
func Get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
