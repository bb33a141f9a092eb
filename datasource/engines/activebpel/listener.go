package activebpel

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"bpmtop/datasource/mirror"
	"bpmtop/internal/wait"
)

const (
	maxCallbackBytes = 1 << 20
	callbackTimeout  = 10 * time.Second
	maxConnections   = 1000
	// pollsPerRenewal results in one renewal every 30 seconds at the default refresh interval.
	pollsPerRenewal     = 15
	registrationTimeout = 3 * time.Second
)

// callbackResponse is the response body for every callback. The value "true" would suspend the instance, and a SOAP
// fault would unregister the listener.
var callbackResponse = buildEnvelope(`<AesEngineEventHandlerOutput` +
	` xmlns="http://schemas.active-endpoints.com/eventhandler/2007/01/eventhandler.xsd">` +
	"<response>false</response></AesEngineEventHandlerOutput>")

// callback is the SOAP request body with which the engine reports one instance event.
type callback struct {
	XMLName   xml.Name
	PID       int64        `xml:"processId"`
	Type      int          `xml:"eventType"`
	Name      qname        `xml:"processName"`
	Timestamp nillableTime `xml:"timestamp"`
}

// listener is the HTTP server for the engine's callbacks. They are unauthenticated, so the URL path is a secret.
type listener struct {
	admin           *adminClient
	server          *http.Server
	secret, url     string
	renewalInterval time.Duration
	onCallback      func(callback)
}

func startListener(
	ctx context.Context, admin *adminClient, origin mirror.Origin, onCallback func(callback),
) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", origin.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for engine events (%w): each console and watch needs its own port; "+
			"port 0 in listen selects a free one", err)
	}
	if err := origin.BeforeListening(socket.Addr().String()); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	// The secret is uppercase, so the URL cannot end in BpelEventHandler, which would select the legacy RPC format.
	server := &listener{
		admin: admin, secret: rand.Text(), renewalInterval: pollsPerRenewal * origin.Refresh, onCallback: onCallback,
	}
	server.url = strings.TrimRight(cmp.Or(origin.ListenURL, "http://"+socket.Addr().String()), "/") + "/" +
		server.secret
	server.server = &http.Server{
		Handler: server, ReadTimeout: callbackTimeout, WriteTimeout: callbackTimeout, IdleTimeout: time.Minute,
		MaxHeaderBytes: 16 << 10,
		ErrorLog:       log.New(io.Discard, "", 0), // output to stderr would corrupt the terminal UI
	}
	go server.server.Serve(netutil.LimitListener(socket, maxConnections)) //nolint:errcheck // returns on Close
	if err := server.sendRegistration(ctx, "addEngineListener"); err != nil {
		server.close()
		return nil, fmt.Errorf("cannot register for the engine's events: %w", err)
	}
	return server, nil
}

// ServeHTTP passes the event in r to l.onCallback, which must not block: the engine's thread waits for the response.
func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	requestSecret := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
	if r.Method != http.MethodPost || subtle.ConstantTimeCompare([]byte(requestSecret), []byte(l.secret)) != 1 {
		http.NotFound(w, r)
		return
	}
	message, err := decodeMessage[callback](http.MaxBytesReader(w, r.Body, maxCallbackBytes))
	event := message.Body.Content
	if err == nil && event.XMLName.Local == "AesEngineEventHandlerInput" {
		l.onCallback(event)
	}
	w.Header().Set("Content-Type", soapContentType)
	_, _ = w.Write(callbackResponse) // if this fails, the next renewal registers the listener again
}

func (l *listener) sendRegistration(ctx context.Context, operation string) error {
	err := l.admin.sendOperation(ctx, operation, formatElement("cid", "1"), formatElement("endpointURL", l.url))
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), l.secret, "SECRET"))
	}
	return nil
}

// runRenewalLoop re-registers the listener until ctx is cancelled, because the engine removes listeners silently.
func (l *listener) runRenewalLoop(ctx context.Context) {
	for wait.Sleep(ctx, l.renewalInterval) {
		// A cancelled request could reach the engine after removeEngineListener, so cancellation is not propagated.
		// If the renewal fails, polling still produces the events.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), registrationTimeout)
		_ = l.sendRegistration(ctx, "addEngineListener")
		cancel()
	}
}

func (l *listener) close() {
	ctx, cancel := context.WithTimeout(context.Background(), registrationTimeout)
	defer cancel()
	_ = l.sendRegistration(ctx, "removeEngineListener") // on error, the next failed callback removes it
	_ = l.server.Close()
}
