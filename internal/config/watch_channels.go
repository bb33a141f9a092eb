package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"slices"
	"strings"
)

// Email configures the SMTP server and the recipients.
type Email struct {
	From            string   `toml:"from"`
	To              []string `toml:"to"`
	Host            string   `toml:"host"`
	Port            int      `toml:"port,omitempty"`
	TLS             string   `toml:"tls,omitempty"`
	CAFile          string   `toml:"ca_file,omitempty"`
	User            string   `toml:"user,omitempty"`
	PasswordEnv     string   `toml:"password_env,omitempty"`
	PasswordFile    string   `toml:"password_file,omitempty"`
	PasswordCommand []string `toml:"password_command,omitempty"`
}

// These constants are the valid values of Email.TLS.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

var smtpPorts = map[string]int{StartTLS: 587, ImplicitTLS: 465, NoTLS: 25}

// TLSMode returns TLS in lower case. The default is ImplicitTLS on port 465, and otherwise StartTLS.
func (e *Email) TLSMode() string {
	if e.TLS == "" && e.Port == smtpPorts[ImplicitTLS] {
		return ImplicitTLS
	}
	return cmp.Or(strings.ToLower(e.TLS), StartTLS)
}

// EffectivePort returns Port, or the standard port of TLSMode if it is zero.
func (e *Email) EffectivePort() int { return cmp.Or(e.Port, smtpPorts[e.TLSMode()]) }

// Password returns the reference to the SMTP password.
func (e *Email) Password() Secret {
	return Secret{KeyPrefix: "password", Env: e.PasswordEnv, File: e.PasswordFile, Command: e.PasswordCommand}
}

func (e *Email) validateSettings() error {
	switch {
	case e == nil:
		return nil
	case e.From == "" || len(e.To) == 0 || e.Host == "":
		return errors.New("from, to and host are all required")
	case strings.ContainsAny(e.Host, ":/@") && net.ParseIP(e.Host) == nil:
		return errors.New("host must be a host name or an IP address: set port and user separately")
	case smtpPorts[e.TLSMode()] == 0:
		return fmt.Errorf("tls is %q: choose %s, %s or %s", e.TLS, StartTLS, ImplicitTLS, NoTLS)
	case e.Port < 0 || e.Port > 65535:
		return fmt.Errorf("port %d is not in the range 1 to 65535", e.Port)
	case (e.User != "") != e.Password().IsSet():
		return errors.New("SMTP AUTH requires both user and password_env, password_file or password_command")
	case e.User != "" && e.TLSMode() == NoTLS && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, e.Host):
		return errors.New(`with tls = "none" the password would be sent unencrypted`)
	}
	for _, address := range append([]string{e.From}, e.To...) {
		if _, err := mail.ParseAddress(address); err != nil {
			return fmt.Errorf("%q is not a single e-mail address", address)
		}
	}
	return e.Password().validateSource()
}

// Webhook configures the URL that digests are posted to.
type Webhook struct {
	URL          string   `toml:"url,omitempty"`
	URLEnv       string   `toml:"url_env,omitempty"`
	URLFile      string   `toml:"url_file,omitempty"`
	URLCommand   []string `toml:"url_command,omitempty"`
	TokenEnv     string   `toml:"token_env,omitempty"`
	TokenFile    string   `toml:"token_file,omitempty"`
	TokenCommand []string `toml:"token_command,omitempty"`
	CAFile       string   `toml:"ca_file,omitempty"`
}

// SecretURL returns the Secret that url_env, url_file or url_command defines, for a URL that contains credentials.
func (h *Webhook) SecretURL() Secret {
	return Secret{KeyPrefix: "url", Env: h.URLEnv, File: h.URLFile, Command: h.URLCommand}
}

// Token returns the reference to the bearer token.
func (h *Webhook) Token() Secret {
	return Secret{KeyPrefix: "token", Env: h.TokenEnv, File: h.TokenFile, Command: h.TokenCommand}
}

func (h *Webhook) validateSettings() error {
	switch {
	case h == nil:
		return nil
	case (h.URL != "") == h.SecretURL().IsSet():
		return errors.New("set one of url, url_env, url_file and url_command")
	case h.URL != "" && !IsHTTPURL(h.URL):
		return errors.New("url is not an HTTP URL such as https://hooks.example.com/bpm")
	}
	return cmp.Or(h.SecretURL().validateSource(), h.Token().validateSource())
}
