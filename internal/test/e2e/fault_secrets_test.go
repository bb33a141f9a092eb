package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
)

// echoServer runs an HTTP and an SMTP server that record and reject every request. HTTP responses echo the request.
type echoServer struct {
	httpURL  string
	smtpPort int

	mu         sync.Mutex
	requestLog strings.Builder
}

func startEchoServer(t *testing.T) *echoServer {
	server := &echoServer{}
	httpServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, basicPassword, _ := r.BasicAuth()
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprintf("%s login=%s %s %s %s",
			r.URL, basicPassword, r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), body)
		server.recordRequest(request)
		http.Error(w, request, http.StatusInternalServerError)
	}))
	t.Cleanup(httpServer.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	newSession := func(*smtp.Conn) (smtp.Session, error) { return rejectingSession{server: server}, nil }
	smtpServer := smtp.NewServer(smtp.BackendFunc(newSession))
	smtpServer.AllowInsecureAuth = true
	go smtpServer.Serve(listener) //nolint:errcheck //nolint:errcheck // returns after Close
	t.Cleanup(func() { _ = smtpServer.Close() })
	server.httpURL, server.smtpPort = httpServer.URL, listener.Addr().(*net.TCPAddr).Port
	return server
}

func (g *echoServer) recordRequest(requestText string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requestLog.WriteString(requestText + "\n")
}

func (g *echoServer) hasReceived(substring string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Contains(g.requestLog.String(), substring)
}

type rejectingSession struct {
	smtp.Session // nil: unused, since authentication always fails
	server       *echoServer
}

func (rejectingSession) Reset()                   {}
func (rejectingSession) Logout() error            { return nil }
func (rejectingSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (d rejectingSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, secret string) error {
		d.server.recordRequest("mail=" + secret)
		return smtp.ErrAuthFailed
	}), nil
}

// secretEnv runs commands that are given the password, and asserts that their output does not contain it.
type secretEnv struct {
	*testEnv
	*echoServer
	configPath string
}

func (s secretEnv) requireNoSecret(source, outputText string) {
	s.t.Helper()
	require.NotContains(s.t, outputText, "hunter2", source)
	require.NotContains(s.t, outputText, base64.StdEncoding.EncodeToString([]byte("ops:"+password)), source)
}

func (s secretEnv) requireResult(expectedExitCode int, expectedText, commandLine string, extraArgs ...string) {
	s.t.Helper()
	stdout, stderr, actualExitCode := s.tryCommand(s.t, append(strings.Fields(commandLine), extraArgs...)...)
	s.requireNoSecret(commandLine, stdout+stderr)
	require.Equal(s.t, expectedExitCode, actualExitCode, "%s: %s%s", commandLine, stdout, stderr)
	require.Contains(s.t, stdout+stderr, expectedText, commandLine)
}

func (s secretEnv) setConfig(configText string) {
	require.NoError(s.t, os.WriteFile(s.configPath, []byte(configText), 0o600))
}

func (s secretEnv) formatConfig(dsn, settings string) string {
	return fmt.Sprintf("[targets.shop]\ndsn = %q\nengine_zone = 'Asia/Kolkata'\n%s\n", dsn, writableSettings+settings)
}

func TestNoPasswordIsEverShown(t *testing.T) {
	t.Parallel()
	secretDir := t.TempDir()
	s := secretEnv{newTestEnv(t), startEchoServer(t), filepath.Join(secretDir, "config.toml")}
	s.env = append(s.env, "BPMTOP_CONFIG="+s.configPath, "PATH="+os.Getenv("PATH"), "HOOK="+s.httpURL+"/hook/"+password)
	for name, text := range map[string]string{"right": password, "wrong": password + "-not"} {
		require.NoError(t, os.WriteFile(filepath.Join(secretDir, name), []byte(text), 0o600))
	}
	s.setConfig("")

	s.checkCommandLine()
	s.checkDatabase(secretDir)
	s.checkLoadRun(filepath.Join(secretDir, "right"))
	s.checkServices()

	var files []string
	require.NoError(t, filepath.WalkDir(s.homeDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var text []byte
			text, err = os.ReadFile(path)
			s.requireNoSecret(path, string(text))
			files = append(files, entry.Name())
		}
		return err
	}))
	require.Subset(t, files,
		[]string{"journal.jsonl", "basic.json", "recover.plan", "arguments", "note.md", "place.json"})
}

func (s secretEnv) formatDSN(secret string) string {
	return strings.Replace(s.dsn.String(), "@", ":"+secret+"@", 1)
}

func (s secretEnv) checkCommandLine() {
	const expectedError = "process list"
	for _, dsn := range []string{
		s.formatDSN(password), s.dsn.String() + "&password=" + password, s.dsn.String() + "&sslpassword=" + password,
		"oracle://ops:" + password + "@(DESCRIPTION=(ADDRESS=(HOST=127.0.0.1)(PORT=1)))",
		"oracle://ops@127.0.0.1:1/SOA?wallet_password=" + password,
	} {
		s.requireResult(2, expectedError, "states --dsn", dsn)
	}
	for _, prefixArgs := range []string{
		"", "states", "--target", "--file", "demo --dsn", "init --dsn", "states --since",
	} {
		s.requireResult(2, expectedError, prefixArgs, s.formatDSN(password))
	}
	s.requireResult(3, expectedError, "check --dsn="+s.formatDSN(password))
	s.requireResult(2, "", "states --dsn", s.formatDSN(password+"/with/slashes"))
	s.requireResult(2, expectedError, "inject --yes --url", strings.Replace(s.httpURL, "//", "//ops:"+password+"@", 1))
	for _, header := range []string{"Authorization: Bearer ", "x-api-key: ", "Cookie: id="} {
		s.requireResult(2, "{{env.NAME}}", "inject --yes --url "+s.httpURL+" --header", header+password)
	}
	s.requireResult(2, "contains no password", "inject --yes --auth bearer --url "+s.httpURL+" --password-env",
		password)
	require.False(s.t, s.hasReceived("login="), "nothing was sent")
}

func (s secretEnv) checkDatabase(secretDir string) {
	dsn := s.dsn.String()
	formatCommand := func(file, suffix string) string {
		const format = `password_command = ['sh', '-c', 'echo "$@" >> arguments; tee /dev/stderr < %s/%s; %s', 'sh']`
		return fmt.Sprintf(format, secretDir, file, suffix)
	}
	for _, configText := range []string{
		s.formatConfig(s.formatDSN(password), ""), s.formatConfig(dsn+"&password="+password, ""),
		s.formatConfig(dsn, "password_file = 'right'"), s.formatConfig(dsn, formatCommand("right", "")),
	} {
		s.setConfig(configText)
		s.requireResult(0, "closed.completed", "states")
	}
	for configText, expectedError := range map[string]string{
		s.formatConfig(s.formatDSN(password+"-not"), ""):                         "authentication failed (",
		s.formatConfig(dsn, "password_file = 'wrong'"):                           "authentication failed (",
		s.formatConfig("oracle://ops:"+password+"@127.0.0.1:1/SOA", ""):          "cannot reach",
		s.formatConfig(dsn, formatCommand("right", "exit 3")):                    "exit status 3",
		s.formatConfig(dsn, "password_env = '"+password+"'"):                     "returned no password",
		s.formatConfig(s.formatDSN(password)+"&connect_timeout=soon", ""):        "DSN is not valid",
		s.formatConfig(dsn, "api = 'http://ops:"+password+"@127.0.0.1:1/rest/'"): "api contains credentials",
	} {
		s.setConfig(configText)
		for _, command := range []string{"states", "doctor", "check"} {
			stdout, stderr, _ := s.tryCommand(s.t, command)
			s.requireNoSecret(command, stdout+stderr)
			require.Contains(s.t, stdout+stderr, expectedError, command)
		}
	}

	s.setConfig(s.formatConfig(s.formatDSN(password),
		`recover_command = ['sh', '-xc', 'echo "$@" >> arguments; tool --password $DB_PASSWORD', 'sh']`))
	s.requireResult(0, "", "recover --process ChargeCard --save-plan recover.plan")
	s.requireResult(1, "--password $DB_PASSWORD", "apply recover.plan --yes --watch 0s --output json")
	term := s.startConsole()
	typeCommand(term, "note note.md")
	s.requireNoSecret("the console", term.WaitFor("Saved"))

	s.setConfig(s.formatConfig(dsn, ""))
	term = testenv.StartTerminal(s.t, s.newCommand(s.t, "doctor"), 200, 200)
	term.WaitFor("Password for shop")
	term.Type(password + "\r")
	term.WaitForExit()
	s.requireNoSecret("a typed password", term.WaitFor("cube_instance"))
}

func (s secretEnv) checkLoadRun(passwordPath string) {
	s.setConfig("")
	for name, testCase := range map[string]struct{ flags, receivedPrefix string }{
		"basic":  {"--auth basic --user ops --password-env DB_PASSWORD", "login="},
		"bearer": {"--auth bearer --password-file " + passwordPath, "Bearer "},
		"header": {"--header X-Api-Key:key={{env.DB_PASSWORD}}", "key="},
		"query":  {"--url " + s.httpURL + "/?password={{env.DB_PASSWORD}}", "?password="},
	} {
		commandLine := "inject --url " + s.httpURL + " " + testCase.flags
		s.requireResult(0, "Nothing was sent", commandLine)
		s.requireResult(1, "500", commandLine+" --yes --max-failed 0% --results "+name+".json")
		require.True(s.t, s.hasReceived(testCase.receivedPrefix+password), name)
	}
	s.setConfig(s.formatConfig(s.dsn.String(), "") + formatLoadScenario("shop", s.httpURL) +
		"headers = { Authorization = 'Token " + password + "' }")
	s.requireResult(0, "Nothing was sent", "inject --scenario ping")
	s.requireResult(1, "500", "inject --scenario ping --yes --max-failed 0%")
	require.True(s.t, s.hasReceived("Token "+password))
}

func (s secretEnv) checkServices() {
	s.setConfig(fmt.Sprintf("[targets.shop]\nengine = 'activebpel'\napi = '%s/api'\napi_user = 'ops'\n"+
		"api_password_env = 'DB_PASSWORD'\n", s.httpURL))
	s.requireResult(1, "500", "states")
	require.True(s.t, s.hasReceived("/api login="+password))

	s.setConfig(s.formatConfig(s.formatDSN(password), fmt.Sprintf(`rules = [{ stuck = 1 }]
		watch.webhook = { url_env = 'HOOK', token_env = 'DB_PASSWORD' }
		[targets.shop.watch.email]
		from = 'a@example.com'
		to = ['b@example.com']
		host = '127.0.0.1'
		port = %d
		tls = 'none'
		user = 'ops'
		password_env = 'DB_PASSWORD'`, s.smtpPort)))
	process, waitForExit := s.startCommand(s.t, "watch", "--interval", "1s")
	testenv.WaitUntil(s.t, "a digest", func() bool {
		return s.hasReceived("mail="+password) && s.hasReceived("/hook/"+password+" login= Bearer "+password)
	})
	require.NoError(s.t, process.Signal(syscall.SIGTERM))
	stdout, stderr, _ := waitForExit()
	s.requireNoSecret("watch", stdout+stderr)
	require.Contains(s.t, stderr, "535")
}
