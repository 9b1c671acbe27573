package reservation

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/yaml"

	"example.com/handover/policy"
)

// reserveOnly reserves for a write that does not land.
func reserveOnly(t *testing.T, book *Book, namespace string, locks Locks) error {
	id := uuid.NewUUID()
	write := Write{Request: id, Object: policy.Ref{Namespace: namespace, Name: "web"}, Revision: policy.Revision{UID: id}}
	_, err := book.Reserve(t.Context(), write, func() Locks { return locks })
	return err
}

func neverStored(t *testing.T, book *Book, namespace string, hosts ...string) error {
	return reserveOnly(t, book, namespace, hostLocks(hosts...))
}

func newRoutes() *Book {
	api := newWorld(1).connect()
	return NewRouteBook(api, api)
}

func TestRepeatingRefusedWritesCannotKeepAnotherOut(t *testing.T) {
	victim, pointer := policy.Ref{Namespace: "rival", Name: "web"}, policy.Ref{Namespace: "hoarder", Name: "web"}
	pointing := AliasLocks(policy.DefaultSettings(), pointer, []policy.Ref{victim}, nil)
	type hoard struct {
		namespace string
		locks     Locks
	}
	for name, test := range map[string]struct {
		book   func(Leases, Objects) *Book
		wanted Locks
		hoards []hoard
	}{
		"one route":             {NewRouteBook, hostLocks("x"), []hoard{{"hoarder", hostLocks("x")}}},
		"two shards in turn":    {NewRouteBook, hostLocks("x", "y"), []hoard{{"hoarder", hostLocks("x")}, {"hoarder", hostLocks("y")}}},
		"namespaces in turn":    {NewRouteBook, hostLocks("x", "y"), []hoard{{"one", hostLocks("x")}, {"two", hostLocks("y")}}},
		"an alias to a Service": {NewAliasBook, AliasLocks(policy.DefaultSettings(), victim, nil, nil), []hoard{{"hoarder", pointing}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := newWorld(1).connect()
			book, start := test.book(api, api), time.Now()
			for turn := 0; ; turn++ {
				hoarder := test.hoards[turn%len(test.hoards)]
				_ = reserveOnly(t, book, hoarder.namespace, hoarder.locks)
				if reserveOnly(t, book, victim.Namespace, test.wanted) == nil {
					break
				}
				require.Less(t, time.Since(start), time.Duration(len(test.hoards))*(Lifetime+3*patience), name)
			}
			assert.GreaterOrEqual(t, time.Since(start), Lifetime, name)
		})
	}
}

func TestAWaitThatIsCutShortStillEarnsATicket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newRoutes()
		require.NoError(t, neverStored(t, book, "hoarder", "x"))
		hurried, cancel := context.WithTimeout(t.Context(), patience/2)
		defer cancel()

		write := Write{Request: "1", Object: policy.Ref{Namespace: "rival", Name: "web"}, Revision: policy.Revision{UID: "1"}}
		_, err := book.Reserve(hurried, write, func() Locks { return hostLocks("x") })

		var held *HeldError
		require.ErrorAs(t, err, &held)
		require.ErrorAs(t, neverStored(t, book, "hoarder", "x"), &held)
		assert.True(t, held.Yielded)
	})
}

func TestOneNamespaceCannotFillAShard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := newRoutes()
		var err error
		for i := 0; i < 1000 && err == nil; i++ {
			err = neverStored(t, book, "greedy", "h")
		}
		require.ErrorIs(t, err, ErrBudget)

		neighbour := "n"
		for hash(neighbour)%routeShards != hash("h")%routeShards {
			neighbour += "n"
		}
		assert.NoError(t, neverStored(t, book, "other", neighbour))
	})
}

func TestALaggingReplicaThatSweepsALandedWriteMustCatchUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newWorld(1).connect()
		book, landed := NewRouteBook(api, api), object{Ref: policy.Ref{Namespace: "a", Name: "web"}, uid: "1", claims: []string{"h"}}
		_, err := book.Reserve(t.Context(), Write{Request: "1", Object: landed.Ref, Revision: policy.Revision{UID: "1"}}, func() Locks { return hostLocks("h") })
		require.NoError(t, err)
		require.True(t, api.store(landed, policy.Revision{}))
		time.Sleep(Lifetime)

		require.ErrorIs(t, neverStored(t, book, "b", "h"), ErrBehind)
		require.ErrorIs(t, book.CatchUp(t.Context()), ErrBehind)
		require.True(t, api.deliver())
		assert.NoError(t, book.CatchUp(t.Context()))
	})
}

func TestLocksThatGrowDuringTheWaitAreTakenToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, hosts := newRoutes(), []string{"first"}
		_, err := book.Reserve(t.Context(), Write{Request: "1", Revision: policy.Revision{UID: "1"}}, func() Locks {
			defer func() { hosts = []string{"first", "second"} }()
			return hostLocks(hosts...)
		})
		require.NoError(t, err)

		var held *HeldError
		assert.ErrorAs(t, neverStored(t, book, "b", "second"), &held)
	})
}

func TestTwoWritesWhoseLocksGrowDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newWorld(1).connect()
		book, grown := NewAliasBook(api, api), time.Now().Add(time.Second)
		var writes sync.WaitGroup
		for i, self := range refs[:2] {
			writes.Go(func() {
				var chain []policy.Ref
				id := types.UID(self.Name)
				release, err := book.Reserve(t.Context(), Write{Request: id, Object: self, Revision: policy.Revision{UID: id}}, func() Locks {
					if chain != nil {
						time.Sleep(time.Until(grown))
					}
					defer func() { chain = []policy.Ref{refs[1-i]} }()
					return AliasLocks(policy.DefaultSettings(), self, chain, nil)
				})
				if assert.NoError(t, err) {
					release()
				}
			})
		}
		writes.Wait()
		assert.Less(t, time.Since(grown), patience)
	})
}

func TestRouteLocksConflictWhereAVerdictCouldChange(t *testing.T) {
	var many []string
	for i := range 1000 {
		many = append(many, fmt.Sprint("x.io/p", i))
	}
	const takeoversWarn = "rules: {ingress-takeover: warn}"
	for _, test := range []struct {
		settings, a, b string
		want           bool
	}{
		{"", "x.io/a", "x.io/a/", true},
		{"", "x.io/a", "x.io/b", false},
		{takeoversWarn, "x.io/a", "x.io/a/b", false},
		{"", strings.Join(many, " "), "x.io/p999", true},
		{"ingressScope: host", "x.io/a", "x.io/b", true},
		{"", "x.io/a", "x.io/a/b", true},
		{"", "*.x.io/", "a.x.io/b", true},
		{"", "*.x.io/", strings.ReplaceAll(strings.Join(many, " "), "x.io", "a.x.io"), true},
		{"", "a.x.io/", "b.x.io/", false},
		{"rules: {duplicate-ingress: warn, ingress-takeover: warn}", "x.io/a", "x.io/a", false},
	} {
		settings, err := policy.ParseSettings([]byte(test.settings))
		require.NoError(t, err)
		locks := func(spelt string) Locks {
			var added []policy.Route
			for route := range strings.FieldsSeq(spelt) {
				host, path, _ := strings.Cut(route, "/")
				added = append(added, policy.Route{Host: host, Path: "/" + path})
			}
			return RouteLocks(settings, added)
		}
		conflict, theirs := false, locks(test.b)
		for shard, ours := range locks(test.a) {
			conflict = conflict || theirs[shard] != nil && ours.conflicts(theirs[shard])
		}
		assert.Equal(t, test.want, conflict, "%.20s and %s under %q", test.a, test.b, test.settings)
	}
}

func sampleLease(t *testing.T) *coordinationv1.Lease {
	text, err := os.ReadFile("testdata/lease-v1.yaml")
	require.NoError(t, err)
	lease := &coordinationv1.Lease{}
	require.NoError(t, yaml.UnmarshalStrict(text, lease))
	return lease
}

// Replicas of two releases share the Leases during an upgrade, so hashes and shards are part of the format.
func TestFormatOneOpensWhole(t *testing.T) {
	lease := sampleLease(t)
	stored, err := readPage(lease)
	require.NoError(t, err)

	sampled, err := policy.ParseSettings([]byte("rules: {ingress-takeover: warn}"))
	require.NoError(t, err)
	locks := RouteLocks(sampled, []policy.Route{{Host: "auth.example.com", Path: "/"}})
	shard := int(hash("auth.example.com") % routeShards)
	assert.Equal(t, newRoutes().shards[shard].name, lease.Name)
	assert.Equal(t, uint64(4711), stored.Floor)
	assert.Equal(t, []entry{{
		Request: "request-1", Ref: policy.Ref{Namespace: "default", Name: "auth-svc"}, UID: "object-1", Base: 4700,
		lock: *locks[shard], Ahead: []string{"other"},
	}}, stored.Entries)

	written, err := stored.asLease()
	require.NoError(t, err)
	assert.JSONEq(t, lease.Annotations[annotationPage], written.Annotations[annotationPage])
}

func TestALeaseRestoredFromABackupStartsEmpty(t *testing.T) {
	lease := sampleLease(t)
	lease.UID = types.UID("another")
	stored, err := readPage(lease)
	require.NoError(t, err)
	assert.Zero(t, stored.Floor)
	assert.Empty(t, stored.Entries)
}

func TestAPageThatCannotBeReadIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2}`: "have format 2, and this release reads 1",
		`{`:              "are unreadable; remove its annotation policy.example.com/reservations",
	} {
		lease := sampleLease(t)
		lease.Annotations[annotationPage] = text
		_, err := readPage(lease)
		assert.ErrorContains(t, err, want)
	}
}
