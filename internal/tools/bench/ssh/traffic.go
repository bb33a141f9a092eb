package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"bpmtop/internal/test/benchutil"
)

// tickSQL starts instance $1 with the process of a random recent instance, and completes the one started $2 ticks ago.
const tickSQL = `
WITH clock AS (SELECT now() AT TIME ZONE '` + benchutil.Zone + `' AS wall),
	ended AS (UPDATE cube_instance SET state = 5, modify_date = wall FROM clock
		WHERE cikey = $1::bigint - $2::bigint AND title LIKE 'Live %')
INSERT INTO cube_instance (cikey, root_id, state, title, creation_date, modify_date,
	domain_ref, process_id, revision_tag)
SELECT $1::bigint, $1::bigint::text, 1, 'Live ' || $1::bigint, wall, wall, domain_ref, process_id, revision_tag
FROM clock, cube_instance WHERE cikey = (SELECT $1::bigint - 1 - floor(random() * 5000)::bigint)`

// generateTraffic starts and completes rate instances per second until ctx is done.
func generateTraffic(ctx context.Context, dsn string, rate int) error {
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var id int
	if err := conn.QueryRow(ctx, "SELECT max(cikey) FROM cube_instance").Scan(&id); err != nil {
		return err
	}
	for tick := time.Tick(time.Second / time.Duration(rate)); ctx.Err() == nil; <-tick {
		const lifetimeSeconds = 5 // seconds
		id++
		if _, err := conn.Exec(context.WithoutCancel(ctx), tickSQL, id, lifetimeSeconds*rate); err != nil {
			return err
		}
	}
	return nil
}

// backdateSQL subtracts 12 hours from every timestamp in the database.
const backdateSQL = `
DO $$ DECLARE c record; BEGIN
	FOR c IN SELECT table_name, column_name
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
	WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND data_type LIKE 'timestamp%' LOOP
	EXECUTE format('UPDATE %I SET %2$I = %2$I - make_interval(hours => 12)', c.table_name, c.column_name);
END LOOP; END $$`

// backdateDatabase makes the screens static: no item is about to become stuck, and ages are displayed in hours.
func backdateDatabase(ctx context.Context, dsn string) error {
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, backdateSQL); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "VACUUM FULL ANALYZE")
	return err
}
