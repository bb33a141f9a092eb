package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"bpmtop/internal/test/testenv/proc"
)

// sshd is an OpenSSH server on loopback that accepts one temporary key and no password.
type sshd struct {
	*proc.Server
	dir, address string
}

const sshdConfig = `ListenAddress %[1]s
HostKey %[2]s/host
AuthorizedKeysFile %[2]s/user.pub
AuthenticationMethods publickey
PidFile none
PermitUserRC no
DisableForwarding yes
# The keys are in the world-writable temporary directory.
StrictModes no
`

func startSSHD(ctx context.Context) (*sshd, error) {
	sshdPath, err := exec.LookPath("sshd")
	if err != nil {
		return nil, fmt.Errorf("install the OpenSSH server and add its directory, such as /usr/sbin, to PATH: %w", err)
	}
	dir, err := proc.TempDir("sshd")
	if err != nil {
		return nil, err
	}
	port, err := proc.FindFreePort()
	if err != nil {
		return nil, err
	}
	server := &sshd{dir: dir, address: fmt.Sprintf("127.0.0.1:%d", port)}
	if err := server.writeConfig(); err != nil {
		return nil, err
	}
	server.Server, err = proc.Start(proc.Spec{
		Args: []string{sshdPath, "-D", "-e", "-f", server.getPath("config")},
		Log:  server.getPath("log"), OrphanSignal: "TERM",
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return server, server.WaitUntilListening(ctx, server.address)
}

func (s *sshd) getPath(name string) string { return filepath.Join(s.dir, name) }

func (s *sshd) writeConfig() error {
	for _, key := range []string{"host", "user"} {
		out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.getPath(key)).CombinedOutput()
		if err != nil {
			return fmt.Errorf("ssh-keygen: %w\n%s", err, out)
		}
	}
	hostKey, err := os.ReadFile(s.getPath("host.pub"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.getPath("known_hosts"), append([]byte("bench "), hostKey...), 0o600); err != nil {
		return err
	}
	return os.WriteFile(s.getPath("config"), fmt.Appendf(nil, sshdConfig, s.address, s.dir), 0o600)
}

// buildClientArgs returns the ssh arguments that run command on a PTY at address, ignoring the user's config and keys.
func (s *sshd) buildClientArgs(address, command string) []string {
	return []string{
		"-t", "-F", "none", "-i", s.getPath("user"), "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none",
		"-o", "BatchMode=yes", "-o", "HostKeyAlias=bench", "-o", "UserKnownHostsFile=" + s.getPath("known_hosts"),
		"ssh://" + address, command,
	}
}
