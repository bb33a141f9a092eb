package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv/proc"
)

// StartStandby starts a hot standby that streams from s, and stops it when the test ends.
func (s *PostgresServer) StartStandby(t testing.TB) *PostgresServer {
	t.Helper()
	standby := &PostgresServer{Settings: s.Settings, binDir: s.binDir, user: s.user}
	require.NoError(t, standby.prepareDir())
	backupCommand := exec.CommandContext(t.Context(), filepath.Join(s.binDir, "pg_basebackup"), "--dbname",
		s.DSN("postgres"), "--pgdata", standby.dataDir(), "--write-recovery-conf", "--checkpoint", "fast", "--no-sync")
	backupCommand.Dir = standby.Dir
	backupCommand.Env = []string{"HOME=" + standby.Dir}
	proc.Detach(backupCommand, s.user)
	output, err := backupCommand.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return StartDedicatedPostgres(t, standby.PostgresOptions)
}
