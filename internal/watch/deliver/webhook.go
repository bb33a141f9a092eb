package deliver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"bpmtop/internal/config"
	"bpmtop/internal/tlsconfig"
	"bpmtop/internal/watch/digest"
)

// webhook posts digests as JSON. Its errors omit the URL, which often contains a secret.
type webhook struct {
	url, token string
	client     *http.Client
}

func newWebhook(ctx context.Context, settings *config.Webhook) (*webhook, error) {
	webhookURL, urlErr := settings.SecretURL().Read(ctx)
	token, tokenErr := settings.Token().Read(ctx)
	tlsConfig, tlsErr := tlsconfig.Load(settings.CAFile)
	if err := cmp.Or(urlErr, tokenErr, tlsErr); err != nil {
		return nil, err
	}
	webhookURL = cmp.Or(webhookURL, settings.URL)
	if !config.IsHTTPURL(webhookURL) {
		return nil, errors.New("url is not an http or https URL")
	}
	return &webhook{url: webhookURL, token: token, client: &http.Client{
		Timeout: sendTimeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, DisableKeepAlives: true,
		},
		// Following a redirect would turn the POST into a GET, whose 2xx status would count as a delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (h *webhook) sendDigest(ctx context.Context, d digest.Digest) error {
	status, err := h.postDigest(ctx, d)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	if err != nil || status/100 == 2 {
		return err
	}
	err = fmt.Errorf("HTTP status %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w (%w): check the url and the token in watch.webhook", ErrLogin, err)
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return RejectedError{err}
	}
	return err
}

func (h *webhook) postDigest(ctx context.Context, intervalDigest digest.Digest) (status int, err error) {
	var body bytes.Buffer
	if err := writeJSONLine(&body, intervalDigest); err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, &body)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", intervalDigest.ID)
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	response, err := h.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
