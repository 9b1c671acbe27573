// Package rows is a client of the one table in the tests' PostgreSQL.
package rows

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"time"

	"github.com/lib/pq"

	"example.com/handover/test/internal/podnet"
)

// Table keeps a pool of connections.
type Table struct{ *sql.DB }

// Open does not connect yet.
func Open(pod podnet.Dialer, host string) (Table, error) {
	connector, err := pq.NewConnector(fmt.Sprintf("host=%s port=%d user=shop dbname=postgres sslmode=disable", host, podnet.PodPort))
	if err != nil {
		return Table{}, err
	}
	connector.Dialer(dialer{pod})
	return Table{sql.OpenDB(connector)}, nil
}

// Insert returns nil only once the row is committed.
func (t Table) Insert(ctx context.Context, id string) error {
	_, err := t.ExecContext(ctx, "INSERT INTO orders VALUES ($1)", id)
	return err
}

// IDs lists the rows.
func (t Table) IDs(ctx context.Context) (ids []string, err error) {
	err = t.QueryRowContext(ctx, "SELECT array_agg(id) FROM orders").Scan(pq.Array(&ids))
	return ids, err
}

// dialer has the methods that the driver asks for, though it prefers DialContext.
type dialer struct{ podnet.Dialer }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}
