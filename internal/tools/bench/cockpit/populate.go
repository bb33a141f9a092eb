package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

// A batch consists of one failed order, which has three open instances, and waitingCount waiting instances.
const (
	waitingCount = 37
	batchSize    = waitingCount + 3
)

// copyRowsSQL duplicates the engine's rows with new ids, and spreads the copies' timestamps over 30 days.
const copyRowsSQL = `SET session_replication_role = replica;
DO $$ DECLARE name text; BEGIN
	FOREACH name IN ARRAY ARRAY['act_ru_execution', 'act_hi_procinst', 'act_ru_incident', 'act_ru_job', 'act_ru_task',
		'act_ru_ext_task'] LOOP
		EXECUTE format('INSERT INTO %%I SELECT %%s FROM generate_series(1, %[1]d) n, %%1$I', name, (
			SELECT string_agg(CASE
				WHEN data_type LIKE 'timestamp%%' THEN column_name || ' - n * interval ''30 days'' / %[1]d'
				WHEN column_name ~
					'^(id|parent_id|super_exec|configuration|.*(proc_inst|instance|execution|incident|stack)_id)_$'
					THEN 'CAST(CAST(md5(' || column_name || ' || n) AS uuid) AS text)'
				ELSE CAST(column_name AS text) END, ', ' ORDER BY ordinal_position)
			FROM information_schema.columns WHERE table_name = name));
	END LOOP;
END $$`

// populateEngine creates about openCount open instances by copying rows, which is faster than the REST API.
func populateEngine(ctx context.Context, runningEngine *engine.Engine, openCount int) error {
	requests := []engine.StartRequest{{Process: "order", Variables: map[string]string{"outage": "gateway"}}}
	for index := range waitingCount {
		requests = append(requests, engine.StartRequest{Process: []string{"approval", "invoice", "shipment"}[index%3]})
	}
	for _, request := range requests {
		if _, err := runningEngine.StartInstance(ctx, request); err != nil {
			return err
		}
	}
	for incidents := (struct{ Count int }{}); incidents.Count == 0; time.Sleep(100 * time.Millisecond) {
		if err := runningEngine.REST.Do(ctx, http.MethodGet, "/incident/count", nil, &incidents); err != nil {
			return err
		}
	}
	if err := testenv.Exec(ctx, runningEngine.DSN, fmt.Sprintf(copyRowsSQL, max(1, openCount/batchSize))); err != nil {
		return err
	}
	return testenv.Exec(ctx, runningEngine.DSN, "VACUUM ANALYZE")
}
