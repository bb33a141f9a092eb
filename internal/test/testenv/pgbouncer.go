package testenv

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv/proc"
)

// PgBouncerOptions configures StartPgBouncer.
type PgBouncerOptions struct {
	// Passwords maps each user to the password that PgBouncer requires from clients and sends to PostgreSQL.
	Passwords map[string]string
	// Settings are additional lines of the [pgbouncer] section, such as "max_client_conn = 1".
	Settings []string
}

// PgBouncer is a PgBouncer process on loopback in transaction pooling mode. It accepts TLS and plaintext clients.
type PgBouncer struct {
	address  string
	database string
	logPath  string
}

// StartPgBouncer starts a PgBouncer with options that proxies the database at dsn, and stops it when t ends.
// It skips the test if PgBouncer is not installed.
func StartPgBouncer(t testing.TB, dsn string, options PgBouncerOptions) *PgBouncer {
	t.Helper()
	SkipIfShort(t)
	requireUnix(t)
	binaryPath, err := exec.LookPath("/usr/sbin/pgbouncer") // Debian's path is not in an ordinary user's PATH
	if err != nil {
		binaryPath = RequireProgram(t, "pgbouncer")
	}
	user, err := proc.LookupUnprivilegedUser()
	require.NoError(t, err)
	dir, err := proc.TempDir("pgbouncer")
	require.NoError(t, err)
	port, err := proc.FindFreePort()
	require.NoError(t, err)
	serverURL, err := url.Parse(dsn)
	require.NoError(t, err)

	require.NoError(t, os.Chmod(dir, 0o755))
	for name, content := range buildPgBouncerFiles(t, serverURL, port, options) {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		if user != nil {
			require.NoError(t, os.Chown(path, user.UID, user.GID))
		}
	}
	bouncer := &PgBouncer{
		address:  net.JoinHostPort("127.0.0.1", strconv.Itoa(port)),
		database: strings.TrimPrefix(serverURL.Path, "/"),
		logPath:  filepath.Join(dir, "pgbouncer.log"),
	}
	server, err := proc.Start(proc.Spec{
		Args: []string{binaryPath, "pgbouncer.ini"}, Dir: dir, Log: bouncer.logPath, User: user, OrphanSignal: "KILL",
	})
	require.NoError(t, err)
	t.Cleanup(func() { server.Stop("KILL") })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, server.WaitUntilListening(ctx, bouncer.address))
	return bouncer
}

// buildPgBouncerFiles returns the content of each configuration file by its name.
func buildPgBouncerFiles(t testing.TB, serverURL *url.URL, port int, options PgBouncerOptions) map[string]string {
	tlsServer := httptest.NewTLSServer(nil) // only for its certificate and key
	tlsServer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(tlsServer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	var users strings.Builder
	for name, password := range options.Passwords {
		fmt.Fprintf(&users, "%q %q\n", name, password)
	}
	return map[string]string{
		"users.txt": users.String(),
		"cert.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw})),
		"key.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"pgbouncer.ini": fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
pool_mode = transaction
auth_type = scram-sha-256
auth_file = users.txt
client_tls_sslmode = allow
client_tls_cert_file = cert.pem
client_tls_key_file = key.pem
%s
`, serverURL.Hostname(), serverURL.Port(), port, strings.Join(options.Settings, "\n")),
	}
}

// DSN returns the URL of the database through PgBouncer for user, with no password and the default sslmode.
func (b *PgBouncer) DSN(user string) string {
	return fmt.Sprintf("postgres://%s@%s/%s", user, b.address, b.database)
}

// ReadLog returns PgBouncer's log, which has a line with "login attempt" for each client that starts a login.
func (b *PgBouncer) ReadLog(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile(b.logPath)
	require.NoError(t, err)
	return string(content)
}
