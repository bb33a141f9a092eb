package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const targetTOML = "[targets.a]\ndsn = 'sqlite:a.db'\n"

func TestInvalidRulesAndWatchSettingsAreRejected(t *testing.T) {
	const ruleHeader, watchHeader = "[[targets.a.rules]]\n", "[targets.a.watch]\n"
	const webhookHeader = "[targets.a.watch.webhook]\n"
	const emailTOML = "[targets.a.watch.email]\nfrom = 'a@example.com'\nhost = 'smtp.example.com'\n"
	const emailWithRecipient = emailTOML + "to = ['b@example.com']\n"
	for content, expected := range map[string]string{
		ruleHeader + "stuck = 0":                                      "to more than zero",
		ruleHeader + "stuck = 1\nstale = '1m'":                        "exactly one",
		ruleHeader + "stuck = 1\nseverity = 'page'":                   "choose warning or critical",
		ruleHeader + "stuck = 1\nwindow = '1h'":                       "window requires",
		ruleHeader + "failure_share = '5'":                            `like "5%"`,
		ruleHeader + "stale = '1m'\nprocess = 'P'":                    "process and domain must not",
		ruleHeader + "stuck = 1\n" + ruleHeader + "stuck = 2":         "rules 1 and 2 have the same name stuck",
		watchHeader + "interval = '60ms'":                             "the minimum is 1s",
		watchHeader + "events = ['crashed']":                          `unknown event kind "crashed"`,
		watchHeader + "metrics = 'yes'":                               "write a port",
		emailTOML:                                                     "all required",
		emailTOML + "to = ['b@example.com, c@example.com']":           "not a single e-mail address",
		emailWithRecipient + "tls = 'maybe'":                          "choose starttls, tls or none",
		emailWithRecipient + "user = 'u'":                             "requires both",
		emailWithRecipient + "password = 'hunter2'":                   "no such setting",
		emailWithRecipient + "user='u'\npassword_env='P'\ntls='none'": "unencrypted",
		webhookHeader + "url = 'hooks.example.com/hunter2'":           "not an HTTP URL",
		webhookHeader + "token_env = 'T'":                             "set one of url",
	} {
		_, err := Load(writeConfig(t, targetTOML+content), sections)
		require.ErrorContains(t, err, expected, content)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestMetricsAddressDefaultsToLoopback(t *testing.T) {
	for setting, expected := range map[string]string{
		"9464": "127.0.0.1:9464", ":9464": "127.0.0.1:9464", "0.0.0.0:1": "0.0.0.0:1", "[::1]:1": "[::1]:1",
	} {
		address, err := Watch{Metrics: setting}.MetricsAddress()
		require.NoError(t, err)
		require.Equal(t, expected, address)
	}
}
