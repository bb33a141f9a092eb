// Package scenario defines and validates the config schema of a load scenario.
package scenario

import (
	"cmp"
	"slices"
	"time"
)

// Scenario defines the steps of one conversation. A run repeats it with new placeholder values.
type Scenario struct {
	Description string `toml:"description,omitempty"`
	// URL is the default for steps without a URL. If both are empty, presets use the target's api.
	URL string `toml:"url,omitempty"`
	// Follow is the instance field that stores the key: business_key, title, index or conversation.
	Follow string `toml:"follow,omitempty"`
	// FollowValue is a template for the value of that field, if it differs from the key.
	FollowValue string `toml:"follow_value,omitempty"`
	Data        string `toml:"data,omitempty"`
	RepeatData  bool   `toml:"repeat_data,omitempty"`
	Auth        Auth   `toml:"auth,omitempty"`
	TLS         TLS    `toml:"tls,omitempty"`
	Steps       []Step `toml:"steps"`
}

// Step is one HTTP request, or a preset that expands to engine-specific requests.
type Step struct {
	Name     string            `toml:"name,omitempty"`
	URL      string            `toml:"url,omitempty"`
	Method   string            `toml:"method,omitempty"`
	Headers  map[string]string `toml:"headers,omitempty"`
	Body     string            `toml:"body,omitempty"`
	BodyFile string            `toml:"body_file,omitempty"`
	// Vary lists the paths of body fields to replace with unique values.
	Vary []string `toml:"vary,omitempty"`

	// SOAP is the version ("1.1" or "1.2") of the envelope added to a body that has none.
	SOAP       string `toml:"soap,omitempty"`
	SOAPAction string `toml:"soap_action,omitempty"`
	// Addressing is the version of WS-Addressing to add: "2005/08", "2004/08" or "2003/03".
	Addressing string `toml:"addressing,omitempty"`
	ReplyTo    string `toml:"reply_to,omitempty"`

	Preset      string `toml:"preset,omitempty"`
	Process     string `toml:"process,omitempty"`
	Message     string `toml:"message,omitempty"`
	BusinessKey string `toml:"business_key,omitempty"`
	// Variables and CorrelationKeys are encoded as the JSON equivalents of their TOML types.
	Variables       map[string]any `toml:"variables,omitempty"`
	CorrelationKeys map[string]any `toml:"correlation_keys,omitempty"`

	// Wait is the delay before the step is sent.
	Wait Duration `toml:"wait,omitempty"`
	// FanOut is the number of concurrent copies of the request, each with a distinct {{branch.key}}.
	FanOut int `toml:"fan_out,omitempty"`
	// Extract maps each NAME to the path of a response field, which later steps reference as {{reply.NAME}}.
	Extract map[string]string `toml:"take,omitempty"`
	// NoMatch is a response substring that indicates that no instance is subscribed to the message yet.
	NoMatch string `toml:"no_match,omitempty"`
	// Retries is the maximum number of retries after a NoMatch response.
	Retries    *int     `toml:"retries,omitempty"`
	RetryDelay Duration `toml:"retry_delay,omitempty"`
}

// Basic, Bearer and UsernameToken are the valid values of Auth.Type.
const (
	Basic         = "basic"
	Bearer        = "bearer"
	UsernameToken = "username-token"
)

// Auth configures request authentication. For Bearer, the password is the token.
type Auth struct {
	Type         string `toml:"type,omitempty"`
	User         string `toml:"user,omitempty"`
	PasswordEnv  string `toml:"password_env,omitempty"`
	PasswordFile string `toml:"password_file,omitempty"`
}

// TLS holds the paths of the PEM files for the CA bundle, the client certificate and its private key.
type TLS struct {
	CAFile   string `toml:"ca_file,omitempty"`
	CertFile string `toml:"cert_file,omitempty"`
	KeyFile  string `toml:"key_file,omitempty"`
}

// Duration is a time.Duration encoded as text, such as "250ms".
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsedDuration, err := time.ParseDuration(string(text))
	*d = Duration(parsedDuration)
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// ResolvePaths returns a copy of s with resolvePath applied to each file path.
func (s Scenario) ResolvePaths(resolvePath func(name string) string) Scenario {
	s.Steps = slices.Clone(s.Steps)
	filePaths := []*string{&s.Data, &s.Auth.PasswordFile, &s.TLS.CAFile, &s.TLS.CertFile, &s.TLS.KeyFile}
	for i := range s.Steps {
		filePaths = append(filePaths, &s.Steps[i].BodyFile)
	}
	for _, filePath := range filePaths {
		*filePath = resolvePath(*filePath)
	}
	return s
}

// URLs returns the URLs that the scenario sets explicitly.
func (s Scenario) URLs() []string {
	var urls []string
	for _, step := range s.Steps {
		url := cmp.Or(step.URL, s.URL)
		if url != "" {
			urls = append(urls, url)
		}
	}
	return urls
}
