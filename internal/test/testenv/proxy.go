package testenv

import (
	"bytes"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards TCP connections on loopback and injects faults. A message is the result of one read, in either
// direction.
type Proxy struct {
	Address string

	listener   net.Listener
	onReply    func(byteCount int)
	goroutines sync.WaitGroup

	mu                 sync.Mutex
	sockets            []net.Conn
	isClosed           bool
	isDiscarding       bool
	outageCount        int
	discardedByteCount int
	silenceTrigger     []byte
	dropTrigger        []byte
	isDropArmed        bool
	remainingCount     int // messages to forward while isDropArmed
}

// NewProxy listens on a free port and forwards to upstream. onReply, if non-nil, is called concurrently with the size
// of each message that is forwarded to a client.
func NewProxy(upstream string, onReply func(byteCount int)) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	proxy := &Proxy{Address: listener.Addr().String(), listener: listener, onReply: onReply}
	proxy.goroutines.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			proxy.connectClient(client, upstream)
		}
	})
	return proxy, nil
}

// StartProxy starts a Proxy that forwards to the address upstream, and closes it when t ends.
func StartProxy(t testing.TB, upstream string) *Proxy {
	t.Helper()
	p, err := NewProxy(upstream, nil)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

// Close closes the listener and every connection.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.withLock(func() { p.isClosed = true; p.closeSockets() })
	p.goroutines.Wait()
}

// DiscardTraffic simulates a network partition: the proxy discards all data and closes no connection.
// Connections that are open during the outage continue to discard data after Resume.
func (p *Proxy) DiscardTraffic() { p.withLock(p.startOutage) }

// SilenceAfter calls DiscardTraffic after forwarding the next message that contains trigger.
func (p *Proxy) SilenceAfter(trigger string) {
	p.withLock(func() { p.silenceTrigger = []byte(trigger) })
}

// DropAfter forwards messageCount messages, starting with the next one that contains trigger. Each later message closes
// every connection, until the next call of DropAfter or Resume.
func (p *Proxy) DropAfter(trigger string, messageCount int) {
	p.withLock(func() { p.dropTrigger, p.remainingCount, p.isDropArmed = []byte(trigger), messageCount, false })
}

// Resume disables the faults of DiscardTraffic and DropAfter for new connections.
func (p *Proxy) Resume() {
	p.withLock(func() { p.isDiscarding, p.dropTrigger, p.isDropArmed = false, nil, false })
}

// DiscardedByteCount returns the number of bytes that were discarded on connections opened before an outage.
func (p *Proxy) DiscardedByteCount() (byteCount int) {
	p.withLock(func() { byteCount = p.discardedByteCount })
	return byteCount
}

func (p *Proxy) withLock(callback func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	callback()
}

func (p *Proxy) startOutage() {
	p.silenceTrigger, p.isDiscarding = nil, true
	p.outageCount++
}

func (p *Proxy) closeSockets() {
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
	p.sockets = nil
}

func (p *Proxy) connectClient(client net.Conn, upstream string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets = append(p.sockets, client)
	if p.isClosed {
		p.closeSockets()
	}
	if p.isClosed || p.isDiscarding {
		return
	}
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		_ = client.Close()
		return
	}
	p.sockets = append(p.sockets, server)
	outageCount := p.outageCount
	p.goroutines.Go(func() { p.forwardMessages(client, server, outageCount, nil) })
	p.goroutines.Go(func() { p.forwardMessages(server, client, outageCount, p.onReply) })
}

// forwardMessages copies source to destination. outageCount is p.outageCount at the time of the connection.
func (p *Proxy) forwardMessages(source, destination net.Conn, outageCount int, onMessage func(byteCount int)) {
	buffer := make([]byte, 64<<10)
	for {
		byteCount, err := source.Read(buffer)
		isForwarded := p.applyFaults(buffer[:byteCount], outageCount)
		if isForwarded && err == nil {
			if onMessage != nil {
				onMessage(byteCount)
			}
			_, err = destination.Write(buffer[:byteCount])
		}
		if err != nil {
			if isForwarded {
				_ = destination.Close()
			}
			return
		}
	}
}

// applyFaults checks message against the triggers and reports whether to forward it. An empty message means EOF.
func (p *Proxy) applyFaults(message []byte, outageCount int) (isForwarded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if outageCount != p.outageCount {
		p.discardedByteCount += len(message)
		return false
	}
	if p.silenceTrigger != nil && bytes.Contains(message, p.silenceTrigger) {
		p.startOutage()
	}
	p.isDropArmed = p.isDropArmed || p.dropTrigger != nil && bytes.Contains(message, p.dropTrigger)
	if p.isDropArmed && len(message) > 0 {
		if p.remainingCount == 0 {
			p.closeSockets()
			return false
		}
		p.remainingCount--
	}
	return true
}
