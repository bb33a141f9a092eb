package script

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"os"
	"strings"

	"bpmtop/actions/inject/scenario"
	"bpmtop/internal/limitio"
	"bpmtop/internal/tlsconfig"
)

const maxSecretBytes = limitio.MiB

func (c *compiler) readCredentials() (err error) {
	if c.scope.Password, err = readPassword(c.scenario.Auth); err != nil {
		return err
	}
	for _, secret := range []string{c.scope.Password, c.api.Password} {
		if secret != "" {
			c.scope.Secrets = append(c.scope.Secrets, secret)
		}
	}
	tlsFiles := c.scenario.TLS
	if c.tlsConfig, err = readTLSConfig(tlsFiles); err != nil {
		return err
	}
	tlsFiles.CAFile = cmp.Or(tlsFiles.CAFile, c.api.CAFile)
	c.apiTLSConfig, err = readTLSConfig(tlsFiles)
	return err
}

// isAPIOrigin reports whether origin equals the origin of c.api.URL. The api's credentials and CA apply only to it.
func (c *compiler) isAPIOrigin(origin Origin) bool {
	apiOrigin, err := ParseOrigin(c.api.URL)
	return err == nil && apiOrigin.Secure == origin.Secure && apiOrigin.Hostname == origin.Hostname &&
		apiOrigin.Port == origin.Port
}

func readPassword(auth scenario.Auth) (string, error) {
	// The error omits the variable name, because users may enter the password itself as password_env.
	var err error
	content, sourceName := []byte(os.Getenv(auth.PasswordEnv)), "the environment variable named by password_env"
	if auth.PasswordFile != "" {
		sourceName = auth.PasswordFile
		content, err = limitio.ReadTextFile(auth.PasswordFile, maxSecretBytes)
	}
	password := strings.TrimRight(string(content), "\r\n")
	if err == nil && password == "" && auth.Type != "" {
		err = fmt.Errorf("%s contains no password", sourceName)
	}
	return password, err
}

func readTLSConfig(tlsFiles scenario.TLS) (*tls.Config, error) {
	config, err := tlsconfig.Load(tlsFiles.CAFile)
	if err != nil {
		return nil, err
	}
	config.ClientSessionCache = tls.NewLRUClientSessionCache(0)
	if tlsFiles.CertFile != "" {
		certificate, err := tlsconfig.LoadClientCertificate(tlsFiles.CertFile, tlsFiles.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// buildAuthorization returns the Authorization header template for origin, or "".
func (c *compiler) buildAuthorization(origin Origin) string {
	switch auth := c.scenario.Auth; auth.Type {
	case scenario.Basic:
		return formatBasicAuth(auth.User, c.scope.Password)
	case scenario.Bearer:
		return "Bearer {{password}}"
	}
	if c.isAPIOrigin(origin) && c.api.User != "" {
		return formatBasicAuth(c.api.User, c.api.Password)
	}
	return ""
}

func formatBasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}
