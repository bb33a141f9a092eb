package fakeoracle

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sijms/go-ora/v2/converters"
)

// These constants are the function codes of the calls that go-ora sends.
const (
	callFetch    = 0x05
	callLogoff   = 0x09
	callCommit   = 0x0E
	callRollback = 0x0F
	callExecute  = 0x5E
	callClose    = 0x69
)

// These constants are the wire type codes of columns and bound values.
const (
	typeText      = 1
	typeNumber    = 2
	typeRaw       = 23
	typeLongRaw   = 24
	typeLongText  = 94
	typeTimestamp = 180
)

const codeNoDataFound = 1403

// session holds the state of one client connection, which has a single cursor.
type session struct {
	*Server
	wire
	store       *sql.Conn
	isReadOnly  bool
	pendingRows [][]any // rows not yet fetched
	fault       Fault   // the fault injected into the current statement
}

func (s *Server) serveConn(socket net.Conn) {
	defer s.withLock(func() { _ = socket.Close(); delete(s.sockets, socket) })
	session := &session{Server: s, wire: wire{socket: socket}}
	session.performHandshake()
	session.logIn()
	store, err := s.db.Conn(context.Background())
	session.exitOnError(err)
	defer store.Close()
	session.store = store
	defer session.endTransaction("ROLLBACK")
	for {
		session.handleCall()
	}
}

func (s *session) handleCall() {
	switch s.readBytes(3)[1] {
	case callClose: // sent in the same packet as a ping
		s.skipFields("bbbn")
	case callExecute:
		s.executeStatement()
	case callFetch:
		s.readNumber()
		s.fetchRows(s.readNumber())
	case callCommit:
		s.endTransaction("COMMIT")
		s.sendMessage(message{9})
	case callRollback:
		s.endTransaction("ROLLBACK")
		s.sendMessage(message{9})
	case callLogoff:
		if s.consumeFault(NoLogoff, NoLogoff) != 0 {
			s.discardPackets()
		}
		s.sendMessage(message{9})
	default: // a ping
		s.sendMessage(message{9})
	}
}

func (s *session) endTransaction(statement string) {
	_, _ = s.store.ExecContext(context.Background(), statement) // there may be no transaction
}

type request struct {
	sqlText   string
	fetchSize int
	args      []any
	err       error
}

func (s *session) readRequest() (r request) {
	s.skipFields("nnbnbnbbb")
	r.fetchSize = s.readNumber()
	s.skipFields("nb")
	typeCodes := make([]byte, s.readNumber())
	s.skipFields("bbbbbbn")
	r.sqlText = string(s.readValue())
	s.skipFields(strings.Repeat("n", 13))
	for i := range typeCodes {
		typeCodes[i] = s.readByte()
		s.skipFields("bbbnnnnnnbn")
	}
	if len(typeCodes) > 0 {
		s.readByte()
	}
	r.args = make([]any, len(typeCodes))
	for _, isLong := range []bool{false, true} { // LONG values are sent after all other values
		for i, typeCode := range typeCodes {
			if isLong == (typeCode == typeLongRaw || typeCode == typeLongText) {
				var err error
				r.args[i], err = decodeValue(typeCode, s.readValue())
				r.err = errors.Join(r.err, err)
			}
		}
	}
	return r
}

func decodeValue(typeCode byte, encodedValue []byte) (any, error) {
	switch {
	case len(encodedValue) == 0: // Oracle treats an empty string as NULL
		return nil, nil
	case typeCode == typeText || typeCode == typeLongText:
		return string(encodedValue), nil
	case typeCode == typeRaw || typeCode == typeLongRaw:
		return slices.Clone(encodedValue), nil
	case typeCode == typeNumber:
		return converters.DecodeInt(encodedValue), nil
	default: // in particular a time with a zone, which would prevent index use
		return nil, fmt.Errorf("unsupported bind parameter type %d", typeCode)
	}
}

func (s *session) executeStatement() {
	r := s.readRequest()
	keyword := strings.Fields(r.sqlText)[0]
	if keyword == "BEGIN" { // go-ora's query of the session settings, which is allowed to fail
		s.sendError(6550, "PL/SQL is not supported")
		return
	}
	s.withLock(func() { s.stats.Statements = append(s.stats.Statements, r.sqlText) })
	response, err := message{}.appendOK(), r.err
	switch {
	case err != nil, keyword == "ALTER":
	case keyword == "SET":
		s.isReadOnly = strings.HasSuffix(r.sqlText, "ONLY")
		_, err = s.store.ExecContext(context.Background(), "BEGIN")
	case keyword != "SELECT" && s.isReadOnly:
		s.sendError(1456, "may not perform insert/delete/update operation inside a READ ONLY transaction")
		return
	default:
		s.fault = s.consumeFault(Stall, DisconnectInFetch)
		response, err = s.runStatement(keyword, r)
		if s.applyFault(response) {
			return
		}
	}
	if err != nil {
		s.sendError(getErrorCode(err), err.Error())
		return
	}
	s.sendMessage(response)
}

// applyFault reports whether the injected fault has replaced response.
func (s *session) applyFault(response message) bool {
	switch s.fault {
	case Stall:
		s.waitForBreak()
		time.Sleep(100 * time.Millisecond) // go-ora sets its break flag without a lock, after sending the break
		s.sendError(1013, "user requested cancel of current operation")
	case LateResponse:
		s.unreadBytes = append([]byte{s.readByte()}, s.readRemainder()...)
		s.sendMessage(response)
	case Disconnect:
		runtime.Goexit()
	case MalformedResponse:
		s.sendMessage(message{16, 0, 0, 0x81, 1}) // a column count of -1
	case Warning:
		const warningText = "ORA-28002: the password will expire within 7 days"
		s.sendMessage(message{15}.addNumber(28002).addNumber(len(warningText)).addNumber(0).
			addValue([]byte(warningText)).addBytes(response...))
	default:
		return false
	}
	return true
}

func (s *session) waitForBreak() {
	for packetType := byte(0); packetType != packetMarker; {
		packetType, _ = s.readPacket()
	}
	s.withLock(func() { s.stats.BreakCount++ })
}

func (s *session) runStatement(keyword string, r request) (message, error) {
	if keyword != "SELECT" {
		execResult, err := s.store.ExecContext(context.Background(), translateSQL(r.sqlText), r.args...)
		if err != nil {
			return nil, err
		}
		rowCount, err := execResult.RowsAffected()
		return message{}.appendStatus(int(rowCount), 0, 0, ""), err
	}
	columnNames, rows, err := queryRows(s.store, translateSQL(r.sqlText), r.args)
	if err != nil {
		return nil, err
	}
	s.pendingRows = rows
	return s.appendRows(describeColumns(columnNames, rows), r.fetchSize), nil
}

func (s *session) fetchRows(fetchSize int) {
	switch s.fault {
	case StallInFetch:
		s.discardPackets()
	case DisconnectInFetch:
		runtime.Goexit()
	}
	s.sendMessage(s.appendRows(nil, fetchSize))
}

func (s *session) appendRows(m message, fetchSize int) message {
	fetchSize = min(fetchSize, len(s.pendingRows))
	for _, row := range s.pendingRows[:fetchSize] {
		m = m.addBytes(7)
		for _, columnValue := range row {
			_, encoded := encodeValue(columnValue)
			m = m.addValue(encoded)
		}
	}
	s.pendingRows = s.pendingRows[fetchSize:]
	if len(s.pendingRows) > 0 {
		return m.appendStatus(fetchSize, 1, 0, "")
	}
	return m.appendStatus(fetchSize, 1, codeNoDataFound, "ORA-01403: no data found")
}

// describeColumns infers the type of each column from its first non-NULL value.
func describeColumns(columnNames []string, rows [][]any) message {
	m := message{16, 0, 0}.addNumber(len(columnNames)).addBytes(0)
	for i, name := range columnNames {
		typeCode := byte(typeText)
		rowIndex := slices.IndexFunc(rows, func(row []any) bool { return row[i] != nil })
		if rowIndex >= 0 {
			typeCode, _ = encodeValue(rows[rowIndex][i])
		}
		m = m.addBytes(typeCode).addZeros(3).addNumber(4000).addZeros(4).addNumber(charsetUTF8).
			addBytes(1).addNumber(4000).addBytes(1, 0).addText(name).addZeros(3)
	}
	return m.addZeros(3)
}

func encodeValue(columnValue any) (typeCode byte, encoded []byte) {
	switch v := columnValue.(type) {
	case int64:
		return typeNumber, converters.EncodeInt64(v)
	case float64:
		encoded, _ = converters.EncodeDouble(v) // SQLite has no NaN
		return typeNumber, encoded
	case []byte:
		return typeRaw, v
	case time.Time:
		return typeTimestamp, converters.EncodeTimeStamp(v, false, true)
	case string:
		if t, err := time.Parse(storedTimeLayout, v); err == nil {
			return encodeValue(t)
		}
		return typeText, []byte(v)
	default:
		return typeText, nil
	}
}
