package secret

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// A Secret also holds settings, names and certificates. These tell them from credentials, by the end of a key and by
// the form of a value.
const credentialWords = `pass|password|passwd|passphrase|pwd?|token|secret|(?:api|secret|access)[_-]?key|key|key[_-]?base|credentials?|auth|authorization|cookie|salt`

var (
	credentialKey = regexp.MustCompile(`(?i)(` + credentialWords + `)[_.-]?\d*$`)
	settingKey    = regexp.MustCompile(`(?i)(user|name|login|host|server|address|port|database|(^|[_.-])(db|id|env)|schema|namespace|region|bucket|` +
		`mail|level|mode|type|driver|zone|version)s?$`)
	// qualifiedKey only ends as a setting does, as secret-id and password-db.
	qualifiedKey = regexp.MustCompile(`(?i)(pass|secret|token).*(db|id|env|database|server|host|user)s?$`)
	// passwordKey is narrower than credentialKey, which a plain word follows in any secretKeyRef.
	passwordKey = regexp.MustCompile(`(?i)(pass|password|passwd|passphrase|pwd|token|(api|secret|access)[_.-]?key|(client|jwt)[_.-]?secret)["']?\s*[:= ]\s*["']?$|://[^/\s:@]*:$`)

	nothing = regexp.MustCompile(`(?i)^(.{0,3}|true|false|none|null|enabled|disabled|\$[({].*|\$[A-Z_]+|\{\{.*|<.*>|(?-i:(/[a-z0-9._-]+)+/?))$`)
	word    = regexp.MustCompile(`^([A-Z]?[a-z]{1,11}|\d{1,7}|.{1,5})$`)
	setting = regexp.MustCompile(`^([\d.:,a-z]{1,7}|[\d.:, ]+[a-zA-Z]{0,2}|[a-z_-]{1,16}|[A-Z_]{1,16}|[A-Z][a-z]+(/[A-Za-z_]+)*|([\w+.-]+@)?([a-z0-9-]+\.)+[a-z]{2,}\.?(:\d+)?|[a-z0-9.-]+:\d+|` +
		`(?s:(ssh|ecdsa)-\S+ AAAA.*))$`)

	assignment = regexp.MustCompile(`(?im)((?:` + credentialWords + `))["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'&;,()]+)(?:[\s"'&;,]|$))`)
	authorizes = regexp.MustCompile(`(?:Bearer|Basic) +([\w+/=.~-]+)`)
	userinfo   = regexp.MustCompile(`(?:://|^)[^/\s:@]*:([^/\s]+)@`)
	address    = regexp.MustCompile(`^[a-z][a-z0-9+:]*://\S*$`)
	host       = regexp.MustCompile(`//([^/@]*@)?[^/?]*`)
	run        = regexp.MustCompile(`[A-Za-z0-9]{16,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	pemBlock   = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
)

// part is some of a Secret's value that must not get out.
type part struct {
	text string
	// isCredential is set if its key or its place says so. Otherwise it only looks like no setting.
	isCredential bool
}

// confidential returns the value itself, unless it is a setting, and the credentials inside it.
func confidential(key, value string) (parts []part) {
	value = strings.TrimSpace(value)
	add := func(text string, isCredential bool) {
		if !nothing.MatchString(text) {
			parts = append(parts, part{text, isCredential})
		}
	}
	blocks := pemBlock.FindAllStringSubmatch(value, -1)
	for _, block := range blocks {
		for line := range strings.FieldsSeq(block[2]) { // A copy may be indented, or have its line breaks escaped.
			if strings.Contains(block[1], "PRIVATE") && len(line) >= 32 {
				add(line, true)
			}
		}
	}
	switch {
	case len(blocks) > 0 && pemBlock.ReplaceAllString(value, "") == strings.Repeat("\n", len(blocks)-1):
		return parts
	case address.MatchString(value):
		if WithoutTokens(host.ReplaceAllString(value, "$1")) != host.ReplaceAllString(value, "$1") && !settingKey.MatchString(key) {
			add(value, false)
		}
	case credentialKey.MatchString(key):
		add(value, true)
	case len(blocks) == 0 && (!settingKey.MatchString(key) || qualifiedKey.MatchString(key)) && !setting.MatchString(value):
		add(value, false)
	}
	for _, credential := range credentialsIn(value) {
		add(credential, true)
	}
	return parts
}

// credentialsIn finds those in a URL, a command, a connection string or a configuration file.
func credentialsIn(text string) (found []string) {
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		// A file has many a "key" that only names something.
		if value := match[2] + match[3] + match[4]; !strings.EqualFold(match[1], "key") || WithoutTokens(value) != value {
			found = append(found, value)
		}
	}
	for _, match := range authorizes.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	for _, match := range userinfo.FindAllStringSubmatch(text, -1) {
		if found = append(found, match[1]); strings.Contains(match[1], "%") {
			unescaped, _ := url.PathUnescape(match[1]) // If it is not escaped, it has been added as it is.
			found = append(found, unescaped)
		}
	}
	return found
}

// WithoutTokens replaces each long run of letters and digits, such as the token in a URL's path.
func WithoutTokens(text string) string {
	return run.ReplaceAllStringFunc(text, func(found string) string {
		if strings.ContainsFunc(found, unicode.IsDigit) && strings.ContainsFunc(found, unicode.IsLetter) {
			return "..."
		}
		return found
	})
}
