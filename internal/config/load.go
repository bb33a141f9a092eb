package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bpmtop/datasource"
	"bpmtop/internal/limitio"
)

const maxFileSize = 4 * limitio.MiB

// DefaultPath returns the path of the user's config.
func DefaultPath() string {
	return filepath.Join(getXDGDir("XDG_CONFIG_HOME", ".config"), "config.toml")
}

// StateDir returns the default directory of the journal and the archives. See also Target.EffectiveStateDir.
func StateDir() string { return getXDGDir("XDG_STATE_HOME", ".local/state") }

func getXDGDir(variableName, homeSubdir string) string {
	home, _ := os.UserHomeDir() // on error, the result is relative to the working directory
	return filepath.Join(cmp.Or(os.Getenv(variableName), filepath.Join(home, homeSubdir)), "bpmtop")
}

// systemPath is the path of the system-wide config. Tests override it.
var systemPath = "/etc/bpmtop/config.toml"

func getExplicitPath(flagValue string) string { return cmp.Or(flagValue, os.Getenv("BPMTOP_CONFIG")) }

// Find loads path, or else $BPMTOP_CONFIG, or else the first of DefaultPath and the system-wide config that exists. If
// neither exists it returns an empty Config. See Load for sections.
func Find(path string, sections []datasource.ConfigSection) (Config, error) {
	if path = getExplicitPath(path); path != "" {
		return Load(path, sections)
	}
	for _, path := range []string{DefaultPath(), systemPath} {
		if config, err := Load(path, sections); !errors.Is(err, fs.ErrNotExist) {
			return config, err
		}
	}
	return Config{}, nil
}

// Load parses and validates the file at path. sections contains a zero value of each engine-specific section that a
// target may have. Errors do not include the file's text, which may contain a password.
func Load(path string, sections []datasource.ConfigSection) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	defer file.Close()
	return parseConfig(path, file, sections)
}

func parseConfig(path string, content io.Reader, sections []datasource.ConfigSection) (Config, error) {
	configText, err := limitio.ReadText(content, path, maxFileSize)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	config := Config{Path: path}
	err = toml.Unmarshal(configText, &config)
	if err == nil {
		err = config.decodeSections(configText, sections)
	}
	if err != nil {
		return Config{}, formatDecodeError(path, err)
	}
	for _, name := range config.Names() {
		target := config.Targets[name]
		target.Name = name
		if err := target.Validate(); err != nil {
			return Config{}, fmt.Errorf("%s: target %s: %w", path, name, err)
		}
		config.resolvePaths(&target)
		config.Targets[name] = target
	}
	if _, found := config.Targets[config.DefaultTarget]; !found && config.DefaultTarget != "" {
		return Config{}, fmt.Errorf("%s: default_target is %q, but there is no [targets.%[2]s]",
			path, config.DefaultTarget)
	}
	return config, nil
}

// typeDescriptions maps the Go type of a setting to its description in error messages.
var typeDescriptions = map[string]string{
	"bool": "true or false, with no quotes", "string": "a quoted string", "int": "an integer",
	"[]string": `a list, such as ["a", "b"]`,
}

// nonASCIIPattern matches the parser's name for a non-ASCII character, which it derives from the first byte only.
var nonASCIIPattern = regexp.MustCompile(`U\+00[C-F][0-9A-F]`)

func rewordDecodeError(message string) string {
	if nonASCIIPattern.MatchString(message) {
		return "a character such as a no-break space or a curly quote is outside a string: replace it with ASCII"
	}
	_, goType, found := strings.Cut(message, " of type ")
	if found && typeDescriptions[goType] != "" {
		return "this setting takes " + typeDescriptions[goType]
	}
	return strings.TrimPrefix(message, "toml: ")
}

func formatDecodeError(path string, err error) error {
	if unknownKeyErr, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		firstError := unknownKeyErr.Errors[0]
		line, _ := firstError.Position()
		return fmt.Errorf("%s:%d: no such setting: %s (config.toml.example lists them all)",
			path, line, strings.Join(firstError.Key(), "."))
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decodeErr.Position()
		return fmt.Errorf("%s:%d:%d: %s", path, line, column, rewordDecodeError(decodeErr.Error()))
	}
	return fmt.Errorf("%s: %w", path, err)
}
