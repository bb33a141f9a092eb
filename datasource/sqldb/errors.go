package sqldb

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrorKind is the driver-independent category of a database error.
type ErrorKind int

// These constants are the values of Error.Kind.
const (
	KindOther      ErrorKind = iota // not reported by the database, so the connection is discarded
	KindConnection                  // the server is unreachable, or closed the connection
	KindLogin                       // the server rejected the user or password
	KindTimeout
	KindLocked
	KindPrivilege
	KindStandby   // the server is a standby; see DB.WithCompleteView
	KindRowPolicy // a row policy would filter the result; see DB.WithCompleteView
	KindStatement // the server rejected the statement for another reason
)

// IsServerResponse reports whether the server rejected only the statement, so that the connection is still usable.
func (k ErrorKind) IsServerResponse() bool {
	return k == KindLocked || k == KindPrivilege || k == KindRowPolicy || k == KindStatement
}

// ErrInvalidDSN is returned instead of the driver's parse error, which may contain the password.
var ErrInvalidDSN = errors.New("the DSN is not valid")

var errNoResponse = errors.New("no server response")

// Error is a database error with a one-line message that includes the corrective action.
type Error struct {
	Kind    ErrorKind
	message string
	cause   error
}

func (dbErr *Error) Error() string { return dbErr.message }

func (dbErr *Error) Unwrap() error { return dbErr.cause }

// IsWaitError reports whether the duration of the statement was wait time, which is not database load.
func (dbErr *Error) IsWaitError() bool {
	return dbErr.Kind == KindConnection || dbErr.Kind == KindLocked
}

// GetErrorKind returns the kind of an error from Read or Write.
func GetErrorKind(err error) ErrorKind {
	if dbErr, ok := errors.AsType[*Error](err); ok {
		return dbErr.Kind
	}
	return KindOther
}

func (db *DB) translateError(parentCtx, ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if parentCtx.Err() != nil && !errors.Is(err, ErrCommitUnknown) {
		return parentCtx.Err()
	}
	errorKind := db.backend.ClassifyError(err)
	if errors.Is(err, errNoResponse) {
		errorKind = KindConnection
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		errorKind = KindTimeout
	}
	address, detail := db.Address(), formatRootCause(err)
	var message string
	switch errorKind {
	case KindConnection:
		message = fmt.Sprintf("cannot reach %s (%s): check the address and that the database is up", address, detail)
	case KindLogin:
		message = fmt.Sprintf("%s: authentication failed (%s): check the user and the password; there is no retry",
			address, detail)
	case KindTimeout:
		message = fmt.Sprintf("%s: query timeout after %s: narrow the window, or raise query_timeout",
			address, db.options.Timeout)
	case KindLocked:
		message = fmt.Sprintf("a table is locked (%s): retry after the lock is released", detail)
	case KindPrivilege:
		message = detail + ": bpmtop doctor prints the required grants"
	case KindStandby:
		message = address + " routed to a standby, whose rows may be stale: set dsn to the primary"
	case KindRowPolicy:
		message = detail + ": writes require a user that is exempt from row policies"
	case KindStatement:
		message = detail
	default:
		return err
	}
	return &Error{Kind: errorKind, message: message, cause: err}
}

// formatRootCause returns the innermost error on one line. The wrappers repeat the address for each attempt.
func formatRootCause(err error) string {
	for {
		innerErr := errors.Unwrap(err)
		if joinedErr, ok := err.(interface{ Unwrap() []error }); ok && len(joinedErr.Unwrap()) > 0 {
			innerErr = joinedErr.Unwrap()[len(joinedErr.Unwrap())-1]
		}
		if innerErr == nil {
			return strings.Join(strings.Fields(err.Error()), " ")
		}
		err = innerErr
	}
}
