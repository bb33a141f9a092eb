package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"bpmtop/datasource"
	"bpmtop/internal/atomicfile"
)

// LoadForAppend returns the result of Find or, if the file does not exist, an empty Config with the Path to create. It
// returns an error if a new file would shadow the system-wide config, whose targets restrict load runs on their URLs.
func LoadForAppend(path string, sections []datasource.ConfigSection) (Config, error) {
	existingConfig, err := Find(path, sections)
	path = getExplicitPath(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Config{Path: path}, nil
	case err != nil:
		return Config{}, err
	case existingConfig.Path == "":
		return Config{Path: DefaultPath()}, nil
	case path == "" && existingConfig.Path != DefaultPath():
		return Config{}, fmt.Errorf("a system-wide config exists: add to it with --config %s, "+
			"or override it with --config %s", existingConfig.Path, DefaultPath())
	default:
		return existingConfig, nil
	}
}

// targetNamePattern matches a name that needs no quoting in TOML, in a shell or as a systemd instance.
var targetNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// ValidateNewTarget returns an error if a target called name cannot be added. An empty name skips the name checks.
func (c Config) ValidateNewTarget(name string) error {
	_, exists := c.Targets[name]
	switch {
	case name != "" && !targetNamePattern.MatchString(name):
		// The error omits name, which may be a DSN with a password.
		return errors.New("the target name must contain only letters, digits, - and _, such as prod")
	case exists:
		return fmt.Errorf("%s already has a target %s: choose another name, as in bpmtop init NAME, or edit the file",
			c.Path, name)
	case len(c.Targets) == 1 && c.DefaultTarget == "":
		return fmt.Errorf("with a second target, commands would no longer use %s by default: "+
			"first put default_target = %[1]q at the top of %s", c.Names()[0], c.Path)
	default:
		return nil
	}
}

// AppendTarget appends t to the file at path, or creates the file with mode 0600. Appending preserves the file's
// comments, owner, mode and links.
func AppendTarget(path string, t Target, sections []datasource.ConfigSection) error {
	oldText, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	oldConfig, err := parseConfig(path, bytes.NewReader(oldText), sections)
	if err == nil {
		err = oldConfig.ValidateNewTarget(t.Name)
	}
	if err != nil {
		return err
	}
	appendedText, err := formatTarget(t, len(oldText) == 0)
	if err != nil {
		return err
	}
	newConfig, err := parseConfig(path, bytes.NewReader(append(oldText, appendedText...)), sections)
	if err != nil || len(newConfig.Targets) != len(oldConfig.Targets)+1 {
		return fmt.Errorf("%s would not load with [targets.%s] appended, so the file was not modified: "+
			"check that the encoding is UTF-8 and each target has a [table]", path, t.Name)
	}
	return appendOrTruncate(path, int64(len(oldText)), appendedText)
}

const (
	fileHeader      = "# bpmtop's config. config.toml.example has every setting.\ndefault_target = %q\n"
	readOnlyComment = "# To allow changes, set these, and the engine's api or a recover_command:\n" +
		"# writable = true\n# production = true\n"
)

func formatTarget(t Target, isFirstTarget bool) (content []byte, err error) {
	settingsText, err := toml.Marshal(t.toTaggedStruct())
	if isFirstTarget {
		content = fmt.Appendf(content, fileHeader, t.Name)
	}
	content = fmt.Appendf(content, "\n[targets.%s]\n%s", t.Name, settingsText)
	if t.DSN != "" {
		content = append(content, readOnlyComment...)
	}
	return content, err
}

// appendOrTruncate appends content to the file at path. On a write error, it truncates the file to originalSize bytes.
func appendOrTruncate(path string, originalSize int64, content []byte) error {
	if err := atomicfile.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Truncate(path, originalSize))
	}
	return nil
}
