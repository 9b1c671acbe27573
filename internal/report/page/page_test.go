package page_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"example.com/handover/internal/report/audit"
	"example.com/handover/internal/report/page"
	"example.com/handover/internal/shared/api/v1alpha1"
	"example.com/handover/internal/shared/exception"
	"example.com/handover/internal/shared/manifest"
	"example.com/handover/policy"
)

func at(hour int) time.Time { return time.Date(2030, 1, 2, hour, 0, 0, 0, time.UTC) }

// saying returns a page on which every text that a user can type is the same.
func saying(typed string) page.Page {
	list := []string{typed}
	terms := policy.Exception{Status: policy.ExceptionActive, Expires: at(14), Reason: typed, Problem: typed, Hosts: list, Peers: list, Paths: list}
	added := audit.Addition{Widened: true, Hosts: list, Paths: list, Peers: list}
	granters := []audit.Granter{{Author: audit.Author{ClaimedBy: list}, Addition: added}}
	entry := func(action v1alpha1.Action) audit.Entry {
		return audit.Entry{
			Time: at(10), Namespace: typed, Action: action, Author: audit.Author{User: typed}, GrantedBy: list, SelfGranted: true, Added: []audit.Addition{added},
			Object: typed, Exception: terms, Record: typed, Phase: v1alpha1.Phase(typed),
			Overlaps: []v1alpha1.Overlap{{Host: typed, Path: typed, With: policy.Ref{Namespace: typed, Name: typed}}},
		}
	}
	return page.Page{Source: typed, Notes: list, Report: audit.Report{
		Time: at(12), Namespace: typed, About: audit.About{RunBy: typed, Retention: typed, RulesFrom: typed},
		Exceptions: []audit.Exception{{Held: exception.Held{Namespace: typed, Exception: terms}, Granters: granters, ReasonBy: typed}},
		History:    []audit.Entry{entry(v1alpha1.Granted), entry(v1alpha1.Used), entry(v1alpha1.Revoked)},
		Moves:      []audit.Move{{From: typed, To: typed, Services: list, Workloads: list, StartedBy: typed, Accepted: list}},
		Findings:   []audit.Finding{{Severity: audit.Violation, Object: typed, Message: typed, File: typed}},
		Errors:     []manifest.Problem{{File: typed, Message: typed}},
	}}
}

// parse returns a page's elements with their attributes, and its text.
func parse(t *testing.T, p page.Page) (elements []string, text string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, p.Write(&out))
	root, err := html.Parse(strings.NewReader(out.String()))
	require.NoError(t, err)
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text += node.Data
		} else {
			elements = append(elements, fmt.Sprint(node.Data, node.Attr))
		}
	}
	return elements, text
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `</td></table><script>alert(1)</script><img src=x onerror="alert(2)"><!--`
	plainElements, plainText := parse(t, saying("PLAIN"))
	elements, text := parse(t, saying(markup+"\u202e"))
	assert.Equal(t, plainElements, elements)
	assert.Equal(t, strings.ReplaceAll(plainText, "PLAIN", markup+`\u202e`), text)
	assert.NotRegexp(t, `script|src|href|ZgotmplZ`, strings.ReplaceAll(strings.Join(elements, " "), "-src ", " "), "it loads and runs nothing")
}

func TestAnEmptyAuditSaysSo(t *testing.T) {
	_, text := parse(t, page.Page{})
	assert.Contains(t, text, "0 violations, 0 warnings and 0 notices.")
}

func TestTheTimeline(t *testing.T) {
	write := func(hour int, namespace string, action v1alpha1.Action, user string, expires int) audit.Entry {
		return audit.Entry{
			Time: at(hour), Namespace: namespace, Action: action, Author: audit.Author{User: user}, Phase: v1alpha1.Observed,
			Exception: policy.Exception{Status: policy.ExceptionActive, Expires: at(expires)},
		}
	}
	beside := write(11, "b", v1alpha1.Granted, "mover", 12)
	beside.Exception.Grants = []policy.Exception{{Status: policy.ExceptionActive, Expires: at(20)}, beside.Exception}
	line := page.Page{Report: audit.Report{Time: at(12), History: []audit.Entry{
		write(0, "early", v1alpha1.Used, "ci", 1),
		write(1, "a", v1alpha1.Granted, "ann", 3), write(2, "a", v1alpha1.Used, "ci", 3), write(2, "a", v1alpha1.Changed, "bob", 6),
		write(4, "a", v1alpha1.Revoked, "cat", 6),
		write(5, "b", v1alpha1.Granted, "ann", 6), write(7, "b", v1alpha1.Revoked, "pruner", 6),
		write(10, "b", v1alpha1.Granted, "bob", 20), beside,
	}}}.Timeline()
	var periods []string
	for _, p := range line.Periods {
		periods = append(periods, fmt.Sprintf("%s %d-%d by %q, %s, %d used", p.Namespace, p.Start.Hour(), p.End.Hour(), p.By, p.Ending, len(p.Uses)))
	}
	assert.Equal(t, []string{
		`early 0-1 by "", expired, 1 used`,
		`a 1-2 by "ann", changed by bob, 1 used`,
		`a 2-4 by "bob", revoked by cat, 0 used`,
		`b 5-6 by "ann", expired, 0 used`,
		`b 10-20 by "bob", still open, 0 used`,
		`b 11-12 by "mover", expired, 0 used`,
	}, periods)
	assert.Equal(t, 50.0, line.Percent(at(10), at(20)))
}
