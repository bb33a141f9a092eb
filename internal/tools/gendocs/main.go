// Command gendocs writes the man page and the shell completions of a release. Its test verifies docs/commands.md.
//
//	go run ./internal/tools/gendocs OUTPUT_DIR
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/cpuguy83/go-md2man/v2/md2man"

	"bpmtop/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./internal/tools/gendocs OUTPUT_DIR")
	}
	if err := writeFiles(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeFiles(outputDir string) error {
	if err := os.MkdirAll(outputDir, 0o755); err != nil {
		return err
	}
	root := cli.NewCommandTree()
	for name, generateData := range map[string]func(io.Writer) error{
		"bpmtop.1.gz": writeManPage,
		"bpmtop.bash": func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"bpmtop.fish": func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"bpmtop.zsh":  root.GenZshCompletion,
		"bpmtop.ps1":  root.GenPowerShellCompletionWithDesc,
	} {
		var content bytes.Buffer
		if err := generateData(&content); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(outputDir, name), content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func writeManPage(w io.Writer) error {
	gzipWriter := gzip.NewWriter(w)
	_, err := gzipWriter.Write(md2man.Render([]byte(renderManPage(cli.NewCommandTree()))))
	return errors.Join(err, gzipWriter.Close())
}
