package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/demo/bpel"
)

const recoverPath = "/recover"

// recoverResult is one output line of a recover_command.
type recoverResult struct {
	ID      string             `json:"id"`
	Outcome datasource.Outcome `json:"outcome"`
	Reason  string             `json:"reason,omitempty"`
}

// serveRecover simulates the recovery call of the vendor's Java API.
func (d *Demo) serveRecover(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	id := r.PostFormValue("id")
	itemResult := recoverResult{ID: id, Outcome: datasource.OutcomeQueued}
	if err := d.callEngine(func(e *bpel.Engine) error { return e.Recover(id) }); err != nil {
		itemResult.Outcome, itemResult.Reason = datasource.OutcomeFailed, err.Error()
	}
	_ = json.NewEncoder(w).Encode(itemResult) // the client detects a failed write
}

// Recover implements the demo's recover_command. It reads one JSON item per line from itemReader, requests its
// recovery from the demo at baseURL, and writes one JSON result per line to output.
func Recover(ctx context.Context, baseURL string, itemReader io.Reader, output io.Writer) error {
	if !isLoopbackURL(baseURL) {
		return errors.New("address must be the loopback URL of a running demo, such as http://127.0.0.1:40000")
	}
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{}} // ignores proxy environment variables
	defer client.CloseIdleConnections()
	for decoder := json.NewDecoder(itemReader); ; {
		var item struct{ ID string }
		if err := decoder.Decode(&item); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("expected one JSON object per line: %w", err)
		}
		if err := recoverItem(ctx, client, baseURL, item.ID, output); err != nil {
			return fmt.Errorf("recover %s: %w", item.ID, err)
		}
	}
}

func isLoopbackURL(baseURL string) bool {
	u, err := url.Parse(baseURL)
	if err != nil {
		return false
	}
	host, err := netip.ParseAddr(u.Hostname())
	return err == nil && host.IsLoopback()
}

func recoverItem(ctx context.Context, client *http.Client, baseURL, id string, output io.Writer) error {
	form := strings.NewReader(url.Values{"id": {id}}.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+recoverPath, form)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the demo returned HTTP status %s", response.Status)
	}
	_, err = io.Copy(output, response.Body)
	return err
}
