package login

import (
	"os"
	"regexp"
	"testing"

	"bpmtop/internal/test/testenv"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// queryValue returns the single value of query, read as the superuser and not through PgBouncer.
func (db database) queryValue(query string) string {
	conn, err := pgx.Connect(db.env.Context(), db.superuserDSN)
	require.NoError(db.env, err)
	defer conn.Close(db.env.Context())
	var columnValue string
	require.NoError(db.env, conn.QueryRow(db.env.Context(), "SELECT ("+query+")::text").Scan(&columnValue))
	return columnValue
}

// startPooledDatabase starts a PgBouncer whose consecutive transactions use different server connections.
func (e *testEnv) startPooledDatabase(targetSettings ...string) database {
	db := e.startDatabase()
	bouncer := db.startPgBouncer("server_round_robin = 1", "min_pool_size = 4")
	e.setDatabaseTarget(bouncer.DSN(userName), targetSettings...)
	return db
}

func TestReadsThroughPgBouncerEqualDirectReads(t *testing.T) {
	env := newTestEnv(t)
	db := env.startPooledDatabase()
	commands := [][]string{
		{"states", "--since", "60d", "--output", "csv"},
		{"instances", "--since", "60d", "--output", "csv"},
		{"tasks", "--output", "csv"},
	}
	var pooledOutputs []string
	for _, args := range commands {
		pooledOutputs = append(pooledOutputs, env.runCommand(args...))
	}
	env.setDatabaseTarget(db.superuserDSN)
	for commandIndex, args := range commands {
		expected := env.runCommand(args...)
		require.Regexp(t, `\n.+\n`, expected, "%v must list rows", args)
		require.Equal(t, expected, pooledOutputs[commandIndex], args)
	}
}

func TestPurgeAndRestoreThroughPgBouncer(t *testing.T) {
	const checksumQuery = `SELECT md5(string_agg(line, '' ORDER BY line)) FROM (
		SELECT t::text AS line FROM wftask t UNION ALL SELECT a::text FROM wfattachment a) lines`
	env := newTestEnv(t)
	db := env.startPooledDatabase()
	expectedChecksum := db.queryValue(checksumQuery)

	env.runCommand("purge", "tasks", "--all", "--yes")
	require.Equal(t, "0", db.queryValue("SELECT count(*) FROM wftask"))

	runID := regexp.MustCompile(`\d{8}-\d{6}-\w+`).FindString(env.runCommand("journal"))
	env.runCommand("restore", runID, "--yes")
	require.Equal(t, expectedChecksum, db.queryValue(checksumQuery))
}

// The two operators have separate state directories, so only the database's advisory lock can exclude the second.
func TestRecoveryThroughPgBouncerHoldsAdvisoryLock(t *testing.T) {
	const lockCountQuery = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
	// The command records its items, and then blocks until the file "release" exists.
	const recoverCommand = `recover_command = ['sh', '-c',
		'cat >> sent.jsonl; until [ -e release ]; do sleep 0.05; done']`
	firstEnv := newTestEnv(t)
	db := firstEnv.startPooledDatabase(recoverCommand)
	db.execSQL(`INSERT INTO invoke_message (message_guid, conv_id, receive_date, state, domain_ref, process_id)
		VALUES ('stuck-1', 'conversation-1', '2020-01-01', 0, 0, 'Order')`)
	secondEnv := &testEnv{T: t, homeDir: t.TempDir(), password: validPassword}
	require.NoError(t, os.Link(firstEnv.resolvePath("config.toml"), secondEnv.resolvePath("config.toml")))
	require.NoError(t, os.WriteFile(secondEnv.resolvePath("release"), nil, 0o600))
	args := []string{"recover", "stuck-1", "--yes", "--watch", "0"}

	recoveryProcess := firstEnv.startCommand(args...)
	testenv.WaitUntil(t, "sent.jsonl", func() bool {
		_, err := os.Stat(firstEnv.resolvePath("sent.jsonl"))
		return err == nil
	})
	require.NotEqual(t, "0", db.queryValue(lockCountQuery))
	require.Regexp(t, "(?i)another|already", secondEnv.runFailingCommand(args...))
	require.NoFileExists(t, secondEnv.resolvePath("sent.jsonl"))

	db.execSQL("UPDATE invoke_message SET state = 2 WHERE message_guid = 'stuck-1'") // the engine handles the message
	require.NoError(t, os.WriteFile(firstEnv.resolvePath("release"), nil, 0o600))
	require.NoError(t, recoveryProcess.Wait())
	recoveryProcess.waitForOutput("stuck-1 +recover +done")
	require.Equal(t, "0", db.queryValue(lockCountQuery), "the lock must not outlive the run in a pooled connection")
}
