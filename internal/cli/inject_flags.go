package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
)

// injectFlags holds the flags that define a load run.
type injectFlags struct {
	scenarioName string
	// overrides holds the scenario-level flags, and step the flags for the first step.
	overrides scenario.Scenario
	step      scenario.Step
	headers   []string
	noFollow  bool
	spec      inject.Spec
}

func (f *injectFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.scenarioName, "scenario", "", "send the target's scenario of this `name`")
	flags.StringVar(&f.step.URL, "url", "", "send one request to this `URL`")
	flags.StringVar(&f.step.BodyFile, "body", "", "the `file` with the request body")
	flags.StringVar(&f.step.Method, "method", "", "the HTTP `method` (default POST with a body, else GET)")
	flags.StringArrayVar(&f.headers, "header", nil,
		"a `header` as 'Name: value'; repeatable; write a secret as {{env.NAME}}")
	flags.StringVar(&f.step.SOAPAction, "soap-action", "", "the SOAP `action`")
	flags.StringVar(&f.step.SOAP, "soap", "", "wrap the body in an envelope of this `version`: 1.1 or 1.2")
	flags.StringVar(&f.step.Addressing, "addressing", "",
		"add WS-Addressing of this `version`: 2005/08, 2004/08 or 2003/03")
	flags.StringVar(&f.step.ReplyTo, "reply-to", "", "the `URL` for the ReplyTo header")
	flags.StringArrayVar(&f.step.Vary, "vary", nil,
		"make this `field` unique: a name, an XPath or a JSON pointer; repeatable")
	flags.StringVar(&f.overrides.Data, "data", "", "the CSV `file` for {{csv.COLUMN}}")
	flags.BoolVar(&f.overrides.RepeatData, "repeat-data", false, "restart the data file after its last row")
	f.registerLoadFlags(flags)
	f.registerSecurityFlags(flags)
	flags.StringVar(&f.overrides.Follow, "follow", "",
		"look up the keys in this instance `field`: business_key, title, index or conversation")
	flags.StringVar(&f.overrides.FollowValue, "follow-value", "",
		"a `template` for the value of the --follow field, if it differs from the key")
	flags.DurationVar(&f.spec.FollowTimeout, "wait", inject.DefaultFollowTimeout,
		"stop following after the counts are unchanged for this duration")
	flags.BoolVar(&f.noFollow, "no-follow", false, "do not query the target's database")
	for _, name := range []string{"url", "body", "method", "soap-action", "soap", "addressing", "reply-to"} {
		cmd.MarkFlagsMutuallyExclusive("scenario", name)
	}
	cmd.MarkFlagsMutuallyExclusive("follow", "no-follow")
}

func (f *injectFlags) registerLoadFlags(flags *pflag.FlagSet) {
	load := &f.spec.Load
	flags.IntVar(&load.Threads, "threads", 0,
		"concurrent conversations (default 1; with --rate, as many as needed up to 1000)")
	flags.IntVar(&load.Loops, "loops", 0, "conversations for each thread (default 1, or until --duration)")
	flags.DurationVar(&load.Delay, "delay", 0, "the delay between a thread's loops, such as 100ms")
	flags.Var(&load.Rate, "rate", "conversations per second: 200, 600/m, or 10..200 for a ramp")
	flags.DurationVar(&load.Duration, "duration", 0, "the duration of the run, such as 30s")
	flags.Var(&load.Duplicates, "duplicates", "the fraction of conversations that repeat the previous one, such as 5%")
	flags.Var(&load.Shard, "shard", "send only shard I of the run's N shards")
	flags.DurationVar(&f.spec.Timeout, "timeout", inject.DefaultTimeout, "the timeout of each request")
}

func (f *injectFlags) registerSecurityFlags(flags *pflag.FlagSet) {
	auth, tlsFiles := &f.overrides.Auth, &f.overrides.TLS
	flags.StringVar(&auth.Type, "auth", "", "the authentication `type`: basic, bearer or username-token")
	flags.StringVar(&auth.User, "user", "", "the user `name` for --auth")
	flags.StringVar(&auth.PasswordEnv, "password-env", "",
		"the environment `variable` that holds the password or token")
	flags.StringVar(&auth.PasswordFile, "password-file", "", "the `file` that holds the password or token")
	flags.StringVar(&tlsFiles.CAFile, "ca-file", "", "trust the CA certificates in this PEM `file`")
	flags.StringVar(&tlsFiles.CertFile, "cert-file", "", "the PEM `file` of a client certificate")
	flags.StringVar(&tlsFiles.KeyFile, "key-file", "", "the PEM `file` of the client certificate's private key")
}

// checkNonZero rejects an explicit zero in --threads, --loops, --duration or --timeout, since zero selects the default.
func (f *injectFlags) checkNonZero(flags *pflag.FlagSet) error {
	for _, name := range []string{"threads", "loops", "duration", "timeout"} {
		flag := flags.Lookup(name)
		if flag.Changed && strings.TrimSuffix(flag.Value.String(), "s") == "0" {
			return usageErrorf("--%s must be greater than zero", name)
		}
	}
	return nil
}

// buildSpec returns the run's Spec. Flags that are set override the corresponding settings of s.
func (f *injectFlags) buildSpec(s scenario.Scenario) (inject.Spec, error) {
	overrides := f.overrides
	s.Data = cmp.Or(overrides.Data, s.Data)
	s.RepeatData = overrides.RepeatData || s.RepeatData
	s.Follow = cmp.Or(overrides.Follow, s.Follow)
	s.FollowValue = cmp.Or(overrides.FollowValue, s.FollowValue)
	s.Auth = cmp.Or(overrides.Auth, s.Auth)
	s.TLS = cmp.Or(overrides.TLS, s.TLS)
	s.Steps = slices.Clone(s.Steps)
	if len(s.Steps) == 0 {
		s.Steps = []scenario.Step{f.step}
	} else {
		s.Steps[0].Vary = slices.Concat(s.Steps[0].Vary, f.step.Vary)
	}
	headers, err := scenario.ParseHeaders(f.headers)
	err = cmp.Or(err, rejectSecretHeaders(headers))
	for i, step := range s.Steps {
		s.Steps[i].Headers = map[string]string{}
		maps.Copy(s.Steps[i].Headers, step.Headers)
		for name, headerValue := range headers {
			maps.DeleteFunc(s.Steps[i].Headers, func(key, _ string) bool { return strings.EqualFold(key, name) })
			s.Steps[i].Headers[name] = headerValue
		}
	}
	spec := f.spec
	spec.Scenario = s
	return spec, err
}

// resultFlags holds the thresholds and the path of the result file.
type resultFlags struct {
	result.Thresholds
	path string
}

func (f *resultFlags) registerFlags(flags *pflag.FlagSet) {
	const maxFailedUsage = "exit 1 if more than this `fraction` of requests fails, such as 0% or 1%"
	flags.Func("max-failed", maxFailedUsage, func(flagValue string) error {
		f.MaxFailed = new(pace.Fraction)
		return f.MaxFailed.Set(flagValue)
	})
	flags.DurationVar(&f.MaxP99, "max-p99", 0, "exit 1 if the 99th percentile of latency is above this")
	flags.Float64Var(&f.MinRate, "min-rate", 0, "exit 1 below this `number` of requests per second")
	flags.Var(&f.MinCompleted, "min-completed", "exit 1 below this fraction of completed instances, such as 100%")
	flags.StringVar(&f.path, "results", "", "save the result in this new `file`, for inject merge")
}

func (f *resultFlags) checkThresholds() error {
	if f.MaxP99 < 0 || !(f.MinRate >= 0) {
		return usageErrorf("--max-p99 (%s) and --min-rate (%g) cannot be negative", f.MaxP99, f.MinRate)
	}
	return nil
}
