package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
)

// IsHTTPURL reports whether rawURL is an http or https URL.
func IsHTTPURL(rawURL string) bool {
	parsedURL, err := url.Parse(rawURL)
	return err == nil && parsedURL.Host != "" && (parsedURL.Scheme == "http" || parsedURL.Scheme == "https")
}

// parseListenAddress parses rawAddress as PORT or HOST:PORT. The host defaults to loopback. Errors name configKey.
func parseListenAddress(configKey, rawAddress string) (string, error) {
	host, port, err := net.SplitHostPort(rawAddress)
	if err != nil {
		host, port = "", rawAddress
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf(`%s is %q: write a port, such as "9464", or an address, such as "0.0.0.0:9464"`,
			configKey, rawAddress)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
