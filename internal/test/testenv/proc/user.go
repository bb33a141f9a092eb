package proc

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
)

// User holds the numeric user and group ids of a child process.
type User struct{ UID, GID int }

// LookupUnprivilegedUser returns the account for programs that reject root, or nil if the current user is not root.
func LookupUnprivilegedUser() (*User, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobodyUser, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find an account other than root: %w", err)
	}
	uid, uidErr := strconv.Atoi(nobodyUser.Uid)
	gid, gidErr := strconv.Atoi(nobodyUser.Gid)
	return &User{UID: uid, GID: gid}, errors.Join(uidErr, gidErr)
}
