package config

import (
	"os"
	"path/filepath"
	"strings"

	"bpmtop/datasource/sqldb/sqlite"
)

// resolvePaths makes the file and program paths of t independent of the working directory.
func (c Config) resolvePaths(t *Target) {
	filePaths := append(t.Watch.listFilePaths(), &t.File, &t.PasswordFile, &t.APIPasswordFile, &t.APICAFile,
		&t.StateDir)
	for _, filePath := range filePaths {
		*filePath = c.resolvePath(*filePath)
	}
	for _, command := range append(t.Watch.listCommands(), t.PasswordCommand, t.APIPasswordCommand, t.RecoverCommand) {
		// As in a shell, a name without a directory is looked up in PATH.
		if len(command) > 0 && command[0] != "" && filepath.Base(command[0]) != command[0] {
			command[0] = c.resolvePath(command[0])
		}
	}
	if databasePath, isSQLite := sqlite.ParseDSN(t.DSN); isSQLite {
		t.DSN = sqlite.BuildDSN(c.resolvePath(databasePath))
	}
	for name, scenario := range t.Scenarios {
		t.Scenarios[name] = scenario.ResolvePaths(c.resolvePath)
	}
}

// resolvePath resolves path against the directory of c.Path or, if it starts with ~/, the home directory.
func (c Config) resolvePath(path string) string {
	if relativePath, found := strings.CutPrefix(path, "~/"); found {
		home, _ := os.UserHomeDir() // on error, opening the file fails with its path
		return filepath.Join(home, relativePath)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	directory, _ := filepath.Abs(filepath.Dir(c.Path)) // cannot fail, since c.Path was readable
	return filepath.Join(directory, path)
}

// listFilePaths returns pointers to the settings that are file paths.
func (w *Watch) listFilePaths() (filePaths []*string) {
	if w.JSONL != StdoutPath {
		filePaths = append(filePaths, &w.JSONL)
	}
	email := w.Email
	if email != nil {
		filePaths = append(filePaths, &email.PasswordFile, &email.CAFile)
	}
	webhook := w.Webhook
	if webhook != nil {
		filePaths = append(filePaths, &webhook.URLFile, &webhook.TokenFile, &webhook.CAFile)
	}
	return filePaths
}

// listCommands returns the settings that are command lines.
func (w *Watch) listCommands() (commands [][]string) {
	email := w.Email
	if email != nil {
		commands = append(commands, email.PasswordCommand)
	}
	webhook := w.Webhook
	if webhook != nil {
		commands = append(commands, webhook.URLCommand, webhook.TokenCommand)
	}
	return commands
}
