package secret_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/handover/internal/move/secret"
	"example.com/handover/internal/move/view"
)

func knowing(key, value string) *secret.Values {
	values := &secret.Values{}
	values.Learn(view.Unstructured(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "shop-postgresql-primary"}}))
	values.Learn(view.Unstructured(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "keys"}, Data: map[string][]byte{key: []byte(value)}}))
	return values
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestCredentialsAreFoundAndSettingsAreNot(t *testing.T) {
	const line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	pem := func(kind string) string {
		return "-----BEGIN " + kind + "-----\n" + line + "\n-----END " + kind + "-----\n"
	}
	const same = "the same"
	for _, c := range []struct {
		key, value, variable, text string
		found                      bool
	}{
		{"password", "hunter2", "ANY", same, true},
		{"password", "hunter2\n", "DSN", "postgres://shop:hunter2@db/shop", true},
		{"password", "hunter2", "ARGS", "mysql -phunter2", true},
		{"password", "hunter2", "AUTH", "Basic " + encode("me:hunter2"), true},
		{"password", "hunter2", "AUTH", "Basic " + encode("you:hunter2"), true},
		{"password", "hunter2", "AUTH", "Basic " + encode("them:hunter2"), true},
		{"password", "hunter2", "SUM", fmt.Sprintf("%x", sha256.Sum256([]byte("hunter2"))), true},
		{"password", `p@ss/"word"`, "DSN", "redis://:p@ss%2F%22word%22@cache", true},
		{"password", `p@ss/"word"`, "JSON", `{"p": "p@ss/\"word\""}`, true},
		{"password", "postgres", "PGPASSWORD", same, true},
		{"password", "postgres", "DSN", "postgres://shop:postgres@db", true},
		{"value", "correct-horse-battery", "ANY", same, true},
		{"secret-id", "6a174c20-f6de-a53c-74d2-6018fcceff64", "ANY", same, true},
		{"password-db", "kQzWmXpLrTvBnHsD", "ANY", same, true},
		{"value", "s3cr3tv4l", "ANY", same, true},
		{"url", "postgres://shop:Tr0ub4dor@db/shop", "ANY", "Tr0ub4dor", true},
		{"url", "https://hooks.example.com/T0/a1B2c3D4e5F6g7H8i9", "ANY", same, true},
		{"config.yaml", "db:\n  host: db\n  password: Tr0ub4dor\n", "ANY", "Tr0ub4dor", true},
		{".dockerconfigjson", `{"auths":{"r":{"username":"ci","password":"Tr0ub4dor"}}}`, "ANY", "Tr0ub4dor", true},
		{"tls.key", pem("PRIVATE KEY"), "ANY", strings.ReplaceAll(pem("PRIVATE KEY"), "\n", "\n  "), true},

		{"password", "postgres", "POSTGRES_USER", same, false},
		{"password", "postgres", "DSN", "postgres://postgres@postgres/postgres", false},
		{"password", "password", "key", same, false},
		{"password", "shop-postgresql-primary", "HOST", same, false},
		{"admin-password", "admin", "ROLE", same, false},
		{"admin-user", "admin", "ADMIN_USER", same, false},
		{"use-password", "true", "USE_PASSWORD", same, false},
		{"password", "", "PASSWORD", same, false},
		{"password", "hunter2", "ANY", "hunter21", false},
		{"port", "5432", "ANY", same, false},
		{"database", "orders_production_2", "ANY", same, false},
		{"upstream", "shop-postgresql-primary", "ANY", same, false},
		{"upstream", "db.shop.svc.cluster.local:5432", "ANY", same, false},
		{"url", "https://auth.example.com/realms/shop", "ANY", same, false},
		{"url", "postgres://shop:Tr0ub4dor@db/shop", "ANY", "postgres://db/shop", false},
		{"TZ", "Europe/Berlin", "TZ", same, false},
		{"password-file", "/run/secrets/password", "ANY", same, false},
		{"config.yaml", "password: ${DB_PASSWORD}\nkey: topology.kubernetes.io/zone\n", "ANY", "${DB_PASSWORD} topology.kubernetes.io/zone", false},
		{"ca.crt", pem("CERTIFICATE") + pem("CERTIFICATE"), "ANY", same, false},
		{"jwt.key", pem("PUBLIC KEY"), "ANY", same, false},
	} {
		if c.text == same {
			c.text = c.value
		}
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Env: []corev1.EnvVar{{Name: c.variable, Value: c.text}}}}}}
		var fields []string
		for _, leak := range knowing(c.key, c.value).In(view.Unstructured(pod)) {
			fields = append(fields, leak.Field)
		}
		assert.Equal(t, map[bool][]string{true: {"spec.containers[0].env[0].value"}}[c.found], fields, "%+v", c)
	}
}

func TestAnArgumentIsJudgedWithTheFlagBeforeIt(t *testing.T) {
	for _, password := range []string{"postgres", "hunter2"} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--password", password, "--user", "postgres"}}}}}
		leaks := knowing("password", password).In(view.Unstructured(pod))
		assert.Equal(t, "[{spec.containers[0].args[1] key password of Secret a/keys}]", fmt.Sprint(leaks))
	}
}

func TestHideNamesTheSourceEvenOfAValueThatWasCutOff(t *testing.T) {
	token := strings.Repeat("a1B2c3D4", 10)
	assert.Equal(t, `denied: "(hidden key token of Secret a/keys)" and (hidden key token of Secret a/keys)...`,
		knowing("token", token).Hide(`denied: "`+token+`" and `+token[:40]+"..."))
}
