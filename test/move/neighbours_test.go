package move

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/handover/test/cluster"
)

// neighbourScene has auth, which calls db by its bare name, and mail, which nobody calls.
func neighbourScene(t *testing.T) (s *scene, third string) {
	s = emptyScene(t, c)
	caller := strings.Replace(workloadOf("auth", "example.com/auth:1"), "name: main,", "name: main, args: ['http://db'],", 1)
	s.start(caller + workloadOf("db", "example.com/db:1") + workloadOf("mail", "example.com/mail:1"))
	s.eventuallyReaches(serviceName("db", s.from), s.from)
	return s, c.Namespace(t, "third")
}

// assertCallsDB follows the bare name db from the new namespace.
func (s *scene) assertCallsDB(third, want string) {
	s.Helper()
	found, err := routing{s.Client, []string{s.from, s.to, third}}.leadsTo(s.Context(), serviceName("db", s.to))
	require.NoError(s, err)
	assert.Equal(s, []string{want}, found)
}

func TestTheFixOfASiblingMakesOneAliasThatFollowsItsService(t *testing.T) {
	t.Parallel()
	s, third := neighbourScene(t)
	assert.Contains(t, s.expect(1, "plan", "--neighbour=db", "--neighbour=no/such").stdout, `--neighbour "no/such": namespace `+s.from+" has no Service of that name.")
	assert.Equal(t, []string{"CARRY an alias in " + s.to + " keeps the bare name of 2 Services: db, mail"},
		regexp.MustCompile(`CARRY.*`).FindAllString(s.expect(0, "plan", "--carry=all").stdout, -1))
	assert.Contains(t, s.expect(0, "plan", "--carry=all", "--neighbour=db").stdout, "the bare name of 1 Service: db\n")

	fix := regexp.MustCompile(`add (--neighbour \S+)`).FindStringSubmatch(s.expect(1, "plan").stdout)
	require.NotNil(t, fix)
	s.expect(0, "move", append(strings.Fields(fix[1]), "--until=deploy")...)
	s.expect(0, "move")
	s.assertCallsDB(third, s.from)
	assert.Nil(t, s.service(s.to, "mail"))

	s.expectOf("db", 0, "move", "--to", third)
	s.assertCallsDB(third, third)
	// The alias leads there by way of the old name.
	s.expectOf("db", 0, "move", "--from", third)
	s.assertCallsDB(third, s.to)
}

func TestNoAliasPassesForAPodsBareName(t *testing.T) {
	t.Parallel()
	s := emptyScene(t, c)
	s.start(strings.Replace(workloadOf("auth", "example.com/auth:1"), "name: main,", "name: main, args: ['db-0.db:5432', 'mail-0.mail.example.com'],", 1) +
		serviceOf("db", "db", "clusterIP: None,") + serviceOf("mail", "mail", "clusterIP: None,"))
	for _, flags := range [][]string{nil, {"--neighbour=db"}} {
		found := s.blockers("auth", "sibling", flags...)
		require.Len(t, found, 1)
		assert.Equal(t, "Write "+serviceName("db", s.from)+" there.", found[0].Fix)
	}
	s.mustKubectl("patch", "deployment", "auth", "-n", s.from, "--type=json",
		"-p", `[{"op":"replace","path":"/spec/template/spec/containers/0/args/0","value":"db-0.`+serviceName("db", s.from)+`:5432"}]`)
	s.mustKubectl("rollout", "status", "deployment/auth", "-n", s.from)
	s.expect(0, "plan")
}

func TestANeighbourThatForwardsAlreadyGetsNoLoop(t *testing.T) {
	t.Parallel()
	s, third := neighbourScene(t)
	s.expectOf("db", 0, "move", "--forward=alias")
	s.expectOf("mail", 0, "move", "--to", third)
	s.expect(0, "move", "--neighbour=db", "--neighbour=mail", "--until=deploy")
	s.assertCallsDB(third, s.to)
	assert.Equal(t, serviceName("mail", s.from), s.service(s.to, "mail").Spec.ExternalName)
	s.expect(0, "rollback")

	s.mustKubectl("annotate", "service", "db", "--namespace", s.to, "policy.example.com/moved-from-")
	s.mustKubectl("delete", "service", "db", "--namespace", s.to)
	assert.Contains(t, s.expect(1, "plan", "--neighbour=db").stdout, "which would lead back to it")
	assert.NotContains(t, s.expect(1, "plan", "--carry=neighbours").stdout, "create Service "+s.to+"/db,")
}

func TestAnAliasLastsAsLongAsItsServiceAnswers(t *testing.T) {
	t.Parallel()
	s, third := neighbourScene(t)
	s.create(s.from, serviceOf("news", "news", ""))
	s.expect(0, "move", "--carry=neighbours")
	s.expectOf("db", 0, "move", "--to", third)
	s.expectOf("news", 0, "move", "--to", third)
	s.expect(0, "cleanup")
	proxy, err := c.Proxy(c.Access)
	require.NoError(t, err)
	proxy.OnRequest(func(r cluster.Request) cluster.Action {
		if r.Namespace == s.to && r.Verb == "patch" {
			return cluster.Fail(http.StatusForbidden)
		}
		return cluster.Forward
	})
	s.user = proxy.Access
	assert.Contains(t, s.expectOf("db", 2, "cleanup", "--remove-alias").stderr, "Have its owner point it at "+serviceName("db", third))
	s.assertCallsDB(third, third)
	assert.Contains(t, s.expectOf("news", 0, "cleanup", "--remove-alias", "--accept=consumers").stderr, "/news will lead nowhere")
	s.user = c.Access
	s.expectOf("db", 0, "cleanup", "--remove-alias")
	assert.Nil(t, s.service(s.from, "db"))
	s.assertCallsDB(third, third)

	s.mustKubectl("delete", "service", "mail", "--namespace", s.from)
	audited := s.run("", "audit", "--namespace", s.to).stdout
	fixes := regexp.MustCompile(`alias-leads-nowhere .* Run: (.*)`).FindAllStringSubmatch(audited, -1)
	require.Len(t, fixes, 2, audited)
	assert.NotContains(t, audited, "externalname-target  ")
	s.Shell(t, "", fixes[0][1])
	assert.Equal(t, "auth db news", s.namesOf("services", s.to))
	s.expect(0, "cleanup", "--purge")
	assert.Equal(t, "auth db", s.namesOf("services", s.to))
	s.assertCallsDB(third, third)
}
