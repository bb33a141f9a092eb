package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/internal/test/fakeoracle"
	"bpmtop/internal/test/testenv"
)

func TestDoctorSuppressesOracleDriverOutput(t *testing.T) {
	server := fakeoracle.Start(t, nil)
	server.ExecSQLite(t, tables.V10g.DDL("oracle")...)
	runDoctor := func(password string) (stdout, stderr string, status int) {
		var output, errOut bytes.Buffer
		dsn := "oracle://monitor@" + server.Address() + "/SOA"
		cmd := exec.Command(testenv.RequireBinary(t),
			"doctor", "--dsn", dsn, "--engine-zone", "UTC", "--output", "json")
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "BPMTOP_PASSWORD="+password), &output, &errOut
		_ = cmd.Run() // the caller checks the exit status
		return output.String(), errOut.String(), cmd.ProcessState.ExitCode()
	}

	server.InjectFault(fakeoracle.Warning)
	stdout, stderr, status := runDoctor(fakeoracle.Password)
	require.Empty(t, stderr)
	require.Zero(t, status)
	var findings []struct{ Check, Status, Detail string }
	require.NoError(t, json.Unmarshal([]byte(stdout), &findings))
	require.Contains(t, findings[1].Detail, "Oracle BPEL 10g")

	_, stderr, status = runDoctor("wrong-secret")
	require.Equal(t, 1, status)
	require.Regexp(t, `^bpmtop: [^\n]* authentication failed \(ORA-01017[^\n]*\n$`, stderr)
	require.NotContains(t, stderr, "secret")
	require.Equal(t, 2, server.Stats().LoginCount)

	server.InjectFault(fakeoracle.MalformedResponse)
	_, stderr, status = runDoctor(fakeoracle.Password)
	require.Equal(t, 1, status)
	require.Regexp(t, `^bpmtop: [^\n]*could not decode[^\n]*\n$`, stderr)
}
