// Package tlsconfig loads TLS settings from PEM files.
package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"bpmtop/internal/limitio"
)

const maxPEMSize = 16 * limitio.MiB

// LoadClientCertificate loads a client certificate from certFile and its private key from keyFile.
func LoadClientCertificate(certFile, keyFile string) (tls.Certificate, error) {
	certificate, certErr := limitio.ReadFile(certFile, maxPEMSize)
	key, keyErr := limitio.ReadFile(keyFile, maxPEMSize)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

// Load returns a TLS configuration whose root CAs are those in caFile, or the system's if caFile is empty.
func Load(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pemData, err := limitio.ReadFile(caFile, maxPEMSize)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pemData) {
		return nil, fmt.Errorf("%s contains no PEM certificate", caFile)
	}
	return config, nil
}
