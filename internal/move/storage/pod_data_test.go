package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"example.com/handover/internal/move/view"
)

const volumes = `[{name: v, emptyDir: {}}, {name: cache, emptyDir: {}}, {name: state, emptyDir: {}}, {name: kept, persistentVolumeClaim: {claimName: kept}},
  {name: claimed, ephemeral: {}}, {name: settings, configMap: {name: settings}}]`

// mounts takes volume:path.
func mounts(all ...string) string {
	for i, m := range all {
		volume, path, _ := strings.Cut(m, ":")
		all[i] = fmt.Sprintf("{name: %s, mountPath: %s}", volume, path)
	}
	return ", volumeMounts: [" + strings.Join(all, ", ") + "]"
}

func deployment(t *testing.T, container, init string) *view.Object {
	object := &view.Object{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, "+
		"spec: {template: {spec: {containers: [{name: main, %s}], initContainers: [%s], volumes: %s}}}}", container, init, volumes), object))
	return object
}

func TestOnlyAStoresOwnFolderIsNotToBeShared(t *testing.T) {
	for container, want := range map[string]int{
		"image: postgres" + mounts("kept:/var/lib/postgresql/data"):                     1,
		"image: postgres, command: [pg_dump]" + mounts("kept:/var/lib/postgresql/data"): 0,
		"image: redis" + mounts("kept:/mnt/keys"):                                       0,
		"image: registry" + mounts("kept:/var/lib/registry"):                            0,
		"image: wiki" + mounts("kept:/data"):                                            0,
	} {
		assert.Len(t, StoreVolumes(deployment(t, container, "")), want, container)
	}
}

func TestDataIsToldFromScratch(t *testing.T) {
	for _, c := range []struct{ container, init, want string }{
		{container: "image: 'postgres:17'" + mounts("v:/var/lib/postgresql/data"), want: "/var/lib/postgresql/data in an emptyDir"},
		{container: "image: 'postgres@sha256:aa'" + mounts("v:/var/lib/postgresql/"), want: "/var/lib/postgresql in an emptyDir"},
		{container: "image: postgres, env: [{name: PGDATA, value: /tmp/pg}]" + mounts("v:/tmp", "kept:/var/lib/postgresql/data"), want: "/tmp in an emptyDir"},
		{container: "image: postgres" + mounts("v:/dev/shm", "settings:/etc/postgresql"), want: "/var/lib/postgresql/data in its container, on no volume"},
		{container: "image: postgres" + mounts("v:/var/lib/postgresql", "kept:/var/lib/postgresql/data")},
		{container: "image: postgres" + mounts("kept:/srv/pg")},
		{container: "image: postgres" + mounts("kept:/backups", "kept:/etc/localtime"), want: "/var/lib/postgresql/data in its container, on no volume"},
		{container: "image: postgres, command: [sleep, infinity]"},
		{container: "image: postgres, args: [psql, -f, /report.sql]" + mounts("v:/tmp")},
		{container: "image: postgres-exporter"},
		{container: "image: 'example.com:5000/orders-store'" + mounts("v:/var/lib/mysql"), want: "/var/lib/mysql in an emptyDir"},
		{container: "image: example.com/orders-store" + mounts("v:/bitnami/postgresql"), want: "/bitnami/postgresql in an emptyDir"},
		{container: "image: mongo" + mounts("v:/data"), want: "/data in an emptyDir"},
		{container: "image: mongo, command: [mongos], ports: [{containerPort: 27017}]"},
		{container: "image: etcd, command: [etcd, --data-dir=/var/run/etcd/member]" + mounts("v:/var/run/etcd"), want: "/var/run/etcd in an emptyDir"},
		{container: "image: minio, args: [server, /export]" + mounts("v:/export"), want: "/export in an emptyDir"},
		{container: "image: prometheus, args: [--storage.tsdb.path=/metrics]" + mounts("v:/metrics"), want: "/metrics in an emptyDir"},
		{container: "image: elasticsearch, env: [{name: node.roles, value: ingest}]" + mounts("v:/usr/share/elasticsearch/data")},
		{container: "image: elasticsearch, env: [{name: node.roles, value: 'data,ingest'}]" + mounts("v:/usr/share/elasticsearch/data"), want: "/usr/share/elasticsearch/data in an emptyDir"},
		{container: "image: tempo, args: [-target=querier]" + mounts("v:/var/tempo")},
		{container: "image: grafana" + mounts("v:/var/lib/grafana"), want: "maybe /var/lib/grafana in an emptyDir"},

		{container: "image: redis" + mounts("v:/data"), want: "/data in an emptyDir"},
		{container: "image: redis" + mounts("cache:/data")},
		{container: "image: redis, args: [--save, '', --appendonly, 'no']" + mounts("v:/data")},
		{container: "image: valkey, args: [--save, '', --appendonly, 'yes']", want: "/data in its container, on no volume"},
		{container: "image: redis"},

		{container: "image: wiki" + mounts("v:/app/data"), want: "/app/data in an emptyDir"},
		{container: "image: wiki" + mounts("v:/var/lib/wiki/data"), want: "/var/lib/wiki/data in an emptyDir"},
		{container: "image: wiki" + mounts("v:/var/www/html/uploads"), want: "/var/www/html/uploads in an emptyDir"},
		{container: "image: wiki, env: [{name: URL, value: 'sqlite:///state/wiki.sqlite3'}]" + mounts("v:/state"), want: "/state in an emptyDir"},
		{container: "image: wiki, env: [{name: DB, value: /config/wiki.db}]" + mounts("v:/config"), want: "/config in an emptyDir"},
		{container: "image: wiki" + mounts("v:/data"), init: "image: fetch" + mounts("v:/out"), want: "maybe /data in an emptyDir"},
		{container: "image: wiki", init: "image: mysql, restartPolicy: Always" + mounts("v:/var/lib/mysql"), want: "/var/lib/mysql in an emptyDir"},
		{container: "image: wiki", init: "image: mysql"},
		{container: "image: wiki" + mounts("state:/var/lib/wiki"), want: "/var/lib/wiki in an emptyDir"},
		{container: "image: wiki, args: [--data-dir, /pages/all]" + mounts("v:/pages"), want: "/pages in an emptyDir"},
		{container: "image: wiki, volumeMounts: [{name: v, mountPath: /data, readOnly: true}]"},
		{container: "image: wiki" + mounts("cache:/data", "v:/tmp/data", "v:/var/lib/nginx", "v:/home/wiki", "v:/opt/wiki/server/data", "v:/app/config", "v:/var/lib")},
		{container: "image: traefik" + mounts("v:/data")},
		{container: "image: wiki" + mounts("claimed:/pages"), want: "/pages in an ephemeral volume"},
		{container: "image: wiki" + mounts("claimed:/var/cache/pages")},
	} {
		if c.init != "" {
			c.init = "{name: first, " + c.init + "}"
		}
		var got []string
		for _, folder := range PodData(deployment(t, c.container, c.init)) {
			got = append(got, map[bool]string{true: "maybe "}[folder.Doubtful]+folder.String())
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), c.container)
	}
}
