package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/handover/test/program"
)

func TestMakeDemo(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "make", "-C", program.Root(), "demo").CombinedOutput()
	require.NoError(t, err, "%s", out)

	const duplicate = "duplicate-ingress: auth.example.com/ (class nginx) is already served by Ingress default/auth-svc."
	rest := string(out)
	for _, next := range []string{
		"denied the request: " + duplicate,
		"handover plan auth-svc --from default --to authentication",
		"Warning: " + duplicate + " Admitted by the exception on namespace authentication",
		"ingress.networking.k8s.io/auth-svc created",
		"denied the request: " + duplicate + "\nThe exception on namespace authentication expired at ",
		"denied the request: externalname-loop: ",
		"authentication/login -> default/login -> authentication/login",
		"by bridge: moved",
		"authentication   ingress.networking.k8s.io/auth-svc",
		"by bridge: rolled-back",
		"default     ingress.networking.k8s.io/auth-svc",
		"2 Services and 2 workers of legacy to namespace shop, by bridge: moved",
		"is purged",
		`namespace "attic" deleted`,
		"orders      Delete   Bound",
		"orders/data-db-0\norder 1: paid\n",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, next)
		require.True(t, found, "%q is missing or out of order in:\n%s", next, out)
	}
}
