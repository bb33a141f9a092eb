package login

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// database is a dedicated PostgreSQL server with demo data, on which userName has read and write privileges.
type database struct {
	*testenv.PostgresServer
	env          *testEnv
	superuserDSN string
}

func (e *testEnv) startDatabase() database {
	server := testenv.StartDedicatedPostgres(e, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	db := database{PostgresServer: server, env: e, superuserDSN: server.DSN("postgres")}
	e.runCommand("demo", "--dsn", db.superuserDSN, "--instances", "50")
	require.NoError(e, server.CreateRole(e.Context(), userName, validPassword))
	db.execSQL("GRANT pg_write_all_data TO " + userName)
	return db
}

func (db database) execSQL(statement string) {
	require.NoError(db.env, db.Exec(db.env.Context(), statement))
}

// startPgBouncer starts a PgBouncer that accepts userName with validPassword.
func (db database) startPgBouncer(settings ...string) *testenv.PgBouncer {
	return testenv.StartPgBouncer(db.env, db.superuserDSN, testenv.PgBouncerOptions{
		Passwords: map[string]string{userName: validPassword}, Settings: settings,
	})
}

// countRejectedLogins counts the password authentication failures in the PostgreSQL log.
func (db database) countRejectedLogins() int {
	logContent, err := os.ReadFile(db.LogFile())
	require.NoError(db.env, err)
	return strings.Count(string(logContent), "password authentication failed")
}

// changePassword invalidates validPassword in PostgreSQL, and closes the connections of userName.
func (db database) changePassword() {
	db.execSQL(fmt.Sprintf("ALTER ROLE %s PASSWORD 'changed'", userName))
	db.execSQL(fmt.Sprintf("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '%s'", userName))
}

// requireOneAttemptPerCommand asserts that each kind of command makes exactly one attempt with a rejected login.
// countAttempts returns the total number of login attempts that the server has received.
func (e *testEnv) requireOneAttemptPerCommand(countAttempts func() int) {
	commands := [][]string{{"states"}, {"doctor"}, {"check"}, {"watch"}, {"purge", "tasks", "--orphaned", "--yes"}}
	for commandIndex, args := range commands {
		require.Contains(e, e.runFailingCommand(args...), "authentication failed (", args)
		require.Equal(e, commandIndex+1, countAttempts(), args)
	}
	console := testenv.StartTerminal(e, e.newCommand(), 250, 40)
	require.NotContains(e, console.WaitFor("authentication failed (", "quits."), "tries again by itself")
	require.Equal(e, len(commands)+1, countAttempts(), "console")
}

func TestPostgresRejectionIsNotRetried(t *testing.T) {
	env := newTestEnv(t)
	db := env.startDatabase()
	env.password = "wrong-password"
	env.setDatabaseTarget(testenv.WithUser(db.superuserDSN, userName, ""))
	env.requireOneAttemptPerCommand(db.countRejectedLogins)
}

// The DSN has the default sslmode, with which pgx would repeat each login without TLS.
func TestPgBouncerRejectionIsNotRetried(t *testing.T) {
	for _, authType := range []string{"scram-sha-256", "md5"} {
		t.Run(authType, func(t *testing.T) {
			env := newTestEnv(t)
			bouncer := testenv.StartPgBouncer(t, testenv.NewPostgresDatabase(t), testenv.PgBouncerOptions{
				Passwords: map[string]string{userName: validPassword}, Settings: []string{"auth_type = " + authType},
			})
			env.password = "wrong-password"
			env.setDatabaseTarget(bouncer.DSN(userName))
			env.requireOneAttemptPerCommand(func() int { return strings.Count(bouncer.ReadLog(t), "login attempt") })
		})
	}
}

// PgBouncer accepts the password, and reports that PostgreSQL does not.
func TestRejectionBehindPgBouncerIsNotRetried(t *testing.T) {
	env := newTestEnv(t)
	db := env.startDatabase()
	db.changePassword()
	bouncer := db.startPgBouncer()
	env.setDatabaseTarget(bouncer.DSN(userName))
	require.Contains(t, env.runFailingCommand("watch"), "authentication failed (")
	require.Equal(t, 1, strings.Count(bouncer.ReadLog(t), "login attempt"))
	require.Equal(t, 1, db.countRejectedLogins())
}

func TestPasswordChangedDuringWatchIsSentOnce(t *testing.T) {
	env := newTestEnv(t)
	db := env.startDatabase()
	env.setDatabaseTarget(testenv.WithUser(db.superuserDSN, userName, ""), "rules = [{stale = '2s'}]")
	watchProcess := env.startCommand("watch", "--interval", "1s")
	watchProcess.waitForOutput("msg=watching")
	db.changePassword()
	watchProcess.waitForOutput(`"state":"firing".*authentication failed \(`)
	watchProcess.stop()
	require.Equal(t, 1, db.countRejectedLogins())
}

// The console's target menu connects to each target other than the current one.
func TestPasswordChangedDuringConsoleSessionIsSentOnce(t *testing.T) {
	env := newTestEnv(t)
	db := env.startDatabase()
	env.setDatabaseTarget(testenv.WithUser(db.superuserDSN, userName, ""),
		fmt.Sprintf("[targets.other]\ndsn = %q\nengine_zone = 'Asia/Kolkata'", db.superuserDSN))
	console := testenv.StartTerminal(t, env.newCommand("--target", "shop"), 250, 40)
	console.WaitFor("Oracle BPEL")
	db.changePassword()
	console.WaitFor("authentication failed (")

	console.Type(":target other")
	console.Press("enter")
	console.WaitForAbsence("authentication failed (")
	console.Type(":target")
	console.Press("enter")
	console.WaitForMatch(`login refused|authentication failed \(`)
	require.Equal(t, 1, db.countRejectedLogins())
}

func TestFullPgBouncerIsRetried(t *testing.T) {
	env := newTestEnv(t)
	bouncer := env.startDatabase().startPgBouncer("max_client_conn = 1")
	otherClient, err := pgx.Connect(t.Context(), bouncer.DSN(userName+":"+validPassword))
	require.NoError(t, err)
	env.setDatabaseTarget(bouncer.DSN(userName))
	watchProcess := env.startCommand("watch")
	watchProcess.waitForOutput("cannot reach.*max_client_conn")
	require.NoError(t, otherClient.Close(t.Context()))
	watchProcess.waitForOutput("msg=watching")
}

func TestServerOutageBehindPgBouncerIsRetried(t *testing.T) {
	env := newTestEnv(t)
	db := env.startDatabase()
	bouncer := db.startPgBouncer("client_login_timeout = 2", "server_login_retry = 1")
	db.Stop()
	env.setDatabaseTarget(bouncer.DSN(userName))
	watchProcess := env.startCommand("watch")
	watchProcess.waitForOutput("cannot reach.*08P01")
	require.NoError(t, db.Start(t.Context()))
	watchProcess.waitForOutput("msg=watching")
}
