package oracle

import (
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/sijms/go-ora/v2/network"

	"bpmtop/datasource/sqldb"
)

var (
	errConnClosed   = errors.New("the connection was closed")
	errLoginTimeout = errors.New("the login timed out")
	errDriverPanic  = errors.New("the Oracle driver could not decode the server response")
	errNoPassword   = errors.New("the password is missing")
)

// recoverPanic calls callFunc and converts a panic to an error: go-ora panics on unexpected responses and wallets.
func recoverPanic(callFunc func() error) (err error) {
	defer func() {
		panicValue := recover()
		if panicValue != nil {
			err = fmt.Errorf("%w: %v", errDriverPanic, panicValue)
		}
	}()
	return callFunc()
}

// serverError is an ORA- error reported by the server.
type serverError struct {
	errorCode int
	message   string
}

func (e *serverError) Error() string { return e.message }

// convertError converts a go-ora error. It replaces driver.ErrBadConn, on which database/sql would retry.
func convertError(err error) error {
	if serverErr, ok := errors.AsType[*network.OracleError](err); ok {
		message, _, _ := strings.Cut(serverErr.Error(), " error occur at position")
		return &serverError{errorCode: serverErr.ErrCode, message: strings.TrimSpace(message)}
	}
	if errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) {
		return errConnClosed
	}
	return err
}

// codesByKind maps each ErrorKind to its ORA- error codes.
var codesByKind = map[sqldb.ErrorKind][]int{
	// A wrong or null password, no CREATE SESSION, a locked or expired account, no common protocol.
	sqldb.KindLogin:   {1004, 1005, 1017, 1045, 28000, 28001, 28009, 28040},
	sqldb.KindTimeout: {1013},
	sqldb.KindLocked:  {54, 60, 30006},
	// ORA-00942 is also returned for a table that is not granted.
	sqldb.KindPrivilege: {942, 1031},
	// The session limit is reached, the session was killed, or the database is starting or stopping.
	sqldb.KindConnection: {18, 20, 28, 257, 600, 1001, 1012, 1033, 1034, 1035, 1089, 1090,
		1092, 1109, 2391, 2396, 2399, 3113, 3114, 3135},
}

func classifyError(err error) sqldb.ErrorKind {
	if serverErr, ok := errors.AsType[*serverError](err); ok {
		for errorKind, codes := range codesByKind {
			if slices.Contains(codes, serverErr.errorCode) {
				return errorKind
			}
		}
		if serverErr.errorCode >= 12150 && serverErr.errorCode < 12700 { // Oracle Net
			return sqldb.KindConnection
		}
		return sqldb.KindStatement
	}
	if errors.Is(err, errNoPassword) {
		return sqldb.KindLogin
	}
	_, isNetworkError := errors.AsType[*net.OpError](err)
	_, isCertificateError := errors.AsType[*tls.CertificateVerificationError](err)
	_, isRecordHeaderError := errors.AsType[tls.RecordHeaderError](err)
	if isNetworkError || isCertificateError || isRecordHeaderError ||
		errors.Is(err, errConnClosed) || errors.Is(err, errLoginTimeout) || errors.Is(err, errDriverPanic) {
		return sqldb.KindConnection
	}
	return sqldb.KindOther
}
