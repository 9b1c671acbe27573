package serviceproxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

func server(t *testing.T, name string) (address string) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, name) }))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

// unusedAddress stays unused, though other tests listen meanwhile.
func unusedAddress(t *testing.T) string {
	owner := &cluster.Cluster{}
	t.Cleanup(owner.Stop)
	addresses, err := owner.FreeAddresses(1)
	require.NoError(t, err)
	return addresses[0]
}

// route gives a free address, and a way to say where it leads.
func route(t *testing.T) (address string, leadTo func(...string)) {
	address, open := unusedAddress(t), listeners{}
	leadTo = func(endpoints ...string) {
		wanted := routes{}
		if len(endpoints) > 0 {
			wanted[address] = endpoints
		}
		require.NoError(t, open.apply(wanted))
	}
	t.Cleanup(func() { leadTo() })
	return address, leadTo
}

func get(transport *http.Transport, address string) (string, error) {
	response, err := (&http.Client{Transport: transport}).Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestAConnectionOutlivesItsRoute(t *testing.T) {
	address, leadTo := route(t)
	pooled, fresh := &http.Transport{MaxConnsPerHost: 1}, &http.Transport{DisableKeepAlives: true}
	defer pooled.CloseIdleConnections()
	answer := func(transport *http.Transport) string {
		name, err := get(transport, address)
		require.NoError(t, err)
		return name
	}

	leadTo(server(t, "old"))
	assert.Equal(t, "old", answer(pooled))
	leadTo(server(t, "new"))
	assert.Equal(t, "old", answer(pooled))
	assert.Equal(t, "new", answer(fresh))
	leadTo()
	assert.Equal(t, "old", answer(pooled))
	_, err := get(fresh, address)
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
}

func TestADeadEndpointFailsItsShare(t *testing.T) {
	address, leadTo := route(t)
	leadTo(server(t, "live"), unusedAddress(t))
	seen := map[string]bool{}
	for range 64 {
		name, _ := get(&http.Transport{DisableKeepAlives: true}, address)
		seen[name] = true
	}
	assert.Equal(t, map[string]bool{"live": true, "": true}, seen)
}

func TestAnAddressInUseIsReported(t *testing.T) {
	taken := server(t, "")
	assert.ErrorIs(t, listeners{}.apply(routes{taken: {taken}}), syscall.EADDRINUSE)
}
