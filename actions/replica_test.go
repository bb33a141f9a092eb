//go:build unix

package actions_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/test/testenv"
)

func TestEveryWriteIsRejectedOnStandby(t *testing.T) {
	t.Parallel()
	env, primary := newDedicatedServerEnv(t)
	env.insertMessages("Order", time.Hour, generateIDs(3)...)
	env.insertOrphans(3)
	standby := primary.StartStandby(t)
	env.NoError(standby.Exec(t.Context(), "SELECT pg_wal_replay_pause()"))
	env.execSQL("DELETE FROM invoke_message")

	sentPath := filepath.Join(t.TempDir(), "sent")
	settings := fmt.Sprintf("%srecover_command = ['sh', '-c', 'cat >> %s']", writableSettings, sentPath)
	cli := env.configureCLI(standby.DSN("postgres"), settings)
	env.Len(cli.runCommand(0, "recovery").rows, 3, "reads succeed, and return the stale messages")
	for _, args := range []string{
		"recover --process Order --yes", "recover --process Order --export " + sentPath, "purge tasks --orphaned --yes",
	} {
		env.Contains(cli.runCommand(2, strings.Fields(args)...).stderr, "is a standby")
	}
	env.NoFileExists(sentPath)

	// Behind a load balancer, a later transaction can reach a standby although the health check did not.
	db, err := drivers.Open(sqldb.Options{DSN: standby.DSN("postgres")})
	env.NoError(err)
	defer db.Close()
	err = db.WithCompleteView().Read(t.Context(), "SELECT 1", func(sqldb.Row) error { return nil })
	env.Equal(sqldb.KindStandby, sqldb.GetErrorKind(err), err)
	_, _, err = db.TryLock(t.Context(), "recover")
	env.Equal(sqldb.KindStandby, sqldb.GetErrorKind(err), err)
}

func TestWriteIsRejectedOnLogicalReplica(t *testing.T) {
	t.Parallel()
	env, server := newDedicatedServerEnv(t)
	publisherDSN, err := server.CreateDatabase(t.Context(), "publisher")
	env.NoError(err)
	env.NoError(testenv.Exec(t.Context(), publisherDSN,
		"CREATE TABLE cube_instance (cikey bigint); CREATE PUBLICATION engine FOR ALL TABLES"))
	env.NoError(server.Exec(t.Context(), "CREATE SUBSCRIPTION engine CONNECTION '"+publisherDSN+"' "+
		"PUBLICATION engine WITH (create_slot = false, enabled = false)"))
	cli := env.configureCLI(env.dsn, writableSettings)
	env.Contains(cli.runCommand(2, orphanPurgeArgs...).stderr, "is a logical replica")
}
