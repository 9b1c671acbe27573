package consumers

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var authService = Matcher{
	Name: "auth-svc", Namespace: "default", NewNamespace: "authentication", ClusterDomain: "cluster.local",
	Addresses: []string{"10.96.0.12", "fd00:10:96::c", "a1.elb.example.com"},
}

const newHost = "auth-svc.authentication.svc.cluster.local"

func TestEverySpellingIsFound(t *testing.T) {
	for _, c := range []struct{ key, value, found, replacement string }{
		{"", "auth-svc.default", "auth-svc.default", "auth-svc.authentication"},
		{"", "auth-svc.default.svc:80", "auth-svc.default.svc", "auth-svc.authentication.svc"},
		{"", "https://auth-svc.default.svc.cluster.local./login", "auth-svc.default.svc.cluster.local", newHost},
		{"", "AUTH-SVC.Default.SVC", "AUTH-SVC.Default.SVC", "auth-svc.authentication.svc"},
		{"", "postgres://bob:hunter2@auth-svc.default:5432/db", "auth-svc.default", "auth-svc.authentication"},
		{"", "auth-svc.default.svc.clusterset.local", "auth-svc.default.svc.clusterset.local", "auth-svc.authentication.svc.clusterset.local"},
		{"", "_http._tcp.auth-svc.default.svc", "auth-svc.default.svc", "auth-svc.authentication.svc"},
		{"", "${AUTH:-auth-svc.default}", "auth-svc.default", "auth-svc.authentication"},
		{"", `{"hosts":"a\nauth-svc.default"}`, "auth-svc.default", "auth-svc.authentication"},
		{"", "?next=http%3A%2F%2Fauth-svc.default%2F", "auth-svc.default", "auth-svc.authentication"},
		{"", "auth-svc.default.svc.${DOMAIN}", "auth-svc.default.svc", "auth-svc.authentication.svc"},
		{"", "\ufeffhost=auth-svc.default\r\n", "auth-svc.default", "auth-svc.authentication"},
		{"", "İİİ auth-svc.default", "auth-svc.default", "auth-svc.authentication"},
		{"9000", "default/auth-svc:8080", "default/auth-svc", "authentication/auth-svc"},
		{"", "10.96.0.12:80", "10.96.0.12", newHost},
		{"", "http://[FD00:10:96:0:0:0:0:c]:80", "FD00:10:96:0:0:0:0:c", newHost},
		{"", "https://A1.elb.example.com/", "A1.elb.example.com", newHost},
	} {
		for _, from := range []string{"default", "shop"} {
			matches := authService.Find(Field{Key: c.key, Value: c.value}, from)
			require.Len(t, matches, 1, "%q from %s", c.value, from)
			assert.Equal(t, []string{c.found, c.replacement}, []string{matches[0].Text, matches[0].Replacement})
		}
	}
}

func TestBareNamesAndVariablesCountOnlyInTheSameNamespace(t *testing.T) {
	for _, c := range []struct{ key, value, found, replacement string }{
		{"", "http://auth-svc/login", "auth-svc", "auth-svc.authentication"},
		{"", "dns:///auth-svc", "auth-svc", "auth-svc.authentication"},
		{"", "auth-svc:8080", "auth-svc", "auth-svc.authentication"},
		{"AUTH_HOST", "auth-svc", "auth-svc", "auth-svc.authentication"},
		{"SERVERS", "a,b,auth-svc", "auth-svc", "auth-svc.authentication"},
		{"", "run --auth-addr=auth-svc -v", "auth-svc", "auth-svc.authentication"},
		{"app.yaml", "db:\r\n  hostname: \"auth-svc\"\r\n", "auth-svc", "auth-svc.authentication"},
		{"app.yaml", "hosts:\n- auth-svc\n", "auth-svc", "auth-svc.authentication"},
		{"", "sh -c until nc -z auth-svc 80; do sleep 1; done", "auth-svc", "auth-svc.authentication"},
		{"", "auth-svc.$(POD_NAMESPACE).svc", "auth-svc", "auth-svc.authentication"},
		{"", "http://$(AUTH_SVC_SERVICE_HOST)/", "AUTH_SVC_SERVICE_HOST", newHost},
		{"", "${AUTH_SVC_PORT_80_TCP_ADDR}", "AUTH_SVC_PORT_80_TCP_ADDR", newHost},
		{"", "$AUTH_SVC_PORT_80_TCP", "AUTH_SVC_PORT_80_TCP", "a URL with " + newHost},
		{"", "$AUTH_SVC_SERVICE_PORT_HTTP", "AUTH_SVC_SERVICE_PORT_HTTP", "the port number"},
	} {
		field := Field{Key: c.key, Value: c.value}
		matches := authService.Find(field, "default")
		require.Len(t, matches, 1, c.value)
		assert.Equal(t, []string{c.found, c.replacement}, []string{matches[0].Text, matches[0].Replacement})
		assert.Empty(t, authService.Find(field, "shop"), c.value)
	}
}

func TestNearMissesAreNotFound(t *testing.T) {
	for _, value := range []string{
		"other-auth-svc.default", "auth-svc2.default", "auth-svc-v2.default", "auth-svc.default-2", "auth-svc.defaults.svc",
		"auth-svc.authentication.svc.cluster.local", "auth-svc.default.example.com", "auth-svc.default.svc.cluster.local.example.com",
		"auth-svc.default.svc.other.domain", "www.auth-svc.default", "http://auth-svc.example.com", "http://my_auth-svc:80",
		"app: auth-svc", "auth-svc", "SERVICE_NAME=auth-svc", "registry.example.com/team/auth-svc:12", "auth-svc:v12",
		"http://gateway/auth-svc", "/etc/auth-svc.yaml", "example.com/default/auth-svc:1", "curl x; echo auth-svc",
		"OAUTH_SVC_SERVICE_HOST", "MY_AUTH_SVC_SERVICE_HOST", "AUTH_SVC_SERVICE_HOSTNAME",
		"10.96.0.120", "110.96.0.12", "10.96.0.12.5", "fd00:10:96::c1", "xa1.elb.example.com",
	} {
		assert.Empty(t, authService.Find(Field{Key: "VALUE", Value: value}, "default"), value)
	}
}

func TestOnlyTheHostOfAURLIsACall(t *testing.T) {
	for value, hosts := range map[string]int{
		"db://other:5432/app": 0, "jdbc:db://other/app": 0, "db+sentinel://other": 0, "redis+db://other": 0, "db:replication://other": 0,
		"jdbc:db:thin:@other:1521": 0, "jdbc:db:mem:test": 0, "db:host=other;dbname=db": 0, `db:\/\/other`: 0, "db%3A%2F%2Fother": 0,
		"sql://db@other": 0, "sql://db:1234@other": 0, "sql://db:$(PASSWORD)@other": 0, "db:secret@tcp(other:3306)/db": 0, "sql://server:db@other": 0,
		"sql://other/db": 0, "sql:///db": 0, "s3://db/backups": 0, "psql -h other -U db -d db": 0, "psql db://other": 0,
		"db://db:5432": 1, "jdbc:db://db/db": 1, "db://db:db@db:5432/db": 1, "db+sentinel://a:1,db:2/0": 1, "db:host=db;dbname=db": 1,
		"db:secret@tcp(db:3306)/db": 1, "jdbc:oracle:thin:@//db:1521/x": 1, "0@db:9093,1@other:9093": 1, "psql -U db -h db": 1, "nc -u db 8125": 1,
		"http://db/?mail=a@example.com": 1, "db:http": 1, "db": 1,
	} {
		assert.Len(t, Matcher{Name: "db", Namespace: "default"}.Find(Field{Key: "DB_URI", Value: value}, "default"), hosts, value)
	}
}

func TestAnotherClusterDomain(t *testing.T) {
	m := authService
	m.ClusterDomain = "corp.internal"
	assert.Len(t, m.Find(Field{Value: "auth-svc.default.svc.corp.internal"}, "shop"), 1)
	assert.Empty(t, m.Find(Field{Value: "auth-svc.default.svc.cluster.local"}, "shop"))
}

// Whatever surrounds it, a name set off by spaces is found, and a match gives away nothing but a name.
func FuzzFind(f *testing.F) {
	f.Add("postgres://u:p@auth-svc:1", "AUTH_SVC_SERVICE_HOST fd00:10:96::c")
	f.Add("\xffİ default/auth-svc:1", ",auth-svc.")
	f.Fuzz(func(t *testing.T, before, after string) {
		value := before + " auth-svc.default.svc " + after
		planted := false
		for _, match := range authService.Find(Field{Key: after, Value: value}, "default") {
			require.True(t, strings.HasPrefix(value[match.start:], match.Text))
			require.Regexp(t, `^(?i:(default/)?auth-svc(\.default(\.svc(\.cluster(set)?\.local)?)?)?|AUTH_SVC_\w+|10\.96\.0\.12|[0-9a-f:]+|a1\.elb\.example\.com)$`, match.Text)
			planted = planted || match.start == len(before)+1
		}
		require.True(t, planted)
	})
}

func BenchmarkFindInAMegabyteOfNames(b *testing.B) {
	field := Field{Value: strings.Repeat("auth-svc ", 1<<20/9)}
	for b.Loop() {
		authService.Find(field, "default")
	}
}
