package oracle_test

import (
	"context"
	"crypto/tls"
	"database/sql"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/internal/test/dialecttest"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/testenv"
)

func TestConformance(t *testing.T) {
	newDSN := func(t testing.TB) string { return fakeoracle.Start(t, nil).DSN() }
	dialecttest.Run(t, dialecttest.Database{NewDSN: newDSN})
}

func readColumn(t *testing.T, db *sqldb.DB, query sqldb.SQL) ([]string, error) {
	return dialecttest.ReadColumn(t.Context(), db, query)
}

func startServer(t *testing.T) (*fakeoracle.Server, *sqldb.DB) {
	server := fakeoracle.Start(t, nil)
	server.ExecSQLite(t, "CREATE TABLE numbers (n integer)",
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2500) "+
			"INSERT INTO numbers SELECT n FROM r")
	return server, dialecttest.Open(t, sqldb.Options{DSN: server.DSN(), Writable: true})
}

// requireEcho verifies that the next query receives its own response.
func requireEcho(t *testing.T, db *sqldb.DB, text string) {
	t.Helper()
	values, err := readColumn(t, db, "SELECT "+sqldb.Bind(text)+" FROM dual")
	require.NoError(t, err)
	require.Equal(t, []string{text}, values)
}

func waitForSocketCount(t *testing.T, server *fakeoracle.Server, expectedCount int) {
	t.Helper()
	testenv.WaitUntil(t, "the socket count", func() bool { return server.Stats().SocketCount == expectedCount })
}

func TestLogsInOnceAndFetchesEveryRow(t *testing.T) {
	server, db := startServer(t)
	requireEcho(t, db, "Ünïcode 注文 ' :2 /* --")
	values, err := readColumn(t, db, "SELECT n FROM numbers ORDER BY n")
	require.NoError(t, err)
	require.Len(t, values, 2500)
	require.Equal(t, "2500", values[2499])
	require.Equal(t, 1, server.Stats().LoginCount)
	require.Contains(t, server.Stats().Statements[0], "NLS_SORT = BINARY")
}

func TestOpenAcceptsEachDSNForm(t *testing.T) {
	server := fakeoracle.Start(t, nil)
	host, port, _ := strings.Cut(server.Address(), ":")
	descriptor := "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=" + host + ")(PORT=" + port + "))" +
		`(CONNECT_DATA=(SERVICE_NAME=SOA))(SECURITY=(SSL_SERVER_CERT_DN="CN=db1, O=Example")))`
	for dsn, expected := range map[string]string{
		"oracle://monitor@" + server.Address() + "/SOA.example":              "(SERVICE_NAME=SOA.example)",
		"ORACLE://monitor:replaced@" + server.Address() + "?sid=SOA1":        "(SID=SOA1)",
		"oracle://monitor@" + descriptor:                                     descriptor,
		"oracle://monitor@" + descriptor + "?connect_timeout=5":              descriptor,
		"oracle://monitor@:0?connstr=" + url.QueryEscape(descriptor):         descriptor,
		"oracle://monitor@" + server.Address() + "/SOA?lob_fetch=inline":     "(SERVICE_NAME=SOA)",
		"oracle://monitor@" + server.Address() + "/SOA?INSTANCE%20NAME=soa2": "(INSTANCE_NAME=soa2)",
	} {
		db := dialecttest.Open(t, sqldb.Options{DSN: dsn, Password: fakeoracle.Password})
		requireEcho(t, db, "x")
		addresses := server.Stats().Addresses
		assert.Contains(t, addresses[len(addresses)-1], expected, dsn)
		assert.Contains(t, db.Address(), "oracle://monitor@"+server.Address()+"/SOA")
	}
	db := dialecttest.Open(t, sqldb.Options{DSN: "oracle://u:secret@db1/SOA"})
	require.Equal(t, "oracle://u@db1:1521/SOA", db.Address())
}

func TestOpenOmitsPasswordFromDSNError(t *testing.T) {
	const tcpDescriptor = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db1))(CONNECT_DATA=(SID=S)))"
	for dsn, expected := range map[string]string{
		"oracle://u:secret%zz@db1/SOA":                     "percent-encode",
		"oracle://u:1/secret@db1/SOA":                      "percent-encode",
		"oracle://u:a@b?secret=c@db1/SOA":                  "percent-encode",
		"oracle://u:1#secret@db1/SOA":                      "percent-encode",
		"oracle://u:secret@db1:1521:SOA":                   "?sid=SID",
		"oracle:u/secret@db1/SOA":                          "USER@HOST",
		"oracle://u:secret@db1":                            "SID and service",
		"oracle://db1/SOA":                                 "user name is missing",
		"oracle://u:secret@db1/SOA?colour=red":             "COLOUR",
		"oracle://sys:secret@db1/SOA":                      "unprivileged account",
		"oracle://u:secret@db1/SOA?wallet=/nowhere":        "cwallet.sso",
		"oracle://u:secret@" + tcpDescriptor + "?ssl=true": "PROTOCOL=TCPS",
	} {
		_, err := drivers.Open(sqldb.Options{DSN: dsn})
		require.ErrorIs(t, err, sqldb.ErrInvalidDSN, dsn)
		assert.ErrorContains(t, err, expected)
		assert.NotContains(t, strings.ToLower(err.Error()), "secret")
	}
}

func TestTLSVerifiesCertificate(t *testing.T) {
	httpsServer := httptest.NewTLSServer(nil) // provides a self-signed certificate
	httpsServer.Close()
	server := fakeoracle.Start(t, &tls.Config{Certificates: httpsServer.TLS.Certificates})

	db := dialecttest.Open(t, sqldb.Options{DSN: server.DSN() + "?ssl=true"})
	_, err := readColumn(t, db, "SELECT 1 FROM dual")
	require.ErrorContains(t, err, "unknown authority")
	require.Equal(t, sqldb.KindConnection, sqldb.GetErrorKind(err))
	require.Zero(t, server.Stats().LoginCount)

	requireEcho(t, dialecttest.Open(t, sqldb.Options{DSN: server.DSN() + "?ssl=true&ssl_verify=false"}), "x")
}

func TestRejectedLoginIsNotRetried(t *testing.T) {
	for _, errorCode := range []int{0, 28000, 28001} {
		server := fakeoracle.Start(t, nil)
		server.RejectLogins(errorCode)
		db := dialecttest.Open(t, sqldb.Options{DSN: server.DSN(), Password: "wrong-secret"})
		var readerGroup sync.WaitGroup
		for range 12 {
			readerGroup.Go(func() {
				_, err := readColumn(t, db, "SELECT 1 FROM dual")
				assert.Equal(t, sqldb.KindLogin, sqldb.GetErrorKind(err), "%v", err)
				assert.ErrorContains(t, err, strconv.Itoa(max(errorCode, 1017)))
				assert.NotContains(t, err.Error(), "secret")
			})
		}
		readerGroup.Wait()
		require.Equal(t, 1, server.Stats().LoginCount)
		waitForSocketCount(t, server, 0)
	}
}

func TestEmptyPasswordIsNotSent(t *testing.T) {
	server := fakeoracle.Start(t, nil)
	db := dialecttest.Open(t, sqldb.Options{DSN: "oracle://monitor@" + server.Address() + "/SOA"})
	_, err := readColumn(t, db, "SELECT 1 FROM dual")
	require.Equal(t, sqldb.KindLogin, sqldb.GetErrorKind(err))
	require.Empty(t, server.Stats().Addresses)
}

func TestLoginIsRetriedDuringStartup(t *testing.T) {
	server, db := startServer(t)
	server.RejectLogins(1033)
	_, err := readColumn(t, db, "SELECT 1 FROM dual")
	require.Equal(t, sqldb.KindConnection, sqldb.GetErrorKind(err))
	server.RejectLogins(0)
	requireEcho(t, db, "up")
}

// This reproduces the go-ora bug that safeConn prevents, and shows that the fake server can trigger it.
func TestRawDriverReturnsLateResponseToNextQuery(t *testing.T) {
	t.Parallel()
	server := fakeoracle.Start(t, nil)
	rawDB := sql.OpenDB(goora.NewConnector(server.DSN() + "?TIMEOUT=1&SERVER+LOCATION=UTC"))
	defer rawDB.Close()
	var actual string
	server.InjectFault(fakeoracle.LateResponse)
	require.Error(t, rawDB.QueryRowContext(t.Context(), "SELECT 'first' FROM dual").Scan(&actual))
	_ = rawDB.QueryRowContext(t.Context(), "SELECT 'second' FROM dual").Scan(&actual) // only closing the cursor fails
	require.Equal(t, "first", actual)
}

func TestConnectionIsReplacedAfterFault(t *testing.T) {
	for name, testCase := range map[string]struct {
		fault      fakeoracle.Fault
		options    string
		expected   sqldb.ErrorKind
		breakCount int
	}{
		"no handshake":                {fakeoracle.NoHandshake, "?connect_timeout=1", sqldb.KindConnection, 0},
		"a panic while connecting":    {fakeoracle.TruncatedAccept, "", sqldb.KindConnection, 0},
		"a slow query":                {fakeoracle.Stall, "", sqldb.KindTimeout, 1},
		"a break that is ignored":     {fakeoracle.LateResponse, "", sqldb.KindTimeout, 0},
		"the driver's own timeout":    {fakeoracle.LateResponse, "?timeout=1", sqldb.KindConnection, 0},
		"a stall between rows":        {fakeoracle.StallInFetch, "", sqldb.KindTimeout, 0},
		"a disconnect":                {fakeoracle.Disconnect, "", sqldb.KindConnection, 0},
		"a disconnect between rows":   {fakeoracle.DisconnectInFetch, "", sqldb.KindConnection, 0},
		"a panic while decoding rows": {fakeoracle.MalformedResponse, "", sqldb.KindConnection, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, _ := startServer(t)
			options := sqldb.Options{DSN: server.DSN() + testCase.options}
			if testCase.expected == sqldb.KindTimeout {
				options.Timeout = 1500 * time.Millisecond
			}
			db := dialecttest.Open(t, options)
			server.InjectFault(testCase.fault)
			const query = "SELECT n FROM numbers"
			_, err := readColumn(t, db, query)
			require.Equal(t, testCase.expected, sqldb.GetErrorKind(err), "%v", err)
			require.NotContains(t, err.Error(), "\n")

			requireEcho(t, db, "second")
			requireEcho(t, db, "third")
			waitForSocketCount(t, server, 1)
			stats := server.Stats()
			require.Len(t, stats.Addresses, 2, "the connection is replaced")
			require.Equal(t, testCase.breakCount, stats.BreakCount)
			require.LessOrEqual(t, strings.Count(strings.Join(stats.Statements, "\n"), query), 1, "no retry")
		})
	}
}

func TestCancelSendsBreakPacket(t *testing.T) {
	server, db := startServer(t)
	server.InjectFault(fakeoracle.Stall)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		testenv.WaitUntil(t, "the stalled statement", func() bool { return len(server.Stats().Statements) == 3 })
	}()
	_, err := dialecttest.ReadColumn(ctx, db, "SELECT 1 FROM dual")
	require.ErrorIs(t, err, context.Canceled)
	testenv.WaitUntil(t, "the break", func() bool { return server.Stats().BreakCount == 1 })
	requireEcho(t, db, "next")
}

func TestReconnectsAfterARestart(t *testing.T) {
	server, db := startServer(t)
	for n := range 2 {
		requireEcho(t, db, "x")
		require.NoError(t, dialecttest.Exec(t.Context(), db, "DELETE FROM numbers WHERE n = "+sqldb.BindInt(int64(n))))
		server.Restart()
	}
	require.Equal(t, 4, server.Stats().LoginCount)
}

func TestConnectionIsReusedAfterStatementError(t *testing.T) {
	server, db := startServer(t)
	_, err := readColumn(t, db, "SELECT 1 FROM not_granted")
	require.Equal(t, sqldb.KindPrivilege, sqldb.GetErrorKind(err))
	require.NotContains(t, err.Error(), "position")
	_, err = readColumn(t, db, "DELETE FROM numbers")
	require.ErrorContains(t, err, "READ ONLY")
	requireEcho(t, db, "x")
	require.Equal(t, 1, server.Stats().LoginCount)
}

func TestWriteIsAtomicAndNotRetried(t *testing.T) {
	server, db := startServer(t)
	server.InjectFault(fakeoracle.Disconnect)
	err := dialecttest.Exec(t.Context(), db, "DELETE FROM numbers")
	require.Equal(t, sqldb.KindConnection, sqldb.GetErrorKind(err))
	require.Equal(t, 1, strings.Count(strings.Join(server.Stats().Statements, "\n"), "DELETE"))
	countColumn, err := readColumn(t, db, "SELECT COUNT(*) FROM numbers")
	require.NoError(t, err)
	require.Equal(t, []string{"2500"}, countColumn)

	err = db.Write(t.Context(), func(context.Context, *sqldb.Tx) error { server.Restart(); return nil })
	require.ErrorIs(t, err, sqldb.ErrCommitUnknown)
}

func TestCloseDoesNotWaitForLogoff(t *testing.T) {
	server, db := startServer(t)
	requireEcho(t, db, "x")
	server.InjectFault(fakeoracle.NoLogoff)
	require.NoError(t, db.Close())
	waitForSocketCount(t, server, 0)
}
