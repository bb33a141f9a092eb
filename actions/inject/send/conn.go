// Package send sends an HTTP request at most once and classifies the response.
package send

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/valyala/fasthttp"

	"bpmtop/actions/inject/result"
)

const (
	maxResponseBytes = 16 << 20
	// maxResponseHeaderBytes is also the size of the read buffer.
	maxResponseHeaderBytes = 16 << 10
	// idleCheckThreshold is the idle time after which a connection is checked before reuse.
	idleCheckThreshold = 100 * time.Millisecond
)

// Endpoint holds the TCP address and the TLS configuration of a server.
type Endpoint struct {
	Address string      // host:port
	TLS     *tls.Config // nil for plain HTTP
}

// Conn is one keep-alive connection. It is not safe for concurrent use. It uses only fasthttp's writer and
// parser, because fasthttp's clients can retry and do not report whether a failed request was written.
type Conn struct {
	endpoint          Endpoint
	timeout           time.Duration
	socket            net.Conn
	reader            *bufio.Reader
	writer            *bufio.Writer
	stopCloseOnCancel func() bool
	lastUsedAt        time.Time
}

// NewConn returns a Conn that dials endpoint on first use. timeout applies to each request.
func NewConn(endpoint Endpoint, timeout time.Duration) *Conn {
	return &Conn{
		endpoint: endpoint, timeout: timeout,
		reader: bufio.NewReaderSize(nil, maxResponseHeaderBytes), writer: bufio.NewWriter(nil),
	}
}

// SendRequest writes request, reads the HTTP response into response, and returns nil on success. Cancelling ctx
// aborts the request. ctx must be the same in every call.
func (c *Conn) SendRequest(
	ctx context.Context, request *fasthttp.Request, response *fasthttp.Response,
) *result.Failure {
	response.Reset()
	now := time.Now()
	if c.socket != nil && now.Sub(c.lastUsedAt) > idleCheckThreshold && !c.isReusable() {
		c.Close()
	}
	deadline := now.Add(c.timeout)
	if c.socket == nil {
		if err := c.dialServer(ctx, deadline); err != nil {
			return &result.Failure{Kind: result.Transport, Code: formatRootCause(err), Example: err.Error()}
		}
	}
	c.lastUsedAt = now
	err := c.roundTrip(deadline, request, response)
	if err != nil || response.ConnectionClose() || request.ConnectionClose() {
		c.Close()
	}
	if err != nil {
		response.Reset()
		return c.classifyIOError(ctx, err)
	}
	return checkResponse(response)
}

func (c *Conn) roundTrip(deadline time.Time, request *fasthttp.Request, response *fasthttp.Response) error {
	if err := c.socket.SetDeadline(deadline); err != nil {
		return err
	}
	if err := errors.Join(request.Write(c.writer), c.writer.Flush()); err != nil {
		return err
	}
	// Yield to the other goroutines: the response often arrives meanwhile, which avoids a read that returns EAGAIN.
	runtime.Gosched()
	if _, err := c.reader.Peek(1); err != nil { // fasthttp would report any error here as EOF
		return err
	}
	response.SkipBody = request.Header.IsHead()
	response.Header.DisableNormalizing() // the required headers are still parsed case-insensitively
	return response.ReadLimitBody(c.reader, maxResponseBytes)
}

func (c *Conn) dialServer(ctx context.Context, deadline time.Time) (err error) {
	var socket net.Conn
	dialer := &net.Dialer{Deadline: deadline}
	if c.endpoint.TLS == nil {
		socket, err = dialer.DialContext(ctx, "tcp", c.endpoint.Address)
	} else {
		tlsDialer := &tls.Dialer{NetDialer: dialer, Config: c.endpoint.TLS}
		socket, err = tlsDialer.DialContext(ctx, "tcp", c.endpoint.Address)
	}
	if err != nil {
		return err
	}
	c.socket = socket
	c.stopCloseOnCancel = context.AfterFunc(ctx, func() { _ = socket.Close() })
	c.reader.Reset(socket)
	c.writer.Reset(socket)
	return nil
}

// isReusable returns false if the server closed the idle connection or sent unexpected data. A request
// written to such a connection would have an unknown outcome.
func (c *Conn) isReusable() bool {
	if c.reader.Buffered() > 0 {
		return false
	}
	if socket, ok := c.socket.(*tls.Conn); ok {
		return isOpenAndIdle(socket.NetConn())
	}
	return isOpenAndIdle(c.socket)
}

// Close closes the socket. The next call to SendRequest dials again.
func (c *Conn) Close() {
	if c.socket != nil {
		c.stopCloseOnCancel()
		_ = c.socket.Close()
		c.socket = nil
	}
}

// classifyIOError returns the failure for a request that was at least partly written and has no complete response.
func (c *Conn) classifyIOError(ctx context.Context, err error) *result.Failure {
	failure := &result.Failure{Kind: result.Unknown, Code: "connection lost", Example: formatRootCause(err)}
	switch {
	case ctx.Err() != nil:
		failure.Code, failure.Example = "run stopped", "the run was stopped before the response was received"
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, fasthttp.ErrTimeout):
		failure.Kind, failure.Code = result.Timeout, c.timeout.String()
		failure.Example = "no response within the timeout; the engine may still process the request"
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		failure.Code = "reply over 16 MiB"
	}
	return failure
}

// formatRootCause returns the innermost error message. It omits addresses and ports, so that equal errors are grouped.
func formatRootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsErr.Err
	}
	return err.Error()
}
