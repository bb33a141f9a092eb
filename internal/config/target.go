package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"bpmtop/actions/inject/scenario"
	"bpmtop/datasource"
	"bpmtop/internal/view"
)

// Target is the configuration of one engine installation. config.toml.example documents each setting.
type Target struct {
	Name string `toml:"-"`

	DSN             string   `toml:"dsn,omitempty"`
	File            string   `toml:"file,omitempty"`
	PasswordEnv     string   `toml:"password_env,omitempty"`
	PasswordFile    string   `toml:"password_file,omitempty"`
	PasswordCommand []string `toml:"password_command,omitempty"`
	Engine          string   `toml:"engine,omitempty"`
	Schema          string   `toml:"schema,omitempty"`
	EngineZone      Zone     `toml:"engine_zone,omitempty"`

	// EngineSection is the engine-specific TOML table, or nil. Load decodes it and Config.Marshal encodes it.
	EngineSection datasource.ConfigSection `toml:"-"`

	Production *bool `toml:"production,omitempty"`
	Writable   bool  `toml:"writable,omitempty"`
	// Demo is true for a simulated engine, which the console's header labels as a demo.
	Demo bool `toml:"demo,omitempty"`
	// StateDir overrides the default state directory. Read it through EffectiveStateDir.
	StateDir string `toml:"state_dir,omitempty"`

	MinAge          *DurationValue           `toml:"min_age,omitempty"`
	MinAgeByProcess map[string]DurationValue `toml:"min_age_by_process,omitempty"`

	Refresh      DurationValue `toml:"refresh,omitempty"`
	Budget       Fraction      `toml:"budget,omitempty"`
	QueryTimeout DurationValue `toml:"query_timeout,omitempty"`

	API                string   `toml:"api,omitempty"`
	APIUser            string   `toml:"api_user,omitempty"`
	APIPasswordEnv     string   `toml:"api_password_env,omitempty"`
	APIPasswordFile    string   `toml:"api_password_file,omitempty"`
	APIPasswordCommand []string `toml:"api_password_command,omitempty"`
	APICAFile          string   `toml:"api_ca_file,omitempty"`

	Listen    string `toml:"listen,omitempty"`
	ListenURL string `toml:"listen_url,omitempty"`

	TaskTables []string `toml:"task_tables,omitempty"`

	RecoverCommand []string      `toml:"recover_command,omitempty"`
	RecoverTimeout DurationValue `toml:"recover_timeout,omitempty"`

	Scenarios map[string]scenario.Scenario `toml:"scenarios,omitempty"`

	Rules []Rule `toml:"rules,omitempty"`
	Watch Watch  `toml:"watch,omitempty"`
}

// IsProduction reports whether production is set to true.
func (t Target) IsProduction() bool { return t.Production != nil && *t.Production }

// EffectiveStateDir returns the directory of the target's journal and archives.
func (t Target) EffectiveStateDir() string { return cmp.Or(t.StateDir, StateDir()) }

// Password returns the reference to the database password.
func (t Target) Password() Secret {
	return Secret{KeyPrefix: "password", Env: t.PasswordEnv, File: t.PasswordFile, Command: t.PasswordCommand}
}

// APIPassword returns the reference to the API password.
func (t Target) APIPassword() Secret {
	return Secret{
		KeyPrefix: "api_password", Env: t.APIPasswordEnv, File: t.APIPasswordFile, Command: t.APIPasswordCommand,
	}
}

// ResolveAPI returns the URL and credentials of the engine's API. It reads the password only if t is writable.
func (t Target) ResolveAPI(ctx context.Context) (api datasource.API, err error) {
	api = datasource.API{URL: t.API, User: t.APIUser, CAFile: t.APICAFile}
	if t.Writable {
		api.Password, err = t.APIPassword().Read(ctx)
	}
	return api, err
}

// MinAges returns min_age, or its default, and min_age_by_process.
func (t Target) MinAges() datasource.MinAge {
	minAges := datasource.MinAge{Default: datasource.DefaultMinAge, ByProcess: map[string]time.Duration{}}
	if t.MinAge != nil {
		minAges.Default = t.MinAge.Duration
	}
	for process, age := range t.MinAgeByProcess {
		minAges.ByProcess[process] = age.Duration
	}
	return minAges
}

// minRefresh is the lower bound of Target.Refresh. It prevents a mistyped unit from overloading the database.
const minRefresh = 100 * time.Millisecond

// Validate returns an error for the first invalid setting of t. It performs no I/O.
func (t Target) Validate() error {
	switch {
	case t.DSN != "" && t.File != "":
		return errors.New("dsn and file are both set: remove one")
	case t.File != "" && t.Writable:
		return errors.New("a file is always read-only: remove writable = true")
	case t.DSN == "" && t.File == "" && (t.API == "" || t.Engine == ""):
		return errors.New(`dsn is missing: add one such as dsn = "postgres://monitor@db1:5432/engine", ` +
			`or else file, or engine and api`)
	case t.Writable && t.Production == nil:
		return errors.New("a writable target must set production = true or production = false")
	case t.Refresh.Duration != 0 && t.Refresh.Duration < minRefresh:
		return fmt.Errorf("refresh is %s: the minimum is %s", view.FormatDuration(t.Refresh.Duration), minRefresh)
	case len(t.RecoverCommand) > 0 && t.RecoverCommand[0] == "":
		return errors.New("recover_command has an empty program name")
	}
	var sectionErr error
	if t.EngineSection != nil {
		sectionErr = t.EngineSection.Validate()
	}
	err := cmp.Or(t.Password().validateSource(), t.APIPassword().validateSource(), t.validateAPI(), t.validateListen(),
		sectionErr, validateRules(t.Rules), t.Watch.validateSettings())
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(t.Scenarios)) {
		if err := t.Scenarios[name].Validate(); err != nil {
			return fmt.Errorf("scenario %s: %w", name, err)
		}
	}
	return nil
}

// validateAPI checks that t.API is an HTTP URL without credentials. Its errors omit the URL, which may have a password.
func (t Target) validateAPI() error {
	if t.API == "" {
		return nil
	}
	apiURL, _ := url.Parse(t.API)
	switch {
	case !IsHTTPURL(t.API):
		return errors.New("api is not an HTTP URL such as https://engine:8080/engine-rest")
	case apiURL.User != nil:
		return errors.New("api contains credentials: move them to api_user and api_password_env")
	default:
		return nil
	}
}
