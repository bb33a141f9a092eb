package postgres

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"bpmtop/datasource/sqldb"
)

// serverState holds the server features and the connection count of one backend.
type serverState struct {
	hasDateBin atomic.Bool
	connCount  atomic.Int32 // connections whose cleanup has not finished
}

func (s *serverState) registerConn(_ context.Context, conn *pgx.Conn) error {
	majorText, _, _ := strings.Cut(conn.PgConn().ParameterStatus("server_version"), ".")
	majorVersion, _ := strconv.Atoi(majorText) // an unparsable version counts as 0
	s.hasDateBin.Store(majorVersion >= 14)
	s.connCount.Add(1)
	go func(done <-chan struct{}) { <-done; s.connCount.Add(-1) }(conn.PgConn().CleanupDone())
	codec := &pgtype.TimestamptzCodec{ScanLocation: time.UTC}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: codec})
	return nil
}

// waitForCleanup waits up to one second for pgx to cancel abandoned statements in the background. Otherwise the server
// would keep running them after this process exits.
func (s *serverState) waitForCleanup() {
	for deadline := time.Now().Add(time.Second); s.connCount.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (s *serverState) buildBucketKey(expr sqldb.SQL, width time.Duration) sqldb.SQL {
	if !s.hasDateBin.Load() {
		return ""
	}
	return sqldb.Format("date_bin(INTERVAL '%s seconds', CAST(%s AS timestamp), TIMESTAMP '1970-01-01')",
		sqldb.Int(width/time.Second), expr)
}
