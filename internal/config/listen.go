package config

import (
	"errors"
	"net/netip"
)

// ListenAddress returns the HOST:PORT for the engine's event callbacks, or "" if listen is not set. The host defaults
// to loopback.
func (t Target) ListenAddress() string {
	address, _ := parseListenAddress("listen", t.Listen) // Validate reports the error
	return address
}

func (t Target) validateListen() error {
	if t.Listen == "" && t.ListenURL == "" {
		return nil
	}
	address, err := parseListenAddress("listen", t.Listen)
	ipAddress, _ := netip.ParseAddrPort(address) // fails for a host name, which is never the wildcard address
	switch {
	case err != nil:
		return err
	case t.DSN != "" || t.File != "":
		return errors.New("listen cannot be combined with dsn or file: such a target pushes no events")
	case t.ListenURL == "" && ipAddress.Addr().IsUnspecified():
		return errors.New("listen is a wildcard address, which the engine cannot call: set a host, or add listen_url")
	case t.ListenURL != "" && !IsHTTPURL(t.ListenURL):
		return errors.New("listen_url is not an HTTP URL such as http://monitor1:9470")
	case t.Listen != "" && !t.Writable:
		return errors.New("listen registers a listener that blocks the engine's instances at each event: " +
			"add writable = true, or remove listen to poll for events")
	}
	return nil
}
