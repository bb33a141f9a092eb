package activebpel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/webapi"
	"bpmtop/internal/limitio"
)

const (
	adminNamespace   = "http://schemas.active-endpoints.com/activebpeladmin/2007/01/activebpeladmin.xsd"
	maxResponseBytes = 64 << 20
)

var errEmptyResponse = errors.New("the response contains no XML: api must be the ActiveBpelAdmin URL")

// adminClient is the SOAP client of the ActiveBpelAdmin service.
type adminClient struct {
	client *webapi.Client
}

func newAdminClient(api datasource.API) (*adminClient, error) {
	client, err := webapi.NewClient(api)
	return &adminClient{client: client}, err
}

// callOperation sends operation with the XML elements children and returns its response, or a zero T if it has none.
// A SOAP fault is returned as *soapFault, and any other HTTP 5xx status as webapi.ErrNoResponse.
func callOperation[T any](
	ctx context.Context, client *adminClient, operation string, children ...string,
) (zero T, err error) {
	body := fmt.Sprintf(`<%[1]sInput xmlns="%s">%s</%[1]sInput>`, operation, adminNamespace, strings.Join(children, ""))
	header := http.Header{"Content-Type": {soapContentType}, "SOAPAction": {`""`}}
	response, err := client.client.Do(ctx, http.MethodPost, "", header, buildEnvelope(body))
	if err != nil {
		return zero, err
	}
	defer response.Body.Close()
	message, err := decodeMessage[struct {
		Response T `xml:"response"`
	}](http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	_, isResponseIgnored := any(zero).(struct{})
	switch status := response.StatusCode; {
	case message.Body.Fault != nil:
		return zero, message.Body.Fault
	case status >= http.StatusInternalServerError: // probably a proxy error; the engine may have executed the call
		return zero, fmt.Errorf("%w: HTTP %s", webapi.ErrNoResponse, response.Status)
	case status >= http.StatusMultipleChoices:
		return zero, fmt.Errorf("HTTP %s: api should end in /active-bpel/services/ActiveBpelAdmin", response.Status)
	case isTooLarge:
		return zero, limitio.SizeLimitError{Source: "the response to " + operation, Limit: maxResponseBytes}
	case errors.Is(err, io.EOF) && !isResponseIgnored:
		return zero, fmt.Errorf("%s: %w", operation, errEmptyResponse)
	case err != nil && !isResponseIgnored:
		return zero, fmt.Errorf("cannot decode the ActiveBpelAdmin response to %s: %w", operation, err)
	}
	return message.Body.Content.Response, nil
}

// sendOperation calls operation with the XML elements children, and ignores the response body.
func (c *adminClient) sendOperation(ctx context.Context, operation string, children ...string) error {
	_, err := callOperation[struct{}](ctx, c, operation, children...)
	return err
}

func formatPIDElement(pid int64) string { return formatElement("pid", strconv.FormatInt(pid, 10)) }

// getInstance returns the current state of instance pid, or datasource.ErrNotFound.
func (c *adminClient) getInstance(ctx context.Context, pid int64) (processInstance, error) {
	instance, err := callOperation[processInstance](ctx, c, "getProcessDetail", formatPIDElement(pid))
	// ActiveBPEL 4.1 returns an empty body for an unknown pid.
	if errors.Is(err, errEmptyResponse) || err == nil && instance.State == "" {
		err = fmt.Errorf("instance %d: %w", pid, datasource.ErrNotFound)
	}
	return instance, err
}
