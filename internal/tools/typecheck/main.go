// Typecheck type-checks the program for each GOOS/GOARCH argument. On a cold cache it is much faster than
// go build or go vet, which compile every dependency.
//
//	go run ./internal/tools/typecheck windows/amd64 darwin/arm64
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, platform := range os.Args[1:] {
		goos, goarch, _ := strings.Cut(platform, "/")
		env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
		loadedPackages, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: env}, "bpmtop")
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		if packages.PrintErrors(loadedPackages) > 0 {
			log.Fatalf("type check failed for %s", platform)
		}
	}
}
