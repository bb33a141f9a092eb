package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxFanOut  = 1000
	maxRetries = 1000
)

// AddressingVersions maps each version of WS-Addressing to its namespace.
var AddressingVersions = map[string]string{
	"2005/08": "http://www.w3.org/2005/08/addressing",
	"2004/08": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
	"2003/03": "http://schemas.xmlsoap.org/ws/2003/03/addressing",
}

// rule is one validation check. message is the error text if isViolated is true.
type rule struct {
	isViolated bool
	message    string
}

func checkRules(rules ...rule) error {
	for _, r := range rules {
		if r.isViolated {
			return errors.New(r.message)
		}
	}
	return nil
}

func joinKeys[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }

// Validate returns an error for the first invalid field of s. It reads no files or environment variables.
func (s Scenario) Validate() error {
	err := checkRules(
		rule{len(s.Steps) == 0, "steps must contain at least one step"},
		rule{(s.TLS.CertFile == "") != (s.TLS.KeyFile == ""), "cert_file and key_file must be set together"},
	)
	if err = cmp.Or(err, s.Auth.validateAuth()); err != nil {
		return err
	}
	for i, step := range s.Steps {
		if err := step.validateStep(s.URL); err != nil {
			return s.WrapStepError(i, err)
		}
	}
	return nil
}

// WrapStepError prefixes err with the 1-based step number, unless the scenario has only one step.
func (s Scenario) WrapStepError(stepIndex int, err error) error {
	if len(s.Steps) == 1 {
		return err
	}
	return fmt.Errorf("step %d: %w", stepIndex+1, err)
}

func (a Auth) validateAuth() error {
	if a == (Auth{}) {
		return nil
	}
	return checkRules(
		rule{
			!slices.Contains([]string{Basic, Bearer, UsernameToken}, a.Type),
			fmt.Sprintf("auth type %q must be basic, bearer or username-token", a.Type),
		},
		rule{a.Type != Bearer && a.User == "", "auth " + a.Type + " requires user"},
		rule{
			(a.PasswordEnv == "") == (a.PasswordFile == ""),
			"auth requires exactly one of password_env and password_file",
		},
	)
}

func (s Step) validateStep(defaultURL string) error {
	_, isKnownAddressing := AddressingVersions[s.Addressing]
	err := checkRules(
		rule{s.Body != "" && s.BodyFile != "", "body cannot be combined with body_file"},
		rule{!slices.Contains([]string{"", "1.1", "1.2"}, s.SOAP), fmt.Sprintf(`soap %q must be 1.1 or 1.2`, s.SOAP)},
		rule{
			s.Addressing != "" && !isKnownAddressing,
			fmt.Sprintf("addressing %q must be one of %s", s.Addressing, joinKeys(AddressingVersions)),
		},
		rule{s.ReplyTo != "" && s.Addressing == "", "reply_to requires addressing"},
		rule{s.FanOut < 0 || s.FanOut > maxFanOut, fmt.Sprintf("fan_out must be from 1 to %d", maxFanOut)},
		rule{
			s.Retries != nil && (*s.Retries < 0 || *s.Retries > maxRetries),
			fmt.Sprintf("retries must be from 0 to %d", maxRetries),
		},
		rule{s.Wait < 0 || s.RetryDelay < 0, "wait and retry_delay cannot be negative"},
	)
	if s.Preset != "" {
		return cmp.Or(err, s.validatePreset())
	}
	hasPresetFields := s.Process+s.Message+s.BusinessKey != "" || len(s.Variables)+len(s.CorrelationKeys) > 0
	return cmp.Or(err, checkRules(
		rule{cmp.Or(s.URL, defaultURL) == "", "step requires url or preset"},
		rule{hasPresetFields, "process, message, business_key, variables and correlation_keys require preset"},
		rule{s.NoMatch == "" && (s.Retries != nil || s.RetryDelay != 0), "retries and retry_delay require no_match"},
	))
}

func (s Step) validatePreset() error {
	preset, isKnown := presets[s.Preset]
	return checkRules(
		rule{!isKnown, fmt.Sprintf("preset %q must be one of %s", s.Preset, joinKeys(presets))},
		rule{preset.startsInstance && s.Process == "", s.Preset + " requires process"},
		rule{!preset.startsInstance && s.Message == "", s.Preset + " requires message"},
		rule{
			len(s.CorrelationKeys) > 0 && s.Preset != camundaCorrelate,
			"correlation_keys requires preset " + camundaCorrelate,
		},
		rule{
			s.Body+s.BodyFile+s.Method+s.SOAP+s.SOAPAction+s.Addressing != "",
			"preset cannot be combined with body, body_file, method, soap, soap_action or addressing",
		},
	)
}
