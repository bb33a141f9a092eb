package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bpmtop/actions/inject/scenario"
)

// urlWithPasswordPattern matches a URL argument with a password in its userinfo or query, except for a placeholder.
// It is a regular expression because a DSN with an Oracle connect descriptor is not a valid URL.
var urlWithPasswordPattern = regexp.MustCompile(
	`(?is)^(--?[\w-]+=)?\s*[a-z][\w+:]*://([^/?#:@]*:[^/?#]+@|.*[?&][\w%+ ]*password=\{?[^&{])`)

var errPasswordInArgs = errors.New("a URL argument contains a password, " +
	"which is visible to all users in the process list: " +
	"remove it, and set $" + passwordEnv + " or enter it at the prompt; " +
	"init and inject also accept --password-env or --password-file")

// executeCommand rejects passwords in args before parsing them, because a parse error would quote the argument.
func executeCommand(ctx context.Context, root *cobra.Command, args []string) (*cobra.Command, error) {
	if slices.ContainsFunc(args, urlWithPasswordPattern.MatchString) {
		cmd, _, _ := root.Find(args) // each command has its own FlagErrorFunc
		return cmd, cmd.FlagErrorFunc()(cmd, errPasswordInArgs)
	}
	return root.ExecuteContextC(ctx)
}

func rejectSecretHeaders(headers map[string]string) error {
	for name, headerValue := range headers {
		if scenario.IsSecretHeader(name) && headerValue != "" && !strings.Contains(headerValue, "{{") {
			return fmt.Errorf("--header %s contains a secret, which is visible to all users in the process list: "+
				"store it in an environment variable, and write {{env.NAME}} instead", name)
		}
	}
	return nil
}
