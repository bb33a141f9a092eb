package engine

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

//go:embed java
var sources embed.FS

// buildProduct compiles product with Maven and returns its class path. Builds are cached by a hash of the sources.
func buildProduct(ctx context.Context, product string) (classPath string, err error) {
	pom, pomErr := sources.ReadFile("java/" + product + ".pom.xml")
	javaSource, sourceErr := sources.ReadFile("java/Lab.java")
	cacheDir, cacheErr := os.UserCacheDir()
	if err := errors.Join(pomErr, sourceErr, cacheErr); err != nil {
		return "", err
	}
	hash := sha256.Sum256(slices.Concat(pom, javaSource))
	dir := filepath.Join(cacheDir, "bpmtop", "lab", fmt.Sprintf("%s-%x", product, hash[:8]))
	if err := os.MkdirAll(filepath.Join(dir, "src/main/java/lab"), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()

	classPath = filepath.Join(dir, "target/classes") + string(os.PathListSeparator) +
		filepath.Join(dir, "target/dependency/*")
	markerPath := filepath.Join(dir, "built")
	if _, err := os.Stat(markerPath); err == nil {
		return classPath, nil
	}
	if err := errors.Join(
		os.RemoveAll(filepath.Join(dir, "target")),
		os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o644),
		os.WriteFile(filepath.Join(dir, "src/main/java/lab/Lab.java"), javaSource, 0o644),
	); err != nil {
		return "", err
	}
	mavenCommand := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "compile",
		"dependency:copy-dependencies", "-DincludeScope=runtime")
	mavenCommand.Dir = dir
	output, err := mavenCommand.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build %s with Maven: %w\n%s", product, err, output)
	}
	return classPath, os.WriteFile(markerPath, nil, 0o644)
}
