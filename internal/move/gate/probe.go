package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"example.com/handover/internal/move/secret"
)

const (
	probeTimeout = 5 * time.Second
	mostBody     = 1 << 20
)

// Probe is a URL that must answer a GET with a status below 400.
type Probe struct {
	URL string `json:"url"`
	// Expect is text, in a header or the body, that only the new pods send.
	Expect string `json:"expect,omitempty"`
}

// Via steers a probe to the new Ingress while the old one still has the traffic.
type Via struct {
	Header http.Header
	// Address is dialled in place of the URL's host, which stays in Host and SNI.
	Address string
}

// ParseURL accepts an http or https URL. Its error does not repeat the text, which may hold a password.
func ParseURL(raw string) (*url.URL, error) {
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("use a whole URL that starts with http:// or https://")
	}
	return parsed, nil
}

// shown leaves out the parts of a URL that hold credentials, since a halt is written to the journal.
func shown(u *url.URL) string {
	return u.Scheme + "://" + u.Host + secret.WithoutTokens(u.EscapedPath())
}

// IsPlain reports whether a URL has no part that may be a credential.
func IsPlain(raw string) bool {
	u, err := ParseURL(raw)
	return err == nil && u.User == nil && u.RawQuery == "" && u.Fragment == "" && secret.WithoutTokens(u.Path) == u.Path
}

// cause strips the URL from a client's error.
func cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// Gate makes a new connection each time: a kept one would stay with the old pods. It follows no redirect.
func (p Probe) Gate(via Via) Gate {
	transport := &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment}
	if via.Address != "" {
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(via.Address, port))
		}
	}
	client := &http.Client{
		Transport: transport, Timeout: probeTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context) Result {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL, http.NoBody)
		if err != nil {
			return Resultf(CannotTell, "a probe is unusable: %v", cause(err))
		}
		maps.Copy(request.Header, via.Header)
		name := shown(request.URL)
		if via.Address != "" {
			name += " at " + via.Address
		}
		response, err := client.Do(request)
		if err != nil {
			return Resultf(CannotTell, "probe %s got no answer: %v", name, cause(err))
		}
		defer response.Body.Close()
		return p.judge(name, response)
	}
}

func (p Probe) judge(name string, response *http.Response) Result {
	if response.StatusCode >= http.StatusBadRequest {
		return Resultf(Fail, "probe %s answered %d, and must answer below 400", name, response.StatusCode)
	}
	if p.Expect == "" {
		return Result{}
	}
	var answer bytes.Buffer
	err := response.Header.Write(&answer)
	_, bodyErr := io.Copy(&answer, io.LimitReader(response.Body, mostBody))
	if bytes.Contains(answer.Bytes(), []byte(p.Expect)) {
		return Result{}
	}
	if err := cmp.Or(err, bodyErr); err != nil {
		return Resultf(CannotTell, "probe %s got half an answer: %v", name, err)
	}
	return Resultf(CannotTell, "probe %s answered without %q, so perhaps from the old pods", name, p.Expect)
}
