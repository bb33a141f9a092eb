package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"bpmtop/internal/test/testenv/proc"
)

var errNoPostgres = errors.New("the PostgreSQL server is not installed")

// Superuser is the name of the only role that can log in without a password.
const Superuser = "postgres"

const hbaConfig = "host all,replication " + Superuser + " 127.0.0.1/32 trust\n" +
	"host all all 127.0.0.1/32 scram-sha-256\n"

// PostgresOptions configures a server. The zero value is a temporary server with PostgreSQL's defaults.
type PostgresOptions struct {
	// Dir is a persistent directory whose data is reused by later starts. As root, it must be accessible to "nobody".
	Dir string
	// Settings are server parameters, such as shared_preload_libraries.
	Settings map[string]string
}

// PostgresServer is a server on loopback, in UTC, that stops when this process exits.
type PostgresServer struct {
	PostgresOptions
	binDir  string
	port    int
	user    *proc.User
	process *proc.Server
}

// StartPostgres starts a server from the installed binaries and waits until it accepts queries.
func StartPostgres(ctx context.Context, options PostgresOptions) (*PostgresServer, error) {
	postgresServer := &PostgresServer{PostgresOptions: options}
	var err error
	if postgresServer.binDir, err = findPostgresBinDir(); err != nil {
		return nil, err
	}
	if postgresServer.user, err = proc.LookupUnprivilegedUser(); err != nil {
		return nil, err
	}
	if err := postgresServer.prepareDir(); err != nil {
		return nil, err
	}
	if err := postgresServer.initCluster(ctx); err != nil {
		return nil, err
	}
	if postgresServer.port, err = proc.FindFreePort(); err != nil {
		return nil, err
	}
	return postgresServer, postgresServer.Start(ctx)
}

func findPostgresBinDir() (string, error) {
	var dirs []string
	if initdbPath, err := exec.LookPath("initdb"); err == nil {
		dirs = append(dirs, filepath.Dir(initdbPath))
	}
	if output, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		dirs = append(dirs, strings.TrimSpace(string(output)))
	}
	debianDirs, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(debianDirs)
	for _, dir := range append(dirs, debianDirs...) {
		if serverPath, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres")); err == nil {
			return filepath.Dir(serverPath), nil
		}
	}
	return "", errNoPostgres
}

func (s *PostgresServer) prepareDir() (err error) {
	if s.Dir == "" {
		s.Dir, err = proc.TempDir("postgres")
	} else if s.Dir, err = filepath.Abs(s.Dir); err == nil {
		err = os.MkdirAll(s.Dir, 0o755)
	}
	if err != nil || s.user == nil {
		return err
	}
	return os.Chown(s.Dir, s.user.UID, s.user.GID)
}

func (s *PostgresServer) dataDir() string { return filepath.Join(s.Dir, "data") }

// LogFile returns the path of the server's log file.
func (s *PostgresServer) LogFile() string { return filepath.Join(s.Dir, "postgres.log") }

func (s *PostgresServer) initCluster(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(s.dataDir(), "PG_VERSION")); err == nil {
		return nil
	}
	initdb := exec.CommandContext(ctx, filepath.Join(s.binDir, "initdb"), "--pgdata", s.dataDir(),
		"--username", Superuser, "--auth", "reject", "--encoding", "UTF8", "--no-locale", "--no-sync")
	initdb.Dir = s.Dir
	proc.Detach(initdb, s.user)
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb in %s: %w\n%s", s.Dir, err, output)
	}
	return os.WriteFile(filepath.Join(s.dataDir(), "pg_hba.conf"), []byte(hbaConfig), 0o600)
}

// Start starts the server process on s.port and waits up to 5 minutes until it accepts queries.
func (s *PostgresServer) Start(ctx context.Context) (err error) {
	args := []string{filepath.Join(s.binDir, "postgres"), "-D", s.dataDir(), "-h", "127.0.0.1",
		"-p", strconv.Itoa(s.port), "-c", "unix_socket_directories=", "-c", "timezone=UTC"}
	for name, settingValue := range s.Settings {
		args = append(args, "-c", name+"="+settingValue)
	}
	s.process, err = proc.Start(proc.Spec{Args: args, Dir: s.Dir, Log: s.LogFile(), User: s.user, OrphanSignal: "QUIT"})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	err = s.process.WaitUntilReady(ctx, func(ctx context.Context) error { return s.Exec(ctx, "SELECT 1") })
	if err != nil {
		s.Crash()
	}
	return err
}

// Stop performs a fast shutdown (SIGINT), which closes every connection, and waits for the server to exit.
func (s *PostgresServer) Stop() { s.process.Stop("INT") }

// Crash stops the server without a checkpoint, so that the next start runs recovery.
func (s *PostgresServer) Crash() { s.process.Stop("QUIT") }

// Restart calls Stop and then Start with ctx.
func (s *PostgresServer) Restart(ctx context.Context) error {
	s.Stop()
	return s.Start(ctx)
}

// DSN returns the URL that connects to database as Superuser.
func (s *PostgresServer) DSN(database string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/%s?sslmode=disable", Superuser, s.port, url.PathEscape(database))
}

// Exec executes sql as Superuser in the database "postgres".
func (s *PostgresServer) Exec(ctx context.Context, sql string) error {
	return Exec(ctx, s.DSN("postgres"), sql)
}

// CreateDatabase creates the database name if it does not exist, and returns its DSN.
func (s *PostgresServer) CreateDatabase(ctx context.Context, name string) (dsn string, err error) {
	const duplicateDatabaseCode = "42P04"
	err = s.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == duplicateDatabaseCode {
		err = nil
	}
	return s.DSN(name), err
}

// CreateRole creates the login role name with password, and grants it read-only access to every table.
func (s *PostgresServer) CreateRole(ctx context.Context, name, password string) error {
	return s.Exec(ctx, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s' IN ROLE pg_read_all_data",
		pgx.Identifier{name}.Sanitize(), strings.ReplaceAll(password, "'", "''")))
}

// WithUser replaces Superuser in dsn with the role name and password. An empty password is omitted.
func WithUser(dsn, name, password string) string {
	user := url.User(name)
	if password != "" {
		user = url.UserPassword(name, password)
	}
	return strings.Replace(dsn, "//"+Superuser+"@", "//"+user.String()+"@", 1)
}

// Exec executes the statements in sql on a new connection to dsn.
func Exec(ctx context.Context, dsn, sql string) error {
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// CopyDatabase dumps the database at fromDSN, which may be in use, and restores it into the empty database at toDSN.
func (s *PostgresServer) CopyDatabase(ctx context.Context, fromDSN, toDSN string) error {
	script := `"$1/pg_dump" --format custom "$2" | "$1/pg_restore" --exit-on-error --dbname "$3"`
	output, err := exec.CommandContext(ctx, "sh", "-c", script, "copy", s.binDir, fromDSN, toDSN).CombinedOutput()
	if err != nil {
		return fmt.Errorf("pg_dump | pg_restore failed: %w\n%s", err, output)
	}
	return nil
}
