// Package version reports the version of the build.
package version

import "runtime/debug"

// releaseVersion is set by the linker flags in .goreleaser.yaml.
var releaseVersion string

// String returns the release version or, if that is not set, the module version from the build information.
func String() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if buildInfo, ok := debug.ReadBuildInfo(); ok {
		return buildInfo.Main.Version
	}
	return "unknown"
}
