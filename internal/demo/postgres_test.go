package demo_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/demo"
	"bpmtop/internal/test/testenv"
)

func TestPopulateWritesExactCountAndRejectsNonEmptySchema(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), testenv.NewPostgresDatabase(t))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	options := demo.Options{Instances: 12_345, Days: 2, Seed: 7} // requires several COPY batches

	schema, err := demo.PopulatePostgres(t.Context(), conn, options)
	require.NoError(t, err)
	require.Equal(t, "public", schema)
	_, err = demo.PopulatePostgres(t.Context(), conn, options)
	require.ErrorIs(t, err, demo.ErrNotEmpty)

	var instanceCount, futureCount int
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT count(*),
		count(*) FILTER (WHERE modify_date AT TIME ZONE 'Asia/Kolkata' > now())
		FROM cube_instance`).Scan(&instanceCount, &futureCount))
	require.Equal(t, options.Instances, instanceCount)
	require.Zero(t, futureCount)
}
