package inject

import (
	"context"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"bpmtop/actions/inject/script"
)

// resolver resolves a host name to its IP addresses.
type resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// sendsToAnyURL reports whether any step has the same host and port as one of urls, after normalization.
func (p *Plan) sendsToAnyURL(ctx context.Context, urls []string) bool {
	return slices.ContainsFunc(urls, func(url string) bool {
		candidateOrigin, err := script.ParseOrigin(url)
		return err == nil && slices.ContainsFunc(p.listOrigins(), func(origin script.Origin) bool {
			return origin.Port == candidateOrigin.Port &&
				isSameHost(ctx, net.DefaultResolver, origin.Hostname, candidateOrigin.Hostname)
		})
	})
}

const lookupTimeout = 3 * time.Second

// isSameHost resolves a name only to compare it with an IP address. Two names are compared as text, because
// distinct systems behind one load balancer share an address.
func isSameHost(ctx context.Context, resolver resolver, hostA, hostB string) bool {
	hostA, hostB = strings.TrimSuffix(hostA, "."), strings.TrimSuffix(hostB, ".")
	address, isAddress := parseAddress(hostA)
	otherAddress, otherIsAddress := parseAddress(hostB)
	switch {
	case isAddress && otherIsAddress:
		return address == otherAddress
	case !isAddress && !otherIsAddress:
		return hostA == hostB || isShortNameOf(hostA, hostB) || isShortNameOf(hostB, hostA)
	case otherIsAddress:
		address, hostB = otherAddress, hostA
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := resolver.LookupNetIP(ctx, "ip", hostB) // a name that does not resolve cannot receive requests
	return slices.ContainsFunc(addresses, func(candidate netip.Addr) bool {
		return normalizeAddress(candidate) == address
	})
}

// isShortNameOf reports whether shortName is the first label of qualifiedName.
func isShortNameOf(shortName, qualifiedName string) bool {
	return !strings.Contains(shortName, ".") && strings.HasPrefix(qualifiedName, shortName+".")
}

var localhostPattern = regexp.MustCompile(`(^|\.)localhost$`)

func parseAddress(host string) (netip.Addr, bool) {
	if localhostPattern.MatchString(host) {
		return netip.IPv6Loopback(), true
	}
	address, err := netip.ParseAddr(host)
	return normalizeAddress(address), err == nil
}

// normalizeAddress maps every loopback or unspecified address to ::1, and removes the zone and IPv4 mapping.
func normalizeAddress(address netip.Addr) netip.Addr {
	address = address.Unmap().WithZone("")
	if address.IsLoopback() || address.IsUnspecified() {
		return netip.IPv6Loopback()
	}
	return address
}
