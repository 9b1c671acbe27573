package consumers

import (
	"iter"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reach bounds how far from a name its context is read, so that the cost stays linear in hostile text.
const reach = 256

var (
	// An escape such as \n or %2F ends in a letter and yet separates; ":-" opens a shell default.
	separator = regexp.MustCompile(`(\\[nrt]|%[0-9a-f]{2}|:-)$`)

	hostKey  = regexp.MustCompile(`(host|hostname|server|addr|address|url|uri|endpoint|upstream|backend|target|broker|proxy|service|svc|dsn)(e?s)?$`)
	hostTool = regexp.MustCompile(`(^|[^a-z0-9_-])(curl|wget|nc|ping|nslookup|dig|getent|telnet|grpcurl|psql|mysql|redis-cli|wait-for[a-z.-]*) [^;|&]*$`)

	// restOfScheme follows any part of a scheme, as in jdbc:postgresql://, redis+sentinel:// and PDO's mysql:host=.
	restOfScheme = regexp.MustCompile(`^(([+:][a-z][a-z0-9.-]*)*(://|:\\/\\/|%3a%2f%2f|:@)|:[a-z_]+=)`)
	// restOfUser follows a user's name or password.
	restOfUser = regexp.MustCompile(`^[^\s/?#,;&|"'@]*@`)
	// hostLead ends where a URL's host begins. Only a resolver's scheme has it after three slashes.
	hostLead = regexp.MustCompile(`(://|@|@//|(dns|xds|passthrough|kubernetes):///)$`)
	// otherLead ends before a driver, a bucket, or the user or database of a client.
	otherLead = regexp.MustCompile(`((jdbc|r2dbc):|\b(s3a?|gs)://|\b(psql|mysql) (.* )?(-u|-d|--user(name)?|--dbname|--database)[ =])$`)
)

// usedAsHost tells a bare name that is dialled from one that is only a label, such as `app: auth-svc`.
func usedAsHost(key, before, after string) bool {
	line, rest := before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	return standsWhereHostsDo(key, line, rest) && !restOfScheme.MatchString(rest) && !restOfUser.MatchString(rest) && !otherLead.MatchString(line)
}

func standsWhereHostsDo(key, line, after string) bool {
	if hostLead.MatchString(line[max(0, len(line)-len("passthrough:///")):]) {
		return true
	}
	if strings.HasSuffix(line, "/") {
		return false
	}
	if startsPort(after) || strings.HasPrefix(after, ".$") || strings.HasPrefix(after, ".{{") {
		return true
	}
	if hostTool.MatchString(line[strings.LastIndexByte(line, '\n')+1:]) {
		return true
	}
	if strings.HasSuffix(line, ",") { // A later member of a list takes the key of the first.
		line = line[:strings.LastIndexAny(line, " =:[\n")+1]
	}
	if line = strings.TrimRight(line, " \t\r\n\"'=:[->"); line == "" {
		line = lowerASCII(key)
	}
	return hostKey.MatchString(line)
}

func startsHost(before string) bool {
	return before == "" || !isHostByte(before[len(before)-1]) || separator.MatchString(before[max(0, len(before)-3):])
}

// hostSuffix returns the rest of the host name that after continues, without trailing dots.
// It is not whole if it runs on for longer than any host name.
func hostSuffix(after string) (suffix string, whole bool) {
	end := 0
	for end < len(after) && isHostByte(after[end]) {
		if end++; end > reach {
			return "", false
		}
	}
	return strings.TrimRight(after[:end], "."), true
}

func startsPort(after string) bool {
	rest, ok := strings.CutPrefix(after, ":")
	if !ok {
		return false
	}
	port, _ := hostSuffix(rest)
	return port != "" && strings.Trim(port, "0123456789") == "" || strings.HasPrefix(rest, "$")
}

func isHostByte(c byte) bool { return isWordByte(c) || c == '-' || c == '.' }

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

// lowerASCII folds case as DNS does, and so keeps every offset.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; word != ""; {
			i := strings.Index(text[from:], word)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + 1
		}
	}
}

// CallingPodsOf returns the places that name a pod of a headless Service without its namespace, as in db-0.db:5432.
func CallingPodsOf(service *corev1.Service, fields []Field) (paths []string) {
	if service.Spec.ClusterIP != corev1.ClusterIPNone {
		return nil
	}
	for _, field := range fields {
		if strings.Contains(field.Value, "."+service.Name) && regexp.MustCompile(`[a-z0-9]-\d+\.`+regexp.QuoteMeta(service.Name)+`($|[^\w.-])`).MatchString(field.Value) {
			paths = append(paths, field.Path)
		}
	}
	return paths
}
