package storage

import "regexp"

// store is a program that keeps data.
type store struct {
	// program matches the last part of its image's name, or its command.
	program *regexp.Regexp
	// folders are where its common images keep the data, unless a setting names another.
	folders []string
	// keepsNothing matches a setting, as settingsOf writes them, of an instance that has no data of its own.
	keepsNothing *regexp.Regexp
	// mayBeCache is set if an instance without a volume is usually meant to start empty.
	mayBeCache bool
	// mayBeProvisioned is set if what it holds often comes from its configuration.
	mayBeProvisioned bool
	// sharesFolder is set if several instances may run on one folder.
	sharesFolder bool
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }

var stores = []store{
	{
		program: whole(`postgres(ql)?(-\d+.*|-repmgr)?|postgis|pgvector|pgvecto-rs|timescaledb(-ha)?|spilo-\d+`),
		folders: []string{"/var/lib/postgresql/data", "/var/lib/pgsql/data", "/bitnami/postgresql/data", "/home/postgres/pgdata"},
	},
	{
		program: whole(`(mysql|mariadb)(d|-server|-galera|-\d+.*)?|percona(-server|-xtradb-cluster)?`),
		folders: []string{"/var/lib/mysql", "/bitnami/mysql/data", "/bitnami/mariadb/data"},
	},
	{
		program: whole(`mongo(d|db)?(-sharded|-community-server|-enterprise-server)?|percona-server-mongodb`),
		folders: []string{"/data/db", "/var/lib/mongodb", "/bitnami/mongodb/data"}, keepsNothing: regexp.MustCompile(`\bmongos\b|MODE=arbiter`),
	},
	{
		program: whole(`(redis|valkey|keydb)(-server|-cluster|-stack|-stack-server)?|dragonfly`), mayBeCache: true,
		folders:      []string{"/data", "/var/lib/redis", "/bitnami/redis/data", "/bitnami/valkey/data"},
		keepsNothing: regexp.MustCompile(`(?m)--save (""|''| |$)|allkeys-|--sentinel|--replicaof|MODE=(slave|replica)|^name=.*cache`),
	},
	{
		program:      whole(`elasticsearch|opensearch`),
		folders:      []string{"/usr/share/elasticsearch/data", "/usr/share/opensearch/data", "/bitnami/elasticsearch/data", "/bitnami/opensearch/data"},
		keepsNothing: regexp.MustCompile(`(?im)node[._]roles=(ingest|ml|remote_cluster_client|[, \[\]])*$`),
	},
	{
		program:      whole(`(grafana-)?(loki|tempo|mimir)|cortex`),
		folders:      []string{"/data", "/loki", "/var/loki", "/var/tempo", "/bitnami/grafana-loki", "/bitnami/grafana-tempo/data", "/bitnami/grafana-mimir"},
		keepsNothing: regexp.MustCompile(`-target=(distributor|quer|read|ruler|compactor|backend|table-manager|overrides|metrics-generator|\S*gateway)`),
		mayBeCache:   true,
	},
	{
		program: whole(`prometheus|victoria-metrics|vmstorage`), keepsNothing: regexp.MustCompile(`--agent|--enable-feature=\S*agent`), mayBeCache: true,
		folders: []string{"/prometheus", "/storage", "/var/lib/prometheus", "/bitnami/prometheus/data"},
	},
	{
		program: whole(`grafana(-enterprise|-oss)?`), keepsNothing: regexp.MustCompile(`GF_DATABASE_(URL|HOST)=`), mayBeCache: true, mayBeProvisioned: true,
		folders: []string{"/var/lib/grafana", "/opt/bitnami/grafana/data"},
	},
	{program: whole(`etcd`), folders: []string{"/var/lib/etcd", "/etcd-data", "/bitnami/etcd/data"}, keepsNothing: regexp.MustCompile(`grpc-proxy|gateway start`)},
	{program: whole(`(cp-)?zookeeper`), folders: []string{"/data", "/var/lib/zookeeper/data", "/bitnami/zookeeper/data"}},
	{
		program: whole(`(cp-)?kafka|redpanda`), keepsNothing: regexp.MustCompile(`connect-distributed|kafka_connect|mirror.maker`),
		folders: []string{"/var/lib/kafka/data", "/var/lib/redpanda/data", "/bitnami/kafka/data"},
	},
	{program: whole(`rabbitmq(-server)?`), folders: []string{"/var/lib/rabbitmq/mnesia", "/bitnami/rabbitmq/mnesia", "/opt/bitnami/rabbitmq/.rabbitmq/mnesia"}},
	{program: whole(`cassandra|scylla(db)?`), folders: []string{"/var/lib/cassandra", "/var/lib/scylla", "/bitnami/cassandra/data", "/bitnami/scylladb/data"}},
	{program: whole(`clickhouse(-server)?`), folders: []string{"/var/lib/clickhouse", "/bitnami/clickhouse/data"}},
	{program: whole(`cockroach`), folders: []string{"/cockroach/cockroach-data"}},
	{program: whole(`couchdb`), folders: []string{"/opt/couchdb/data", "/bitnami/couchdb/data"}},
	{program: whole(`influxdb`), folders: []string{"/var/lib/influxdb", "/var/lib/influxdb2", "/bitnami/influxdb/data"}},
	{program: whole(`minio`), folders: []string{"/data", "/export", "/storage", "/bitnami/minio/data"}},
	{program: whole(`neo4j`), folders: []string{"/data", "/var/lib/neo4j/data", "/bitnami/neo4j/data"}},
	{program: whole(`solr`), folders: []string{"/var/solr/data", "/bitnami/solr"}},
	{program: whole(`qdrant`), folders: []string{"/qdrant/storage"}},
	{program: whole(`sqlservr|mssql-server`), folders: []string{"/var/opt/mssql/data"}},
	{program: whole(`jenkins`), folders: []string{"/var/jenkins_home", "/bitnami/jenkins/home"}},
	{program: whole(`registry`), folders: []string{"/var/lib/registry"}, keepsNothing: regexp.MustCompile(`REGISTRY_(PROXY|STORAGE_(S3|GCS|AZURE))`), mayBeCache: true, sharesFolder: true},
	{program: whole(`vault|openbao|consul`), folders: []string{"/vault/data", "/vault/file", "/openbao/data", "/consul/data"}, keepsNothing: regexp.MustCompile(`-retry-join`), mayBeCache: true},
}

var (
	// dataSetting gives the folder, or the SQLite file, in which a program keeps its data.
	dataSetting = regexp.MustCompile(`(?i)(?:pgdata|data[-_]?dir|--dbpath|path\.data|log\.dirs|storage\.tsdb\.path|storageDataPath)[= ]"?(/[^\s",]+)|(/[^\s"]+\.(?:sqlite3?|db))\b`)
	// writesLog matches the setting by which Redis keeps every write.
	writesLog = regexp.MustCompile(`--appendonly "?yes`)

	// A program that is not among the stores is taken to keep data in a dataFolder or a dataMount, which is written
	// as volume:path, unless it is disposable.
	dataFolder = whole(`(/[^/]+)?/(data|db|database)|/var/lib/([^/]+/)?(data|db)|.*/(uploads|sqlite|pgdata)`)
	dataMount  = whole(`(.*-)?(data|storage|store|state):/var/lib/[^/]+|(.*-)?(db|database|sqlite|uploads)(-data)?:.*`)
	disposable = whole(`traefik|podinfo|pushgateway|alertmanager|.*(source|image-reflector)-controller|thanos|memcached|git-sync`)
	// besideStore matches the path of a volume that a store has for something other than its data.
	besideStore = regexp.MustCompile(`backup|dump|archive|initdb`)
	// scratch matches a word in the name or the path of a volume that a program can do without.
	scratch = regexp.MustCompile(`(?i)(^|[^a-z])(te?mp|caches?|scratch|run|shm|logs?|etc|conf|config|certs?|work|workdir|workspace|build|buffers?|spill|plugins)($|[^a-z])`)
)
