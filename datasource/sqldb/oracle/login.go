package oracle

import (
	"context"
	"database/sql/driver"
	"net"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/configurations"

	"bpmtop/datasource/sqldb"
)

// sessionSettings overrides any logon trigger so that ORDER BY is consistent with "<", as pagination requires.
// NLS_COMP has no effect with a binary sort.
const sessionSettings = "ALTER SESSION SET NLS_SORT = BINARY"

type safeConnector struct {
	dsn    string
	config *configurations.ConnectionConfig
}

func (safeConnector) Driver() driver.Driver { return goora.NewDriver() }

func (c safeConnector) Connect(parentCtx context.Context) (driver.Conn, error) {
	// Without a password go-ora would try operating system authentication, which counts as a failed login.
	if c.config.AuthType == configurations.OS && !strings.Contains(c.dsn, "AUTH+TYPE=") {
		return nil, errNoPassword
	}
	// go-ora's timeout covers only the dial, so an unresponsive listener would block indefinitely.
	ctx, cancel := context.WithTimeout(parentCtx, c.config.ConnectTimeout*time.Duration(len(c.config.Servers)))
	defer cancel()
	conn := &safeConn{}
	conn.lifetimeCtx, conn.closeConnection = context.WithCancel(context.Background())
	stopCallback := context.AfterFunc(ctx, conn.closeConnection)
	err := conn.callDriver(func() error { return c.openSession(conn) })
	if stopCallback() && err == nil {
		return conn, nil
	}
	conn.closeConnection() // the driver leaves the socket of a refused login open
	if ctx.Err() != nil && classifyError(err) != sqldb.KindLogin {
		return nil, errLoginTimeout
	}
	return nil, err
}

func (c safeConnector) openSession(conn *safeConn) error {
	// A shared connector would apply the first database's character set to later connections.
	connector := goora.NewConnector(c.dsn).(*goora.OracleConnector)
	connector.Dialer(boundDialer{lifetimeCtx: conn.lifetimeCtx, timeout: c.config.ConnectTimeout})
	driverConn, err := connector.Connect(context.Background())
	if err != nil {
		return err
	}
	conn.driverConn = driverConn.(*goora.Connection)
	_, err = conn.driverConn.ExecContext(context.Background(), sessionSettings, nil)
	return err
}

// boundDialer opens sockets that are closed when lifetimeCtx is canceled.
type boundDialer struct {
	lifetimeCtx context.Context
	timeout     time.Duration
}

func (d boundDialer) DialContext(_ context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: d.timeout, KeepAliveConfig: sqldb.TCPKeepAlive}
	socket, err := dialer.DialContext(d.lifetimeCtx, network, address)
	if err == nil {
		context.AfterFunc(d.lifetimeCtx, func() { _ = socket.Close() })
	}
	return socket, err
}
