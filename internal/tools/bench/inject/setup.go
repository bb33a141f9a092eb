//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/proc"
)

const (
	connectionCount = 64
	bodySize        = 1024
	capturedID      = "ORDER-0000000000001"

	envelopeFormat = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>%s</s:Body></s:Envelope>`

	nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 1024; }
http {
  access_log off; keepalive_requests 1000000000; default_type text/xml;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen %s; return 200 '%s'; }
}`

	// The script defines no response function, which would make wrk pass every response to Lua.
	wrkScript = `wrk.method = "POST"
wrk.headers["Content-Type"] = "text/xml; charset=utf-8"
wrk.headers["SOAPAction"] = '"process"'
local n = 0
request = function()
  n = n + 1
  return wrk.format(nil, nil, nil, [[%s]] .. "ORDER-" .. n .. [[%s]])
end`
)

type bench struct {
	dir, url   string
	binaryPath string
	core       string // the CPU core to which the tools are pinned
	nginx      *proc.Server
}

func newBench(ctx context.Context) (*bench, error) {
	for _, program := range []string{"nginx", "vegeta", "hey", "wrk", "taskset"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("%w: see docs/load-testing.md for installation instructions", err)
		}
	}
	cores, err := selectCores()
	if err != nil {
		return nil, err
	}
	dir, err := proc.TempDir("bench")
	if err != nil {
		return nil, err
	}
	port, err := proc.FindFreePort()
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	b := &bench{dir: dir, url: "http://" + address + "/order", core: cores[0]}
	if err := b.writeFiles(address); err != nil {
		return nil, err
	}
	if b.binaryPath, err = testenv.BuildBinary(); err != nil {
		return nil, err
	}
	b.nginx, err = proc.Start(proc.Spec{
		Args: []string{"taskset", "-c", cores[1], "nginx", "-p", dir, "-e", "stderr", "-c", "nginx.conf"},
		Dir:  dir, Log: b.getPath("nginx.log"), OrphanSignal: "KILL",
	})
	if err != nil {
		return nil, err
	}
	return b, b.nginx.WaitUntilListening(ctx, address)
}

func (b *bench) getPath(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) writeFiles(address string) error {
	body := fmt.Sprintf(envelopeFormat,
		`<order xmlns="urn:bench"><orderId>`+capturedID+`</orderId><note></note></order>`)
	body = strings.Replace(body, "<note>", "<note>"+strings.Repeat("x", bodySize-len(body)), 1)
	prefix, suffix, _ := strings.Cut(body, capturedID)
	var err error
	response := fmt.Sprintf(envelopeFormat,
		`<orderResponse xmlns="urn:bench"><status>accepted</status></orderResponse>`)
	for name, content := range map[string]string{
		"body.xml":    body,
		"vary.lua":    fmt.Sprintf(wrkScript, prefix, suffix),
		"targets":     "POST " + b.url + "\n",
		"config.toml": "",
		"nginx.conf":  fmt.Sprintf(nginxConfig, address, response),
	} {
		err = errors.Join(err, os.WriteFile(b.getPath(name), []byte(content), 0o600))
	}
	return err
}

// selectCores returns the first and last allowed CPU, which are the least likely to be hyperthreads of one core.
func selectCores() ([]string, error) {
	var allowedCPUs unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowedCPUs); err != nil {
		return nil, err
	}
	var cores []string
	for core := 0; len(cores) < allowedCPUs.Count(); core++ {
		if allowedCPUs.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	if len(cores) < 2 {
		return nil, fmt.Errorf("the benchmark requires 2 CPU cores, found %d", len(cores))
	}
	return []string{cores[0], cores[len(cores)-1]}, nil
}
