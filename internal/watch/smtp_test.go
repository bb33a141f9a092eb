package watch_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bpmtop/internal/test/testenv"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// mailMessage is a received message, with its subject and body decoded.
type mailMessage struct {
	header        mail.Header
	subject, body string
	recipients    []string
	isEncrypted   bool
	user          string
}

// fakeSMTPServer is an SMTP server on loopback. It accepts one password, and rejects the recipient gone@.
type fakeSMTPServer struct {
	env           *testEnv
	port          int
	tlsMode       string
	isUnavailable atomic.Bool
	// authError, if set, is the reply to every login. authCount counts the logins.
	authError atomic.Pointer[smtp.SMTPError]
	authCount atomic.Int32

	mu       sync.Mutex
	messages []mailMessage
}

func (env *testEnv) startSMTPServer(tlsMode string) *fakeSMTPServer {
	tlsServer := httptest.NewTLSServer(nil) // only for its certificate, which is valid for 127.0.0.1
	tlsServer.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw})
	require.NoError(env.t, os.WriteFile(env.resolvePath("ca.pem"), certificate, 0o600))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(env.t, err)
	fakeServer := &fakeSMTPServer{env: env, port: listener.Addr().(*net.TCPAddr).Port, tlsMode: tlsMode}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		_, isEncrypted := c.TLSConnectionState()
		return &smtpSession{server: fakeServer, mailMessage: mailMessage{isEncrypted: isEncrypted}}, nil
	}))
	server.AllowInsecureAuth = true
	server.ErrorLog = log.New(io.Discard, "", 0)
	tlsConfig := &tls.Config{Certificates: tlsServer.TLS.Certificates}
	switch tlsMode {
	case "tls":
		listener = tls.NewListener(listener, tlsConfig)
	case "starttls":
		server.TLSConfig = tlsConfig
	}
	go server.Serve(listener) //nolint:errcheck // returns after Close
	env.t.Cleanup(func() { _ = server.Close() })
	return fakeServer
}

func (f *fakeSMTPServer) formatSettings() string {
	return fmt.Sprintf(`[targets.shop.watch.email]
from = "bpmtop <bpmtop@example.com>"
to = ["gone@example.com", "oncall@example.com"]
host = "127.0.0.1"
port = %d
tls = %q
ca_file = "ca.pem"
user = "monitor"
password_env = "SECRET"
`, f.port, f.tlsMode)
}

func (f *fakeSMTPServer) getMessages() []mailMessage {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.messages)
}

func (f *fakeSMTPServer) waitForMessages(messageCount int) []mailMessage {
	f.env.t.Helper()
	testenv.WaitUntil(f.env.t, "mail", func() bool { return len(f.getMessages()) >= messageCount })
	return f.getMessages()
}

type smtpSession struct {
	server *fakeSMTPServer
	mailMessage
}

// AuthMechanisms also offers CRAM-MD5, which Auth does not verify, as a misconfigured server does.
func (*smtpSession) AuthMechanisms() []string { return []string{"CRAM-MD5", sasl.Plain} }

func (s *smtpSession) Reset()      { s.recipients = nil }
func (*smtpSession) Logout() error { return nil }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, actualPassword string) error {
		s.server.authCount.Add(1)
		if err := s.server.authError.Load(); err != nil {
			return err
		}
		if actualPassword != password {
			return smtp.ErrAuthFailed
		}
		s.user = user
		return nil
	}), nil
}

func (s *smtpSession) Mail(string, *smtp.MailOptions) error {
	if s.server.isUnavailable.Load() {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	return nil
}

func (s *smtpSession) Rcpt(recipient string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(recipient, "gone@") {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	s.recipients = append(s.recipients, recipient)
	return nil
}

func (s *smtpSession) Data(messageReader io.Reader) error {
	message, err := mail.ReadMessage(messageReader)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err != nil {
		return err
	}
	s.header = message.Header
	s.body = strings.ReplaceAll(string(body), "\r\n", "\n")
	if s.subject, err = new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject")); err != nil {
		return err
	}
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.messages = append(s.server.messages, s.mailMessage)
	return nil
}
